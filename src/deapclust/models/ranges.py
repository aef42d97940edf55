"""Whether values lie far outside their columns' ranges, judged before any scaling can hide it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Labels, Mask, Matrix
from deapclust.models.prototypes import LEAST_ROWS
from deapclust.tables.profile import MOST_NARROW_COLUMNS

# This share of a cluster's values, and one at least, is left off each end of a range.
TRIMMED = 0.002
# A value is off if its excess is above this, and above this multiple of the training rows' 99th
# percentile. So a table with long tails, or with many columns, is allowed more.
LEAST_EXCESS, MARGIN = 0.6, 2.0
# Few rows show little of the tails, so the limit grows by this share over their number.
SHORT_TABLE = 30
# A whole column is off if this many values are, and this share; and if this share of all are on
# one side of the median. The other values are then in range only by chance.
SHIFT_ROWS, SHIFT_SHARE, SHIFT_SIDE = 5, 0.25, 0.9
# For that count, this excess is enough however many columns there are.
SHIFT_EXCESS = 4.0


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each column's low, median and high value, and the excess that makes a value off."""

    low: Floats
    median: Floats
    high: Floats
    limit: float

    def excess(self, values: Floats) -> Floats:
        """How far each value is beyond its range, in lengths of that half of the range."""
        excess = np.zeros(values.shape)
        rows, columns = np.nonzero((values < self.low) | (values > self.high))
        found = values[rows, columns]
        low, median, high = self.low[columns], self.median[columns], self.high[columns]
        end = np.where(found > high, high, low)
        half = np.maximum(np.abs(end - median), (high - low) / 10)
        # Positive values have little room below, except by their ratios.
        with np.errstate(all="ignore"):
            by_ratio = np.log(low / found) / np.log(np.maximum(median / low, 2))
            by_ratio = np.where((found > 0) & (found < low), by_ratio, 0)
            excess[rows, columns] = np.where(
                half > 0, np.fmax(np.abs(found - end) / half, by_ratio), 0
            )
        return excess

    def shifted_column(self, values: Floats, blamed: Ints) -> int | None:
        """The column in which these rows as a whole are off, as in another unit, if any.

        `blamed` has, for each row, a column that is off for another reason, or -1.
        """
        is_off = self.excess(values) > min(self.limit, SHIFT_EXCESS)
        is_off[blamed >= 0, blamed[blamed >= 0]] = True
        counts = is_off.sum(axis=0)
        if counts.max(initial=0) < SHIFT_ROWS:
            return None
        column = int(counts.argmax())
        found = values[:, column]
        found = found[np.abs(found) > 0]  # zero is the same in any unit
        above = (found > self.median[column]).sum()
        is_one_sided = max(above, len(found) - above) >= SHIFT_SIDE * len(found)
        return column if is_one_sided and counts.max() >= SHIFT_SHARE * len(found) else None


def has_own_ranges(values: Matrix) -> bool:
    """A wide sparse matrix is judged by each row's extremes, and not column by column."""
    return not issparse(values) or values.shape[1] <= MOST_NARROW_COLUMNS


def judged(values: Matrix) -> Floats:
    """The dense columns that have ranges."""
    if has_own_ranges(values):
        return np.asarray(values.toarray() if issparse(values) else values)
    return np.column_stack([end(axis=1).toarray().ravel() for end in (values.min, values.max)])


def fit_ranges(values: Floats, labels: Labels, is_word: Mask) -> Ranges:
    """Each cluster is trimmed apart, so that a small far one stays within the range."""
    parts = [values[labels == cluster] for cluster in np.unique(labels)]
    ends = np.vstack([_quantiles(part, [TRIMMED, 1 - TRIMMED]) for part in parts])
    low, high = np.fmin.reduce(ends), np.fmax.reduce(ends)
    is_flat = low == high  # only the trimmed values differ
    low[is_flat] = np.fmin.reduce(values[:, is_flat])
    high[is_flat] = np.fmax.reduce(values[:, is_flat])
    median = _quantiles(values, [0.5])[0]
    for each in (low, median, high):
        each[is_word] = np.nan
    worst = Ranges(low, median, high, 0).excess(values).max(axis=1, initial=0)
    usual = float(np.quantile(worst, 0.99, method="lower"))
    return Ranges(
        low, median, high, max(LEAST_EXCESS, MARGIN * usual) * (1 + SHORT_TABLE / len(values))
    )


def _quantiles(values: Floats, levels: list[float]) -> Floats:
    """Each is the mean of a few values from there toward the middle, so it is no row's own.

    Gaps are passed over. np.nanquantile is slow on many columns.
    """
    ordered, inward = np.sort(values, axis=0), np.arange(LEAST_ROWS)[:, None]
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    found = []
    for level in levels:
        places = np.ceil(level * last) + inward if level < 0.5 else np.floor(level * last) - inward
        found.append(mean_of_run(np.take_along_axis(ordered, places.clip(0, last).astype(int), 0)))
    return np.array(found)


def mean_of_run(values: Floats) -> Floats:
    """Each column's mean. Equal values give just that value, whatever the rounding."""
    means: Floats = (values / len(values)).sum(axis=0).clip(values.min(axis=0), values.max(axis=0))
    return means
