"""The default consensus on ensembles that are weak, small, lopsided or padded with junk."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from deapclust import Ensemble, consensus
from tests.helpers import planted, same_partition


@pytest.mark.parametrize("noise", [0.5, 0.6, 0.7])
@pytest.mark.parametrize(("n", "k", "members"), [(300, 5, 20), (60, 3, 10), (100, 2, 50)])
def test_weak_members_do_as_well_as_under_ari(n, k, members, noise):
    labels, truth = planted(n, k, members, noise)
    result = consensus(labels, k, truth=truth)
    assert result.sizes.min() > n / k / 3
    assert result.truth_ari > consensus(labels, k, objective="ari", truth=truth).truth_ari - 0.03


@pytest.mark.parametrize("n", [36, 300, 3000])
def test_spare_clusters_are_not_filled_with_single_rows(n):
    labels, _ = planted(n, k=2, members=12, noise=0.2)
    assert consensus(labels, 4).sizes.min() > 1


def test_spare_clusters_of_a_kmeans_pool_are_not_single_rows(rng):
    X = rng.normal(size=(200, 2)) + 8 * (np.arange(200) % 2)[:, None]
    labels = np.column_stack([KMeans(k, random_state=k).fit_predict(X) for k in range(4, 14)])
    assert consensus(labels, 5).sizes.min() > 5


def test_a_row_that_most_members_isolate_is_a_cluster():
    labels, truth = planted(n=90, members=10, noise=0.1)
    labels[0, :8] = truth[0] = 3
    assert same_partition(consensus(labels, 4).labels, truth)


@pytest.mark.parametrize("noise", [0, 0.1, 0.3])
@pytest.mark.parametrize("n_splitting", [0, 3])
def test_a_rare_unanimous_group_is_kept_at_the_true_k(noise, n_splitting, rng):
    labels, truth = planted(n=100_012, k=3, members=10, noise=noise)
    halved = (labels[:, :n_splitting] == labels[truth == 0][0, :n_splitting]) & (
        rng.random((len(truth), n_splitting)) < 0.5
    )
    labels[:, :n_splitting][halved] = 4
    labels[:12] = truth[:12] = 3
    result = consensus(labels, 4, truth=truth)
    assert np.flatnonzero(result.labels == 3).tolist() == list(range(12))
    assert result.truth_ari > 0.95


@pytest.mark.parametrize("noise", [0.2, 0.6])
@pytest.mark.parametrize("n_distinct", [1, 2, 10])
def test_junk_and_its_copies_are_harmless(noise, n_distinct, rng):
    labels, _ = planted(n=1000, members=20, noise=noise)
    junk = np.tile(rng.integers(3, size=(1000, n_distinct)), 10 // n_distinct)
    padded = consensus(np.hstack([labels, junk]), 3)
    assert padded.member_weights[20:].sum() < 0.02
    assert adjusted_rand_score(padded.labels, consensus(labels, 3).labels) > 0.97


def test_near_copies_of_junk_are_outvoted(rng):
    labels, truth = planted(n=600, members=10, noise=0.3)
    junk, _ = planted(n=600, members=5, noise=0.05, seed=1)
    result = consensus(np.hstack([labels, junk]), 3, truth=truth)
    assert result.member_weights[10:].tolist() == [0] * 5
    assert result.truth_ari > 0.95


def test_copies_among_partitions_of_many_sizes_gain_little_weight(rng):
    X = rng.normal(size=(300, 2))
    labels = np.column_stack([KMeans(k, random_state=k).fit_predict(X) for k in range(3, 11)])
    once = consensus(labels, 4).member_weights
    repeated = consensus(np.hstack([labels, np.tile(labels[:, :1], 3)]), 4).member_weights
    odds_once = once[0] / once[1:].sum()
    odds_repeated = repeated[[0, 8, 9, 10]].sum() / repeated[1:8].sum()
    # Four copies count as two. The members' reliabilities shift a little too.
    assert odds_repeated == pytest.approx(2 * odds_once, rel=0.1)


def test_copies_decide_where_nothing_else_agrees(rng):
    truth = np.arange(300) % 3
    labels = np.column_stack([truth, (truth + 1) % 3, truth, rng.integers(3, size=(300, 5))])
    assert same_partition(consensus(labels, 3).labels, truth)


def test_methods_that_agree_exactly_outweigh_those_that_agree_loosely(rng):
    rows = np.arange(400)
    exact = np.column_stack([rows >= 120, rows < 120, rows >= 120])
    loose = rows[:, None] + rng.normal(scale=40, size=(400, 5)) > 220
    assert same_partition(consensus(np.hstack([exact, loose]), 2).labels, rows >= 120)


def test_the_best_member_does_not_dictate(rng):
    truth = np.arange(2000) % 4
    redrawn = rng.random((2000, 7)) < [0.08, 0.2, 0.2, 0.25, 0.25, 0.3, 0.3]
    labels = np.where(redrawn, rng.integers(4, size=redrawn.shape), truth[:, None])
    result = consensus(Ensemble(labels, use_names=False), 4, truth=truth)
    assert result.truth_ari > adjusted_rand_score(truth, labels[:, 0]) + 0.08
