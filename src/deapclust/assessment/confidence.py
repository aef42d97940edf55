"""How sure each row's place is."""

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust.partitions import Ensemble
from deapclust.partitions.support import row_totals, weighted_shares
from deapclust.partitions.voting import favourites, sum_at_own_gene


def vote_share(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Floats:
    """For each row, the weighted share of its base clusters' rows that joined its cluster."""
    shares = weighted_shares(ensemble, genes, n_clusters, weights)
    return sum_at_own_gene(ensemble.votes, shares, genes) / _possible(ensemble, weights)


def confidence(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Floats:
    """The vote share, times the cube root of the row's cohesion with its cluster.

    Cohesion is the weighted share of the cluster's rows that are in the row's base clusters.
    Without it, a cluster that merely collects several pure groups would look sure.
    """
    table = ensemble.tally(genes, n_clusters)
    observed = np.add.reduceat(table, ensemble.offsets[:-1])[ensemble.member_of]
    shares, cohesion = (
        sum_at_own_gene(ensemble.votes, weights[:, None] * table / np.maximum(whole, 1), genes)
        for whole in (ensemble.cluster_sizes[:, None], observed)
    )
    possible = _possible(ensemble, weights)
    shares /= possible
    cohesion /= possible
    shares *= np.cbrt(cohesion, out=cohesion)
    return np.minimum(shares, 1, out=shares)


def runner_up(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Labels:
    """For each row, the other cluster with the most support; -1 if none has any."""
    shares = weighted_shares(ensemble, genes, n_clusters, weights)
    return favourites(ensemble.votes, np.arange(len(genes)), shares, genes)


def _possible(ensemble: Ensemble, weights: Floats) -> Floats:
    totals = row_totals(ensemble, weights)
    return np.maximum(totals, np.finfo(float).tiny, out=totals)
