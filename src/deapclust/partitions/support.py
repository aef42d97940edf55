"""How strongly the ensemble supports each row's place in each cluster."""

import numpy as np

from deapclust.arrays import Floats, Labels
from deapclust.partitions.ensemble import Ensemble
from deapclust.partitions.voting import sum_at_own_gene, sum_over_votes

_CELLS_AT_ONCE = 1_000_000


def weighted_shares(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Floats:
    """The share of each base cluster's placed rows in each cluster, times its weight."""
    table = ensemble.tally(genes, n_clusters)
    shares: Floats = table * (weights / np.maximum(table.sum(axis=1), 1))[:, None]
    return shares


def row_totals(ensemble: Ensemble, values: Floats) -> Floats:
    """For each row, the sum of `values` over its base clusters."""
    return sum_over_votes(ensemble.votes, values.reshape(-1, 1))[:, 0]


def confidence(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Floats:
    """For each row, the weighted share of its base clusters' rows that joined its cluster."""
    shares = weighted_shares(ensemble, genes, n_clusters, weights)
    support = sum_at_own_gene(ensemble.votes, shares, genes)
    possible = row_totals(ensemble, weights)
    return np.minimum(support / np.where(possible > 0, possible, 1), 1)


def place_by_votes(ensemble: Ensemble, genes: Labels, n_clusters: int) -> None:
    """Give every gene that is -1 the cluster that its base clusters favour, in place."""
    weights = ensemble.reliability.cluster_weights
    # Members with no weight still break ties, for rows that no other member saw.
    weights = weights + 1e-9 * weights.max()
    step = max(1, _CELLS_AT_ONCE // n_clusters)
    unplaced = np.flatnonzero(genes < 0)
    # A row that shares no base cluster with a placed row waits for the next round.
    while len(unplaced):
        shares = weighted_shares(ensemble, genes, n_clusters, weights)
        for start in range(0, len(unplaced), step):
            rows = unplaced[start : start + step]
            support = sum_over_votes(ensemble.votes.take(rows, axis=0), shares)
            favourite = support.argmax(axis=1)
            genes[rows] = np.where(support[np.arange(len(rows)), favourite] > 0, favourite, -1)
        waiting = unplaced[genes[unplaced] < 0]
        if len(waiting) == len(unplaced):
            genes[waiting] = np.bincount(genes + 1, minlength=n_clusters + 1)[1:].argmin()
            return
        unplaced = waiting
