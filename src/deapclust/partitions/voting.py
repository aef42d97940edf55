"""Kernels that count the members' votes against a partition of the rows."""

import numpy as np

from deapclust.arrays import Floats, Ints, Labels
from deapclust.compiling import kernel


@kernel
def tally(votes: Labels, counts: Ints, genes: Labels, table: Ints) -> None:
    """Add each row to table[base cluster, its gene]. A row whose gene is -1 is skipped."""
    for row in range(len(votes)):
        gene = genes[row]
        if gene >= table.shape[1]:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        if gene >= 0:
            for member in range(votes.shape[1]):
                if votes[row, member] >= 0:
                    table[votes[row, member], gene] += counts[row]


@kernel
def sum_over_votes(votes: Labels, values: Floats) -> Floats:
    """For each row, the sum of values[base cluster, :] over its votes."""
    totals = np.zeros((len(votes), values.shape[1]))
    for row in range(len(votes)):
        for member in range(votes.shape[1]):
            cluster = votes[row, member]
            if cluster >= 0:
                for column in range(values.shape[1]):
                    totals[row, column] += values[cluster, column]
    return totals


@kernel
def sum_at_own_gene(votes: Labels, values: Floats, genes: Labels) -> Floats:
    """For each row, the sum of values[base cluster, its gene] over its votes."""
    totals = np.zeros(len(votes))
    for row in range(len(votes)):
        for member in range(votes.shape[1]):
            if votes[row, member] >= 0:
                totals[row] += values[votes[row, member], genes[row]]
    return totals


@kernel
def favourites(votes: Labels, rows: Ints, values: Floats, barred: Labels) -> Labels:
    """For each of `rows`, the cluster but barred[row] with the most value; -1 if none has any."""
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
