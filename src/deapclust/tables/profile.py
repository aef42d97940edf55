"""The Profile: what each column measures, worked out once, so that no later stage guesses again."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from deapclust._base.arrays import Floats, Ints, Mask, Matrix, count_by
from deapclust._base.compiling import kernel
from deapclust.tables.settings import SETTINGS

AMOUNT, COUNT, SCALE, FLAG, CATEGORY, DATE = "amount", "count", "scale", "flag", "category", "date"
# Choices about the columns are made on an even spread of about this many rows.
JUDGED_ROWS = 5000
# A table with more columns is wide: too wide to give each cluster a covariance of its own.
MOST_NARROW_COLUMNS = 50


@dataclass(frozen=True, eq=False)
class Profile:
    """Figures for each column. They go by shares of the rows, so a few wild cells move none."""

    # A FLAG holds two neighbouring whole numbers, and a SCALE a few values in even steps.
    kinds: NDArray[np.str_]
    n_values: Ints
    # The chance that two random rows have the same value.
    ties: Floats
    # The wider step beside the commonest value, to the next usual one; with none, the range.
    steps: Floats
    # Whether most rows heap on usual values, so that the steps may pass for gaps.
    is_discrete: Mask
    # The median, and the range of the middle half.
    centres: Floats
    spreads: Floats
    # Whether each row is a sample of counts, as of words, genes or taxa, with a total of its own.
    are_counts: bool

    @property
    def has_few_values(self) -> Mask:
        return np.isin(self.kinds, [SCALE, FLAG, CATEGORY])

    def of_columns(self, columns: Ints | Mask) -> "Profile":
        figures: dict[str, Any] = {
            name: one[columns] for name, one in vars(self).items() if np.ndim(one)
        }
        return replace(self, **figures)


def profile_table(values: Floats, kinds: list[str]) -> Profile:
    """From `as_values` of typed columns, each a "number", a "word" or a "date"."""
    is_word, is_date = np.equal(kinds, "word"), np.equal(kinds, "date")
    profile = profile_numbers(values, ~is_word)
    return replace(profile, kinds=np.select([is_word, is_date], [CATEGORY, DATE], profile.kinds))


def profile_numbers(X: Floats, is_number: Mask | slice = slice(None)) -> Profile:
    sample = judged_rows(X)
    columns = np.sort(np.ascontiguousarray(sample.T), axis=1)
    n_known = np.count_nonzero(~np.isnan(columns), axis=1)  # gaps are sorted last
    n_values, ties, n_usual, steps, widest = _count_values(columns, n_known, SETTINGS.rare)
    quartiles = np.take_along_axis(columns, n_known[:, None] * [1, 2, 3] // 4, axis=1)
    low, centres, high = quartiles.T
    is_whole = (np.floor(columns) < columns).sum(axis=1) <= few_of(len(sample))
    is_few = n_values <= np.clip(n_known / SETTINGS.rows_a_point, 2, SETTINGS.most_points)
    holds_counts = are_counts(sample[:, is_number])
    cases = {
        COUNT: holds_counts | (is_whole & (low >= 0) & ~is_few),
        FLAG: is_whole & (ranges(X) == 1),
        SCALE: is_few & (widest <= SETTINGS.most_unevenness * steps),
    }
    kinds = np.select(list(cases.values()), list(cases), AMOUNT)
    is_discrete = (ties > SETTINGS.heaped_ties) & (n_usual >= SETTINGS.usual_share * n_known)
    n_values, spreads = n_values.astype(np.int64), high - low
    return Profile(kinds, n_values, ties, steps, is_discrete, centres, spreads, holds_counts)


def judged_rows(X: Matrix) -> Matrix:
    """Those that a Profile goes by. They are fewer in a wide table."""
    n_rows = np.clip(SETTINGS.judged_cells // max(X.shape[1], 1), SETTINGS.least_rows, JUDGED_ROWS)
    return spread_of_rows(X, int(n_rows))


def few_of(n_cells: int) -> int:
    """How many of them may be mistakes."""
    return round(math.sqrt(n_cells) / SETTINGS.few_divisor)


def are_counts(X: Matrix) -> bool:
    """See Profile. X may be sparse."""
    values = X.data if issparse(X) else X.ravel()
    values, n_cells = values[np.abs(values) > 0], np.prod(X.shape)
    if not len(values) or np.count_nonzero(values < 0) > few_of(len(values)):
        return False
    n_fractions = np.count_nonzero(values % 1)
    is_sparse = X.shape[1] > MOST_NARROW_COLUMNS and len(values) < n_cells / 2
    if is_sparse and n_fractions < len(values) / 2:
        distinct, copies = np.unique(values, return_counts=True)
        if distinct[copies.argmax()] == 1:  # as it is not among pixels
            return True
    has_long_tail = values.mean() > SETTINGS.long_tail * np.median(values)
    if n_fractions >= n_cells / 2 or not has_long_tail:
        return False
    # Among few columns, a common rise may be chance, or the very thing that sets groups apart.
    return bool(rising_share(X) > SETTINGS.rising_share + X.shape[1] ** -0.5)


def as_counts(X: Matrix) -> tuple[Matrix, Floats]:
    """X with 0 for its gaps and negative values, and the rows' totals."""
    counts = with_cells(X, np.fmax(X.data, 0)) if issparse(X) else np.fmax(X, 0)
    return counts, np.asarray(counts.sum(axis=1)).ravel()


