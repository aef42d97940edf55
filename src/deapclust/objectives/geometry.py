"""What the objectives that measure distances between features share."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.errors import InputError
from deapclust.objectives.base import Objective
from deapclust.partitions.encoding import as_finite


class FeatureObjective(Objective):
    """An objective on `X`, a finite numeric table with one row for each input row."""

    maximise = False
    needs_features = True

    def prepare(self) -> None:
        if self.X is None:
            raise InputError(
                f"the objective {self.name!r} needs the features: pass X, or use "
                "`deapclust cluster`"
            )
        points = as_finite(self.X)
        if len(points) != self.ensemble.n_samples:
            raise InputError(
                f"X has {len(points):,} rows but the labels have {self.ensemble.n_samples:,}"
            )
        points = points[self.ensemble.row_of >= 0]
        # Centred, so that a large offset costs no digits in the centroids.
        self.points: Floats = np.ascontiguousarray(points - points.mean(axis=0))

    def centroids(self, genes: Labels) -> tuple[Floats, Ints]:
        """Each cluster's mean and size."""
        return _centroids(self.points, genes, self.n_clusters)


@kernel
def _centroids(points: Floats, genes: Labels, n_clusters: int) -> tuple[Floats, Ints]:
    if len(genes) != len(points):
        raise ValueError("the number of genes is not the number of rows")
    centroids = np.zeros((n_clusters, points.shape[1]))
    sizes = np.zeros(n_clusters, np.int64)
    for row in range(len(points)):
        gene = genes[row]
        if not 0 <= gene < n_clusters:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        sizes[gene] += 1
        for feature in range(points.shape[1]):
            centroids[gene, feature] += points[row, feature]
    for cluster in range(n_clusters):
        for feature in range(points.shape[1]):
            centroids[cluster, feature] /= max(sizes[cluster], 1)
    return centroids, sizes
