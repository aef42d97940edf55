"""Whether features can be told from structureless ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deapclust._base.arrays import Floats
from deapclust._base.threads import reproducibly
from deapclust.generation.rows import Rows
from deapclust.geometry.kmeans import quick_kmeans
from deapclust.selection.nulls import nulls_like
from deapclust.selection.settings import SETTINGS


@dataclass(frozen=True, eq=False)
class Structure:
    """`table` has, for each k tested, the data's `spread` over a null's, and the `limit` for it."""

    table: pd.DataFrame

    @property
    def is_clear(self) -> bool:
        return bool((self.table["spread"] < self.table["limit"]).any())


def find_structure(rows: Rows, is_unrelated_words: bool, rng: np.random.Generator) -> Structure:
    """Compare k-means on the data and on every null, until some k splits the data more tightly.

    Columns of words with no association are structureless, though no null can mimic their grid.
    """
    chosen = rng.choice(rows.usable, min(SETTINGS.tested_rows, len(rows.usable)), replace=False)
    points = rows.points[chosen, : SETTINGS.tested_features]
    is_testable = np.ptp(points, axis=0).any() and not is_unrelated_words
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
    return Structure(table.rename_axis("k"))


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
