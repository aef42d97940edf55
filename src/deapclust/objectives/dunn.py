"""Dunn's index."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.compiling import kernel
from deapclust.objectives.validity import DistanceIndex, Distances, finite_ratio


class Measured(NamedTuple):
    """A partition with its score, and what it takes to measure one that differs in a few rows."""

    genes: Labels
    score: float
    separation: float
    # A row at one end of the widest cluster.
    end: int
    # Two rows of one cluster are no farther apart than the greater of their reaches.
    reaches: Floats


class Dunn(DistanceIndex):
    """The least distance between two clusters, over the greatest inside one.

    Only the rows of those two pairs can raise it, and seldom alone. So the local search moves
    pieces: rows that are chained by links no longer than the separation.
    """

    name = "dunn"

    def prepare(self) -> None:
        super().prepare()
        self._order, self._links = _chain(self.distances)

    def score(self, genes: Labels) -> float:
        return self._measure(genes).score

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        current = self._measure(genes)
        for _ in range(passes):
            if (better := self._first_better(current)) is None:
                break
            current = better
        n_moved = int(np.count_nonzero(genes != current.genes))
        genes[:] = current.genes
        return n_moved

    def _first_better(self, current: Measured) -> Measured | None:
        for genes in self._moves(current):
            if self.scores_left >= 1 and self.sizes(genes).min() >= self.min_size:
                self.work += 1
                trial = self._measure(genes, current)
                if trial.score > current.score:
                    return trial
        return None

    def _moves(self, current: Measured) -> Iterator[Labels]:
        """Narrow the widest cluster from either end, or else close the narrowest gaps."""
        genes, k = current.genes, self.n_clusters
        pieces = self._pieces(self._links >= current.separation)
        other_end = (self.distances[current.end] * (genes == genes[current.end])).argmax()
        for end in (current.end, other_end):  # its piece joins the cluster that it widens least
            target = _farthest_in_each(self.distances[end], genes, k).argmin()
            if target != genes[end]:
                yield np.where(pieces == pieces[end], np.int32(target), genes)

        # These pieces span the narrowest gaps. Each joins the cluster that has most of its rows.
        pieces = self._pieces(self._links > current.separation)
        counts = np.bincount(pieces * k + genes, minlength=(pieces.max() + 1) * k)
        yield counts.reshape(-1, k).argmax(axis=1).astype(np.int32)[pieces]

    def _pieces(self, is_cut: Mask) -> Ints:
        """Each row's piece, once these links of the chain are cut."""
        pieces = np.zeros(len(self._order), np.int64)
        pieces[self._order[1:]] = np.cumsum(is_cut)
        return pieces

    def _measure(self, genes: Labels, near: Measured | None = None) -> Measured:
        if near is None:
            self.sizes(genes)
            reaches = np.full(len(genes), np.inf)
        else:
            reaches = np.where(genes == near.genes, near.reaches, np.inf)
        chained = genes[self._order]
        gaps = self._links[chained[1:] != chained[:-1]]
        separation = float(gaps.min()) if len(gaps) else 0.0
        diameter, end = _widest(self.distances, genes, reaches, np.argsort(-reaches, kind="stable"))
        return Measured(genes, finite_ratio(separation, diameter), separation, end, reaches)


@kernel
def _chain(distances: Distances) -> tuple[Ints, Floats]:
    """The rows in the order of Prim's algorithm, and the link by which each but the first joins.

    Every cluster of single linkage is a stretch of this chain. So the least distance between
    two clusters of any partition is the shortest link at which the label changes.
    """
    order, links = np.zeros(len(distances), np.int64), np.empty(len(distances) - 1)
    to_chain, is_free = np.full(len(distances), np.inf), np.ones(len(distances), np.bool_)
    for place in range(len(links)):
        last = order[place]
        is_free[last] = False
        for row in range(len(distances)):
            to_chain[row] = min(to_chain[row], distances[last, row]) if is_free[row] else np.inf
        order[place + 1] = to_chain.argmin()
        links[place] = to_chain[order[place + 1]]
    return order, links


@kernel
def _farthest_in_each(distances: Distances, genes: Labels, n_clusters: int) -> Floats:
    farthest = np.zeros(n_clusters)
    for row, cluster in enumerate(genes):
        farthest[cluster] = max(farthest[cluster], distances[row])
    return farthest


@kernel
def _widest(distances: Distances, genes: Labels, reaches: Floats, order: Ints) -> tuple[float, int]:
    """The greatest diameter, and a row at its end. `order` goes by falling reach.

    Only the rows whose reach could beat it are read, and their reaches become exact.
    """
    diameter, end = 0.0, 0
    for row in order:
        if reaches[row] <= diameter:
            break
        # Distances order as their bits do, and only a maximum of integers is vectorised.
        bits, farthest = distances[row].view(np.int32), np.int32(0)
        for other in range(len(genes)):
            farthest = max(farthest, bits[other] if genes[other] == genes[row] else np.int32(0))
        reaches[row] = np.int32(farthest).view(np.float32)
        if reaches[row] > diameter:
            diameter, end = reaches[row], row
    return diameter, end
