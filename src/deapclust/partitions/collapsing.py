"""Collapsing rows with identical votes into one weighted row."""

import numpy as np

from deapclust._base.arrays import Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust._base.threads import in_slices
from deapclust.partitions.sparse_votes import SparseVotes, trimmed

# A key is a row's digest in the high half and its number in the low half.
_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)


def collapse(votes: SparseVotes) -> tuple[SparseVotes, Ints, Labels]:
    """Return the distinct rows, how often each occurs, and which of them each input row is.

    A row with no vote maps to -1. `votes` is overwritten, to hold only one copy of a big table.
    """
    row_of, keys = np.empty(votes.n_rows, np.int32), np.empty(votes.n_rows, np.uint64)
    in_slices(
        lambda part: _digest(votes.part(part), part.start, keys[part], row_of[part]),
        votes.n_rows,
        votes.n_votes,
    )
    keys.sort()  # on a long table, several times as fast as a hash table's cache misses
    _point_to_first(votes, keys, row_of)
    counts = keys.view(np.int64)
    n_distinct = _gather_distinct(votes, row_of, counts)
    starts = trimmed(votes.starts, n_distinct + 1)
    distinct = SparseVotes(starts, trimmed(votes.clusters, int(starts[-1])))
    return distinct, trimmed(counts, n_distinct), row_of


def thin(counts: Ints, size: int) -> tuple[Ints, Ints]:
    """An even spread of at most `size` input rows: the distinct rows among them, and counts."""
    total = int(counts.sum())
    drawn = np.linspace(0, total - 1, min(size, total)).round()
    return np.unique(np.searchsorted(np.cumsum(counts), drawn, "right"), return_counts=True)


@kernel
def _digest(votes: SparseVotes, first_row: int, keys: np.ndarray, row_of: Labels) -> None:
    """Hash each row, and mark those with no vote."""
    for row in range(len(keys)):
        digest = np.uint64(0)
        for place in range(votes.starts[row], votes.starts[row + 1]):
            digest = (digest + votes.clusters[place] + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        keys[row] = (digest & ~_LOW_HALF) | np.uint64(first_row + row)
        row_of[row] = first_row + row if votes.starts[row] < votes.starts[row + 1] else -1


@kernel
def _point_to_first(votes: SparseVotes, keys: np.ndarray, row_of: Labels) -> None:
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
def _gather_distinct(votes: SparseVotes, row_of: Labels, counts: Ints) -> int:
    """Move each first occurrence to the front."""
    n_distinct, end = 0, np.uint64(0)
    for row in range(len(row_of)):
        if row_of[row] == row:
            for place in range(votes.starts[row], votes.starts[row + 1]):
                votes.clusters[end] = votes.clusters[place]
                end += np.uint64(1)
            row_of[row], counts[n_distinct] = n_distinct, 1
            n_distinct += 1
            votes.starts[n_distinct] = end
        elif row_of[row] >= 0:
            row_of[row] = row_of[row_of[row]]
            counts[row_of[row]] += 1
    return n_distinct


@inner_kernel
def _differ(votes: SparseVotes, one: int, other: int) -> bool:
    ours, theirs = votes.starts[one], votes.starts[other]
    length = votes.starts[one + 1] - ours
    if length != votes.starts[other + 1] - theirs:
        return True
    for step in range(length):
        if votes.clusters[ours + step] != votes.clusters[theirs + step]:
            return True
    return False
