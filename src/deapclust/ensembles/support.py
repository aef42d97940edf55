"""How strongly the ensemble supports each row's place in each cluster."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.ensembles.ensemble import Ensemble
from deapclust.partitions.voting import favourites, sum_at_own_gene


def weighted_shares(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Floats:
    """The share of each base cluster's placed rows in each cluster, times its weight."""
    table = ensemble.tally(genes, n_clusters)
    shares: Floats = table * (weights / np.maximum(table.sum(axis=1), 1))[:, None]
    return shares


def row_totals(ensemble: Ensemble, values: Floats) -> Floats:
    """For each row, the sum of `values` over its base clusters."""
    return sum_at_own_gene(
        ensemble.sparse_votes, values.reshape(-1, 1), np.zeros(len(ensemble), np.int32)
    )


def extend_by_votes(ensemble: Ensemble, rows: Ints, placed: Labels, n_clusters: int) -> Labels:
    """Genes for the whole ensemble, from those of some rows."""
    genes = np.full(len(ensemble), -1, np.int32)
    genes[rows] = placed
    place_by_votes(ensemble, genes, n_clusters)
    return genes


def place_by_votes(ensemble: Ensemble, genes: Labels, n_clusters: int) -> None:
    """Give every gene that is -1 the cluster that its base clusters favour, in place."""
    weights = ensemble.reliability.cluster_weights
    # Members with no weight still break ties, for rows that no other member labels.
    weights = weights + 1e-9 * weights.max()
    unplaced = np.flatnonzero(genes < 0)
    # A row that shares no base cluster with a placed row waits for the next round.
    while len(unplaced):
        shares = weighted_shares(ensemble, genes, n_clusters, weights)
        genes[unplaced] = placed = favourites(ensemble.sparse_votes, unplaced, shares, genes)
        waiting = unplaced[placed < 0]
        if len(waiting) == len(unplaced):
            genes[waiting] = np.bincount(genes + 1, minlength=n_clusters + 1)[1:].argmin()
            return
        unplaced = waiting


def vote_share(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Floats:
    """For each row, the weighted share of its base clusters' rows that joined its cluster."""
    shares = weighted_shares(ensemble, genes, n_clusters, weights)
    possible = row_totals(ensemble, weights)
    np.maximum(possible, np.finfo(float).tiny, out=possible)
    return sum_at_own_gene(ensemble.sparse_votes, shares, genes) / possible
