import pickle

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score, confusion_matrix

from deapclust import EnsembleClustering, Recipe, consensus
from deapclust.assessment.verdict import verdict_on
from deapclust.cli.summary import summarise_consensus
from deapclust.geometry.nulls import gaussian_like, nulls_like
from deapclust.reports.consensus_page import consensus_page
from deapclust.search.repeats import Repeats
from deapclust.search.settings import SETTINGS
from deapclust.tables.profile import profile_numbers
from tests.helpers import OnlyWhole, planted


def test_the_figures_of_repeats_are_those_worked_by_hand():
    own = np.array([0, 0, 0, 1, 1, 1], np.int32)
    labels = np.array([[1, 1, 1, 0, 0, 0], [0, -1, 1, 1, 1, 1]], np.int32).T
    repeats = Repeats(np.arange(6), np.ones(6, np.int64), own, labels, 2)
    assert repeats.cluster_stability() == pytest.approx([(1 + 1 / 2) / 2, (1 + 3 / 4) / 2])
    assert np.array_equal(repeats.stays(), [[2, 1, 1, 2, 2, 2], [2, 1, 2, 2, 2, 2]])
    second = adjusted_rand_score([0, 0, 1, 1, 1], [0, 1, 1, 1, 1])
    assert repeats.stability() == pytest.approx((1 + second) / 2)


@pytest.mark.parametrize("shape", [(60, 300), (150, 4)])
def test_stability_and_confidence_are_those_of_independent_analyses(shape, rng):
    def errors():
        X = rng.normal(size=shape)  # in noise, the base partitions agree far more than refits do
        result = EnsembleClustering(3).fit(X).result_
        aris, stayed = [], []
        for seed in range(1, 9):
            rows = rng.permutation(len(X))[: round(0.8 * len(X))]
            again = EnsembleClustering(3, random_state=seed).fit_predict(X[rows])
            aris.append(adjusted_rand_score(result.labels[rows], again))
            shared = confusion_matrix(result.labels[rows], again)
            stayed.append(shared[linear_sum_assignment(shared, maximize=True)].sum() / len(rows))
        assert np.mean(aris) < 0.7
        return result.stability - np.mean(aris), result.confidence.mean() - np.mean(stayed)

    in_stability, in_confidence = np.mean([errors() for _ in range(4)], axis=0)
    assert abs(in_stability) < 0.08
    assert abs(in_confidence) < 0.06


def test_a_right_consensus_of_noisy_members_is_sure():
    labels, truth = planted(n=300, members=20, noise=0.4)
    result = consensus(labels, 3)
    assert adjusted_rand_score(truth, result.labels) > 0.98
    assert result.confidence.mean() > 0.95


def test_an_arbitrary_split_is_unstable_and_a_border_row_has_a_runner_up(rng):
    labels = np.vstack([np.zeros((50, 12), int), rng.integers(1, 3, size=(100, 12))])
    labels[0, :5] = 1
    result = consensus(labels, 3, objective="ari")
    sure = result.labels[1]
    assert result.cluster_stability[sure] > 0.95
    assert np.delete(result.cluster_stability, sure).min() < 0.3
    assert result.labels[0] == sure != result.runner_up[0] >= 0
    assert result.confidence[0] < result.confidence[1]


def test_on_a_long_table_rows_outside_the_repeats_are_doubted_at_the_border(monkeypatch):
    monkeypatch.setitem(vars(SETTINGS), "feature_rows", 1500)
    X, _ = make_blobs(6000, centers=[[0, 0], [3, 0]], random_state=0)
    model = EnsembleClustering(2).fit(X)
    unseen = np.setdiff1d(np.arange(6000), model.result_.repeats.rows)
    to_border = np.abs(X[unseen, 0] - 1.5)
    assert model.confidence_[unseen][to_border > 1].min() > 0.95
    assert model.confidence_[unseen][to_border < 0.05].mean() < 0.9


def test_the_repeats_use_the_results_own_objective():
    X, ring = make_circles(300, noise=0.03, factor=0.4, random_state=0)
    base = Recipe(["kmeans"], repeats=4)
    result = EnsembleClustering(2, base=base, objective="connectivity").fit(X).result_
    assert adjusted_rand_score(ring, result.labels) == 1
    assert result.stability > 0.9


