"""What repeats of an analysis say about its result: how stable it is, and how sure each row is."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression, linear_sum_assignment

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust.assessment.settings import SETTINGS
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import weighted_shares
from deapclust.partitions.comparing import agreement
from deapclust.partitions.sparse_votes import SparseVotes
from deapclust.partitions.voting import favourites


@dataclass(frozen=True, eq=False)
class Repeats:
    """The labels of some rows in the result and in each repeat of the analysis."""

    # Their positions.
    rows: Ints
    # How many rows each stands for.
    counts: Ints
    # Their clusters in the result.
    own: Labels
    # Their clusters in each repeat, or -1 where it left them out.
    labels: Labels
    n_clusters: int

    def stability(self) -> float:
        """The mean ARI of the result with the repeats."""
        offsets = self.n_clusters * np.arange(self.labels.shape[1] + 1)
        is_seen = self.labels >= 0
        votes = SparseVotes.of_lengths(is_seen.sum(axis=1), (self.labels + offsets[:-1])[is_seen])
        return float(agreement(votes, self.counts, offsets, self.own).mean())

    def cluster_stability(self) -> Floats:
        """Each cluster's mean Jaccard index with its best match, in the repeats that saw it."""
        totals, times_seen = np.zeros((2, self.n_clusters))
        for repeat in self.labels.T:
            shared = self._shared_rows(repeat)
            either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
            totals += (shared / np.maximum(either, 1)).max(axis=1)
            times_seen += shared.any(axis=1)
        means: Floats = totals / np.maximum(times_seen, 1)
        return means

    def stays(self) -> tuple[Ints, Ints]:
        """For each row: the repeats that put it in its cluster's match, and those that saw it."""
        stays = np.zeros(len(self.rows), np.int64)
        for repeat in self.labels.T:
            _, match = linear_sum_assignment(self._shared_rows(repeat), maximize=True)
            stays += repeat == match[self.own]
        return stays, (self.labels >= 0).sum(axis=1)

    def pair_shares(self, rng: np.random.Generator) -> Floats:
        """For random pairs of rows, the share of the repeats that saw both that joined them."""
        drawn = rng.choice(len(self.rows), (2, SETTINGS.n_pairs), p=self.counts / self.counts.sum())
        first, second = self.labels[drawn]
        seen = (first >= 0) & (second >= 0)
        known = seen.any(axis=1)
        shares: Floats = (seen & (first == second)).sum(axis=1)[known] / seen.sum(axis=1)[known]
        return shares

    def _shared_rows(self, repeat: Labels) -> Floats:
        k, seen = self.n_clusters, repeat >= 0
        cells = self.own[seen].astype(np.int64) * k + repeat[seen]
        return sum_by(cells, self.counts[seen], k * k).reshape(k, k)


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
