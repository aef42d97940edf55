"""Counting the members' votes against a partition of the rows. Long tables use all cores."""

import functools

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel, kernel_part
from deapclust._base.threads import WORK_WORTH_THREADS, in_slices
from deapclust.partitions.sparse_votes import SparseVotes


def tally(votes: SparseVotes, counts: Ints, genes: Labels, shape: tuple[int, int]) -> Ints:
    """Count the rows in each (base cluster, gene). A row whose gene is -1 is skipped."""
    if votes.n_votes < WORK_WORTH_THREADS:  # every evaluation comes here, so a microsecond counts
        return _tally(votes, counts, genes, np.zeros(shape, np.int64))

    def count(part: slice) -> Ints:
        return _tally(votes.part(part), counts[part], genes[part], np.zeros(shape, np.int64))

    return functools.reduce(np.add, in_slices(count, len(counts), votes.n_votes))


def count_votes(votes: SparseVotes, n_base_clusters: int, counts: Ints) -> Ints:
    """How many rows each base cluster holds."""
    return tally(votes, counts, np.zeros(len(counts), np.int32), (n_base_clusters, 1)).ravel()


def sum_over_votes(votes: SparseVotes, values: Floats) -> Floats:
    """For each row, the sum of values[base cluster, :] over its votes."""
    totals = np.zeros((votes.n_rows, values.shape[1]))

    def add_up(part: slice) -> None:
        _sum_votes(votes.part(part), values, totals[part])

    in_slices(add_up, votes.n_rows, votes.n_votes)
    return totals


def sum_at_own_gene(votes: SparseVotes, values: Floats, genes: Labels) -> Floats:
    """For each row, the sum of values[base cluster, its gene] over its votes."""
    totals = np.zeros(votes.n_rows)

    def add_up(part: slice) -> None:
        _sum_at_own_gene(votes.part(part), values, genes[part], totals[part])

    in_slices(add_up, votes.n_rows, votes.n_votes)
    return totals


def ratio_over_votes(votes: SparseVotes, above: Floats, below: Floats) -> Floats:
    """For each row, the ratio of two sums over its votes; 1 if it has none."""
    ratios = np.empty(votes.n_rows)

    def divide(part: slice) -> None:
        _ratios(votes.part(part), above, below, ratios[part])

    in_slices(divide, votes.n_rows, votes.n_votes)
    return ratios


def favourites(
    votes: SparseVotes, rows: Ints, values: Floats, barred: Labels, log_prior: Floats | None = None
) -> Labels:
    """For each of `rows`, the cluster but barred[row] with the most value; -1 if none has any.

    With `log_prior`, the values are logs that add to it, and any finite total will do.
    """
    start, least = (np.zeros(values.shape[1]), 0.0) if log_prior is None else (log_prior, -np.inf)

    def choose(part: slice) -> Labels:
        return _favourites(votes, rows[part], values, barred, start, least)

    return np.concatenate(in_slices(choose, len(rows), votes.n_votes))


@kernel
def _tally(votes: SparseVotes, counts: Ints, genes: Labels, table: Ints) -> Ints:
    for row in range(len(votes.starts) - 1):
        gene, count = genes[row], counts[row]
        if gene >= table.shape[1]:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        if gene >= 0:
            for place in range(votes.starts[row], votes.starts[row + 1]):
                table[votes.clusters[place], np.uint64(gene)] += count
    return table


@inner_kernel
def _add_votes(votes: SparseVotes, row: int, values: Floats, totals: Floats) -> None:
    for place in range(votes.starts[row], votes.starts[row + 1]):
        vote = votes.clusters[place]
        for column in range(len(totals)):
            totals[column] += values[vote, column]


@kernel
def _sum_votes(votes: SparseVotes, values: Floats, totals: Floats) -> None:
    for row in range(len(votes.starts) - 1):
        _add_votes(votes, row, values, totals[row])


@kernel
def _sum_at_own_gene(votes: SparseVotes, values: Floats, genes: Labels, totals: Floats) -> None:
    for row in range(len(votes.starts) - 1):
        gene, total = np.uint64(genes[row]), 0.0
        for place in range(votes.starts[row], votes.starts[row + 1]):
            total += values[votes.clusters[place], gene]
        totals[row] = total


