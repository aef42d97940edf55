from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, single
from scipy.linalg import eigh
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from deapclust.generation.families import links_between, mean_cut
from deapclust.generation.graph_clusterers import GRAPH_CLUSTERERS, spectrum
from deapclust.geometry.kmeans import quick_kmeans
from deapclust.geometry.modularity import as_graph, find_levels, merge_nodes
from deapclust.geometry.neighbours import NeighbourGraph, NeighbourVote
from deapclust.geometry.spanning_tree import cut_tree
from tests.helpers import same_partition


def graph_of(points):
    return NeighbourGraph(np.asarray(points, float))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(2, 90), st.sampled_from([1, 2, 9]), st.floats(0, 1), st.integers(0, 99))
def test_every_graph_clusterer_gives_exactly_k(n_rows, n_features, share, seed):
    rng = np.random.default_rng(seed)
    islands = 1000 * rng.integers(2, size=(n_rows, 1))
    graph = graph_of(rng.normal(size=(n_rows, n_features)) + islands)
    k = 2 + round(share**3 * (n_rows - 2))
    for fit in GRAPH_CLUSTERERS.values():
        assert set(fit([graph], k, seed, rng).labels) == set(range(k))


def test_a_tree_with_no_least_size_is_single_linkage(rng):
    points = rng.normal(size=(200, 2))
    ours = cut_tree(graph_of(points).spanning_tree(by_density=False), 7, 1)
    assert same_partition(ours, fcluster(single(points), 7, "maxclust"))


def test_islands_join_from_the_nearest_up():
    points, island = make_blobs(160, centers=[[0], [50], [500], [560]], random_state=0)
    assert same_partition(cut_tree(graph_of(points).spanning_tree(False), 2, 1), island // 2)


def test_no_merger_raises_a_levels_modularity(rng):
    weights = graph_of(rng.normal(size=(40, 2))).weights(5)
    dense, degrees = weights.toarray(), weights.sum(axis=1)

    def modularity(labels, resolution):
        expected = resolution * np.outer(degrees, degrees) / degrees.sum()
        return (dense - expected)[labels[:, None] == labels].sum()

    for resolution, labels in find_levels(as_graph(weights), 0)[1:]:
        best = modularity(labels, resolution)
        assert best > modularity(np.zeros(40), resolution) - 1e-9
        for one, other in product(range(labels.max() + 1), repeat=2):
            assert modularity(np.where(labels == one, other, labels), resolution) < best + 1e-9


def test_merged_nodes_and_conductances_are_the_dense_sums(rng):
    graph, labels = graph_of(rng.normal(size=(50, 3))), np.arange(50) % 4
    weights = graph.weights(10)
    between = np.eye(4)[labels].T @ weights.toarray() @ np.eye(4)[labels]
    merged = merge_nodes(as_graph(weights), labels)
    rows = np.repeat(np.arange(4), np.diff(merged.starts))
    assert merged.weights == pytest.approx(between[rows, merged.ends])
    assert mean_cut(links_between(graph, labels, 10)) == pytest.approx(
        np.mean(1 - between.diagonal() / between.sum(1))
    )


def test_the_spectrum_is_the_normalised_laplacians(rng):
    graph = graph_of(rng.normal(size=(80, 2)))
    weights = graph.weights(10).toarray()
    degrees = np.diag(weights.sum(axis=1))
    expected = eigh(degrees - weights, degrees, eigvals_only=True)[:5]
    assert spectrum(graph, 10, 5)[0] == pytest.approx(expected, abs=1e-9)


def test_new_rows_are_labelled_as_by_scikit_learns_neighbours(rng):
    points, labels, new = rng.normal(size=(99, 2)), rng.integers(3, size=99), rng.random((50, 2))
    vote = NeighbourVote(graph_of(points).anchors, labels)
    theirs = KNeighborsClassifier(10, weights="distance").fit(points, labels)
    assert np.array_equal(vote.tally(*vote.anchors.voters(new)), theirs.predict(new))
    assert np.array_equal(vote.tally(*vote.anchors.voters(points)), labels)


def test_quick_kmeans_reaches_scikit_learns_sum_of_squares(rng):
    points, _ = make_blobs(600, 5, centers=12, random_state=0)
    theirs = KMeans(12, n_init=10, random_state=0).fit(points * 1e6)
    assert quick_kmeans(points * 1e6, 12, rng, n_starts=3).sse == pytest.approx(theirs.inertia_)
