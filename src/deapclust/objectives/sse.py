"""The sum of squared distances from rows to their centroids."""

import numpy as np

from deapclust.arrays import Floats, Ints, Labels
from deapclust.compiling import inner_kernel, kernel
from deapclust.objectives.geometry import FeatureObjective


class SumOfSquares(FeatureObjective):
    name = "sse"

    def score(self, genes: Labels) -> float:
        return _sum_of_squares(self.points, genes, self.centroids(genes)[0])

    def move_deltas(self, genes: Labels, row: int) -> Floats:
        centroids, sizes = self.centroids(genes)
        deltas = np.empty(self.n_clusters)
        _move_deltas(self.points, range(len(genes))[row], genes[row], centroids, sizes, deltas)
        return deltas

    def descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        order = rng.permutation(len(genes))
        return _hartigan(self.points, genes, *self.centroids(genes), order, passes)


@inner_kernel
def _squared_distance(points: Floats, row: int, centroids: Floats, cluster: int) -> float:
    total = 0.0
    for feature in range(points.shape[1]):
        gap = points[row, feature] - centroids[cluster, feature]
        total += gap * gap
    return total


@kernel
def _sum_of_squares(points: Floats, genes: Labels, centroids: Floats) -> float:
    total = 0.0
    for row in range(len(points)):
        total += _squared_distance(points, row, centroids, genes[row])
    return total


@kernel
def _move_deltas(
    points: Floats, row: int, source: int, centroids: Floats, sizes: Ints, deltas: Floats
) -> float:
    """Fill in the exact change for each target, and return the part saved by leaving."""
    saved = sizes[source] / max(sizes[source] - 1, 1)
    saved *= _squared_distance(points, row, centroids, source)
    for target in range(len(sizes)):
        added = _squared_distance(points, row, centroids, target)
        deltas[target] = added * sizes[target] / (sizes[target] + 1) - saved
    deltas[source] = 0.0
    return saved  # type: ignore[no-any-return]


@kernel
def _hartigan(
    points: Floats, genes: Labels, centroids: Floats, sizes: Ints, order: Ints, passes: int
) -> int:
    deltas = np.empty(len(sizes))
    n_moved = 0
    for _ in range(passes):
        moved_before = n_moved
        for row in order:
            source = genes[row]
            if sizes[source] == 1:
                continue
            saved = _move_deltas(points, row, source, centroids, sizes, deltas)
            target = deltas.argmin()
            if deltas[target] < -1e-10 * saved:
                sizes[source] -= 1
                sizes[target] += 1
                for feature in range(points.shape[1]):
                    value = points[row, feature]
                    away = centroids[source, feature] - value
                    toward = value - centroids[target, feature]
                    centroids[source, feature] += away / sizes[source]
                    centroids[target, feature] += toward / sizes[target]
                genes[row] = target
                n_moved += 1
        if n_moved == moved_before:
            break
    return n_moved
