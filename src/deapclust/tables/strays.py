"""Cells that hold no measurement: codes for missing, such as -999, and wild values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Mask
from deapclust._base.errors import counted, listing
from deapclust.tables.profile import CATEGORY, MOST_NARROW_COLUMNS, Profile, as_values, few_of
from deapclust.tables.settings import SETTINGS

_NINES = 10.0 ** np.arange(1, 10) - 1
# 98 and 998 stand beside 99 and 999, for another reason why there is no answer.
MISSING_CODES = np.concatenate([[-1], _NINES, -_NINES, _NINES[1:] - 1, 1 - _NINES[1:]])
# In ranges of the middle half, after Tukey.
FAR_OUT = 3


def find_fences(values: Floats, profile: Profile) -> Floats:
    """Two rows: the values below and above which each column's cells are strays, or NaN."""
    fences = np.full((2, values.shape[1]), np.nan)
    is_number = profile.kinds != CATEGORY
    numbers = values if is_number.all() else values[:, is_number]
    is_wide = numbers.shape[1] > MOST_NARROW_COLUMNS
    are_answers = profile.has_few_values & (profile.spreads > 0)
    # Among thousands of genes, some have one high value by chance. A survey's scales have ends.
    if is_wide and are_answers[is_number].mean() < 1 / 2:
        fences[:, is_number] = _fences_of(numbers.ravel("K"))[:, None]
    elif numbers.size:
        fences[:, is_number] = np.transpose([_fences_of(column) for column in numbers.T])
    return _widened_for_far_rows(fences, values, profile)


def are_outside(fences: Floats, values: Floats) -> Mask:
    is_outside: Mask = (values < fences[0]) | (values > fences[1])
    return is_outside


def without_strays(data: pd.DataFrame, fences: Floats) -> pd.DataFrame:
    return data.mask(are_outside(fences, as_values(data)))


def stray_notes(data: pd.DataFrame, values: Floats, fences: Floats) -> Iterator[str]:
    rows, columns = np.nonzero(are_outside(fences, values))
    found = values[rows, columns]
    is_code = np.isin(found, MISSING_CODES)
    if is_code.any():
        codes = ", ".join(f"{code:.0f}" for code in np.unique(found[is_code]))
        names = listing(data.columns[np.unique(columns[is_code])], 3)
        n_cells = counted(int(is_code.sum()), "cell")
        yield f"Took {codes} as a code for missing, in {n_cells} of {names}."
    if n_wild := int(np.sum(~is_code)):
        cells = zip(found[~is_code][:3], data.columns[columns[~is_code][:3]], strict=True)
        shown = ", ".join(f"{value:.10g} in {name!r}" for value, name in cells)
        yield f"Took as missing {counted(n_wild, 'value')} far from all others, such as {shown}."
    yield "Under the scales 'minmax' and 'none', every value counts as it is."


def _fences_of(values: Floats) -> Floats:
    is_gap = np.isnan(values)
    known = values[~is_gap] if is_gap.any() else values
    if not (few := few_of(len(known))):
        return np.full(2, np.nan)
    in_reach = MISSING_CODES[(known.min() <= MISSING_CODES) & (known.max() >= MISSING_CODES)]
    if 9 in in_reach and np.mean(known % 1 == 0) < SETTINGS.usual_share:  # it ends only scales
        in_reach = in_reach[in_reach != 9]
    is_code = np.isin(known, in_reach)
    if len(others := known[~is_code]) <= len(known) / 2:
        return np.full(2, np.nan)
    others.partition(few)  # numpy takes two places at once far more slowly
    lowest = np.sort(others[: few + 1])
    others.partition(-few - 1)
    highest = np.sort(others[-few - 1 :])
    low, high = -_last_tame(-lowest[::-1], -highest[0]), _last_tame(highest, lowest[-1])
    if low == high:  # a second value is not wild
        return np.full(2, np.nan)
    # A code is told by less: by a gap as wide as the other values, or by its sign.
    # One step from the others, it is a point on their scale.
    codes = known[is_code]
    gaps = np.maximum(low - codes, codes - high)
    is_missing = (gaps > 1) & ((gaps >= high - low) | ((codes < 0) & (low >= 0)))
    low, high = codes[~is_missing].min(initial=low), codes[~is_missing].max(initial=high)
    below, above = known[known < low], known[known > high]
    return np.array(
        [
            (low + below.max()) / 2 if len(below) else np.nan,
            (high + above.min()) / 2 if len(above) else np.nan,
        ]
    )


def _last_tame(highest: Floats, least: float) -> float:
    """Of these rising values, the last before a gap that is far wider than all beneath it."""
    spans = highest[:-1] - least
    is_before_gap = (np.diff(highest) > SETTINGS.wild_gap * spans) & (spans > 0)
    return float(highest[is_before_gap.argmax() if is_before_gap.any() else -1])


def _widened_for_far_rows(fences: Floats, values: Floats, profile: Profile) -> Floats:
    """A row that is far in most columns, and not by a code, may be a cluster."""
    if np.isnan(fences).all():
        return fences
    rows = values[are_outside(fences, values).any(axis=1)]
    rows[np.isin(rows, MISSING_CODES)] = np.nan
    is_number = profile.kinds != CATEGORY
    is_far = np.abs(rows - profile.centres) > FAR_OUT * profile.spreads
    n_far = (is_far & is_number).sum(axis=1)
    far = rows[n_far > max(is_number.sum() * 2 / 3, 1)]
    low, high = np.fmin.reduce(far, initial=np.inf), np.fmax.reduce(far, initial=-np.inf)
    fences = np.array([np.minimum(fences[0], low), np.maximum(fences[1], high)])
    has_strays = [(values < fences[0]).any(axis=0), (values > fences[1]).any(axis=0)]
    return np.where(has_strays, fences, np.nan)
