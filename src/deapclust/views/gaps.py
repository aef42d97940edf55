"""Filling each gap with the mean of the most similar rows that have a value there."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Mask, row_blocks
from deapclust._base.compiling import kernel
from deapclust._base.threads import in_blocks, reproducibly
from deapclust.tables.profile import spread_of_rows
from deapclust.views.settings import SETTINGS


def fill_gaps(X: Floats, is_gap: Mask) -> None:
    """In place. `is_gap` marks the gaps in the columns that X was coded from."""
    if not len(rows := np.flatnonzero(np.isnan(X).any(axis=1))):
        return
    candidates = X[_candidate_rows(is_gap)]
    centre = np.nanmean(candidates, axis=0)  # distances round badly far from 0
    offsets = candidates - centre
    known, values = 1.0 - np.isnan(offsets), np.nan_to_num(offsets)
    terms = np.hstack([known, -2 * values, values**2]).T

    def fill(part: slice) -> None:
        block = X[rows[part]]
        own_known, own = 1.0 - np.isnan(block), np.nan_to_num(block - centre)
        n_shared = own_known @ known.T
        with np.errstate(invalid="ignore"):  # with no column in common, NaN is sorted last
            mean_squares = np.hstack([own**2, own, own_known]) @ terms / n_shared
        _take_means(block, candidates, mean_squares.argsort(), n_shared, SETTINGS.donors)
        X[rows[part]] = np.where(np.isnan(block), centre, block)

    with reproducibly():
        in_blocks("Filling gaps", fill, list(row_blocks(rows[:, None], most_rows=200)))


def _candidate_rows(is_gap: Mask) -> Ints:
    """The rows that gaps are filled from. Each column has a value in one of them at least."""
    size = np.clip(
        SETTINGS.donor_pairs // max(is_gap.sum(), 1),
        SETTINGS.least_candidates,
        SETTINGS.most_candidates,
    )
    rows = spread_of_rows(np.arange(len(is_gap)), int(size))
    return np.union1d(rows, is_gap.argmin(axis=0))


@kernel
def _take_means(X: Floats, candidates: Floats, nearest: Ints, n_shared: Floats, most: int) -> None:
    """A gap that has no donor stays."""
    for row in range(len(X)):
        for column in range(X.shape[1]):
            if not np.isnan(X[row, column]):
                continue
            total, n_donors = 0.0, 0
            for donor in nearest[row]:
                if n_donors == most or n_shared[row, donor] == 0:
                    break
                if not np.isnan(candidates[donor, column]):
                    total += candidates[donor, column]
                    n_donors += 1
            X[row, column] = total / n_donors
