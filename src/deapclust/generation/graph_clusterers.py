"""The base algorithms that work on the neighbour graph.

`turn` counts the earlier members of the same name. It takes them through the settings evenly.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints
from deapclust.generation.settings import SETTINGS
from deapclust.geometry.kmeans import quick_kmeans
from deapclust.geometry.modularity import (
    Graph,
    Level,
    as_graph,
    find_communities,
    find_levels,
    merge_nodes,
)
from deapclust.geometry.neighbours import NeighbourGraph, NeighbourVote, directions
from deapclust.geometry.spanning_tree import cut_tree
from deapclust.tables.profile import MOST_NARROW_COLUMNS

Graphs = Sequence[NeighbourGraph]


def fit_modularity(graphs: Graphs, k: int, turn: int, rng: np.random.Generator) -> NeighbourVote:
    graph, size = _setting(graphs, k, turn)
    is_wide = len(graphs) > 1
    labels = communities(graph, size, 0 if is_wide else turn % 2, k, is_wide)
    return NeighbourVote(graph.anchors, labels)


def fit_spectral(graphs: Graphs, k: int, turn: int, rng: np.random.Generator) -> NeighbourVote:
    """k-means on the directions of the rows in k eigenvectors (Ng, Jordan and Weiss 2001)."""
    graph, size = _setting(graphs, k, turn + 2)
    _, vectors = spectrum(graph, size, k)
    return _kmeans_on(graph, directions(vectors), k, rng)


def fit_diffusion(graphs: Graphs, k: int, turn: int, rng: np.random.Generator) -> NeighbourVote:
    """k-means after each row has been averaged with its neighbours a few times."""
    graph, size = _setting(graphs, k, turn)
    points = graph.keep(_diffused, size, SETTINGS.diffusion_steps[turn // 6 % 2])
    return _kmeans_on(graph, directions(points) if len(graphs) > 1 else points, k, rng)


def fit_spanning_tree(graphs: Graphs, k: int, turn: int, rng: np.random.Generator) -> NeighbourVote:
    graph, share = graphs[0], SETTINGS.branch_shares[turn % len(SETTINGS.branch_shares)]
    edges = graph.spanning_tree(by_density=turn % 2 == 0)
    least_size = max(3, share * len(graph) / k * rng.uniform(0.7, 1.3))
    return NeighbourVote(graph.anchors, cut_tree(edges, k, least_size))


def communities(
    graph: NeighbourGraph, n_neighbours: int, order: int, k: int, is_wide: bool
) -> Ints:
    # Among many features, near copies form small islands that are not clusters.
    least_size = SETTINGS.wide_community_share * len(graph) / k if is_wide else 0
    return find_communities(*graph.keep(_levels, n_neighbours, order), k, least_size)


def spectrum(graph: NeighbourGraph, n_neighbours: int, n: int) -> tuple[Floats, Floats]:
    """The n least eigenvalues of the normalised Laplacian, and the random walk's vectors."""
    values, vectors = graph.keep(_spectrum, n_neighbours, max(16, 1 << (n - 1).bit_length()))
    return values[:n], vectors[:, :n]


def _setting(graphs: Graphs, k: int, turn: int) -> tuple[NeighbourGraph, int]:
    """A graph and a number of neighbours, which an even cluster can hold."""
    graph = graphs[turn % len(graphs)]
    sizes = SETTINGS.wide_neighbourhoods if len(graphs) > 1 else SETTINGS.neighbourhoods
    wanted = sizes[turn // 2 % len(sizes)]
    fitting = (size for size in SETTINGS.ladder if size <= min(wanted, len(graph) / k))
    return graph, max(fitting, default=SETTINGS.ladder[0])


def _kmeans_on(
    graph: NeighbourGraph, points: Floats, k: int, rng: np.random.Generator
) -> NeighbourVote:
    labels = quick_kmeans(points, k, rng, n_starts=3).labels
    return NeighbourVote(graph.anchors, labels.astype(np.int64))


def _levels(graph: NeighbourGraph, n_neighbours: int, order: int) -> tuple[Graph, list[Level]]:
    edges = as_graph(graph.weights(n_neighbours))
    return edges, find_levels(edges, order)


def _diffused(graph: NeighbourGraph, n_neighbours: int, n_steps: int) -> Floats:
    return _walk(graph, n_neighbours, graph.anchors.points[:, :MOST_NARROW_COLUMNS], n_steps)


def _walk(graph: NeighbourGraph, n_neighbours: int, values: Floats, n_steps: int) -> Floats:
    weights = graph.weights(n_neighbours)
    degrees = weights.sum(axis=1)[:, None]
    for _ in range(n_steps):
        values = weights @ values / degrees
    return values


def _spectrum(graph: NeighbourGraph, n_neighbours: int, n: int) -> tuple[Floats, Floats]:
    edges, levels = graph.keep(_levels, n_neighbours, 0)
    n_nodes = min(len(graph), max(SETTINGS.eigen_nodes, 4 * n))
    groups = find_communities(edges, levels, n_nodes, 0)
    coarse = merge_nodes(edges, groups)
    matrix = csr_array((coarse.weights, coarse.ends, coarse.starts)).toarray()
    roots = np.sqrt(coarse.volumes)[:, None]
    values, vectors = eigh(
        matrix / roots / roots.T, subset_by_index=(max(0, n_nodes - n), n_nodes - 1)
    )
    vectors = (vectors / roots)[groups, ::-1]
    if n_nodes < len(graph):
        vectors = _walk(graph, n_neighbours, vectors, min(SETTINGS.diffusion_steps))
    return 1 - values[::-1], vectors


GRAPH_CLUSTERERS: dict[str, Callable[[Graphs, int, int, np.random.Generator], NeighbourVote]] = {
    "modularity": fit_modularity,
    "spectral": fit_spectral,
    "diffusion": fit_diffusion,
    "spanning_tree": fit_spanning_tree,
}
