"""Connectivity, after Handl and Knowles (2007): how many near neighbours a partition parts."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust.geometry.nearest import nearest_neighbours
from deapclust.objectives.geometry import FeatureObjective
from deapclust.partitions.disjoint_sets import point_to_roots, root_of

NEIGHBOURS = 10
# In these units every 1 / j is whole, so equal cuts have equal scores.
UNIT = math.lcm(*range(1, NEIGHBOURS + 1))
# The neighbours that hold a piece together: few give fragments, and all give whole arms.
REACHES = (2, 4, NEIGHBOURS)


class Graph(NamedTuple):
    """Links in both directions. The weights are whole numbers, so every sum is exact."""

    starts: Ints  # a row's links are those from its start to the next row's
    ends: Labels
    weights: Labels


class Connectivity(FeatureObjective):
    """The sum over rows of 1 / j for each j-th nearest neighbour that lies in another cluster.

    No move of one row shifts a border along a chain of rows. So once the rows have settled, the
    local search moves connected pieces of clusters whole.
    """

    name = "connectivity"

    def prepare(self) -> None:
        super().prepare()
        self.neighbours = nearest_neighbours(self.points, NEIGHBOURS)
        self._rank_weights = UNIT // np.arange(1, self.neighbours.shape[1] + 1, dtype=np.int32)
        self._graph = _both_ways(self.neighbours, self._rank_weights)
        self.forbid_stray_clusters()

    def score(self, genes: Labels) -> float:
        return _cut(self.neighbours, self._rank_weights, genes, self.n_clusters) / UNIT

    def path_deltas(self, genes: Labels, rows: Ints, targets: Labels) -> Floats:
        return _cut_path(self._graph, genes, rows, targets) / UNIT

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        self.score(genes)  # refuses genes that the kernels below would read out of bounds
        order = rng.permutation(len(genes))
        sizes = np.bincount(genes, minlength=self.n_clusters)
        n_moved = 0
        while passes > 0:
            as_rows, n_passes = _move_rows(self._graph, genes, sizes, order, passes, self.min_size)
            self.work += n_passes * self.n_clusters
            passes -= n_passes + 1
            in_pieces = self._move_pieces(genes, sizes, order) if passes >= 0 else 0
            n_moved += as_rows + in_pieces
            if not in_pieces:
                break
        return n_moved

    def _move_pieces(self, genes: Labels, sizes: Ints, order: Ints) -> int:
        n_moved = 0
        for reach in REACHES:
            piece_of = _pieces(self.neighbours, genes, reach)
            n_moved += _move_pieces(self._graph, genes, sizes, piece_of, order, self.min_size)
            self.work += self.n_clusters
        return n_moved


def _both_ways(neighbours: Labels, rank_weights: Labels) -> Graph:
    """A move also changes the terms of the rows that have the moved one as a neighbour."""
    n_rows, width = neighbours.shape
    starts = np.arange(n_rows + 1) * width
    links = csr_array((np.tile(rank_weights, n_rows), neighbours.flatten(), starts), (n_rows,) * 2)
    links = links + links.T
    return Graph(links.indptr.astype(np.int64), links.indices.astype(np.int32), links.data)


@kernel
def _cut(neighbours: Labels, rank_weights: Labels, genes: Labels, n_clusters: int) -> int:
    """The weight of the neighbours that lie in another cluster than their row."""
    if len(genes) != len(neighbours):
        raise ValueError("the number of genes is not the number of rows")
    total = 0
    for row in range(len(genes)):
        if not 0 <= genes[row] < n_clusters:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        for rank in range(len(rank_weights)):
            total += rank_weights[rank] * (genes[neighbours[row, rank]] != genes[row])
    return total


@kernel
def _cut_path(graph: Graph, genes: Labels, rows: Ints, targets: Labels) -> Ints:
    """The change in the cut so far after each move."""
    moved, changes, change = genes.copy(), np.empty(len(rows), np.int64), 0
    for step, row in enumerate(rows):
        for link in range(graph.starts[row], graph.starts[row + 1]):
            cluster = moved[graph.ends[link]]
            change += graph.weights[link] * (cluster == moved[row])
            change -= graph.weights[link] * (cluster == targets[step])
        moved[row] = targets[step]
        changes[step] = change
    return changes


@kernel
def _move_rows(
    graph: Graph, genes: Labels, sizes: Ints, order: Ints, passes: int, min_size: int
) -> tuple[int, int]:
    """Move each row to the cluster that it is linked to most. Returns moves and passes."""
    pulls = np.empty(len(sizes), np.int64)
    is_settled = np.zeros(len(genes), np.bool_)  # until a neighbour moves
    n_moved = n_passes = 0
    for _ in range(passes):
        n_passes += 1
        moved_before = n_moved
        for row in order:
            source = genes[row]
            if is_settled[row] or sizes[source] <= min_size:
                continue
            is_settled[row] = True
            pulls[:] = 0
            for link in range(graph.starts[row], graph.starts[row + 1]):
                pulls[genes[graph.ends[link]]] += graph.weights[link]
            target = pulls.argmax()
            if pulls[target] > pulls[source]:
                genes[row] = target
                sizes[source] -= 1
                sizes[target] += 1
                n_moved += 1
                for link in range(graph.starts[row], graph.starts[row + 1]):
                    is_settled[graph.ends[link]] = False
        if n_moved == moved_before:
            break
    return n_moved, n_passes


@kernel
def _pieces(neighbours: Labels, genes: Labels, reach: int) -> Ints:
    """Parts of clusters that the first `reach` neighbours connect, named by their first rows."""
    parents = np.arange(len(genes))
    for row in range(len(genes)):
        for rank in range(min(reach, neighbours.shape[1])):
            neighbour = np.int64(neighbours[row, rank])
            if genes[neighbour] == genes[row]:
                one, other = root_of(parents, row), root_of(parents, int(neighbour))
                parents[max(one, other)] = min(one, other)
    point_to_roots(parents)
    return parents


@kernel
def _chains(piece_of: Ints) -> Ints:
    """For each row, the next row of its piece, or -1."""
    following = np.full(len(piece_of), -1)
    for row in range(len(piece_of) - 1, -1, -1):
        first = piece_of[row]
        if row != first:
            following[row] = following[first]
            following[first] = row
    return following


@kernel
def _move_pieces(
    graph: Graph, genes: Labels, sizes: Ints, piece_of: Ints, order: Ints, min_size: int
) -> int:
    """Move each piece whole to the cluster that it is linked to most. Returns the rows moved."""
    following, piece_sizes = _chains(piece_of), np.bincount(piece_of)
    pulls, n_moved = np.empty(len(sizes), np.int64), 0
    for first in order:
        source = genes[first]
        if piece_of[first] != first or sizes[source] - piece_sizes[first] < min_size:
            continue
        pulls[:] = 0
        row = first
        while row >= 0:
            for link in range(graph.starts[row], graph.starts[row + 1]):
                if piece_of[graph.ends[link]] != first:
                    pulls[genes[graph.ends[link]]] += graph.weights[link]
            row = following[row]
        target = pulls.argmax()
        if pulls[target] > pulls[source]:
            row = first
            while row >= 0:
                genes[row] = target
                row = following[row]
            sizes[source] -= piece_sizes[first]
            sizes[target] += piece_sizes[first]
            n_moved += piece_sizes[first]
    return n_moved
