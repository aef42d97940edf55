"""The mean silhouette, after Rousseeuw (1987)."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust.objectives.base import best_moves
from deapclust.objectives.validity import DistanceIndex, Distances


class Silhouette(DistanceIndex):
    """The mean over rows of (b - a) / max(a, b); 0 for a row that is alone.

    a is a row's mean distance to the rest of its cluster, and b that to the nearest other one.
    Both come from `sums`, of shape (clusters, rows): the distances from each cluster's rows to
    each row. A move changes two of its rows. Moves are screened by the gradient, and accepted on
    the exact score.
    """

    name = "silhouette"
    row_tables = True

    def score(self, genes: Labels) -> float:
        sizes, sums = self._state(genes)
        return _mean_width(genes, sizes, sums) if sizes.max() < len(genes) else -1.0

    def promise(self, genes: Labels, rng: np.random.Generator) -> Floats:
        return _promise(self.distances, genes, *self._state(genes)).T

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        (sizes, sums), n_moved = self._state(genes), 0
        for _ in range(passes):
            self.work += self.n_clusters
            targets, gains = best_moves(_promise(self.distances, genes, sizes, sums), genes)
            n_tried = np.count_nonzero(gains > 0) + self.patience
            queue = np.argsort(-gains, kind="stable")[:n_tried]
            moved = _try_moves(self.distances, genes, sizes, sums, queue, targets, self.min_size)
            if not moved:
                break
            n_moved += moved
        return n_moved

    def _state(self, genes: Labels) -> tuple[Ints, Floats]:
        return self.sizes(genes), _sums(self.distances, genes, self.n_clusters)


@inner_kernel
def _add(totals: Floats, factor: float, values: Distances) -> None:
    for place in range(len(totals)):
        totals[place] += factor * values[place]


@kernel
def _sums(distances: Distances, genes: Labels, n_clusters: int) -> Floats:
    sums = np.zeros((n_clusters, len(genes)))
    for row, cluster in enumerate(genes):
        _add(sums[cluster], 1.0, distances[row])
    return sums


@kernel
def _nearest(genes: Labels, sizes: Ints, sums: Floats) -> tuple[Ints, Floats]:
    """Each row's nearest other cluster, and its b. The inner loop is vectorised."""
    rivals, b = np.zeros(len(genes), np.int64), np.full(len(genes), np.inf)
    for cluster in range(len(sizes)):
        share, totals = 1 / sizes[cluster], sums[cluster]
        for row in range(len(genes) if sizes[cluster] else 0):
            is_nearer = (share * totals[row] < b[row]) & (genes[row] != cluster)
            rivals[row] = cluster if is_nearer else rivals[row]
            b[row] = share * totals[row] if is_nearer else b[row]
    return rivals, b


@inner_kernel
def _width(total: float, n_others: int, b: float) -> float:
    """A row's silhouette, from its total distance to the others in its cluster."""
    larger = max(total, b * n_others)
    return (b * n_others - total) / larger if n_others > 0 and 0 < larger < np.inf else 0.0


@kernel
def _mean_width(genes: Labels, sizes: Ints, sums: Floats) -> float:
    (_, b), total = _nearest(genes, sizes, sums), 0.0
    for row, own in enumerate(genes):
        total += _width(sums[own, row], sizes[own] - 1, b[row])
    return total / len(genes)


@kernel
def _promise(distances: Distances, genes: Labels, sizes: Ints, sums: Floats) -> Floats:
    """What a row adds to the silhouettes' sum in each cluster: (clusters, rows).

    That is its own silhouette there and, to first order, its pull on the other rows' a and b.
    """
    promise, offsets = np.zeros(sums.shape), np.zeros(len(sizes))
    rivals, to_rivals = _nearest(genes, sizes, sums)
    for row in range(len(genes)):
        own, rival = np.int64(genes[row]), rivals[row]
        a, b = sums[own, row] / max(sizes[own] - 1, 1), to_rivals[row]
        if sizes[own] > 1 and 0 < max(a, b) < np.inf:
            for cluster, mean, slope in ((own, a, -b), (rival, b, a)):
                pull = slope / (max(a, b) ** 2 * sizes[cluster])
                _add(promise[cluster], pull, distances[row])
                offsets[cluster] += pull * mean
                promise[cluster, row] += pull * mean  # it does not pull on itself
        for cluster in range(len(sizes)):
            new_b = b if cluster == own else a if cluster == rival else min(a, b)
            n_others = sizes[cluster] - (cluster == own)
            promise[cluster, row] += _width(sums[cluster, row], n_others, new_b)
    for cluster in range(len(sizes)):
        for row in range(len(genes)):
            promise[cluster, row] -= offsets[cluster]
    return promise


@inner_kernel
def _move(
    distances: Distances, genes: Labels, sizes: Ints, sums: Floats, row: int, target: int
) -> None:
    _add(sums[genes[row]], -1.0, distances[row])
    _add(sums[target], 1.0, distances[row])
    sizes[genes[row]] -= 1
    sizes[target] += 1
    genes[row] = target


@kernel
def _try_moves(
    distances: Distances,
    genes: Labels,
    sizes: Ints,
    sums: Floats,
    queue: Ints,
    targets: Labels,
    min_size: int,
) -> int:
    """Move each row to its target, and back unless the score rises. Returns the moves kept."""
    score, n_moved = _mean_width(genes, sizes, sums), 0
    for row in queue:
        source = genes[row]
        if sizes[source] <= min_size:
            continue
        _move(distances, genes, sizes, sums, row, targets[row])
        trial = _mean_width(genes, sizes, sums)
        if trial > score + 1e-12:
            score, n_moved = trial, n_moved + 1
        else:
            _move(distances, genes, sizes, sums, row, source)
    return n_moved
