"""Counting the members' votes against a partition of the rows. Long tables use all cores."""

import functools

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust._base.threads import WORK_WORTH_THREADS, in_slices


def owners(offsets: Ints) -> Ints:
    """The member of each base cluster."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def take_members(votes: Labels, offsets: Ints, members: Ints) -> tuple[Labels, Ints]:
    """The votes and offsets of some members, with their base clusters numbered afresh."""
    taken, new_offsets = votes.take(members, axis=1), np.cumsum([0, *np.diff(offsets)[members]])
    shifts = (offsets[members] - new_offsets[:-1]).astype(np.int32)
    taken -= shifts
    return np.maximum(taken, -1, out=taken), new_offsets


def tally(votes: Labels, counts: Ints, genes: Labels, shape: tuple[int, int]) -> Ints:
    """Count the rows in each (base cluster, gene). A row whose gene is -1 is skipped."""
    if votes.size < WORK_WORTH_THREADS:  # every evaluation comes here, so a microsecond counts
        return _tally(votes, counts, genes, np.zeros(shape, np.int64))

    def count(part: slice) -> Ints:
        return _tally(votes[part], counts[part], genes[part], np.zeros(shape, np.int64))

    return functools.reduce(np.add, in_slices(count, len(votes), votes.size))


def sum_over_votes(votes: Labels, values: Floats) -> Floats:
    """For each row, the sum of values[base cluster, :] over its votes."""
    totals = np.zeros((len(votes), values.shape[1]))
    in_slices(lambda part: _sum_votes(votes[part], values, totals[part]), len(votes), votes.size)
    return totals


def sum_at_own_gene(votes: Labels, values: Floats, genes: Labels) -> Floats:
    """For each row, the sum of values[base cluster, its gene] over its votes."""
    totals = np.zeros(len(votes))

    def add_up(part: slice) -> None:
        _sum_at_own_gene(votes[part], values, genes[part], totals[part])

    in_slices(add_up, len(votes), votes.size)
    return totals


def ratio_over_votes(votes: Labels, above: Floats, below: Floats) -> Floats:
    """For each row, the ratio of two sums over its votes; 1 if it has none."""
    ratios = np.empty(len(votes))
    in_slices(lambda part: _ratios(votes[part], above, below, ratios[part]), len(votes), votes.size)
    return ratios


def favourites(
    votes: Labels, rows: Ints, values: Floats, barred: Labels, log_prior: Floats | None = None
) -> Labels:
    """For each of `rows`, the cluster but barred[row] with the most value; -1 if none has any.

    With `log_prior`, the values are logs that add to it, and any finite total will do.
    """
    start, least = (np.zeros(values.shape[1]), 0.0) if log_prior is None else (log_prior, -np.inf)

    def choose(part: slice) -> Labels:
        return _favourites(votes, rows[part], values, barred, start, least)

    return np.concatenate(in_slices(choose, len(rows), votes.size))


@kernel
def _tally(votes: Labels, counts: Ints, genes: Labels, table: Ints) -> Ints:
    for row in range(len(votes)):
        gene, count = genes[row], counts[row]
        if gene >= table.shape[1]:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        if gene >= 0:
            for member in range(votes.shape[1]):
                if votes[row, member] >= 0:
                    table[np.uint64(votes[row, member]), np.uint64(gene)] += count
    return table


@inner_kernel
def _add_votes(votes: Labels, row: int, values: Floats, totals: Floats) -> None:
    for member in range(votes.shape[1]):
        if votes[row, member] >= 0:
            vote = np.uint64(votes[row, member])
            for column in range(len(totals)):
                totals[column] += values[vote, column]


@kernel
def _sum_votes(votes: Labels, values: Floats, totals: Floats) -> None:
    for row in range(len(votes)):
        _add_votes(votes, row, values, totals[row])


@kernel
def _sum_at_own_gene(votes: Labels, values: Floats, genes: Labels, totals: Floats) -> None:
    for row in range(len(votes)):
        gene, total = np.uint64(genes[row]), 0.0
        for member in range(votes.shape[1]):
            if votes[row, member] >= 0:
                total += values[np.uint64(votes[row, member]), gene]
        totals[row] = total


@kernel
def _ratios(votes: Labels, above: Floats, below: Floats, ratios: Floats) -> None:
    for row in range(len(votes)):
        numerator = denominator = 1e-300
        for member in range(votes.shape[1]):
            if votes[row, member] >= 0:
                numerator += above[np.uint64(votes[row, member])]
                denominator += below[np.uint64(votes[row, member])]
        ratios[row] = numerator / denominator


@kernel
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
def _majority(votes: Labels, row: int, leaders: Labels) -> int:
    """The cluster that leads in most of a row's base clusters, if one does (Boyer and Moore)."""
    candidate = lead = 0
    for member in range(votes.shape[1]):
        if votes[row, member] >= 0:
            leader = leaders[np.uint64(votes[row, member])]
            candidate = leader if lead == 0 else candidate
            lead += 2 * (leader == candidate) - 1
    return candidate


@kernel
def _favourites(
    votes: Labels, rows: Ints, values: Floats, barred: Labels, start: Floats, least: float
) -> Labels:
    chosen, totals = np.full(len(rows), -1, np.int32), np.empty(len(start))
    (leaders, peaks), best_start = _two_largest(values), start.max()
    for place, row in enumerate(rows):
        # Most rows have a cluster that no other could reach, which spares a loop over them all.
        likely = _majority(votes, row, leaders)
        own, rival = start[likely], best_start
        for member in range(votes.shape[1]):
            if votes[row, member] >= 0:
                vote = np.uint64(votes[row, member])
                own += values[vote, np.uint64(likely)]
                rival += peaks[vote, np.uint64(leaders[vote] == likely)]
        if own > rival and own > least and likely != barred[row]:
            chosen[place] = likely
            continue
        for cluster in range(len(totals)):
            totals[cluster] = start[cluster]
        _add_votes(votes, row, values, totals)
        most = least
        for cluster in range(len(totals)):
            if totals[cluster] > most and cluster != barred[row]:
                chosen[place], most = cluster, totals[cluster]
    return chosen


@kernel
def expected_counts(
    votes: Labels, counts: Ints, values: Floats, start: Floats, in_logs: bool
) -> tuple[Floats, Floats, float]:
    """`tally` with each row shared among classes, by the odds `start` + its votes' `values`.

    Returns the rows in each (base cluster, class) and in each class. With `in_logs` it is EM's
    E step, and the third result is the mean log-likelihood of a row.
    """
    cells, sizes = np.zeros(values.shape), np.zeros(len(start))
    odds, log_likelihood = np.empty(len(start)), 0.0
    for row in range(len(votes)):
        for place in range(len(odds)):
            odds[place] = start[place]
        _add_votes(votes, row, values, odds)
        if in_logs:
            peak = odds.max()
            for place in range(len(odds)):
                odds[place] = np.exp(odds[place] - peak)
            log_likelihood += counts[row] * (peak + np.log(odds.sum()))
        scale = counts[row] / odds.sum()
        for place in range(len(odds)):
            odds[place] *= scale
            sizes[place] += odds[place]
        for member in range(votes.shape[1]):
            if votes[row, member] >= 0:
                vote = np.uint64(votes[row, member])
                for place in range(len(odds)):
                    cells[vote, place] += odds[place]
    return cells, sizes, log_likelihood / counts.sum()
