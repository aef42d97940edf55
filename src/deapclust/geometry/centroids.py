"""Centroids: rows' distances from them, and how they follow a row that moves."""

from typing import TypeAlias

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust._base.compiling import inner_kernel, kernel

# An unsigned one spares numba's test for negative indices.
Index: TypeAlias = int | np.uint32 | np.uint64


@inner_kernel
def squared_distance(points: Floats, row: Index, centroids: Floats, cluster: Index) -> float:
    total = 0.0
    for feature in range(points.shape[1]):
        gap = points[row, feature] - centroids[cluster, feature]
        total += gap * gap
    return total


@kernel
def means(
    points: Floats, weights: Floats, colony: Labels, n_clusters: int
) -> tuple[Floats, Floats]:
    """For each row of `colony`, which holds genes: the centroids, and the clusters' weights."""
    if colony.shape[1] != len(points):
        raise ValueError("the number of genes is not the number of rows")
    centroids = np.zeros((len(colony), n_clusters, points.shape[1]))
    masses = np.zeros((len(colony), n_clusters))
    for ant in range(len(colony)):
        genes, sums, mass = colony[ant], centroids[ant], masses[ant]
        for row in range(len(points)):
            gene, weight = np.uint32(genes[row]), weights[row]  # a negative one wraps to a huge one
            if gene >= n_clusters:
                raise ValueError("a gene is not a label in 0..n_clusters-1")
            mass[gene] += weight
            for feature in range(points.shape[1]):
                sums[gene, feature] += weight * points[row, feature]
        for cluster in range(n_clusters):
            if mass[cluster] > 0:
                for feature in range(points.shape[1]):
                    sums[cluster, feature] /= mass[cluster]
    return centroids, masses


@kernel
def sums_of_squares(points: Floats, weights: Floats, colony: Labels, centroids: Floats) -> Floats:
    """For each row of `colony`, the weighted squared distances to its own centroids."""
    totals = np.zeros(len(colony))
    for ant in range(len(colony)):
        total, own = 0.0, centroids[ant]
        for row in range(len(points)):
            total += weights[row] * squared_distance(points, row, own, np.uint64(colony[ant, row]))
        totals[ant] = total
    return totals


@kernel
def row_errors(points: Floats, weights: Floats, genes: Labels, centroids: Floats) -> Floats:
    errors = np.empty(len(points))
    for row in range(len(points)):
        errors[row] = weights[row] * squared_distance(points, row, centroids, np.uint32(genes[row]))
    return errors


@inner_kernel
def squares_to_each(points: Floats, row: int, centres: Floats, squares: Floats) -> None:
    """`centres` is (features, centres), so that the inner loop is vectorised."""
    for cluster in range(len(squares)):
        squares[cluster] = 0.0
    for feature in range(points.shape[1]):
        value = points[row, feature]
        for cluster in range(len(squares)):
            gap = value - centres[feature, cluster]
            squares[cluster] += gap * gap


@inner_kernel
def _share(mass: float, weight: float) -> float:
    """Of the cluster's mass once `weight` is added. An emptied cluster counts as of mass 1."""
    return weight / (mass + weight if mass + weight > 0 else 1.0)


@inner_kernel
def growth(
    points: Floats, row: Index, weight: float, centroids: Floats, masses: Floats, cluster: Index
) -> float:
    """Hartigan's exact change in a cluster's sum of squares if a row joins; or leaves, below 0."""
    mass = masses[cluster]
    return float(_share(mass, weight) * mass * squared_distance(points, row, centroids, cluster))


@inner_kernel
def add_row(
    points: Floats, row: Index, weight: float, centroids: Floats, masses: Floats, cluster: Index
) -> float:
    """The centroid and the mass follow; a negative weight takes it out. Returns the row's share."""
    share = _share(masses[cluster], weight)
    masses[cluster] += weight
    for feature in range(points.shape[1]):
        centroids[cluster, feature] += share * (points[row, feature] - centroids[cluster, feature])
    return share
