"""The Davies-Bouldin index, guarded against the ways in which an optimiser can cheat it."""

import numpy as np

from deapclust.arrays import Floats, Ints, Labels
from deapclust.compiling import inner_kernel, kernel
from deapclust.objectives.geometry import FeatureObjective

# The ratio of an empty cluster, or of two with the same centroid. Finite, so that means are too.
WORST_RATIO = 1e9


class DaviesBouldin(FeatureObjective):
    """The mean over clusters of the worst (spread + other's spread) / centroid distance.

    A move shifts two centroids and so every distance in two clusters: it has no cheap exact
    delta. Moves are screened by the index's gradient and accepted on the exact score.
    """

    name = "davies_bouldin"

    @property
    def min_size(self) -> int:
        # Otherwise one outlier against the rest wins.
        n_rows, k = len(self.points), self.n_clusters
        return min(max(2, -(-n_rows // (10 * k))), n_rows // k)

    def score(self, genes: Labels) -> float:
        centroids, sizes = self.centroids(genes)
        return _index(self.points, genes, centroids, sizes)

    def promise(self, genes: Labels, rng: np.random.Generator) -> Floats:
        centroids, sizes = self.centroids(genes)
        return _promise(self.points, genes, centroids, sizes)


@inner_kernel
def _distance(first: Floats, row: int, second: Floats, other_row: int) -> float:
    total = 0.0
    for feature in range(first.shape[1]):
        gap = first[row, feature] - second[other_row, feature]
        total += gap * gap
    return np.sqrt(total)  # type: ignore[no-any-return]


@kernel
def _worst_pairs(
    points: Floats, genes: Labels, centroids: Floats, sizes: Ints
) -> tuple[Floats, Floats, Ints]:
    """Each cluster's spread, its worst ratio, and the rival that gives that ratio."""
    n_clusters = len(sizes)
    spreads, ratios = np.zeros(n_clusters), np.zeros(n_clusters)
    rivals = np.zeros(n_clusters, np.int64)
    for row in range(len(points)):
        spreads[genes[row]] += _distance(points, row, centroids, genes[row]) / sizes[genes[row]]
    for cluster in range(n_clusters):
        for other in range(n_clusters):
            if other == cluster or sizes[other] == 0:
                continue
            gap = _distance(centroids, cluster, centroids, other)
            spread = spreads[cluster] + spreads[other]
            apart = sizes[cluster] > 0 and gap * WORST_RATIO > spread
            ratio = spread / gap if apart else WORST_RATIO
            if ratio >= ratios[cluster]:
                ratios[cluster], rivals[cluster] = ratio, other
    return spreads, ratios, rivals


@kernel
def _index(points: Floats, genes: Labels, centroids: Floats, sizes: Ints) -> float:
    return float(_worst_pairs(points, genes, centroids, sizes)[1].sum() / len(sizes))


@kernel
def _promise(points: Floats, genes: Labels, centroids: Floats, sizes: Ints) -> Floats:
    """To first order, how much the index falls when a row is added to a cluster."""
    n_clusters, n_features = centroids.shape
    spreads, ratios, rivals = _worst_pairs(points, genes, centroids, sizes)
    by_spread, by_centroid = np.zeros(n_clusters), np.zeros((n_clusters, n_features))
    for cluster in range(n_clusters):
        rival = rivals[cluster]
        gap = _distance(centroids, cluster, centroids, rival)
        if gap > 0:
            for one, other in ((cluster, rival), (rival, cluster)):
                by_spread[one] += 1 / gap
                for feature in range(n_features):
                    away = centroids[one, feature] - centroids[other, feature]
                    by_centroid[one, feature] -= ratios[cluster] * away / (gap * gap)
    for row in range(len(points)):  # a shifted centroid changes its own cluster's spread too
        gene = genes[row]
        distance = _distance(points, row, centroids, gene)
        if distance > 0:
            pull = by_spread[gene] / (sizes[gene] * distance)
            for feature in range(n_features):
                offset = points[row, feature] - centroids[gene, feature]
                by_centroid[gene, feature] -= pull * offset
    promise = np.empty((len(points), n_clusters))
    for row in range(len(points)):
        for cluster in range(n_clusters):
            rise = by_spread[cluster] * (
                _distance(points, row, centroids, cluster) - spreads[cluster]
            )
            for feature in range(n_features):
                offset = points[row, feature] - centroids[cluster, feature]
                rise += by_centroid[cluster, feature] * offset
            size_after = sizes[cluster] + (-1 if cluster == genes[row] else 1)
            promise[row, cluster] = -rise / max(size_after, 1)
    return promise
