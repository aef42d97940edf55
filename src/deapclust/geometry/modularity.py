"""Communities of a graph at every resolution, by Louvain's local moves (Blondel et al. 2008)."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints
from deapclust._base.compiling import kernel

# From one level to the next, the resolution falls by this factor.
COARSENING = 0.6
# Between levels, the pairs that merge together are those within this factor of the closest.
CLOSE_PAIRS = 0.9
MOST_PASSES = 20


class Graph(NamedTuple):
    """A symmetric sparse matrix, and each node's volume."""

    starts: Ints
    ends: Ints
    weights: Floats
    volumes: Floats


class Level(NamedTuple):
    resolution: float
    labels: Ints


def as_graph(matrix: csr_array) -> Graph:
    starts, ends = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    return Graph(starts, ends, matrix.data, matrix.sum(axis=1))


def find_levels(graph: Graph, order: int) -> list[Level]:
    """From single nodes down to a few communities. Each level starts from the one before.

    `order` numbers the order in which the nodes are visited. Each may find other communities.
    """
    labels = np.arange(len(graph.volumes))
    resolution = len(labels) / 10
    levels = [Level(resolution, labels)]
    while labels.max() > 1 and resolution > 1e-3:
        labels = _moved(graph, labels, resolution, order)
        while True:
            groups = _moved(
                merge_nodes(graph, labels), np.arange(labels.max() + 1), resolution, order
            )
            if groups.max() == labels.max():
                break
            labels = _moved(graph, groups[labels], resolution, order)
        levels.append(Level(resolution, labels))
        resolution *= COARSENING
    return levels


def find_communities(graph: Graph, levels: list[Level], k: int, least_size: float) -> Ints:
    """Exactly k communities: the coarsest level with enough, merged as the resolution falls on.

    Communities under `least_size` do not count, and are the first to merge.
    """
    enough = (
        level for level in levels[::-1] if (np.bincount(level.labels) >= least_size).sum() >= k
    )
    resolution, labels = next(enough, levels[0])
    coarse, groups = merge_nodes(graph, labels), np.arange(labels.max() + 1)
    coarse.volumes[np.bincount(labels) < least_size] *= 1e-6
    while len(coarse.volumes) > k:
        closest = CLOSE_PAIRS * _closest_pair(coarse)
        merged = _moved(coarse, np.arange(len(coarse.volumes)), closest, least=k)
        coarse, groups = merge_nodes(coarse, merged), merged[groups]
    return _moved(graph, groups[labels], resolution, least=k)


def _moved(graph: Graph, labels: Ints, resolution: float, order: int = 0, least: int = 1) -> Ints:
    labels = labels.copy()
    sizes = _move_nodes(graph, labels, resolution, _scattered(len(labels), order), least)
    numbers: Ints = (sizes > 0).cumsum() - 1
    return numbers[labels]


@lru_cache(256)
def _scattered(n_nodes: int, order: int) -> Ints:
    """Neighbours far apart, yet with no chance in it: the choice of k should not turn on a seed."""
    return np.argsort(np.arange(n_nodes) * np.sqrt(order + 2.5) % 1, kind="stable")


@kernel
def _move_nodes(graph: Graph, labels: Ints, resolution: float, order: Ints, least: int) -> Ints:
    """Move nodes where modularity gains most, but keep `least` communities. Returns their sizes."""
    n_nodes, rate = len(labels), resolution / sum(graph.volumes)
    volumes, sizes = np.zeros(n_nodes), np.zeros(n_nodes, np.int64)
    for node in range(n_nodes):
        volumes[labels[node]] += graph.volumes[node]
        sizes[labels[node]] += 1
    links, is_due, count = np.zeros(n_nodes), np.ones(n_nodes, np.bool_), max(labels) + 1
    for _ in range(MOST_PASSES):
        n_moved = 0
        for node in order:
            own, volume = labels[node], graph.volumes[node]
            if not is_due[node] or (sizes[own] == 1 and count <= least):
                continue
            is_due[node] = False
            edges = range(graph.starts[node], graph.starts[node + 1])
            for edge in edges:
                if graph.ends[edge] != node:
                    links[labels[graph.ends[edge]]] += graph.weights[edge]
            volumes[own] -= volume
            best, most = own, links[own] - rate * volume * volumes[own]
            for edge in edges:
                other = labels[graph.ends[edge]]
                gain = links[other] - rate * volume * volumes[other]
                if other != own and links[other] > 0 and gain > most:
                    best, most = other, gain
                links[other] = 0.0
            volumes[best] += volume
            if best != own:
                labels[node], n_moved = best, n_moved + 1
                sizes[own], sizes[best] = sizes[own] - 1, sizes[best] + 1
                count -= sizes[own] == 0
                for edge in edges:
                    is_due[graph.ends[edge]] = True
        if n_moved == 0:
            break
    return sizes


@kernel
def merge_nodes(graph: Graph, labels: Ints) -> Graph:
    """The graph with one node for each label."""
    n_groups = max(labels) + 1
    first, following = np.full(n_groups, -1), np.empty(len(labels), np.int64)
    for node in range(len(labels)):
        following[node], first[labels[node]] = first[labels[node]], node
    starts, ends = np.zeros(n_groups + 1, np.int64), np.empty(len(graph.ends), np.int64)
    weights, volumes = np.empty(len(graph.ends)), np.zeros(n_groups)
    place, size = np.full(n_groups, -1), 0
    for group in range(n_groups):
        node = first[group]
        while node >= 0:
            volumes[group] += graph.volumes[node]
            for edge in range(graph.starts[node], graph.starts[node + 1]):
                other = labels[graph.ends[edge]]
                if place[other] < starts[group]:
                    place[other], ends[size], weights[size] = size, other, 0.0
                    size += 1
                weights[place[other]] += graph.weights[edge]
            node = following[node]
        starts[group + 1] = size
    return Graph(starts, ends[:size], weights[:size], volumes)


@kernel
def _closest_pair(graph: Graph) -> float:
    """The highest resolution at which two nodes would merge."""
    most = 0.0
    for node in range(len(graph.volumes)):
        for edge in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.ends[edge]
            if other != node:
                most = max(most, graph.weights[edge] / graph.volumes[node] / graph.volumes[other])
    resolution: float = most * sum(graph.volumes)
    return resolution