def test_the_repeats_turn_on_neither_threads_nor_a_pickle_nor_later_changes(rng):
    X = rng.normal(size=(120, 20))
    serial, threaded = (EnsembleClustering(3, n_jobs=n_jobs).fit(X) for n_jobs in (1, 2))
    X[:] = 0
    assert np.array_equal(serial.confidence_, pickle.loads(pickle.dumps(threaded)).confidence_)


def test_clusterers_that_cannot_be_repeated_are_only_merged_again():
    X, _ = make_blobs(60, centers=2, random_state=1)
    result = EnsembleClustering(2, base=[OnlyWhole(2, n_rows=60)]).fit(X).result_
    assert not result.is_refitted
    assert "base partitions resampled" in consensus_page(result)


def test_with_k_given_noise_is_called_noise_everywhere(rng):
    result = EnsembleClustering(2).fit(rng.normal(size=(200, 2)) * [3, 1]).result_
    assert not result.is_clear
    assert "noise" in " ".join(result.notes)
    for text in (consensus_page(result), " ".join(summarise_consensus(result).split())):
        assert "were split into 2 clusters, but noise would split as well" in text
        assert "are stable" not in text


def test_sparse_spirals_are_stable():
    angles = np.tile(np.linspace(0, 1, 104) ** 0.7 * 2.4 * np.pi + 1, 3)
    arm = np.repeat(range(3), 104)
    turned = angles + arm * 2 * np.pi / 3
    X = angles[:, None] * np.column_stack([np.cos(turned), np.sin(turned)])
    result = EnsembleClustering(3).fit(X).result_
    assert adjusted_rand_score(arm, result.labels) == 1
    assert "of which 3 are stable" in result.verdict


def test_the_verdict_says_when_another_treatment_gives_other_clusters(rng):
    level, shape = np.repeat([0, 1], 60), np.tile([0, 1], 60)
    X = 10 * level[:, None] + np.outer(2 * shape - 1, np.linspace(-1, 1, 16))
    X += rng.normal(0, 0.1, X.shape)
    result = EnsembleClustering(2).fit(X).result_
    assert adjusted_rand_score(level, result.labels) == 1
    assert "With each row standardised (the scale 'rows'), other clusters appear" in result.verdict
    assert pickle.loads(pickle.dumps(result)).verdict == result.verdict
    by_shape = EnsembleClustering(2, scale="rows").fit(X).result_
    assert adjusted_rand_score(shape, by_shape.labels) == 1
    assert not by_shape.other_treatments


def test_clusters_that_every_treatment_finds_raise_no_doubt():
    X, _ = make_blobs(120, 16, centers=3, random_state=0)
    assert EnsembleClustering(3).fit(X).result_.verdict.endswith("come back in a stable cluster.")


def test_single_rows_are_not_called_stable(rng):
    assert (
        "too many for stability" in EnsembleClustering(9).fit(rng.random((10, 2))).result_.verdict
    )


def test_a_cluster_of_one_row_is_not_called_stable():
    assert verdict_on(np.repeat([0, 1, 2], [5, 4, 1]), True, np.ones(3), np.ones(10), {}) == (
        "The 10 samples fall into 3 clusters, of which 2 are stable. "
        "In repeats, 90% come back in a stable cluster. Cluster 2 is a single sample."
    )


def test_no_row_of_an_unstable_cluster_comes_back():
    verdict = verdict_on(
        np.repeat([0, 1, 2], [5, 3, 2]), True, np.array([0.9, 0.5, 0.2]), np.ones(10), {}
    )
    assert verdict == (
        "The 10 samples fall into 3 clusters, of which 1 is stable. "
        "In repeats, 50% come back in a stable cluster. Doubt clusters 1, 2."
    )


@pytest.mark.parametrize("shape", [(9, 30), (200, 3)])
def test_the_gaussian_null_has_the_datas_covariance(shape, rng):
    X = rng.lognormal(size=shape)
    assert np.cov(gaussian_like(X)(rng).T) == pytest.approx(np.cov(X.T))


def test_no_null_keeps_a_gap(rng):
    X, _ = make_blobs(400, centers=[[0, 0], [20, 0]], random_state=0)
    for null in nulls_like(X, profile_numbers(X).has_few_values):
        drawn = null(rng)
        longest = drawn[:, drawn.var(axis=0).argmax()]
        assert np.mean(np.abs(longest - longest.mean()) < 3) > 0.1
