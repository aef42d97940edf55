import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from deapclust import make_kmeans_toolbox
from deapclust.custom_operators.kmeans.regions import Clusters, Swaps, empty_region, try_swaps
from deapclust.geometry.lloyd import assign
from tests.helpers import same_partition, seeds


def clusters_of(X, weights, labels, k):
    members = [labels == cluster for cluster in range(k)]
    means = [np.average(X[own], axis=0, weights=weights[own]) for own in members]
    return Clusters(np.array(means), np.bincount(labels, weights), np.bincount(labels))


def sse_of(X, weights, labels, k):
    means = clusters_of(X, weights, labels, k).centroids
    return weights @ ((X - means[labels]) ** 2).sum(axis=1)


@given(seeds)
def test_any_swaps_keep_true_means_and_never_raise_the_sse(seed):
    rng = np.random.default_rng(seed)
    n, d, k = rng.integers(12, 300), rng.integers(1, 10), rng.integers(2, 12)
    X, weights = rng.normal(size=(n, d)), rng.lognormal(size=n)
    labels = rng.permutation(np.arange(n, dtype=np.int32) % k).astype(np.int32)
    kept, trial = (clusters_of(X, weights, labels, k) for _ in range(2))
    region = empty_region(X, weights, k)
    for _ in range(15):
        before, nearby = sse_of(X, weights, labels, k), rng.integers(k, size=(1, 4))
        swap = Swaps(nearby[:, 0].copy(), rng.normal(size=(1, d)), nearby)
        try_swaps(X, weights, labels, kept, trial, region, swap, 1e-6, np.inf)
        assert sse_of(X, weights, labels, k) <= before + 1e-9
    for ours, true in zip(kept, clusters_of(X, weights, labels, k), strict=True):
        assert ours == pytest.approx(true, abs=1e-8)


def test_swaps_find_the_blobs_that_lloyd_misses():
    X, truth = make_blobs(1200, 6, centers=40, cluster_std=0.2, random_state=0)
    toolbox = make_kmeans_toolbox(X, 40)
    (individual,) = toolbox.improve(toolbox.individual(np.arange(1200) % 40))
    assert not same_partition(individual.labels, truth)
    for _ in range(6):
        toolbox.swap(individual)
    assert same_partition(individual.labels, truth)


def test_swaps_fill_empty_clusters(rng):
    toolbox = make_kmeans_toolbox(rng.normal(size=(30, 2)), 5)
    (individual,) = toolbox.swap(toolbox.individual([0] * 30))
    assert set(individual) == set(range(5))


@given(seeds)
def test_assign_gives_the_nearest_two_and_the_first_of_a_tie(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(rng.integers(1, 400), 3)).astype(float)
    centroids = rng.integers(4, size=(rng.integers(2, 9), 3)).astype(float)
    squares = cdist(X, centroids, "sqeuclidean")
    labels, first, second = assign(X, centroids)
    assert np.array_equal(labels, squares.argmin(axis=1))
    assert np.array_equal(np.column_stack([first, second]), np.sort(squares)[:, :2])
