"""Means of small groups of rows, which stand for the clusters in place of the rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust.geometry.feature_space import count_distinct_rows
from deapclust.geometry.kmeans import quick_kmeans

MOST_PROTOTYPES = 300
USUAL_ROWS, LEAST_ROWS = 5, 3
# A row joins no group if it is this many times as far from one as nine in ten of its cluster.
STRAY = 4
# A group's radius is drawn toward its cluster's, which counts as this many rows.
CLUSTER_WORTH = 5
# No squared radius is under this share of the usual one, or of the rows' variance.
LEAST_OF_USUAL, LEAST_OF_VARIANCE = 0.02, 1e-10


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Each group's mean, its cluster, and the squared distance at which its new rows would lie."""

    points: Floats
    clusters: Ints
    squared_radii: Floats

    def squares(self, points: Floats) -> Floats:
        """Squared distances, as (rows, prototypes)."""
        return _squares(points, self.points)

    def remoteness(self, squares: Floats, residuals: Floats) -> Floats:
        """How many radii each row lies from the prototype for which that is least."""
        ratios = squares + residuals[:, None]
        ratios /= self.squared_radii
        remoteness: Floats = np.sqrt(ratios.min(axis=1))
        return remoteness


def blurred(values: Floats, labels: Labels, rng: np.random.Generator) -> Floats:
    """The rows of a tiny cluster, which no mean would hide, move by a cluster's usual spread.

    Other rows move the opposite way, or the mean of all would give the true ones back.
    """
    is_tiny = np.bincount(labels)[labels] < LEAST_ROWS
    if not is_tiny.any():
        return values
    means = pd.DataFrame(values).groupby(labels).transform("mean").to_numpy()
    noise = rng.normal(size=(is_tiny.sum(), len(values))) @ np.nan_to_num(values - means)
    noise /= np.sqrt(len(values))
    moved = values.copy()
    moved[is_tiny] += noise
    if not is_tiny.all():
        np.subtract.at(moved, rng.choice(np.flatnonzero(~is_tiny), len(noise)), noise)
    return moved


def fit_prototypes(
    points: Floats, residuals: Floats, labels: Labels, rng: np.random.Generator
) -> tuple[Prototypes, Floats]:
    """The prototypes, and the remoteness that each row would have if it were new."""
    group_of, n_groups = np.full(len(points), -1), 0
    group_size = max(USUAL_ROWS, len(points) / MOST_PROTOTYPES)
    for cluster in np.unique(labels):
        rows = np.flatnonzero(labels == cluster)
        groups = _groups(points[rows], max(1, int(len(rows) / group_size)), rng)
        group_of[rows] = np.where(groups < 0, -1, groups + n_groups)
        n_groups += groups.max() + 1
    rows = np.flatnonzero(group_of >= 0)
    groups = group_of[rows]
    sizes = np.bincount(groups)
    means = np.column_stack([sum_by(groups, column) for column in points[rows].T]) / sizes[:, None]
    clusters = np.empty(n_groups, np.int64)
    clusters[groups] = labels[rows]

    squares = _squares(points, means)
    squares[rows, groups] *= (sizes / np.maximum(sizes - 1, 1))[groups] ** 2  # without the row
    totals = sum_by(groups, squares[rows, groups] + residuals[rows])
    least = LEAST_OF_VARIANCE * points.var(axis=0).sum() or 1.0
    prototypes = Prototypes(means, clusters, np.maximum(_radii(totals, sizes, clusters), least))
    return prototypes, prototypes.remoteness(squares, residuals)


def _squares(points: Floats, centres: Floats) -> Floats:
    """scikit-learn's checks of each block would take as long as this."""
    squares: Floats = points @ (-2 * centres.T)
    squares += np.einsum("rd,rd->r", points, points)[:, None]
    squares += np.einsum("cd,cd->c", centres, centres)
    return np.maximum(squares, 0, out=squares)


def _groups(points: Floats, n_groups: int, rng: np.random.Generator) -> Ints:
    """Each row's group, or -1. A group has `LEAST_ROWS` or more, unless it is the only one."""
    points = points - points.mean(axis=0)
    found = quick_kmeans(points, count_distinct_rows(points, n_groups), rng)
    sizes = np.bincount(found.labels)
    is_large = sizes >= min(LEAST_ROWS, sizes.max())
    squares = _squares(points, found.centres[is_large])
    stays, nearest = is_large[found.labels], squares.min(axis=1)
    groups = np.where(stays, (np.cumsum(is_large) - 1)[found.labels], squares.argmin(axis=1))
    is_stray = ~stays & (nearest > STRAY**2 * np.quantile(nearest, 0.9, method="lower"))
    return np.where(is_stray, -1, groups)


def _radii(totals: Floats, sizes: Ints, clusters: Ints) -> Floats:
    """From each group's sum of squared distances. A cluster of a few rows takes the usual one."""
    own = totals / sizes
    usual = np.median(own[own > 0]) if own.any() else 0.0
    cluster_rows = sum_by(clusters, sizes)[clusters]
    of_cluster = sum_by(clusters, totals)[clusters] / cluster_rows
    radii = (totals + CLUSTER_WORTH * of_cluster) / (sizes + CLUSTER_WORTH)
    return np.where(cluster_rows < USUAL_ROWS, usual, np.maximum(radii, LEAST_OF_USUAL * usual))
