"""Collapsing rows with identical votes into one weighted row."""

import numpy as np

from deapclust._base.arrays import Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.threads import in_slices


def collapse(votes: Labels, offsets: Ints) -> tuple[Labels, Ints, Labels]:
    """Return the distinct rows, how often each occurs, and which of them each input row is.

    Each column's codes move up by its offset, to number the base clusters through all members.
    A row with no vote maps to -1. `votes` is overwritten, to hold only one copy of a big table.
    """
    row_of, digests = np.empty(len(votes), np.int32), np.empty(len(votes), np.uint32)
    # Digests come first, in a pass of their own, so that the hash table's cache misses overlap.
    in_slices(
        lambda part: _digest(votes[part], offsets, digests[part], row_of[part]),
        len(votes),
        votes.size,
    )
    slots = np.full(1 << (2 * len(votes)).bit_length(), -1, np.int32)
    counts = np.zeros(len(votes), np.int64)
    n_distinct = _gather_distinct(votes, digests, slots, row_of, counts)
    distinct, counts = votes[:n_distinct], counts[:n_distinct]
    if 2 * n_distinct < len(votes):
        distinct, counts = distinct.copy(), counts.copy()  # lets the big table go
    return distinct, counts, row_of


@kernel
def _digest(votes: Labels, offsets: Ints, digests: np.ndarray, row_of: Labels) -> None:
    """Add the offsets, hash each row, and mark those with no vote."""
    for row in range(len(votes)):
        digest, voted = np.uint64(0), False
        for member in range(votes.shape[1]):
            vote = votes[row, member]
            votes[row, member] = vote + offsets[member] if vote >= 0 else -1
            digest = (digest + np.uint64(vote + 2)) * np.uint64(0x9E3779B97F4A7C15)
            voted |= vote >= 0
        digests[row], row_of[row] = digest >> np.uint64(32), 0 if voted else -1


@kernel
def _gather_distinct(
    votes: Labels, digests: np.ndarray, slots: Labels, row_of: Labels, counts: Ints
) -> int:
    """Move each first occurrence to the front, through an open-addressing hash table."""
    n_distinct = 0
    for row in range(len(votes)):
        if row_of[row] < 0:
            continue
        slot = int(digests[row]) & (len(slots) - 1)
        while slots[slot] >= 0 and (
            digests[slots[slot]] != digests[row] or _differ(votes, slots[slot], row)
        ):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], digests[n_distinct] = n_distinct, digests[row]
            for member in range(votes.shape[1]):
                votes[n_distinct, member] = votes[row, member]
            n_distinct += 1
        row_of[row] = slots[slot]
        counts[slots[slot]] += 1
    return n_distinct


@kernel
def _differ(votes: Labels, first: int, second: int) -> bool:
    for member in range(votes.shape[1]):  # noqa: SIM110 (numba has no generator expressions)
        if votes[first, member] != votes[second, member]:
            return True
    return False
