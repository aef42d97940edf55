"""The neighbour graph of some rows, and how other rows take their labels from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha1
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import coo_array, csr_array, eye_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from deapclust._base.arrays import Floats, Ints
from deapclust._base.compiling import kernel
from deapclust.geometry.nearest import nearest_among

Derived = TypeVar("Derived")

MOST_NEIGHBOURS = 30
# A row outside the graph is labelled by this many rows inside it.
VOTERS = 10
# A row's density is told by its distance to this neighbour.
CORE_NEIGHBOUR = 6
# No edge weighs less, so that every graph is connected.
LEAST_WEIGHT = 1e-6


def directions(X: Floats) -> Floats:
    lengths = np.sqrt((X * X).sum(axis=1, keepdims=True))
    scaled: Floats = X / np.where(lengths > 0, lengths, 1)
    return scaled


class Anchors:
    """Distinct points, searchable by distance; or by angle, after a `stretch` of each axis."""

    def __init__(self, points: Floats, stretch: Floats | None = None) -> None:
        self._stretch = stretch
        self.points = self._placed(points)
        self._voters: dict[bytes, tuple[Ints, Floats]] = {}

    def _placed(self, X: Floats) -> Floats:
        return X if self._stretch is None else directions(X * self._stretch)

    def nearest(self, n_nearest: int, X: Floats | None = None) -> tuple[Ints, Floats]:
        """The anchors nearest to each row of X, or else to each other anchor; and how far."""
        if X is not None:
            found, squares = nearest_among(self.points, self._placed(X), n_nearest)
            return found.astype(np.int64), np.sqrt(squares)
        found, squares = nearest_among(self.points, self.points, n_nearest + 1)
        is_other = found != np.arange(len(found))[:, None]
        is_other[is_other.all(axis=1), -1] = False  # its copies crowded it out
        found, squares = (one[is_other].reshape(len(one), -1) for one in (found, squares))
        return found.astype(np.int64), np.sqrt(squares)

    def voters(self, X: Floats) -> tuple[Ints, Floats]:
        """Each row's nearest anchors, and their weights. An anchor itself outweighs the rest.

        They are kept, since every member and every k asks about the same rows.
        """
        if (key := sha1(X.tobytes(), usedforsecurity=False).digest()) not in self._voters:
            nearest, distances = self.nearest(min(VOTERS, len(self.points)), X)
            relative = distances / np.maximum(distances[:, -1:], np.finfo(float).tiny)
            self._voters[key] = nearest, 1 / np.maximum(relative, 1e-9)
        return self._voters[key]


def nearest_others(points: Floats, X: Floats | None = None) -> Ints:
    """The few points that are nearest to each row of X, or else to each of two or more points."""
    n_nearest = int(np.clip(len(points) // 5, 1, VOTERS))
    return Anchors(points).nearest(n_nearest, X)[0]


@dataclass(frozen=True, eq=False)
class NeighbourVote:
    """Gives a row the label that weighs most among its nearest anchors."""

    anchors: Anchors
    labels: Ints

    def tally(self, voters: Ints, weights: Floats) -> Ints:
        return _heaviest(self.labels[voters], weights)


@kernel
def _heaviest(votes: Ints, weights: Floats) -> Ints:
    winners, totals = np.empty(len(votes), np.int64), np.zeros(votes.max() + 1)
    for row in range(len(votes)):
        for voter in range(votes.shape[1]):
            totals[votes[row, voter]] += weights[row, voter]
        most = 0.0
        for label in votes[row]:
            if totals[label] > most:
                winners[row], most = label, totals[label]
            totals[label] = 0.0
    return winners


class NeighbourGraph:
    """Each anchor's nearest others. They are found once; all that follows from them is kept."""

    def __init__(self, points: Floats, stretch: Floats | None = None) -> None:
        self.anchors = Anchors(points, stretch)
        self.nearest, self.distances = self.anchors.nearest(min(MOST_NEIGHBOURS, len(points) - 1))
        self.unit = self.distances.max() or 1.0
        self.distances /= self.unit
        self.distances += 1e-12  # a sparse matrix takes 0 for no edge
        self._kept: dict[Any, Any] = {}

    def __len__(self) -> int:
        return len(self.nearest)

    def keep(self, derive: Callable[..., Derived], *arguments: Any) -> Derived:
        """`derive(self, *arguments)`, worked out once."""
        key = derive, arguments
        if key not in self._kept:
            self._kept[key] = derive(self, *arguments)
        kept: Derived = self._kept[key]
        return kept

    def weights(self, n_neighbours: int) -> csr_array:
        """A symmetric sparse matrix over each row's first neighbours."""
        return self.keep(_weigh_edges, min(n_neighbours, self.nearest.shape[1]))

    def spanning_tree(self, by_density: bool) -> Ints:
        """The edges of a minimum spanning tree, shortest first.

        By density, no edge is shorter than the distance from either end to its core neighbour.
        """
        return self.keep(_span, by_density)

    @cached_property
    def bridges(self) -> Ints:
        """Edges that join the graph's components, shortest first."""
        _, component = connected_components(_edges(self.nearest, self.distances), directed=False)
        firsts = np.unique(component, return_index=True)[1]
        points = self.anchors.points[firsts]
        bridges: Ints = firsts[_tree_edges(cdist(points, points) / (np.ptp(points) or 1) + 1)]
        return bridges


def _weigh_edges(graph: NeighbourGraph, n_neighbours: int) -> csr_array:
    """Zelnik-Manor and Perona's local scaling: distances count relative to those around both ends.

    Each row also has a loop, so that a far one stands alone and does not cling to the nearest.
    """
    nearest, distances = graph.nearest[:, :n_neighbours], graph.distances[:, :n_neighbours]
    scales = distances[:, n_neighbours // 2]
    weights = np.exp(-(distances**2) / (scales[:, None] * scales[nearest]))
    tree = graph.spanning_tree(False)
    spine = coo_array((np.full(len(tree), LEAST_WEIGHT), tree.T), shape=(len(graph), len(graph)))
    one_way = _edges(nearest, weights) + spine
    return csr_array(one_way + one_way.T + eye_array(len(graph)))


def _span(graph: NeighbourGraph, by_density: bool) -> Ints:
    lengths = graph.distances
    if by_density:
        cores = lengths[:, :CORE_NEIGHBOUR][:, -1]
        reach = np.maximum(lengths, np.maximum(cores[:, None], cores[graph.nearest]))
        lengths = reach + 1e-6 * lengths  # many edges have the same reach
    return np.vstack([_tree_edges(_edges(graph.nearest, lengths)), graph.bridges])


def _edges(nearest: Ints, values: Floats) -> csr_array:
    n_rows, n_neighbours = nearest.shape
    starts = np.arange(n_rows + 1, dtype=np.int32) * n_neighbours
    return csr_array((values.flatten(), nearest.ravel().astype(np.int32), starts), (n_rows, n_rows))


def _tree_edges(lengths: csr_array | Floats) -> Ints:
    tree = minimum_spanning_tree(lengths).tocoo()
    edges: Ints = np.column_stack([tree.row, tree.col])[np.argsort(tree.data, kind="stable")]
    return edges.astype(np.int64)
