"""Columns of words, and of yes or no: their indicators, and how much each counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust.geometry.feature_space import ranges, spread_of_rows
from deapclust.views.association import as_bins, associations
from deapclust.views.scales import are_sparse_counts

# The rarest words of a column share one indicator beyond this many.
MAX_CATEGORIES = 100
# A discrete column is compared with at most this many others. Among more, none can take over.
MOST_PARTNERS = 200
# Whole numbers may be codes if they span no more values than this.
MOST_CODES = 6
# A discrete column and its closest partner may say one thing twice, as may any two with more
# association than this, such as city and country. That is hardly structure, and counts this much.
REPEATING, REPEAT_WORTH = 0.9, 0.01
# A discrete column's variance is at most this multiple of a usual column's.
MOST_VARIANCE = 1.5


def holds_words(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype)


def word_columns(data: pd.DataFrame) -> Mask:
    return np.array([holds_words(dtype) for dtype in data.dtypes], np.bool_)


def as_values(data: pd.DataFrame) -> Floats:
    """Typed columns as one matrix: each word as its code, and NaN for a gap."""
    is_word = word_columns(data)
    if not is_word.any():
        return np.asarray(data.to_numpy(np.float64))
    values = np.empty(data.shape, order="F")
    values[:, ~is_word] = data.loc[:, ~is_word].to_numpy(np.float64)
    for place in np.flatnonzero(is_word):
        codes = data.iloc[:, place].cat.codes
        values[:, place] = np.where(codes < 0, np.nan, codes)
    return values


def hold_yes_or_no(numbers: Floats) -> Mask:
    """Which columns hold just two neighbouring whole numbers, unless they are rare counts."""
    is_binary: Mask = ranges(numbers) == 1
    is_binary[is_binary] = [not (numbers[:, at] % 1 > 0).any() for at in np.flatnonzero(is_binary)]
    if is_binary.sum() > MOST_PARTNERS or are_sparse_counts(spread_of_rows(numbers)):
        is_binary[:] = False
    return is_binary


def are_unrelated_words(data: pd.DataFrame) -> bool:
    if not (1 < data.shape[1] <= MOST_PARTNERS and all(map(holds_words, data.dtypes))):
        return False
    return not _are_related(data.iloc[spread_of_rows(np.arange(len(data)))]).any()


def unrelated_codes(data: pd.DataFrame) -> Mask:
    """Which columns hold two values or a few whole ones, and are outside the others' structure."""
    is_code = np.zeros(data.shape[1], np.bool_)
    if data.shape[1] > MOST_PARTNERS:
        return is_code
    sample = data.iloc[spread_of_rows(np.arange(len(data)))]
    is_word = word_columns(data)
    numbers = sample.loc[:, ~is_word].to_numpy(np.float64)
    are_few = (ranges(numbers) < MOST_CODES) & ~(numbers % 1 > 0).any(axis=0)
    is_code[~is_word] = are_few | (sample.loc[:, ~is_word].nunique().to_numpy() == 2)
    if not is_code.any() or are_sparse_counts(numbers):
        return np.zeros_like(is_code)
    is_related = _are_related(sample)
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
        least = None if holds_words(column.dtype) else float(column.min())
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
    shares = np.minimum(MOST_VARIANCE * usual / kinds[-1], 1)
    if len(codes) <= MOST_PARTNERS:
        partners = numbers.T[np.argsort(-of_numbers, kind="stable")[:MOST_PARTNERS]]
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
    among_discrete[among_discrete >= np.minimum(closest, REPEATING)] *= REPEAT_WORTH
    totals = np.maximum(pairs.sum(axis=1), pairs.max(axis=1)) * is_related
    shares: Floats = np.minimum(totals[:n_discrete] / np.median(totals[is_related]), 1)
    return np.where(shares > 2 * REPEAT_WORTH, shares, 0)
