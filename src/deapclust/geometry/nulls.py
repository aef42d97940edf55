"""Whether points can be told from nulls: data with the same covariance, and one mode."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import ndtri, stdtrit

from deapclust._base.arrays import Floats, Mask
from deapclust._base.threads import reproducibly
from deapclust.geometry.kmeans import quick_kmeans
from deapclust.geometry.neighbours import directions

Null = Callable[[np.random.Generator], Floats]


@dataclass(frozen=True)
class TestSettings:
    # With fewer rows than this for each feature, the only null is Gaussian.
    rows_per_feature: int = 5

    tested_rows: int = 1000
    tested_features: int = 50
    tested_ks: tuple[int, ...] = (2, 3, 4, 6, 10, 16, 30, 60, 100)
    # The nulls are drawn often enough to make about this many rows in all, within bounds for each.
    drawn_rows: int = 3000
    least_draws: int = 6
    most_draws: int = 40
    # The chance, at one k, that structureless data passes for clustered.
    false_alarm: float = 0.002
    # No null fits exactly, so on many rows the data must also be tighter by this share.
    least_gain: float = 0.05


TEST = TestSettings()


def spreads_against_nulls(
    points: Floats, is_grid: Mask, depths: Floats | None, rng: np.random.Generator
) -> dict[int, Floats]:
    """For rising k, the points' spread over a null's and its limit, until one is under that.

    `depths` are the logs of the rows' totals, less their mean, if those were made equal.
    """
    points = points[:, : TEST.tested_features]
    if depths is not None and len(points) > 10:  # what follows the totals is no cluster
        curves = np.vander(depths, 4)
        # Shallow rows are also noisier, so only the directions of what is left count.
        points = directions(points - curves @ np.linalg.lstsq(curves, points, rcond=None)[0])
    most_k = min(max(len(points) // 4, 3), len(points) - 2) if np.ptp(points, axis=0).any() else 0
    tested = {}
    with reproducibly():
        nulls = nulls_like(points, is_grid[: TEST.tested_features]) if most_k >= 2 else []
        n_draws = int(
            np.clip(
                TEST.drawn_rows // max(len(nulls) * len(points), 1),
                TEST.least_draws,
                TEST.most_draws,
            )
        )
        deviations = -stdtrit(n_draws - 1, TEST.false_alarm) * np.sqrt(1 + 1 / n_draws)
        data, drawn = (
            _Spread(points),
            [[_Spread(null(rng)) for _ in range(n_draws)] for null in nulls],
        )
        for k in (k for k in TEST.tested_ks if k <= most_k):
            theirs = np.array([[draw.at(k, rng) for draw in draws] for draws in drawn])
            margins = np.maximum(deviations * theirs.std(axis=1, ddof=1), TEST.least_gain)
            hardest = (theirs.mean(axis=1) - margins).argmin()
            tested[k] = np.exp([data.at(k, rng) - theirs[hardest].mean(), -margins[hardest]])
            if tested[k][0] < tested[k][1]:
                break
    return tested


class _Spread:
    """The sum of squares that k-means leaves, beyond the least that this covariance allows.

    k centres span k - 1 directions, so the variance along the others says nothing about clusters.
    """

    def __init__(self, points: Floats) -> None:
        self._points = points - points.mean(axis=0)
        self._variances = np.linalg.eigvalsh(self._points.T @ self._points)[::-1]

    def at(self, k: int, rng: np.random.Generator) -> float:
        """The log of its share of the whole."""
        sse = quick_kmeans(self._points, k, rng, n_starts=2 if k < 5 else 1).sse
        excess = max(sse - self._variances[k - 1 :].sum(), 0)
        return float(np.log(excess / self._variances.sum() + 1e-4))


def nulls_like(points: Floats, is_grid: Mask) -> list[Null]:
    """A Gaussian. With rows enough to show shapes, also those of the columns and of the main axes.

    A long tail, a flat top or a grid splits more cleanly than a Gaussian, yet holds no clusters.
    So a null keeps the values of a column that `is_grid`, such as ratings.
    """
    axes = _principal_scores(points)
    is_two_points = len(np.unique(points, axis=0)) == 2  # those would be their own grid
    if is_two_points or len(points) < TEST.rows_per_feature * axes.shape[1]:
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
    ordered = np.sort(points, axis=0)
    for column in np.flatnonzero(~is_grid):
        ordered[:, column] = _unimodal(ordered[:, column])
    gaussian = gaussian_like(ndtri((pd.DataFrame(points).rank().to_numpy() - 0.5) / len(points)))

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
