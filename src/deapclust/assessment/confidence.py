"""For each row: the chance that it stays in its cluster, and where else it might go."""

import numpy as np
from scipy.optimize import isotonic_regression

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust.assessment.settings import SETTINGS
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import weighted_shares
from deapclust.partitions.voting import favourites
from deapclust.search.repeats import Repeats


def chance_of_staying(repeats: Repeats, clusters: Labels, shares: Floats) -> Floats:
    """For each row, the chance that a repeat of the analysis leaves it in its cluster.

    The repeats show how that chance follows a row's cluster and its share of the votes. For a row
    that they saw, this expectation is then moved toward what happened to it.
    """
    stays, seen = repeats.stays()
    k, weights = repeats.n_clusters, seen * repeats.counts
    of_cluster = sum_by(repeats.own, stays * repeats.counts, k)
    of_cluster /= np.maximum(sum_by(repeats.own, weights, k), 1)

    expected = weights * of_cluster[repeats.own]
    knots, factors = rising_factors(shares[repeats.rows].round(3), stays * repeats.counts, expected)
    chances: Floats = np.interp(shares.round(3), knots, factors) * of_cluster[clusters]
    np.minimum(chances, 1, out=chances)
    chances[repeats.rows] = (stays + SETTINGS.expectation_worth * chances[repeats.rows]) / (
        seen + SETTINGS.expectation_worth
    )
    return chances


def rising_factors(
    scores: Floats, observed: Floats | Ints, expected: Floats
) -> tuple[Floats, Floats]:
    """The distinct scores, and at each the ratio of observed to expected, made to rise."""
    knots, knot_of = np.unique(scores, return_inverse=True)
    totals = sum_by(knot_of, expected) + 1e-9
    return knots, isotonic_regression(sum_by(knot_of, observed) / totals, weights=totals).x


def runner_up(ensemble: Ensemble, genes: Labels, n_clusters: int, weights: Floats) -> Labels:
    """For each row, the other cluster with the most support; -1 if none has any."""
    shares = weighted_shares(ensemble, genes, n_clusters, weights)
    return favourites(ensemble.sparse_votes, np.arange(len(genes)), shares, genes)
