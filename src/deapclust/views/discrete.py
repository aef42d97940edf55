"""Columns of words, and of yes or no: their indicators, and how much each counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust.tables.profile import (
    FLAG,
    SCALE,
    Profile,
    as_values,
    spread_of_rows,
    word_columns,
)
from deapclust.views.settings import SETTINGS

# The rarest words of a column share one indicator beyond this many.
MAX_CATEGORIES = 100


def are_unrelated_words(data: pd.DataFrame) -> bool:
    if not (1 < data.shape[1] <= SETTINGS.most_partners and word_columns(data).all()):
        return False
    return not _are_related(spread_of_rows(data)).any()


def unrelated_codes(data: pd.DataFrame, profile: Profile) -> Mask:
    """Which columns hold two numbers or a few whole ones, and are outside the others' structure."""
    most_values = np.where(profile.steps == 1, SETTINGS.most_codes, 2)
    is_code = np.isin(profile.kinds, [FLAG, SCALE]) & (profile.n_values <= most_values)
    if data.shape[1] > SETTINGS.most_partners or not is_code.any():
        return np.zeros_like(is_code)
    is_related = _are_related(spread_of_rows(data))
    is_unrelated: Mask = is_code & ~is_related & is_related.any()
    return is_unrelated


def _are_related(data: pd.DataFrame) -> Mask:
    codes = [
        _codes(values, None) if is_word else as_bins(values)
        for values, is_word in zip(as_values(data).T, word_columns(data), strict=True)
    ]
    _, is_related = associations(codes)
    return is_related


@dataclass(frozen=True)
class Indicators:
    """`table` has a row of features for each value, and a last one for a gap.

    `least` is the lower of two numbers that stand for no and yes.
    """

    table: Floats
    least: float | None

    @classmethod
    def of(cls, column: pd.Series, gap_is_mean: bool) -> "Indicators":
        least = None if isinstance(column.dtype, pd.CategoricalDtype) else float(column.min())
        codes = _codes(as_values(column.to_frame())[:, 0], least)
        counts = np.bincount(codes[codes >= 0])
        frequent = np.sort(np.argsort(counts, kind="stable")[1 - MAX_CATEGORIES :])
        column_of = np.full(len(counts), len(frequent))
        column_of[frequent] = np.arange(len(frequent))
        table = np.eye(column_of.max() + 1)[column_of]
        table = table[:, 1:] if len(counts) == 2 else table
        mean = np.average(table, axis=0, weights=counts)
        return cls(np.vstack([table, mean if gap_is_mean else mean * np.nan]), least)

    def codes(self, values: Floats) -> Ints:
        return _codes(values, self.least)

    def variance(self, codes: Ints) -> float:
        known = self.table[codes[codes >= 0]]
        return float(known.var(axis=0).sum()) if len(known) else 0.0


def _codes(values: Floats, least: float | None) -> Ints:
    codes = values if least is None else values > least + 0.5
    return np.where(np.isnan(values), -1, codes).astype(np.int64)


def discrete_weights(
    indicators: Sequence[Indicators], codes: Sequence[Ints], numbers: Floats
) -> Floats:
    """From 0 to 1, for each discrete column beside `numbers`, whose usual range is 1."""
    of_numbers = pd.DataFrame(numbers).var(ddof=0).fillna(0).to_numpy()
    own = np.array([one.variance(each) for one, each in zip(indicators, codes, strict=True)])
    # A usual column has the variance of the numbers, unless they are few among the columns.
    kinds = [np.maximum(variances, 1e-12) for variances in (of_numbers, own) if len(variances)]
    usual = sum(map(len, kinds)) / sum(len(kind) / np.median(kind) for kind in kinds)
    shares = np.minimum(SETTINGS.most_variance * usual / kinds[-1], 1)
    if len(codes) <= SETTINGS.most_partners:
        partners = numbers.T[np.argsort(-of_numbers, kind="stable")[: SETTINGS.most_partners]]
        shares *= _shared_structure(codes, [as_bins(values) for values in partners])
    weights: Floats = np.sqrt(shares)
    return weights


def _shared_structure(discrete: Sequence[Ints], binned: Sequence[Ints]) -> Floats:
    """Each discrete column's total association with the others, over the median column's."""
    n_discrete = len(discrete)
    pairs, is_related = associations([*discrete, *binned])
    if not binned:  # there are no numbers to outweigh
        return is_related.astype(np.float64) if is_related.any() else np.ones(n_discrete)
    if not is_related.any():
        return np.zeros(n_discrete)
    among_discrete = pairs[:n_discrete, :n_discrete]
    closest = among_discrete.max(axis=1, keepdims=True)
    among_discrete[among_discrete >= np.minimum(closest, SETTINGS.repeating)] *= (
        SETTINGS.repeat_worth
    )
    totals = np.maximum(pairs.sum(axis=1), pairs.max(axis=1)) * is_related
    shares: Floats = np.minimum(totals[:n_discrete] / np.median(totals[is_related]), 1)
    return np.where(shares > SETTINGS.least_share, shares, 0)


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