@kernel
def _ratios(votes: SparseVotes, above: Floats, below: Floats, ratios: Floats) -> None:
    for row in range(len(votes.starts) - 1):
        numerator = denominator = 1e-300
        for place in range(votes.starts[row], votes.starts[row + 1]):
            numerator += above[votes.clusters[place]]
            denominator += below[votes.clusters[place]]
        ratios[row] = numerator / denominator


@kernel_part
def _two_largest(values: Floats) -> tuple[Labels, Floats]:
    """For each base cluster, its cluster of most value; and the most and the next."""
    leaders, peaks = np.zeros(len(values), np.int32), np.full((len(values), 2), -np.inf)
    for vote in range(len(values)):
        for cluster, value in enumerate(values[vote]):
            if value > peaks[vote, 0]:
                leaders[vote], peaks[vote, 0], value = cluster, value, peaks[vote, 0]
            peaks[vote, 1] = max(peaks[vote, 1], value)
    return leaders, peaks


@inner_kernel
def _majority(votes: SparseVotes, row: int, leaders: Labels) -> int:
    """The cluster that leads in most of a row's base clusters, if one does (Boyer and Moore)."""
    candidate = lead = 0
    for place in range(votes.starts[row], votes.starts[row + 1]):
        leader = leaders[votes.clusters[place]]
        candidate = leader if lead == 0 else candidate
        lead += 2 * (leader == candidate) - 1
    return candidate


@kernel
def _favourites(
    votes: SparseVotes, rows: Ints, values: Floats, barred: Labels, start: Floats, least: float
) -> Labels:
    chosen, totals = np.full(len(rows), -1, np.int32), np.empty(len(start))
    (leaders, peaks), best_start = _two_largest(values), max(start)
    for at, row in enumerate(rows):
        # Most rows have a cluster that no other could reach, which spares a loop over them all.
        likely = _majority(votes, row, leaders)
        own, rival = start[likely], best_start
        for place in range(votes.starts[row], votes.starts[row + 1]):
            vote = votes.clusters[place]
            own += values[vote, np.uint64(likely)]
            rival += peaks[vote, np.uint64(leaders[vote] == likely)]
        if own > rival and own > least and likely != barred[row]:
            chosen[at] = likely
            continue
        for cluster in range(len(totals)):
            totals[cluster] = start[cluster]
        _add_votes(votes, row, values, totals)
        most = least
        for cluster in range(len(totals)):
            if totals[cluster] > most and cluster != barred[row]:
                chosen[at], most = cluster, totals[cluster]
    return chosen


@kernel
def expected_counts(
    votes: SparseVotes, counts: Ints, values: Floats, start: Floats, in_logs: bool
) -> tuple[Floats, Floats, float]:
    """`tally` with each row shared among classes, by the odds `start` + its votes' `values`.

    Returns the rows in each (base cluster, class) and in each class. With `in_logs` it is EM's
    E step, and the third result is the mean log-likelihood of a row.
    """
    cells, sizes = np.zeros(values.shape), np.zeros(len(start))
    odds, log_likelihood = np.empty(len(start)), 0.0
    for row in range(len(votes.starts) - 1):
        for cluster in range(len(odds)):
            odds[cluster] = start[cluster]
        _add_votes(votes, row, values, odds)
        if in_logs:
            peak = max(odds)
            for cluster in range(len(odds)):
                odds[cluster] = np.exp(odds[cluster] - peak)
            log_likelihood += counts[row] * (peak + np.log(sum(odds)))
        scale = counts[row] / sum(odds)
        for cluster in range(len(odds)):
            odds[cluster] *= scale
            sizes[cluster] += odds[cluster]
        for place in range(votes.starts[row], votes.starts[row + 1]):
            vote = votes.clusters[place]
            for cluster in range(len(odds)):
                cells[vote, cluster] += odds[cluster]
    return cells, sizes, log_likelihood / sum(counts)
