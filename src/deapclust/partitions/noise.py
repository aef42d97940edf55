"""Which labels cast no vote. By default that is -1, unless it is or may be an answer."""

from collections.abc import Hashable, Set
from decimal import Decimal
from typing import Any

import numpy as np

from deapclust._base.arrays import Ints, Mask
from deapclust._base.errors import InputError, counted
from deapclust.partitions.encoding import meaning_of
from deapclust.partitions.label_table import LabelTable
from deapclust.partitions.sparse_votes import owners
from deapclust.partitions.voting import sum_over_votes

AUTO = "auto"
# The command's way to say that every label votes.
NO_NOISE = "none"
# Fleiss's kappa from which the columns agree on a label. Gaps that fall at random give 0.
AGREEING = 0.1


def find_noise(
    table: LabelTable, meanings: list[Any], sizes: Ints, noise: Any
) -> tuple[Mask, list[str]]:
    """For each of the table's labels, whether it casts no vote; and notes that count the cells."""
    values = np.array([*map(meaning_of, meanings), None], object)[:-1]
    found: dict[Hashable, Mask]
    if is_default := isinstance(noise, str) and noise == AUTO:
        found = {-1: _default_noise(table, values, sizes)}
    else:
        named = noise if isinstance(noise, list | tuple | Set) else [noise]
        found = {label: values == label for label in map(meaning_of, named) if label is not None}
    is_noise, notes = np.zeros(len(values), np.bool_), []
    for label, places in found.items():
        is_noise |= places
        if places.any():
            cells = counted(int(sizes[places].sum()), "cell")
            remedy = f" If it is an answer, give --noise {NO_NOISE}." * is_default
            notes.append(f"Took {label!r} as no vote in {cells}.{remedy}")
        elif label not in (-1, NO_NOISE):
            notes.append(f"No cell holds {str(label)!r}, the label given as --noise.")
    return is_noise, notes


def _default_noise(table: LabelTable, values: np.ndarray, sizes: Ints) -> Mask:
    is_minus_one: Mask = values == -1
    if not is_minus_one.any():
        return is_minus_one
    column_of = owners(table.offsets)

    def in_column_with(labels: Mask) -> Mask:
        return np.isin(column_of, column_of[labels])

    is_label = np.array([value is not None for value in values])
    # Ids and measurements beside the clusterings say nothing about their scale.
    is_near = in_column_with(is_minus_one) & is_label & ~in_column_with(_are_fractions(values))
    scale = set(values[is_near])
    is_sign = ~in_column_with(is_label & ~is_minus_one & (values != 1))
    if scale == {-1, 1}:
        return is_minus_one & ~is_sign
    is_lower = np.array([isinstance(value, int) and value < -1 for value in values])
    has_lower = 2 * sizes[is_near & in_column_with(is_lower)].sum() > sizes[is_near].sum()
    if has_lower or (scale == {-1, 0, 1} and _agree_on_each(table, values, is_near)):
        cells = counted(int(sizes[is_minus_one].sum()), "cell")
        raise InputError(
            f"the labels run through -1, so its {cells} may be answers. If they are, give "
            f"--noise {NO_NOISE} (noise=None); if they are no vote, --noise=-1 (noise=-1)"
        )
    # Where most cells are -1, a column of -1 and 1 is a rater who only ever said 1.
    if 2 * sizes[is_minus_one].sum() > sizes[is_near].sum():
        return is_minus_one
    return is_minus_one & ~(is_sign & in_column_with(values == 1))


def _are_fractions(values: np.ndarray) -> Mask:
    return np.array([isinstance(value, Decimal) for value in values])


def _agree_on_each(table: LabelTable, values: np.ndarray, is_counted: Mask) -> bool:
    """Whether the columns give the same rows -1, 0 and 1, as raters on one scale do."""
    marks = np.column_stack([(values == label) & is_counted for label in (-1, 0, 1)])
    votes = sum_over_votes(table.cells, marks.astype(np.float64))
    others = votes.sum(axis=1, keepdims=True) - 1
    pairs = (votes * others).sum(axis=0)
    if not pairs.all():
        return False
    usual = pairs / pairs.sum()
    repeated = (votes * (votes - 1)).sum(axis=0) / pairs
    return bool(((repeated - usual) / (1 - usual) > AGREEING).all())
