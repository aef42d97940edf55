"""Structureless data like the user's: the same covariance, and one mode."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from deapclust._base.arrays import Floats, Mask
from deapclust.selection.settings import SETTINGS

Null = Callable[[np.random.Generator], Floats]


def nulls_like(points: Floats, is_grid: Mask) -> list[Null]:
    """A Gaussian. With rows enough to show shapes, also those of the columns and of the main axes.

    A long tail, a flat top or a grid splits more cleanly than a Gaussian, yet holds no clusters.
    So a null keeps the values of a column that `is_grid`, such as ratings.
    """
    axes = _principal_scores(points)
    is_two_points = len(np.unique(points, axis=0)) == 2  # those would be their own grid
    if is_two_points or len(points) < SETTINGS.rows_per_feature * axes.shape[1]:
        return [gaussian_like(axes)]
    return [
        _shaped_like(points, is_grid),
        _shaped_like(axes, np.zeros(axes.shape[1], np.bool_)),
        gaussian_like(axes),
    ]


def gaussian_like(points: Floats) -> Null:
    """Gaussian rows with exactly this covariance, which is fair to few rows in many columns."""
    root = np.linalg.qr(points - points.mean(axis=0), mode="r")[: len(points) - 1]

    def draw(rng: np.random.Generator) -> Floats:
        draws = rng.normal(size=(len(points), len(root)))
        drawn: Floats = np.linalg.qr(draws - draws.mean(axis=0))[0] @ root
        return drawn

    return draw


def _principal_scores(points: Floats) -> Floats:
    left, spreads, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    scores: Floats = (left * spreads)[:, spreads > 1e-9 * spreads[0]]
    return scores


def _shaped_like(points: Floats, is_grid: Mask) -> Null:
    """A Gaussian copula, with each column's distribution made unimodal."""
    from scipy.stats import rankdata

    ordered = np.sort(points, axis=0)
    for column in np.flatnonzero(~is_grid):
        ordered[:, column] = _unimodal(ordered[:, column])
    gaussian = gaussian_like(ndtri((rankdata(points, axis=0) - 0.5) / len(points)))

    def draw(rng: np.random.Generator) -> Floats:
        ranks = gaussian(rng).argsort(axis=0).argsort(axis=0)
        return np.take_along_axis(ordered, ranks, axis=0)

    return draw


def _unimodal(ordered: Floats) -> Floats:
    """The steps between the values shrink toward the densest quarter, and grow after it."""
    steps = np.diff(ordered)
    quarter = max(1, len(ordered) // 4)
    mode = (ordered[quarter:] - ordered[:-quarter]).argmin() + (quarter + 1) // 2
    before = isotonic_regression(steps[:mode], increasing=False).x
    after = isotonic_regression(steps[mode:]).x
    values = np.cumsum([0, *before, *after])
    scaled: Floats = (values - values.mean()) * ordered.std() / (values.std() or 1)
    return scaled
