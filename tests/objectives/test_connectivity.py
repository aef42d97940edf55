import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from deapclust import Ensemble, EnsembleClustering, consensus
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.geometry import nearest as neighbours
from deapclust.geometry.nearest import nearest_neighbours
from deapclust.objectives import make_objective
from tests.helpers import features_for, planted, same_partition, seeds


def distances_to_others(X):
    distances = cdist(X, X)
    np.fill_diagonal(distances, np.inf)
    return distances


def plain_neighbours(X):
    return distances_to_others(X).argsort(axis=1, kind="stable")[:, : min(10, len(X) - 1)]


def plain_connectivity(X, labels):
    return sum(
        1 / j
        for row, nearest in enumerate(plain_neighbours(X))
        for j, other in enumerate(nearest, 1)
        if labels[other] != labels[row]
    )


def problem(seed):
    """From 3 to 60 rows, some of them copies, in few columns or many."""
    rng = np.random.default_rng(seed)
    n = rng.integers(3, rng.choice([11, 60]))
    points = rng.normal(size=(rng.choice([2, n, 100 * n]), rng.choice([1, 2, 12])))
    X = points[rng.integers(len(points), size=n)]
    objective = make_objective("connectivity", Ensemble(np.arange(n) % 3, keep_trivial=True), 3, X)
    return objective, X, rng.permutation(np.arange(n, dtype=np.int32) % 3)


def spirals(n=600):
    rng, arm = np.random.default_rng(0), np.arange(n) % 2
    radius = 3 * np.pi * np.sqrt(np.linspace(0.03, 1, n))
    z = radius * np.exp(1j * (radius + np.pi * arm))
    return np.column_stack([z.real, z.imag]) + rng.normal(0, 0.15, (n, 2)), arm


def by_kmeans(X):
    return np.column_stack([KMeans(k, random_state=0).fit_predict(X) for k in range(2, 8)])


@given(seeds)
def test_the_score_follows_its_definition(seed):
    objective, X, genes = problem(seed)
    assert objective.score(genes) == pytest.approx(plain_connectivity(X, genes))


@given(seeds)
def test_path_deltas_equal_rescoring(seed):
    objective, _, genes = problem(seed)
    rows = np.arange(len(genes))
    targets = np.random.default_rng(seed).integers(3, size=len(genes), dtype=np.int32)
    scores = [objective.score(np.where(rows <= step, targets, genes)) for step in rows]
    changes = objective.path_deltas(genes, rows, targets)
    assert objective.score(genes) + changes == pytest.approx(scores)


@given(seeds)
def test_descent_ends_where_no_move_helps(seed):
    objective, _, genes = problem(seed)
    before = objective.score(genes)
    n_moved = objective.descend(genes, np.random.default_rng(seed), passes=10_000)
    assert objective.score(genes) < before if n_moved else objective.score(genes) == before
    sizes = np.bincount(genes, minlength=3)
    assert sizes.min() >= objective.min_size
    for row in np.flatnonzero(sizes[genes] > objective.min_size):
        assert objective.move_deltas(genes, row).min() == 0


def test_descent_moves_whole_pieces(rng):
    X, arm = spirals()
    halves = (X[:, 0] > 0).astype(np.int32)
    objective = make_objective("connectivity", Ensemble(halves), 2, X)
    objective.descend(halves, rng, passes=100)
    assert same_partition(halves, arm)


def test_genes_that_do_not_fit_are_refused():
    objective, _, genes = problem(0)
    with pytest.raises(ValueError, match="number of genes"):
        objective.score(genes[1:])
    with pytest.raises(ValueError, match="not a label"):
        objective.score(genes - 1)


def test_rows_with_no_vote_are_nobodys_neighbours():
    labels, truth = planted(n=50)
    labels[::4] = -1
    X, voted = features_for(truth, spread=3), np.arange(50) % 4 > 0
    result = consensus(labels, 3, objective="connectivity", X=X)
    assert (result.labels[~voted] == -1).all()
    assert result.score == pytest.approx(plain_connectivity(X[voted], result.labels[voted]))


def test_one_row_has_no_neighbours():
    objective = make_objective("connectivity", Ensemble([0], keep_trivial=True), 1, [[1.0]])
    assert objective.score(np.zeros(1, np.int32)) == 0


@pytest.mark.parametrize("n_columns", [2, 12])
@pytest.mark.parametrize("unit", [2.0**-600, 1, 2.0**600])
def test_exact_neighbours_with_ties_in_any_unit(n_columns, unit, rng):
    X = rng.integers(-4, 5, size=(700, n_columns)).astype(float)
    found, distances = nearest_neighbours(X * unit, 10), distances_to_others(X)
    assert (np.diff(np.sort(found)) > 0).all()
    assert (np.take_along_axis(distances, found, 1) == np.sort(distances)[:, :10]).all()


def test_approximate_neighbours_are_nearly_right_on_any_threads(monkeypatch, rng):
    monkeypatch.setattr(neighbours, "EXACT_ROWS", 0)
    monkeypatch.setattr(neighbours, "CELL_ROWS", 64)
    X, found = rng.normal(size=(1500, 12)), []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(nearest_neighbours(X, 10))
    assert (found[0] == found[1]).all()
    assert (np.diff(np.sort(found[0])) > 0).all()
    is_found = (plain_neighbours(X)[:, :, None] == found[0][:, None]).any(axis=2)
    assert 0.9 < is_found.mean() < 1


@pytest.mark.parametrize("operators", ["memetic", "published"])
@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_searches_it(name, operators):
    labels, truth = planted(n=40, missing=0.1)
    X, small = features_for(truth, spread=2), {"population": 6, "iterations": 3}
    result = consensus(labels, 3, name, "connectivity", operators, small, X=X)
    assert len(result.sizes) == 3
    assert result.score == pytest.approx(plain_connectivity(X, result.labels))


@pytest.mark.parametrize(
    ("X", "truth"),
    [
        spirals(),
        make_circles(400, noise=0.05, factor=0.5, random_state=0),
        make_moons(400, noise=0.06, random_state=0),
    ],
    ids=["spirals", "rings", "moons"],
)
def test_it_finds_shapes_that_no_base_partition_has(X, truth):
    labels = by_kmeans(X)
    assert max(adjusted_rand_score(truth, column) for column in labels.T) < 0.5
    assert same_partition(consensus(labels, 2, objective="connectivity", X=X).labels, truth)


def test_stray_rows_do_not_become_a_cluster():
    X, truth = make_moons(400, noise=0.12, random_state=0)
    X[0] = 50
    labels = np.column_stack([by_kmeans(X), np.arange(400) == 0])
    assert plain_connectivity(X, labels[:, -1]) < plain_connectivity(X, truth)
    assert consensus(labels, 2, objective="connectivity", X=X).sizes.min() >= 20


@pytest.mark.parametrize("pair", [("connectivity", "sse"), ("information", "connectivity")])
def test_the_front_holds_the_spirals_and_with_sse_the_kmeans_split(pair):
    X, arm = spirals()
    labels = by_kmeans(X)
    front = consensus(labels, 2, "nsga2", pair, X=X).front
    assert any(same_partition(point.labels, arm) for point in front)
    if "sse" in pair:
        compact = KMeans(2, n_init=10, random_state=0).fit_predict(X)
        assert max(adjusted_rand_score(compact, point.labels) for point in front) > 0.9


def test_the_estimator_takes_it():
    X, truth = make_circles(200, noise=0.03, factor=0.4, random_state=0)
    assert same_partition(EnsembleClustering(2, objective="connectivity").fit_predict(X), truth)
