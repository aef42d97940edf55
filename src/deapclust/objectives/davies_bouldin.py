"""The Davies-Bouldin index, guarded against the ways in which an optimiser can cheat it."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.compiling import kernel
from deapclust.geometry.centroids import add_row, means, squared_distance
from deapclust.objectives.geometry import FeatureObjective

PATIENCE = 3
FEW_ROWS = 30
# The ratio of an empty cluster, or of two with the same centroid. Finite, so that means are too.
WORST_RATIO = 1e9


class DaviesBouldin(FeatureObjective):
    """The mean over clusters of the worst (spread + other's spread) / centroid distance.

    A move shifts two centroids and so every distance in two clusters: it has no cheap exact
    delta. Moves are screened by the index's gradient and accepted on the exact score.
    """

    name = "davies_bouldin"
    compares_across_k = True
    row_tables = True
    least_clusters = 2

    def prepare(self) -> None:
        super().prepare()
        self._columns = np.ascontiguousarray(self.points.T)
        self.forbid_stray_clusters()
        n_rows = len(self.points)
        # With few rows the gradient is a poor guide, and an exact score is cheap.
        self.patience = n_rows if n_rows <= FEW_ROWS else PATIENCE

    def score(self, genes: Labels) -> float:
        return _index(self.points, genes, *self.centroids(genes))

    def promise(self, genes: Labels, rng: np.random.Generator) -> Floats:
        centroids, sizes = self.centroids(genes)
        return _promise(self.points, self._columns, genes, centroids, sizes).T

    def steps_to_score(self, genes: Labels, rows: Ints, targets: Labels, allowed: Mask) -> Ints:
        centroids, sizes = self.centroids(genes)
        estimates = _path(self.points, genes, centroids, sizes, rows, targets)
        self.work += 2
        steps = np.flatnonzero(allowed)
        return np.array(sorted({steps[estimates[steps].argmin()], steps[-1]}))


class UnguardedDaviesBouldin(DaviesBouldin):
    """The index as the ensemble paper optimises it, with no smallest cluster."""

    name = "davies_bouldin_unguarded"

    def prepare(self) -> None:
        super().prepare()
        self.min_size = 1


def davies_bouldin(points: Floats, labels: Labels) -> float:
    centroids, sizes = means(points, np.ones(len(points)), labels[None], labels.max() + 1)
    return _index(points, labels, centroids[0], sizes[0])


@kernel
def _spreads(points: Floats, genes: Labels, centroids: Floats, sizes: Floats) -> Floats:
    """Each cluster's mean distance from its centroid."""
    spreads = np.zeros(len(sizes))
    for row in range(len(points)):
        spreads[genes[row]] += np.sqrt(squared_distance(points, row, centroids, genes[row]))
    for cluster in range(len(sizes)):
        spreads[cluster] /= max(sizes[cluster], 1)
    return spreads


@kernel
def _worst_pairs(spreads: Floats, centroids: Floats, sizes: Floats) -> tuple[Floats, Ints]:
    """Each cluster's worst ratio, and the rival that gives it."""
    n_clusters = len(sizes)
    ratios, rivals = np.zeros(n_clusters), np.zeros(n_clusters, np.int64)
    for cluster in range(n_clusters):
        for other in range(cluster):
            gap = np.sqrt(squared_distance(centroids, cluster, centroids, other))
            spread = spreads[cluster] + spreads[other]
            apart = sizes[cluster] > 0 and sizes[other] > 0 and gap * WORST_RATIO > spread
            ratio = spread / gap if apart else WORST_RATIO
            for one, rival in ((cluster, other), (other, cluster)):
                if ratio >= ratios[one] and sizes[rival] > 0:
                    ratios[one], rivals[one] = ratio, rival
    return ratios, rivals


@kernel
def _index(points: Floats, genes: Labels, centroids: Floats, sizes: Floats) -> float:
    ratios, _ = _worst_pairs(_spreads(points, genes, centroids, sizes), centroids, sizes)
    return float(ratios.sum() / len(sizes))


@kernel
def _path(
    points: Floats, genes: Labels, centroids: Floats, sizes: Floats, rows: Ints, targets: Labels
) -> Floats:
    """The index after each move. Centroids follow, but the other rows' distances are held still."""
    spreads = _spreads(points, genes, centroids, sizes)
    estimates = np.empty(len(rows))
    for step, row in enumerate(rows):
        for cluster, weight in ((genes[row], -1.0), (targets[step], 1.0)):
            distance = np.sqrt(squared_distance(points, row, centroids, cluster))
            share = add_row(points, row, weight, centroids, sizes, cluster)
            spreads[cluster] = max(spreads[cluster] + share * (distance - spreads[cluster]), 0.0)
        estimates[step] = _worst_pairs(spreads, centroids, sizes)[0].sum() / len(sizes)
    return estimates


@kernel
def _promise(
    points: Floats, columns: Floats, genes: Labels, centroids: Floats, sizes: Floats
) -> Floats:
    """To first order, how much the index falls when a row joins a cluster: (clusters, rows)."""
    n_clusters, n_features = centroids.shape
    spreads = _spreads(points, genes, centroids, sizes)
    ratios, rivals = _worst_pairs(spreads, centroids, sizes)
    by_spread, by_centroid = np.zeros(n_clusters), np.zeros((n_clusters, n_features))
    for cluster in range(n_clusters):
        rival = rivals[cluster]
        gap = np.sqrt(squared_distance(centroids, cluster, centroids, rival))
        if gap > 0:
            for one, other in ((cluster, rival), (rival, cluster)):
                by_spread[one] += 1 / gap
                for feature in range(n_features):
                    away = centroids[one, feature] - centroids[other, feature]
                    by_centroid[one, feature] -= ratios[cluster] * away / (gap * gap)
    for row in range(len(points)):  # a shifted centroid changes its own cluster's spread too
        gene = genes[row]
        distance = np.sqrt(squared_distance(points, row, centroids, gene))
        if distance > 0:
            pull = by_spread[gene] / (sizes[gene] * distance)
            for feature in range(n_features):
                offset = points[row, feature] - centroids[gene, feature]
                by_centroid[gene, feature] -= pull * offset
    promise, squares = np.zeros((n_clusters, len(points))), np.empty(len(points))
    for cluster in range(n_clusters):  # the inner loops run along the rows, and are vectorised
        rises = promise[cluster]
        squares[:] = 0.0
        for feature in range(n_features):
            centre, pull = centroids[cluster, feature], by_centroid[cluster, feature]
            values = columns[feature]
            for row in range(len(points)):
                squares[row] += (values[row] - centre) ** 2
                rises[row] += pull * (values[row] - centre)
        slope, spread = by_spread[cluster], spreads[cluster]
        leaving, joining = -1 / max(sizes[cluster] - 1, 1), -1 / (sizes[cluster] + 1)
        for row in range(len(points)):
            rise = rises[row] + slope * (np.sqrt(squares[row]) - spread)
            rises[row] = rise * (leaving if genes[row] == cluster else joining)
    return promise
