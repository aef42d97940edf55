"""What the objectives that measure distances between features share."""

import math

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust._base.errors import InputError
from deapclust.geometry.centroids import means
from deapclust.objectives.base import Objective
from deapclust.tables.encoding import as_finite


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
        self.weights = np.ones(len(points))

    def forbid_stray_clusters(self) -> None:
        """Set `min_size`, for a score under which one outlier against the rest would win."""
        n_rows, k = len(self.points), self.n_clusters
        self.min_size = min(max(2, math.ceil(n_rows / (10 * k))), n_rows // k)

    def centroids(self, genes: Labels) -> tuple[Floats, Floats]:
        """Each cluster's mean and size."""
        centroids, sizes = means(self.points, self.weights, genes[None], self.n_clusters)
        return centroids[0], sizes[0]
