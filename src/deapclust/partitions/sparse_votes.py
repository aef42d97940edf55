"""The votes of a label table, row by row. An empty cell takes no room."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from deapclust._base.arrays import Ints, Labels
from deapclust._base.compiling import kernel


class SparseVotes(NamedTuple):
    """Row r is in the base clusters ``clusters[starts[r] : starts[r + 1]]``, in rising order.

    Both are unsigned, which spares kernels numba's test for negative indices.
    """

    starts: NDArray[np.uint64]
    clusters: NDArray[np.uint32]

    @classmethod
    def of_lengths(cls, lengths: Ints, clusters: Ints | Labels) -> "SparseVotes":
        starts = np.zeros(len(lengths) + 1, np.uint64)
        np.cumsum(lengths, out=starts[1:].view(np.int64))
        return cls(starts, clusters.astype(np.uint32))

    @classmethod
    def of_labels(cls, labels: Labels) -> "SparseVotes":
        """The votes of one partition, in which -1 is none."""
        return cls.of_lengths((labels >= 0).astype(np.int64), labels[labels >= 0])

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def n_votes(self) -> int:
        return len(self.clusters)

    @property
    def lengths(self) -> Ints:
        """The number of votes in each row."""
        ends = self.starts.view(np.int64)
        return ends[1:] - ends[:-1]

    @property
    def rows(self) -> Ints:
        """The row of each vote."""
        return np.repeat(np.arange(self.n_rows), self.lengths)

    def part(self, rows: slice) -> "SparseVotes":
        """A run of rows for a kernel to read. It shares all of `clusters`."""
        return SparseVotes(self.starts[rows.start : rows.stop + 1], self.clusters)

    def of_rows(self, rows: Ints | Labels) -> "SparseVotes":
        """A copy of some rows. Row -1 has no vote."""
        return SparseVotes(*_take_rows(self, rows.astype(np.int64)))

    def renumbered(self, new_clusters: Ints, in_place: bool = False) -> "SparseVotes":
        """With each base cluster's new number. Votes for one that gets -1 are dropped."""
        starts, clusters = self if in_place else (self.starts.copy(), self.clusters.copy())
        n_kept = _renumber(SparseVotes(starts, clusters), new_clusters)
        return SparseVotes(starts, trimmed(clusters, n_kept))

    def beside(self, other: "SparseVotes", shift: int) -> "SparseVotes":
        """With the votes of more members, whose base clusters are numbered from `shift`."""
        return SparseVotes(self.starts + other.starts, _interleave(self, other, shift))

    def by_cluster(self, n_clusters: int) -> "SparseVotes":
        """The transpose: for each base cluster, its rows."""
        return SparseVotes(*_transpose(self, n_clusters))

    def labels_between(self, first: int, stop: int) -> Labels:
        """Each row's place among the base clusters of one member, or -1."""
        return _labels_between(self, first, stop)

    def to_table(self, member_of: Ints, n_members: int) -> Labels:
        """A column for each member, with -1 for no vote."""
        if self.n_votes == self.n_rows * n_members:
            return self.clusters.view(np.int32).reshape(self.n_rows, n_members)
        table = np.full((self.n_rows, n_members), -1, np.int32)
        table[self.rows, member_of[self.clusters]] = self.clusters
        return table

    def incidence(self, n_clusters: int) -> csr_array:
        """A matrix of rows by base clusters, with a 1 for each vote."""
        arrays = np.ones(self.n_votes), self.clusters.astype(np.int64), self.starts.astype(np.int64)
        return csr_array(arrays, shape=(self.n_rows, n_clusters))


def trimmed(values: np.ndarray, length: int) -> np.ndarray:
    """The first values. A copy, if that lets a much longer array go."""
    return values[:length].copy() if 2 * length < len(values) else values[:length]


def owners(offsets: Ints) -> Ints:
    """The member of each base cluster."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def take_members(votes: SparseVotes, offsets: Ints, members: Ints) -> tuple[SparseVotes, Ints]:
    """The votes and offsets of some members, in rising order, with base clusters numbered anew."""
    if len(members) == len(offsets) - 1:
        return votes, offsets
    is_kept = np.isin(owners(offsets), members)
    new_clusters = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    return votes.renumbered(new_clusters), np.cumsum([0, *np.diff(offsets)[members]])


@kernel
def _take_rows(votes: SparseVotes, rows: Ints) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(len(rows) + 1, np.uint64)
    for place, row in enumerate(rows):
        starts[place + 1] = starts[place]
        if row >= 0:
            starts[place + 1] += votes.starts[row + 1] - votes.starts[row]
    clusters = np.empty(starts[-1], np.uint32)
    for place, row in enumerate(rows):
        for step in range(starts[place + 1] - starts[place]):
            clusters[starts[place] + step] = votes.clusters[votes.starts[row] + step]
    return starts, clusters


@kernel
def _renumber(votes: SparseVotes, new_clusters: Ints) -> int:
    n_kept, first = 0, votes.starts[0]
    for row in range(1, len(votes.starts)):
        for place in range(first, votes.starts[row]):
            cluster = new_clusters[votes.clusters[place]]
            votes.clusters[np.uint64(n_kept)] = cluster
            n_kept += cluster >= 0
        first, votes.starts[row] = votes.starts[row], n_kept
    return n_kept


@kernel
def _interleave(left: SparseVotes, right: SparseVotes, shift: int) -> np.ndarray:
    clusters = np.empty(len(left.clusters) + len(right.clusters), np.uint32)
    for row in range(len(left.starts) - 1):
        for place in range(left.starts[row], left.starts[row + 1]):
            clusters[right.starts[row] + place] = left.clusters[place]
        for place in range(right.starts[row], right.starts[row + 1]):
            clusters[left.starts[row + 1] + place] = right.clusters[place] + shift
    return clusters


@kernel
def _transpose(votes: SparseVotes, n_clusters: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort."""
    starts = np.zeros(n_clusters + 2, np.uint64)
    for cluster in votes.clusters:
        starts[cluster + 2] += np.uint64(1)
    for place in range(2, n_clusters + 2):
        starts[place] += starts[place - 1]
    rows = np.empty(len(votes.clusters), np.uint32)
    for row in range(len(votes.starts) - 1):
        for place in range(votes.starts[row], votes.starts[row + 1]):
            rows[starts[votes.clusters[place] + 1]] = row
            starts[votes.clusters[place] + 1] += np.uint64(1)
    return starts[:-1], rows


@kernel
def _labels_between(votes: SparseVotes, first: int, stop: int) -> Labels:
    labels, step = np.full(len(votes.starts) - 1, -1, np.int32), 0
    for row in range(len(labels)):
        start = np.int64(votes.starts[row])
        length = int(np.int64(votes.starts[row + 1]) - start)
        # The member's vote is usually as far along the row as it was in the last one.
        step = min(step, length)
        while step > 0 and votes.clusters[start + step - 1] >= first:
            step -= 1
        while step < length and votes.clusters[start + step] < first:
            step += 1
        if step < length and votes.clusters[start + step] < stop:
            labels[row] = votes.clusters[start + step] - first
    return labels
