"""The default consensus where one group is far larger than the rest."""

import numpy as np
import pytest
from hypothesis import given
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from deapclust import Ensemble, consensus, make_toolbox
from deapclust.experiments import performance
from tests.helpers import planted, same_partition, seeds


def slipping(rng, shares, n=1000, members=10, noise=0.2, like_sizes=False):
    """Renamed copies with labels redrawn; the truth; and the vote, had they kept their names."""
    k = len(shares)
    truth = rng.permutation(np.searchsorted(np.cumsum(shares), (np.arange(n) + 0.5) / n))
    drawn = rng.choice(k, (n, members), p=shares if like_sizes else None)
    named = np.where(rng.random((n, members)) < noise, drawn, truth[:, None])
    vote = ((named[:, :, None] == np.arange(k)).sum(axis=1) + rng.random((n, k))).argmax(axis=1)
    return np.column_stack([rng.permutation(k)[column] for column in named.T]), truth, vote


@given(seeds)
def test_any_sizes_do_as_well_as_the_vote(seed):
    rng = np.random.default_rng(seed)
    k, largest = rng.integers(2, 7), rng.uniform(0.5, 0.9)
    shares = [largest, *[(1 - largest) / (k - 1)] * (k - 1)]
    members, noise = rng.integers(5, 21), rng.uniform(0.05, 0.4)
    labels, truth, vote = slipping(rng, shares, 1000, members, noise, rng.random() < 0.3)
    assert consensus(labels, k, truth=truth).truth_ari > adjusted_rand_score(truth, vote) - 0.1


def test_one_vote_for_the_large_group_does_not_outweigh_nine(rng):
    labels, truth, vote = slipping(rng, [0.7, 0.15, 0.1, 0.05], n=2000)
    result = consensus(labels, truth=truth)
    assert result.n_clusters == 4
    assert result.truth_ari >= adjusted_rand_score(truth, vote) - 0.005 > 0.98
    assert result.cluster_stability.min() > 0.8


def test_the_search_finds_the_labels_and_the_score_is_theirs(rng):
    labels, _, vote = slipping(rng, [0.8, 0.1, 0.1], noise=0.3)
    result = consensus(labels, 3)
    assert result.score == pytest.approx(performance(result.labels, labels))
    toolbox = make_toolbox(Ensemble(labels), 3)
    (improved,) = toolbox.improve(toolbox.individual(result.labels))
    assert same_partition(improved.labels, result.labels)
    assert result.score >= performance(vote, labels) >= performance(labels[:, 0], labels)


def test_a_large_group_is_not_split_along_one_members_slips(rng):
    labels, truth, _ = slipping(rng, [0.94, 0.03, 0.03], members=12, noise=0.3)
    assert consensus(labels, 3, truth=truth).truth_ari > 0.95


def test_a_rare_group_is_neither_swollen_nor_lost(rng):
    labels, truth, _ = slipping(rng, [0.8, 0.15, 0.048, 0.002], n=4000, members=15)
    assert same_partition(consensus(labels, 4).labels, truth)


def test_rows_that_are_hard_for_every_member_do_no_harm(rng):
    difficulty = rng.beta(0.5, 1.5, (1000, 1))
    labels, truth, vote = slipping(rng, [0.7, 0.2, 0.1], noise=difficulty)
    assert consensus(labels, 3, truth=truth).truth_ari > adjusted_rand_score(truth, vote) - 0.05


def test_a_column_given_twice_does_not_take_over(rng):
    labels, truth, _ = slipping(rng, [0.7, 0.2, 0.1], members=6)
    assert consensus(np.hstack([labels, labels[:, :1]]), 3, truth=truth).truth_ari > 0.9


def kmeans_pool(sizes):
    centres = 8 * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    X, truth = make_blobs(sizes, centers=centres, random_state=0)
    runs = (KMeans(k, n_init=1, random_state=k) for k in range(3, 23, 2))
    return np.column_stack([run.fit_predict(X) for run in runs]), truth


def test_a_kmeans_pool_keeps_a_large_group_whole():
    labels, truth = kmeans_pool([800, 100, 60, 40])
    assert consensus(labels, 4, truth=truth).truth_ari > 0.99


def test_the_three_kinds_of_ensemble_are_told_apart(rng):
    def kind(labels):
        reliability = Ensemble(labels).reliability
        return reliability.dependence, reliability.inequality

    assert kind(planted(n=600, members=10, noise=0.5)[0]) == (0, 0)
    assert kind(slipping(rng, [0.7, 0.2, 0.1], noise=0.5)[0]) == (0, 1)
    assert kind(kmeans_pool([250] * 4)[0])[0] == 1
