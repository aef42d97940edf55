"""How sure each row's place is."""

import numpy as np
from scipy.optimize import isotonic_regression

from deapclust._base.arrays import Floats, Labels, sum_by
from deapclust.assessment.repeats import Repeats
from deapclust.assessment.settings import SETTINGS
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import weighted_shares
from deapclust.partitions.voting import favourites


def chance_of_staying(repeats: Repeats, clusters: Labels, shares: Floats) -> Floats:
    """For each row, the chance that a repeat of the analysis leaves it in its cluster.

    The repeats show how that chance follows a row's cluster and its share of the votes. For a row
    that they saw, this expectation is then moved toward what happened to it.
    """
    stays, seen = repeats.stays()
    k, weights = repeats.n_clusters, seen * repeats.counts
    of_cluster = sum_by(repeats.own, stays * repeats.counts, k)
    of_cluster /= np.maximum(sum_by(repeats.own, weights, k), 1)

    knots, knot_of = np.unique(shares[repeats.rows].round(3), return_inverse=True)
    expected = sum_by(knot_of, weights * of_cluster[repeats.own]) + 1e-9
    ratios = sum_by(knot_of, stays * repeats.counts) / expected
    factors = isotonic_regression(ratios, weights=expected).x
    chances: Floats = np.interp(shares.round(3), knots, factors) * of_cluster[clusters]
    np.minimum(chances, 1, out=chances)
    chances[repeats.rows] = (stays + SETTINGS.expectation_worth * chances[repeats.rows]) / (
        seen + SETTINGS.expectation_worth
    )
    return chances


def runner_up(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Labels:
    """For each row, the other cluster with the most support; -1 if none has any."""
    shares = weighted_shares(ensemble, genes, n_clusters, weights)
    return favourites(ensemble.sparse_votes, np.arange(len(genes)), shares, genes)