def rising_share(X: Matrix) -> float:
    """Of the columns that vary, the share that rises with the rows' totals."""
    counts, totals = as_counts(X)
    depths = np.log1p(totals)
    slopes = ((depths - depths.mean()) @ counts)[ranges(counts) > 0]
    return float(np.sum(slopes > 0) / max(len(slopes), 1))


@kernel
def _count_values(sorted_columns: Floats, n_known: Ints, rare: float) -> Floats:
    """For each column: its values, their ties, the usual ones' rows, its step and its widest."""
    figures, copies = np.zeros((5, len(n_known))), np.empty(sorted_columns.shape[1], np.int64)
    for place in range(len(n_known)):
        values, n_rows, most = sorted_columns[place], n_known[place], 0
        for row in range(n_rows):
            copies[row] = copies[row - 1] + 1 if row and values[row] == values[row - 1] else 1
            most = max(most, copies[row])
        step, widest, before, commonest = 0.0, 0.0, -1, -1
        for row in range(n_rows):
            if row + 1 < n_rows and values[row + 1] == values[row]:
                continue
            figures[0, place] += 1
            figures[1, place] += (copies[row] / n_rows) ** 2
            if copies[row] * rare <= most:  # as filled gaps are, which fall between the steps
                continue
            figures[2, place] += copies[row]
            commonest = row if commonest < 0 and copies[row] == most else commonest
            if before >= 0:
                widest = max(widest, values[row] - values[before])
                if commonest in (before, row):
                    step = max(step, values[row] - values[before])
            before = row
        figures[3, place] = step if step else values[max(n_rows - 1, 0)] - values[0]
        figures[4, place] = widest
    return figures


def word_columns(data: pd.DataFrame) -> Mask:
    return np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in data.dtypes], np.bool_)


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


def ranges(X: Matrix) -> Floats:
    """Each column's largest value less its least, passing over gaps."""
    if issparse(X):
        is_full = count_by(X.indices, X.shape[1]) == X.shape[0]
        high, low = np.where(is_full, [[-np.inf], [np.inf]], 0)
        np.maximum.at(high, X.indices, X.data)  # scipy would first turn the matrix
        np.minimum.at(low, X.indices, X.data)
        return np.asarray(high - low)
    return np.asarray(np.fmax.reduce(X, initial=np.nan) - np.fmin.reduce(X, initial=np.nan))


def of_columns(X: Matrix, columns: Ints) -> Matrix:
    """`columns` rise. If they are all, X is not copied."""
    return X if len(columns) == X.shape[1] else X[:, columns]


def with_cells(X: Matrix, cells: Floats) -> Matrix:
    """The sparse matrix with other values in its stored cells."""
    return csr_array((cells, X.indices, X.indptr), X.shape)


def spread_of_rows(X: Matrix, most: int = JUDGED_ROWS) -> Matrix:
    """Rows from all over, by a rule that no period in their order can follow."""
    if X.shape[0] <= most:
        return X
    rows = np.sort((np.arange(most) * (5**0.5 - 1) / 2 % 1 * X.shape[0]).astype(np.int64))
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]
