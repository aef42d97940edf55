"""How much structure each column shares with the rest of its table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtri

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust.views.settings import SETTINGS


def as_bins(values: Floats) -> Ints:
    """Codes for a column of numbers; -1 for a gap."""
    known = values[~np.isnan(values)]
    edges = np.unique(known)[:-1]
    if len(edges) > SETTINGS.bins:
        edges = np.unique(np.quantile(known, np.arange(1, SETTINGS.bins) / SETTINGS.bins))
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values))


def associations(columns: Sequence[Ints]) -> tuple[Floats, Mask]:
    """For columns of codes: each pair's association, and which have any beyond chance.

    The association is Cramér's V squared less its value by chance, on the rows that both have.
    """
    chi_square, n_rows, n_levels = _chi_squares(columns)
    freedom = np.maximum(n_levels - 1, 0) * np.maximum(n_levels.T - 1, 0)
    np.fill_diagonal(freedom, 0)
    chi_square[freedom == 0] = 0
    most_a_row = np.maximum(np.minimum(n_levels, n_levels.T) - 1, 1)
    critical = chdtri(np.maximum(freedom, 1), SETTINGS.false_alarm / len(columns))
    critical = np.minimum(critical, SETTINGS.plain_to_see * most_a_row * len(columns[0]))
    return (chi_square - freedom) / np.maximum(most_a_row * n_rows, 1), (chi_square > critical).any(
        axis=1
    )


def _chi_squares(columns: Sequence[Ints]) -> tuple[Floats, Floats, Floats]:
    """For each pair: Pearson's statistic, its rows, and the first one's levels on those rows."""
    blocks = [_indicators(codes) for codes in columns]
    widths = [block.shape[1] for block in blocks]
    starts, owner = np.cumsum([0, *widths[:-1]]), np.repeat(np.arange(len(blocks)), widths)

    def by_column(of_levels: Any, axis: int) -> Any:
        return np.add.reduceat(of_levels, starts, axis, np.float64)

    indicators = np.hstack(blocks)
    joint = (indicators.T @ indicators).astype(np.float64)  # whole numbers, so it is exact
    margins = by_column(joint, 1)
    cells = joint**2 / np.maximum(margins[:, owner] * margins[:, owner].T, 1)
    n_rows = by_column(margins, 0)
    return n_rows * (by_column(by_column(cells, 0), 1) - 1), n_rows, by_column(margins > 0, 0)


def _indicators(codes: Ints) -> Any:
    counts = np.bincount(codes + 1, minlength=2)[1:]
    ranks = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), SETTINGS.most_words - 1)
    return (np.append(ranks, -1)[codes][:, None] == np.arange(ranks.max() + 1)).astype(np.float32)
