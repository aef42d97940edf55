"""Comparing partitions with each other, on the rows that both label, in linear memory."""

from dataclasses import dataclass

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.threads import in_slices
from deapclust.partitions.sparse_votes import SparseVotes, owners, take_members
from deapclust.partitions.voting import tally

# Up to this many cells, one pass over the rows fills a whole table.
_SMALL_TABLE = 1_000_000
_NO_TABLE = np.zeros((0, 0), np.int64)
_NO_ROWS = SparseVotes.of_labels(np.zeros(0, np.int32))


@dataclass(frozen=True)
class Comparison:
    """Every member against each judge, on the rows that both label.

    The judges are the members that the others are compared with. Arrays are (members, judges).
    """

    rows: Floats  # how many the two share
    ari: Floats  # NaN if they share under two rows
    chance_deviation: Floats  # the ARI's standard deviation under shuffling
    entropy: Floats  # (base clusters, judges): the bits of the judge's labels inside it, or NaN


def adjusted_rand(first: Labels, second: Labels) -> float:
    """The ARI of two label vectors on the rows where neither is -1; 0 if there is no such pair."""
    offsets = np.array([0, first.max() + 1], np.int64)
    votes, counts = SparseVotes.of_labels(first), np.ones(len(first), np.int64)
    return float(agreement(votes, counts, offsets, second)[0])


def agreement(votes: SparseVotes, counts: Ints, offsets: Ints, labels: Labels) -> Floats:
    """The ARI of `labels` with each member."""
    n_labels, table, rows = int(labels.max()) + 1, _NO_TABLE, _NO_ROWS
    if 0 < n_labels * offsets[-1] <= _SMALL_TABLE:
        table = np.ascontiguousarray(tally(votes, counts, labels, (offsets[-1], n_labels)).T)
    else:
        rows = SparseVotes.of_labels(labels).by_cluster(n_labels)
    sums, _ = _cross_tabulate(rows, table, votes, counts, owners(offsets), len(offsets) - 1)
    ari: Floats = np.nan_to_num(_ari(sums))
    return ari


def compare_with_judges(
    votes: SparseVotes, counts: Ints, offsets: Ints, judges: Ints
) -> Comparison:
    """Compare every member with each of the members in `judges`."""
    members, n_base_clusters = range(len(offsets) - 1), int(offsets[-1])
    judged, judged_offsets = take_members(votes, offsets, judges)
    judge_of, table, rows = owners(judged_offsets), _NO_TABLE, _NO_ROWS
    if judged is votes and n_base_clusters**2 <= _SMALL_TABLE:
        table = _shared_rows(votes, counts, n_base_clusters)
    else:
        rows = votes.by_cluster(n_base_clusters)

    def compare(member: int) -> tuple[Floats, Floats]:
        own = slice(offsets[member], offsets[member + 1])
        return _cross_tabulate(rows.part(own), table[own], judged, counts, judge_of, len(judges))

    parts = in_slices(lambda part: list(map(compare, members[part])), len(members), votes.n_votes)
    results = [result for part in parts for result in part]
    sums = np.stack([sums for sums, _ in results], axis=1)
    entropy = np.concatenate([bits for _, bits in results])
    return Comparison(sums[0], _ari(sums), _chance_deviation(sums), entropy)


def _shared_rows(votes: SparseVotes, counts: Ints, n_base_clusters: int) -> Ints:
    """How many rows each two base clusters share."""
    parts = in_slices(
        lambda part: _count_pairs(votes.part(part), counts[part], n_base_clusters),
        votes.n_rows,
        votes.n_votes,
    )
    upper = np.sum(parts, axis=0)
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
def _count_pairs(votes: SparseVotes, counts: Ints, n_base_clusters: int) -> Ints:
    upper = np.zeros((n_base_clusters, n_base_clusters), np.int64)
    for row, count in enumerate(counts):
        end = votes.starts[row + 1]
        for place in range(votes.starts[row], end):
            line = upper[votes.clusters[place]]
            for other in range(place, end):
                line[votes.clusters[other]] += count
    return upper


@kernel
def _cross_tabulate(
    rows: SparseVotes, table: Ints, votes: SparseVotes, counts: Ints, judge_of: Ints, n_judges: int
) -> tuple[Floats, Floats]:
    """Sum up the contingency table of a partition with each judge, one table row at a time.

    Either `table` holds the counts of (label, base cluster), or `rows` holds each label's rows.
    The sums are: rows; squared cells; our and their squared margins; our and their cubed margins.
    They are floats, because products of such counts overflow int64 near 120,000 rows.
    """
    n_labels = max(len(table), len(rows.starts) - 1)
    sums = np.zeros((6, n_judges))
    entropy = np.zeros((n_labels, n_judges))
    cells = np.zeros(len(judge_of), np.int64)
    their_margins = np.zeros(len(judge_of))
    touched = np.empty(len(judge_of), np.int64)
    for label in range(n_labels):
        n_touched = 0
        for vote in range(table.shape[1]):
            if table[label, vote]:
                touched[n_touched], cells[vote] = vote, table[label, vote]
                n_touched += 1
        if not len(table):
            for row in rows.clusters[rows.starts[label] : rows.starts[label + 1]]:
                for place in range(votes.starts[row], votes.starts[row + 1]):
                    cell = votes.clusters[place]
                    if cells[cell] == 0:
                        touched[n_touched] = cell
                        n_touched += 1
                    cells[cell] += counts[row]
        our_margins = np.zeros(n_judges)
        for vote in touched[:n_touched]:
            size = float(cells[vote])
            cells[vote] = 0
            our_margins[judge_of[vote]] += size
            their_margins[vote] += size
            sums[1, judge_of[vote]] += size * size
            entropy[label, judge_of[vote]] -= size * np.log2(size)
        for judge in range(n_judges):
            size = our_margins[judge]
            sums[0, judge] += size
            sums[2, judge] += size * size
            sums[4, judge] += size * size * size
            bits = entropy[label, judge] / size + np.log2(size)
            entropy[label, judge] = max(bits, 0.0) if size > 0 else np.nan
    for vote in range(len(judge_of)):
        size = their_margins[vote]
        sums[3, judge_of[vote]] += size * size
        sums[5, judge_of[vote]] += size * size * size
    return sums, entropy
