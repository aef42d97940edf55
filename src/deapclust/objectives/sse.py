"""The sum of squared distances from rows to their centroids."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust.geometry.centroids import add_row, growth, means, sums_of_squares
from deapclust.objectives.geometry import FeatureObjective


class SumOfSquares(FeatureObjective):
    name = "sse"

    def score(self, genes: Labels) -> float:
        colony = genes[None]
        centroids, _ = means(self.points, self.weights, colony, self.n_clusters)
        return float(sums_of_squares(self.points, self.weights, colony, centroids)[0])

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        order = rng.permutation(len(genes))
        n_moved, n_passes = _hartigan(
            self.points, genes, *self.centroids(genes), order, passes, self.min_size
        )
        self.work += n_passes * self.n_clusters
        return n_moved

    def path_deltas(self, genes: Labels, rows: Ints, targets: Labels) -> Floats:
        return _path(self.points, genes, *self.centroids(genes), rows, targets)


@kernel
def _path(
    points: Floats, genes: Labels, centroids: Floats, sizes: Floats, rows: Ints, targets: Labels
) -> Floats:
    """The change in the sum of squares so far after each move."""
    changes, change = np.empty(len(rows)), 0.0
    for step, row in enumerate(rows):
        change += growth(points, row, -1.0, centroids, sizes, genes[row])
        change += growth(points, row, 1.0, centroids, sizes, targets[step])
        changes[step] = change
        add_row(points, row, -1.0, centroids, sizes, genes[row])
        add_row(points, row, 1.0, centroids, sizes, targets[step])
    return changes


@kernel
def _hartigan(
    points: Floats,
    genes: Labels,
    centroids: Floats,
    sizes: Floats,
    order: Ints,
    passes: int,
    min_size: int,
) -> tuple[int, int]:
    """Move each row to its best cluster, the centroids following. Returns moves and passes."""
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
            leaving = growth(points, row, -1.0, centroids, sizes, source)
            for cluster in range(len(sizes)):
                deltas[cluster] = leaving + growth(points, row, 1.0, centroids, sizes, cluster)
            deltas[source] = 0.0
            target = int(deltas.argmin())
            # The second term covers a centroid's rounding, where rows lie on it.
            if deltas[target] < 1e-10 * leaving - noise:
                add_row(points, row, -1.0, centroids, sizes, source)
                add_row(points, row, 1.0, centroids, sizes, target)
                genes[row] = target
                n_moved += 1
        if n_moved == moved_before:
            break
    return n_moved, n_passes
