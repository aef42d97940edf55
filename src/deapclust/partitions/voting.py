"""Counting the members' votes against a partition of the rows. Long tables use all cores."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.threads import in_slices


def tally(votes: Labels, counts: Ints, genes: Labels, shape: tuple[int, int]) -> Ints:
    """Count the rows in each (base cluster, gene). A row whose gene is -1 is skipped."""

    def count(part: slice) -> Ints:
        return _tally(votes[part], counts[part], genes[part], np.zeros(shape, np.int64))

    return functools.reduce(np.add, in_slices(count, len(votes), votes.size))


def sum_over_votes(votes: Labels, values: Floats) -> Floats:
    """For each row, the sum of values[base cluster, :] over its votes."""
    totals = np.zeros((len(votes), values.shape[1]))
    _by_rows(lambda part: _sum_over_votes(votes[part], values, totals[part]), votes)
    return totals


def sum_at_own_gene(votes: Labels, values: Floats, genes: Labels) -> Floats:
    """For each row, the sum of values[base cluster, its gene] over its votes."""
    totals = np.zeros(len(votes))
    _by_rows(lambda part: _sum_at_own_gene(votes[part], values, genes[part], totals[part]), votes)
    return totals


def favourites(votes: Labels, rows: Ints, values: Floats, barred: Labels) -> Labels:
    """For each of `rows`, the cluster but barred[row] with the most value; -1 if none has any."""
    parts = in_slices(
        lambda part: _favourites(votes, rows[part], values, barred), len(rows), votes.size
    )
    return np.concatenate(parts)


def _by_rows(function: Callable[[slice], Any], votes: Labels) -> None:
    in_slices(function, len(votes), votes.size)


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


@kernel
def _sum_over_votes(votes: Labels, values: Floats, totals: Floats) -> None:
    for row in range(len(votes)):
        for member in range(votes.shape[1]):
            if votes[row, member] >= 0:
                vote = np.uint64(votes[row, member])
                for column in range(values.shape[1]):
                    totals[row, column] += values[vote, column]


@kernel
def _sum_at_own_gene(votes: Labels, values: Floats, genes: Labels, totals: Floats) -> None:
    for row in range(len(votes)):
        gene, total = np.uint64(genes[row]), 0.0
        for member in range(votes.shape[1]):
            if votes[row, member] >= 0:
                total += values[np.uint64(votes[row, member]), gene]
        totals[row] = total


@kernel
def _favourites(votes: Labels, rows: Ints, values: Floats, barred: Labels) -> Labels:
    chosen, totals = np.full(len(rows), -1, np.int32), np.empty(values.shape[1])
    for place, row in enumerate(rows):
        totals[:] = 0.0
        for member in range(votes.shape[1]):
            if votes[row, member] >= 0:
                vote = np.uint64(votes[row, member])
                for cluster in range(len(totals)):
                    totals[cluster] += values[vote, cluster]
        most = 0.0
        for cluster in range(len(totals)):
            if totals[cluster] > most and cluster != barred[row]:
                chosen[place], most = cluster, totals[cluster]
    return chosen
