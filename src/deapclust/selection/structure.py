"""Whether features can be told from nulls: data with the same covariance, and one mode."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import ndtri, stdtrit

from deapclust._base.arrays import Floats, Mask
from deapclust._base.threads import reproducibly
from deapclust.generation.rows import Rows
from deapclust.generation.settings import SETTINGS as GENERATION
from deapclust.geometry.kmeans import quick_kmeans
from deapclust.geometry.neighbours import directions
from deapclust.search.tasks import generated_ensemble
from deapclust.selection.answers import has_classes
from deapclust.selection.settings import SETTINGS
from deapclust.views.view import View

Null = Callable[[np.random.Generator], Floats]


@dataclass(frozen=True, eq=False)
class Structure:
    """`table` has, for each k tested, the data's `spread` over a null's, and the `limit` for it."""

    table: pd.DataFrame
    has_latent_classes: bool = False

    @property
    def is_clear(self) -> bool:
        return self.has_latent_classes or bool((self.table["spread"] < self.table["limit"]).any())


def find_structure(rows: Rows, view: View, rng: np.random.Generator) -> Structure:
    """Compare k-means on the data and on every null, until some k splits the data more tightly.

    No null can mimic the grid of words, so their association tells instead.
    """
    chosen = rng.choice(rows.usable, min(SETTINGS.tested_rows, len(rows.usable)), replace=False)
    chosen = chosen[np.unique(rows.subset(chosen).originals())]
    points = rows.points[chosen, : SETTINGS.tested_features]
    if view.depths is not None and len(chosen) > 10:  # what follows the totals is no cluster
        curves = np.vander(view.depths[chosen] - view.depths.mean(), 4)
        # Shallow rows are also noisier, so only the directions of what is left count.
        points = directions(points - curves @ np.linalg.lstsq(curves, points, rcond=None)[0])
    # On ordered scales, one smooth trait would pass for latent classes.
    are_nominal = (
        view.answers is not None and np.median(rows.profile.ties) > GENERATION.indicator_ties
    )
    is_testable = np.ptp(points, axis=0).any() and not (view.is_unrelated_words or are_nominal)
    most_k = min(max(len(points) // 4, 3), len(points) - 2) if is_testable else 0
    tested = {}
    with reproducibly():
        nulls = (
            nulls_like(points, rows.profile.has_few_values[: SETTINGS.tested_features])
            if most_k >= 2
            else []
        )
        n_draws = int(
            np.clip(
                SETTINGS.drawn_rows // max(len(nulls) * len(points), 1),
                SETTINGS.least_draws,
                SETTINGS.most_draws,
            )
        )
        deviations = -stdtrit(n_draws - 1, SETTINGS.false_alarm) * np.sqrt(1 + 1 / n_draws)
        data, drawn = (
            _Spread(points),
            [[_Spread(null(rng)) for _ in range(n_draws)] for null in nulls],
        )
        for k in (k for k in SETTINGS.tested_ks if k <= most_k):
            theirs = np.array([[draw.at(k, rng) for draw in draws] for draws in drawn])
            margins = np.maximum(deviations * theirs.std(axis=1, ddof=1), SETTINGS.least_gain)
            hardest = (theirs.mean(axis=1) - margins).argmin()
            tested[k] = np.exp([data.at(k, rng) - theirs[hardest].mean(), -margins[hardest]])
            if tested[k][0] < tested[k][1]:
                break
    table = pd.DataFrame.from_dict(tested, "index", float, ["spread", "limit"])
    is_latent = are_nominal and has_classes(
        generated_ensemble(view.answers, keep_trivial=True), rng
    )
    return Structure(table.rename_axis("k"), bool(is_latent))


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
