"""Which labels cast no vote. By default that is -1, unless it is or may be an answer."""

from collections import Counter
from collections.abc import Hashable, Set
from typing import Any

import numpy as np

from deapclust._base.arrays import Ints, Mask
from deapclust._base.errors import InputError, counted
from deapclust.partitions.sparse_votes import owners
from deapclust.partitions.voting import sum_over_votes
from deapclust.tables.encoding import meaning_of
from deapclust.tables.label_table import LabelTable

AUTO = "auto"
# The command's way to say that every label votes.
NO_NOISE = "none"
# A label with under this share of the votes is a slip, and no point on a scale.
STRAY = 0.01
# Fleiss's kappa from which the columns agree on a label. Gaps that fall at random give 0.
AGREEING = 0.1
# Raters confuse 0 with 1 at least this often, for each time that they confuse -1 with either.
CONFUSING = 0.1


def is_default(noise: Any) -> bool:
    return isinstance(noise, str) and noise == AUTO


def named_noise(noise: Any) -> list[Hashable]:
    """The labels that the argument names."""
    named = noise if isinstance(noise, list | tuple | Set | np.ndarray) else [noise]
    return [-1] if is_default(noise) else [meaning_of(one) for one in named if one is not None]


def find_noise(
    table: LabelTable, meanings: list[Any], sizes: Ints, noise: Any, takes_part: Mask
) -> tuple[Mask, list[str]]:
    """For each of the table's labels, whether it casts no vote; and notes that count the cells."""
    values = list(map(meaning_of, meanings))
    is_noise, notes = np.zeros(len(values), np.bool_), []
    for label in named_noise(noise):
        places = _are(label, values)
        if is_default(noise) and places.any():
            places &= ~_where_an_answer(table, values, sizes, takes_part)
        is_noise |= places
        if places.any():
            cells = counted(int(sizes[places].sum()), "cell")
            remedy = f" If it is an answer, give --noise {NO_NOISE}." * is_default(noise)
            notes.append(f"Took {label!r} as no vote in {cells}.{remedy}")
        elif label not in (-1, NO_NOISE):
            notes.append(f"No cell holds {str(label)!r}, the label given as --noise.")
    return is_noise, notes


def _are(label: Hashable, values: list[Any]) -> Mask:
    return np.array([value == label for value in values], np.bool_)


def _where_an_answer(table: LabelTable, values: list[Any], sizes: Ints, takes_part: Mask) -> Mask:
    """The labels of the columns in which -1 is plainly an answer. Raises if that is in doubt."""
    column_of, is_minus_one, is_one = owners(table.offsets), _are(-1, values), _are(1, values)

    def in_column_with(labels: Mask) -> Mask:
        return np.isin(column_of, column_of[labels])

    is_near = in_column_with(is_minus_one) & takes_part[column_of] & ~_are(None, values)
    others: Counter[Hashable] = Counter()
    for place in np.flatnonzero(is_near & ~is_minus_one):
        others[values[place]] += sizes[place]
    scale = {label for label, size in others.items() if size >= STRAY * others.total()}
    if scale == {1}:
        return is_near

    is_lower = np.array([isinstance(value, int) and value < -1 for value in values])
    has_lower = 2 * sizes[is_near & in_column_with(is_lower)].sum() > sizes[is_near].sum()
    if has_lower or (scale == {0, 1} and _are_ratings(table, values, is_near)):
        cells = counted(int(sizes[is_minus_one & is_near].sum()), "cell")
        raise InputError(
            f"the labels run through -1, so its {cells} may be answers. If they are, give "
            f"--noise {NO_NOISE} (noise=None); if they are no vote, --noise=-1 (noise=-1)"
        )
    is_sign = in_column_with(is_one) & ~in_column_with(
        ~is_minus_one & ~is_one & ~_are(None, values)
    )
    # Where the other columns are mostly -1, one of -1 and 1 is a rater who only ever said 1.
    is_sparse = 2 * sizes[is_near & ~is_sign & is_minus_one].sum() > sizes[is_near & ~is_sign].sum()
    in_signs: Mask = is_sign & ~is_sparse
    return in_signs


def _are_ratings(table: LabelTable, values: list[Any], is_counted: Mask) -> bool:
    """Whether the columns agree on -1 and on 1. Runs of DBSCAN do, but differ only about -1."""
    marks = np.column_stack([_are(label, values) & is_counted for label in (-1, 0, 1)])
    votes = sum_over_votes(table.cells, marks.astype(np.float64))
    pairs = votes.T @ votes - np.diag(votes.sum(axis=0))
    totals = pairs.sum(axis=0)
    if not totals.all():
        return False
    usual = totals / totals.sum()
    kappas = (np.diag(pairs) / totals - usual) / (1 - usual)
    return bool(kappas[[0, 2]].min() > AGREEING and pairs[1, 2] >= CONFUSING * pairs[0, 1:].sum())
