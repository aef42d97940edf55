"""Silhouette, Calinski-Harabasz and Dunn."""

import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering

import deapclust as dc
from deapclust.objectives import make_objective
from deapclust.objectives.davies_bouldin import WORST_RATIO
from tests.helpers import all_partitions, features_for, planted, seeds


def plain_dunn(X, labels):
    distances, together = squareform(pdist(X)), labels[:, None] == labels
    return distances[~together].min() / distances[together].max()


PLAIN = {
    "silhouette": metrics.silhouette_score,
    "calinski_harabasz": metrics.calinski_harabasz_score,
    "dunn": plain_dunn,
}
each_index = pytest.mark.parametrize("name", PLAIN)


def on_points(name, X, k):
    return make_objective(name, dc.Ensemble(np.arange(len(X)) % k), k, X)


def problem(name, seed):
    """Often with tied distances, repeated rows and clusters of one row."""
    rng = np.random.default_rng(seed)
    n, k = rng.integers(12, 40), rng.integers(2, 6)
    X = rng.normal(size=(n, 3)).round(rng.choice([0, 8]))
    genes = rng.choice(k, n, p=rng.dirichlet(np.ones(k))).astype(np.int32)
    genes[:k] = range(k)
    return on_points(name, X, k), genes


@each_index
@given(seed=seeds)
def test_the_score_follows_the_definition(name, seed):
    objective, genes = problem(name, seed)
    assert objective.score(genes) == pytest.approx(PLAIN[name](objective.X, genes), 1e-6, 1e-7)


@each_index
@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_the_score_does_not_depend_on_units(name, unit):
    objective, genes = problem(name, 3)
    rescaled = on_points(name, objective.X * unit, objective.n_clusters)
    assert rescaled.score(genes) == pytest.approx(objective.score(genes), 1e-6)


@pytest.mark.parametrize(
    ("name", "worst", "best"),
    [("silhouette", -1, 1), ("calinski_harabasz", 0, WORST_RATIO), ("dunn", 0, WORST_RATIO)],
)
def test_one_cluster_is_worst_and_clusters_of_copies_are_best(name, worst, best):
    objective = on_points(name, np.array([[0.0], [0.0], [1.0], [1.0]]), 2)
    assert objective.score(np.zeros(4, np.int32)) == worst
    assert objective.score(np.array([0, 0, 1, 1], np.int32)) == pytest.approx(best)
    assert on_points(name, np.ones((4, 2)), 2).score(np.array([0, 0, 1, 1], np.int32)) == 0


@each_index
@pytest.mark.parametrize("genes", [[0, 1, 2, 0], [0, 1, -1, 0], [0, 1, 0]])
def test_genes_that_do_not_fit_are_refused(name, genes):
    with pytest.raises(ValueError, match=r"not a label|genes"):
        on_points(name, np.eye(4), 2).score(np.array(genes, np.int32))


@each_index
@given(seed=seeds)
def test_the_local_search_never_loses_and_keeps_the_least_size(name, seed):
    objective, genes = problem(name, seed)
    objective.min_size = np.bincount(genes).min()
    before = objective.score(genes)
    n_moved = objective.descend(genes, np.random.default_rng(seed), passes=100)
    assert objective.score(genes) > before if n_moved else objective.score(genes) == before
    assert np.bincount(genes, minlength=objective.n_clusters).min() >= objective.min_size


@each_index
def test_the_local_search_brings_back_misplaced_rows(name, rng):
    truth = (np.arange(90) % 3).astype(np.int32)
    genes = truth.copy()
    genes[:5] = (genes[:5] + 1) % 3
    on_points(name, features_for(truth, spread=0.3), 3).descend(genes, rng, passes=100)
    assert genes.tolist() == truth.tolist()


def test_the_silhouette_screens_by_the_true_first_order_change(rng):
    truth = (np.arange(600) % 2).astype(np.int32)
    objective = on_points("silhouette", features_for(truth, spread=2), 2)
    promise = objective.promise(truth, rng)
    guessed = [(promise[row] - promise[row, truth[row]]) / 600 for row in range(20)]
    exact = [objective.move_deltas(truth, row) for row in range(20)]
    assert np.array(guessed) == pytest.approx(np.array(exact), rel=0.05, abs=2e-5)


@given(seeds)
def test_dunn_measures_a_few_moved_rows_exactly(seed):
    objective, genes = problem("dunn", seed)
    rng, k = np.random.default_rng(seed), objective.n_clusters
    current = objective._measure(genes)
    for _ in range(10):
        moved = current.genes.copy()
        moved[rng.integers(k, len(genes), 2)] = rng.integers(k)
        current = objective._measure(moved, current)
        assert current.score == pytest.approx(plain_dunn(objective.X, moved), 1e-6)


@given(seeds)
def test_calinski_harabasz_follows_a_path_exactly(seed):
    objective, genes = problem("calinski_harabasz", seed)
    rows = np.flatnonzero(genes * (np.arange(len(genes)) >= objective.n_clusters))
    changes = objective.path_deltas(genes, rows, np.zeros(len(rows), np.int32))
    start, scores = objective.score(genes), []
    for row in rows:
        genes[row] = 0
        scores.append(objective.score(genes))
    assert start + changes == pytest.approx(scores)


@each_index
@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_best_of_all_partitions(name, seed):
    rng = np.random.default_rng(seed)
    X, labels = rng.normal(size=(8, 2)), rng.integers(4, size=(8, 5))
    found = dc.consensus(labels, 3, objective=name, X=X)
    best = max(map(found.scorer.score, all_partitions(8, 3)))
    assert PLAIN[name](X, found.labels) == pytest.approx(best, 1e-6)


@pytest.mark.parametrize("name", ["silhouette", "dunn"])
def test_the_first_population_is_as_good_as_any_linkage(name, rng):
    X, labels = rng.standard_t(2, size=(150, 4)), rng.integers(4, size=(150, 5))
    found = dc.consensus(labels, 4, objective=name, X=X, params={"iterations": 0})
    for linkage in ("ward", "average", "single"):
        cut = AgglomerativeClustering(4, linkage=linkage).fit_predict(X)
        assert found.score >= PLAIN[name](X, cut) - 1e-6


@pytest.mark.parametrize("name", ["silhouette", "dunn"])
def test_a_least_size_keeps_an_outlier_from_being_a_cluster(name):
    labels, truth = planted(n=60, k=2)
    X, short = features_for(truth), {"iterations": 2}
    X[0] += 1000
    assert dc.consensus(labels, 2, objective=name, X=X, params=short).sizes.min() == 1
    assert dc.consensus(labels, 2, objective=name, X=X, params=short, min_size=9).sizes.min() >= 9


@pytest.mark.parametrize("name", ["silhouette", "dunn"])
def test_too_many_rows_are_refused_before_any_base_partition(name, rng, monkeypatch):
    monkeypatch.delattr("deapclust.search.tasks.make_base_partitions")
    X = rng.normal(size=(20_001, 1))
    with pytest.raises(dc.InputError, match="20,001 rows is over the limit of 20,000"):
        dc.EnsembleClustering(2, objective=name).fit(X)
    with pytest.raises(dc.InputError, match="over the limit"):
        on_points(name, X, 2)
