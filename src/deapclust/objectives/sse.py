"""The sum of squared distances from rows to their centroids."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust.objectives.geometry import FeatureObjective


class SumOfSquares(FeatureObjective):
    name = "sse"

    def score(self, genes: Labels) -> float:
        return _sum_of_squares(self.points, genes, self.centroids(genes)[0])

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        order = rng.permutation(len(genes))
        n_moved, n_passes = _hartigan(
            self.points, genes, *self.centroids(genes), order, passes, self.min_size
        )
        self.work += n_passes * self.n_clusters
        return n_moved

    def path_deltas(self, genes: Labels, rows: Ints, targets: Labels) -> Floats:
        return _walk(self.points, genes, *self.centroids(genes), rows, targets)


@inner_kernel
def _squared_distance(points: Floats, row: int, centroids: Floats, cluster: int) -> float:
    total = 0.0
    for feature in range(points.shape[1]):
        gap = points[row, feature] - centroids[cluster, feature]
        total += gap * gap
    return total


@inner_kernel
def _growth(
    points: Floats, row: int, centroids: Floats, sizes: Ints, cluster: int, change: int
) -> float:
    """The exact change in a cluster's sum of squares when `row` joins (1) or leaves (-1)."""
    distance = _squared_distance(points, row, centroids, cluster)
    return float(change * distance * sizes[cluster] / max(sizes[cluster] + change, 1))


@inner_kernel
def _move(
    points: Floats, row: int, centroids: Floats, sizes: Ints, source: int, target: int
) -> None:
    for cluster, change in ((np.int64(source), -1), (np.int64(target), 1)):
        sizes[cluster] += change
        for feature in range(points.shape[1]):
            offset = points[row, feature] - centroids[cluster, feature]
            centroids[cluster, feature] += change * offset / max(sizes[cluster], 1)


@kernel
def _sum_of_squares(points: Floats, genes: Labels, centroids: Floats) -> float:
    total = 0.0
    for row in range(len(points)):
        total += _squared_distance(points, row, centroids, genes[row])
    return total


@kernel
def _walk(
    points: Floats, genes: Labels, centroids: Floats, sizes: Ints, rows: Ints, targets: Labels
) -> Floats:
    changes, change = np.empty(len(rows)), 0.0
    for step, row in enumerate(rows):
        change += _growth(points, row, centroids, sizes, genes[row], -1)
        change += _growth(points, row, centroids, sizes, targets[step], 1)
        changes[step] = change
        _move(points, row, centroids, sizes, genes[row], targets[step])
    return changes


@kernel
def _hartigan(
    points: Floats,
    genes: Labels,
    centroids: Floats,
    sizes: Ints,
    order: Ints,
    passes: int,
    min_size: int,
) -> tuple[int, int]:
    deltas = np.empty(len(sizes))
    noise = 1e-24 * max(centroids.max(), -centroids.min()) ** 2
    n_moved = n_passes = 0
    for _ in range(passes):
        n_passes += 1
        moved_before = n_moved
        for row in order:
            source = genes[row]
            if sizes[source] <= min_size:
                continue
            leaving = _growth(points, row, centroids, sizes, source, -1)
            for cluster in range(len(sizes)):
                deltas[cluster] = leaving + _growth(points, row, centroids, sizes, cluster, 1)
            deltas[source] = 0.0
            target = int(deltas.argmin())
            # The second term covers a centroid's rounding, where rows lie on it.
            if deltas[target] < 1e-10 * leaving - noise:
                _move(points, row, centroids, sizes, source, target)
                genes[row] = target
                n_moved += 1
        if n_moved == moved_before:
            break
    return n_moved, n_passes
