"""The sum of squared distances from rows to their centroids."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.objectives import geometry_kernels as kernels
from deapclust.objectives.geometry import FeatureObjective


class SumOfSquares(FeatureObjective):
    name = "sse"

    def score(self, genes: Labels) -> float:
        colony = genes[None]
        centroids, _ = kernels.means(self.points, self.weights, colony, self.n_clusters)
        return float(kernels.sums_of_squares(self.points, self.weights, colony, centroids)[0])

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        order = rng.permutation(len(genes))
        n_moved, n_passes = kernels.hartigan(
            self.points, genes, *self.centroids(genes), order, passes, self.min_size
        )
        self.work += n_passes * self.n_clusters
        return n_moved

    def path_deltas(self, genes: Labels, rows: Ints, targets: Labels) -> Floats:
        return kernels.sse_path(self.points, genes, *self.centroids(genes), rows, targets)
