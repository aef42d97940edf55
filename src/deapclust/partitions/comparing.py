"""Comparing partitions with each other, on the rows that both label, in linear memory."""

from dataclasses import dataclass

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.threads import in_slices
from deapclust.partitions.voting import owners, take_members, tally

# Up to this many cells, one pass over the rows fills a whole table.
_SMALL_TABLE = 1_000_000
_NO_TABLE = np.zeros((0, 0), np.int64)


@dataclass(frozen=True)
class Comparison:
    """Every member against each judge, on the rows that both label.

    The judges are the members that the others are compared with. Arrays are (members, judges).

    Attributes
    ----------
    rows : ndarray
        How many rows the two share.
    ari : ndarray
        Their adjusted Rand index; NaN if they share under two rows.
    chance_deviation : ndarray
        Its standard deviation under shuffling.
    nesting : ndarray
        The share, beyond chance, of the finer one's pairs that the other joins too.
    entropy : ndarray of shape (base clusters, judges)
        The bits of the judge's labels inside the base cluster, or NaN.
    """

    rows: Floats
    ari: Floats
    chance_deviation: Floats
    nesting: Floats
    entropy: Floats


def adjusted_rand(first: Labels, second: Labels) -> float:
    """The ARI of two label vectors on the rows where neither is -1; 0 if there is no such pair."""
    offsets = np.array([0, first.max() + 1], np.int64)
    return float(agreement(first.reshape(-1, 1), np.ones(len(first), np.int64), offsets, second)[0])


def agreement(votes: Labels, counts: Ints, offsets: Ints, labels: Labels) -> Floats:
    """The ARI of `labels` with each member."""
    n_labels, judge_of, table = int(labels.max()) + 1, _judge_of(offsets), _NO_TABLE
    if 0 < n_labels * offsets[-1] <= _SMALL_TABLE:
        table = np.ascontiguousarray(tally(votes, counts, labels, (offsets[-1], n_labels)).T)
    ari: Floats = np.nan_to_num(
        _ari(_cross_tabulate(labels, n_labels, votes, counts, judge_of, table)[0])
    )
    return ari


def compare_with_judges(votes: Labels, counts: Ints, offsets: Ints, judges: Ints) -> Comparison:
    """Compare every member with each of the members in `judges`."""
    members, all_judge = range(votes.shape[1]), len(judges) == votes.shape[1]
    judged, judged_offsets = (votes, offsets) if all_judge else take_members(votes, offsets, judges)
    judge_of = _judge_of(judged_offsets)
    shared = (
        _shared_rows(votes, counts, int(offsets[-1]))
        if all_judge and offsets[-1] ** 2 <= _SMALL_TABLE
        else None
    )

    def compare(member: int) -> tuple[Floats, Floats]:
        first, last = int(offsets[member]), int(offsets[member + 1])
        if shared is not None:
            return _cross_tabulate(
                np.empty(0, np.int32), last - first, judged, counts, judge_of, shared[first:last]
            )
        labels = np.maximum(votes[:, member] - first, -1)
        return _cross_tabulate(labels, last - first, judged, counts, judge_of, _NO_TABLE)

    parts = in_slices(lambda part: list(map(compare, members[part])), len(members), votes.size)
    results = [result for part in parts for result in part]
    sums = np.stack([sums for sums, _ in results], axis=1)
    entropy = np.concatenate([bits for _, bits in results])
    return Comparison(sums[0], _ari(sums), _chance_deviation(sums), _nesting(sums), entropy)


def _judge_of(offsets: Ints) -> Ints:
    """The member of each base cluster, one place up so that place 0 takes "no vote"."""
    return np.concatenate([[0], owners(offsets)])


def _shared_rows(votes: Labels, counts: Ints, n_base_clusters: int) -> Ints:
    """How many rows each two base clusters share."""
    parts = in_slices(
        lambda part: _count_pairs(votes[part], counts[part], n_base_clusters),
        len(votes),
        votes.size,
    )
    upper = np.sum(parts, axis=0)[1:, 1:]
    shared: Ints = np.ascontiguousarray(upper + np.triu(upper, 1).T)
    return shared


