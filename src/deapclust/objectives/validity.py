"""What the validity indices share: their starts, and for two of them all distances between rows."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.limits import MAX_DISTANCE_ROWS
from deapclust.geometry.centroids import squares_to_each
from deapclust.geometry.kmeans import quick_kmeans
from deapclust.objectives.davies_bouldin import WORST_RATIO
from deapclust.objectives.geometry import FeatureObjective

# Single precision halves the memory, and the time that it takes to read.
Distances: TypeAlias = NDArray[np.float32]


class ValidityIndex(FeatureObjective):
    """Separation against compactness. The base partitions only guide the search."""

    maximise = True
    compares_across_k = True
    least_clusters = 2

    def propose_starts(self, rng: np.random.Generator) -> list[Labels]:
        return [quick_kmeans(self.points, self.n_clusters, rng, n_starts=10).labels]


class DistanceIndex(ValidityIndex):
    """An index of the distances between rows, which does not depend on their unit."""

    most_rows = MAX_DISTANCE_ROWS

    def prepare(self) -> None:
        super().prepare()
        self.points /= np.abs(self.points).max() or 1.0  # so that single precision cannot overflow
        self.distances = _distances(self.points)

    def propose_starts(self, rng: np.random.Generator) -> list[Labels]:
        """These indices often favour cutting off far rows, which no base partition may do."""
        from sklearn.cluster import AgglomerativeClustering

        starts = super().propose_starts(rng)
        for linkage in ("ward", "average", "single") if self.n_clusters > 1 else ():
            cut = AgglomerativeClustering(self.n_clusters, linkage=linkage).fit_predict(self.points)
            starts.append(cut.astype(np.int32))
        return starts

    def sizes(self, genes: Labels) -> Ints:
        """Each cluster's. It refuses genes that a kernel would read out of bounds."""
        self.ensemble.check_genes(genes)
        if genes.min() < 0 or genes.max() >= self.n_clusters:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        return np.bincount(genes, minlength=self.n_clusters)


def finite_ratio(apart: float, within: float) -> float:
    """Clusters of identical rows have nothing within, and a score must be finite."""
    return float(apart / max(within, apart / WORST_RATIO)) if apart > 0 else 0.0


@kernel
def _distances(points: Floats) -> Distances:
    distances = np.empty((len(points), len(points)), np.float32)
    columns, squares = np.ascontiguousarray(points.T), np.empty(len(points))
    for row in range(len(points)):
        squares_to_each(points, row, columns, squares)
        for other in range(len(points)):
            distances[row, other] = np.sqrt(squares[other])
    return distances
