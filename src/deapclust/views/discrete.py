"""Columns of words, and of yes or no: their indicators, and how much each counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust.tables.profile import (
    FLAG,
    SCALE,
    Profile,
    as_values,
    spread_of_rows,
    word_columns,
)
from deapclust.views.association import as_bins, associations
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