def _pair_counts(sums: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Pairs of rows: in all, together in both, together in ours, together in the judge's."""
    rows, cells, ours, theirs = sums[:4]
    pairs = np.where(rows > 1, rows * (rows - 1) / 2, np.nan)
    return pairs, (cells - rows) / 2, (ours - rows) / 2, (theirs - rows) / 2


def _ari_scale(pairs: Floats, ours: Floats, theirs: Floats) -> Floats:
    return (ours * (pairs - theirs) + theirs * (pairs - ours)) / (2 * pairs)


def _ari(sums: Floats) -> Floats:
    pairs, both, ours, theirs = _pair_counts(sums)
    scale = _ari_scale(pairs, ours, theirs)
    return np.where(scale == 0, 1, (both - ours * theirs / pairs) / np.where(scale == 0, 1, scale))


def _nesting(sums: Floats) -> Floats:
    """The adjusted Wallace coefficient, from the finer partition to the coarser."""
    pairs, both, ours, theirs = _pair_counts(sums)
    expected = ours * theirs / pairs
    most = np.minimum(ours, theirs) - expected
    return (both - expected) / np.where(most > 1e-9, most, np.nan)


def _chance_deviation(sums: Floats) -> Floats:
    """The exact standard deviation of the ARI when one partition's rows are shuffled.

    Each co-membership matrix splits into a part due to its rows' cluster sizes and a remainder.
    The two parts vary independently under shuffling, in n - 1 and n (n - 3) / 2 dimensions.
    """
    pairs, _, ours, theirs = _pair_counts(sums)
    rows = np.maximum(sums[0], 3)
    by_size = np.maximum(sums[4:6] - sums[2:4] ** 2 / rows, 0) / (rows - 2)
    together = np.array([ours, theirs])
    remainder = np.maximum(together * (1 - together / pairs) - by_size, 0)
    dimensions = np.where(rows > 3, rows * (rows - 3) / 2, np.inf)
    variance = by_size.prod(axis=0) / (rows - 1) + remainder.prod(axis=0) / dimensions
    deviation: Floats = np.sqrt(variance) / np.maximum(_ari_scale(pairs, ours, theirs), 1e-9)
    return deviation


@kernel
def _count_pairs(votes: Labels, counts: Ints, n_base_clusters: int) -> Ints:
    upper = np.zeros((n_base_clusters + 1, n_base_clusters + 1), np.int64)
    for row in range(len(votes)):
        count = counts[row]
        for member in range(votes.shape[1]):
            line = upper[np.uint64(votes[row, member] + 1)]
            for other in range(np.uint64(member), np.uint64(votes.shape[1])):
                line[np.uint64(votes[row, other] + 1)] += count
    return upper


@kernel
def _cross_tabulate(
    labels: Labels, n_labels: int, votes: Labels, counts: Ints, judge_of: Ints, table: Ints
) -> tuple[Floats, Floats]:
    """Sum up the contingency table of `labels` with each judge, one table row at a time.

    `table` holds the counts of (label, base cluster) if they are known; otherwise it is empty.
    The sums are: rows; squared cells; our and their squared margins; our and their cubed margins.
    They are floats, because products of such counts overflow int64 near 120,000 rows.
    """
    n_judges = votes.shape[1]
    sums = np.zeros((6, n_judges))
    entropy = np.zeros((n_labels, n_judges))
    cells = np.zeros(len(judge_of), np.int64)
    their_margins = np.zeros(len(judge_of))
    touched = np.empty(len(judge_of), np.int64)
    starts, rows = _group_rows(labels[:0] if table.size else labels, n_labels)
    for label in range(n_labels):
        n_touched = 0
        for vote in range(table.shape[1]):
            if table[label, vote]:
                touched[n_touched], cells[vote + 1] = vote + 1, table[label, vote]
                n_touched += 1
        for row in rows[starts[label] : starts[label + 1]]:
            count = counts[row]
            for judge in range(n_judges):
                cell = np.uint32(votes[row, judge] + 1)  # unsigned spares the wraparound test
                if cells[cell] == 0:
                    touched[n_touched] = cell
                    n_touched += 1
                cells[cell] += count
        our_margins = np.zeros(n_judges)
        for place in touched[:n_touched]:
            size = float(cells[place])
            cells[place] = 0
            if place > 0:
                our_margins[judge_of[place]] += size
                their_margins[place] += size
                sums[1, judge_of[place]] += size * size
                entropy[label, judge_of[place]] -= size * np.log2(size)
        for judge in range(n_judges):
            size = our_margins[judge]
            sums[0, judge] += size
            sums[2, judge] += size * size
            sums[4, judge] += size * size * size
            bits = entropy[label, judge] / size + np.log2(size)
            entropy[label, judge] = max(bits, 0.0) if size > 0 else np.nan
    for place in range(1, len(judge_of)):
        size = their_margins[place]
        sums[3, judge_of[place]] += size * size
        sums[5, judge_of[place]] += size * size * size
    return sums, entropy


@kernel
def _group_rows(labels: Labels, n_labels: int) -> tuple[Ints, Labels]:
    """Counting sort: label l has rows[starts[l] : starts[l + 1]]."""
    starts = np.zeros(n_labels + 2, np.int64)
    for label in labels:
        if label >= 0:
            starts[label + 2] += 1
    for place in range(2, n_labels + 2):
        starts[place] += starts[place - 1]
    rows = np.empty(len(labels), np.int32)
    for row in range(len(labels)):
        if labels[row] >= 0:
            rows[starts[labels[row] + 1]] = row
            starts[labels[row] + 1] += 1
    return starts, rows
