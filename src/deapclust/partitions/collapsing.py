"""Collapsing rows with identical votes into one weighted row."""

import numpy as np

from deapclust._base.arrays import Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust._base.threads import in_slices

# A key is a row's digest in the high half and its number in the low half.
_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)


def collapse(votes: Labels, offsets: Ints) -> tuple[Labels, Ints, Labels]:
    """Return the distinct rows, how often each occurs, and which of them each input row is.

    Each column's codes move up by its offset, to number the base clusters through all members.
    A row with no vote maps to -1. `votes` is overwritten, to hold only one copy of a big table.
    """
    row_of, keys = np.empty(len(votes), np.int32), np.empty(len(votes), np.uint64)
    in_slices(
        lambda part: _digest(votes[part], offsets, part.start, keys[part], row_of[part]),
        len(votes),
        votes.size,
    )
    keys.sort()  # on a long table, several times as fast as a hash table's cache misses
    _point_to_first(votes, keys, row_of)
    counts = keys.view(np.int64)
    n_distinct = _gather_distinct(votes, row_of, counts)
    distinct, counts = votes[:n_distinct], counts[:n_distinct]
    if 2 * n_distinct < len(votes):
        distinct, counts = distinct.copy(), counts.copy()  # lets the big table go
    return distinct, counts, row_of


@kernel
def _digest(votes: Labels, offsets: Ints, first_row: int, keys: np.ndarray, row_of: Labels) -> None:
    """Add the offsets, hash each row, and mark those with no vote."""
    for row in range(len(votes)):
        digest, voted = np.uint64(0), False
        for member in range(votes.shape[1]):
            vote = votes[row, member]
            votes[row, member] = vote + offsets[member] if vote >= 0 else -1
            digest = (digest + np.uint64(vote + 2)) * np.uint64(0x9E3779B97F4A7C15)
            voted |= vote >= 0
        keys[row] = (digest & ~_LOW_HALF) | np.uint64(first_row + row)
        row_of[row] = first_row + row if voted else -1


@kernel
def _point_to_first(votes: Labels, keys: np.ndarray, row_of: Labels) -> None:
    """Among the rows of one digest, point each to the first that has the same votes."""
    firsts, n_firsts = np.empty(len(keys), np.int32), 0
    for place in range(len(keys)):
        if place and keys[place] >> _HALF != keys[place - 1] >> _HALF:
            n_firsts = 0
        row, known = int(keys[place] & _LOW_HALF), 0
        while known < n_firsts and _differ(votes, firsts[known], row):
            known += 1
        if known == n_firsts:
            firsts[known] = row
            n_firsts += 1
        elif row_of[row] >= 0:
            row_of[row] = firsts[known]


@kernel
def _gather_distinct(votes: Labels, row_of: Labels, counts: Ints) -> int:
    """Move each first occurrence to the front."""
    n_distinct = 0
    for row in range(len(votes)):
        if row_of[row] == row:
            _copy(votes[row], votes[n_distinct])
            row_of[row], counts[n_distinct] = n_distinct, 1
            n_distinct += 1
        elif row_of[row] >= 0:
            row_of[row] = row_of[row_of[row]]
            counts[row_of[row]] += 1
    return n_distinct


@inner_kernel
def _copy(source: Labels, target: Labels) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@inner_kernel
def _differ(votes: Labels, first: int, second: int) -> bool:
    for member in range(votes.shape[1]):  # noqa: SIM110 (numba has no generator expressions)
        if votes[first, member] != votes[second, member]:
            return True
    return False
