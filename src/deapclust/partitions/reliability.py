"""How far to trust each member and each base cluster, judged by the other members."""

from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, Mask, sum_by
from deapclust.partitions.comparing import Comparison, compare_with_judges
from deapclust.partitions.gate import gate_members, is_only_chance, pair_weights
from deapclust.partitions.voting import owners

# With over twice this many votes a row, enough members to cast this many judge the rest,
JUDGES_PER_ROW = 30
# up to this many.
MOST_JUDGES = 300
# The mean nesting up to which an ensemble is weak, and from which it is strong.
WEAK_NESTING, STRONG_NESTING = 0.15, 0.35
# Bits of disagreement that cut a base cluster's reliability to 1/e. The form is Huang et
# al.'s (2018); their 0.4 is for linkage, and this objective does better with a sharper one.
ENTROPY_SCALE = 0.2
# The power of a base cluster's own reliability in its weight,
CLUSTER_POWER = 0.6
# and of its member's: if no two members have the same k, and if all have.
MEMBER_POWERS = 0.5, 5.0
# From this ARI, two members are nearly alike.
ALIKE = 0.9
# Reliability that rests on this many shared rows counts half.
HALF_TRUST_ROWS = 250


@dataclass(frozen=True)
class Reliability:
    """The weights behind the `information` objective; docs/objectives.md defines them.

    Attributes
    ----------
    gate : ndarray
        g(m), for each member. 0 if it agrees with the others only by chance.
    cluster_trust : ndarray
        g(m) r(c), for each base cluster.
    cluster_weights : ndarray
        w(c), for each base cluster.
    only_chance : bool
        Whether the members as a whole agree no more than shuffled ones would.
    strength : float
        From 0, if they hardly agree, to 1.
    """

    gate: Floats
    cluster_trust: Floats
    cluster_weights: Floats
    only_chance: bool
    strength: float

    def reweighted(self, factors: Floats, member_of: Ints) -> "Reliability":
        """With each member's weight multiplied by its factor."""
        of_cluster = factors[member_of]
        return replace(
            self,
            gate=self.gate * factors,
            cluster_trust=self.cluster_trust * of_cluster,
            cluster_weights=self.cluster_weights * of_cluster,
        )

    def restricted_to(self, clusters: Mask) -> "Reliability":
        return replace(
            self,
            cluster_trust=self.cluster_trust[clusters],
            cluster_weights=self.cluster_weights[clusters],
        )


def estimate_reliability(
    votes: Labels, counts: Ints, offsets: Ints, sizes: Ints, member_weights: Floats
) -> Reliability:
    member_of = owners(offsets)
    rows_observed = sum_by(member_of, sizes)
    judges = _choose_judges(votes, offsets, sizes, rows_observed.mean() / counts.sum())
    comparison = compare_with_judges(votes, counts, offsets, judges)
    pairs = pair_weights(comparison, judges)
    only_chance = is_only_chance(comparison, pairs)
    is_copy = _copies(comparison, judges, rows_observed)
    gate = gate_members(comparison, judges, is_copy, member_weights)

    independence = _independence(is_copy, np.diff(offsets), judges)
    judge_weights = (gate * independence)[judges]
    # Chance matches are real evidence too, so copies lose less as voters than as judges.
    voter_weights = gate * np.sqrt(independence)
    of_cluster = _cluster_reliability(comparison.entropy, judge_weights)
    of_member = sum_by(member_of, of_cluster * sizes) / rows_observed
    ceiling = _ceiling(of_member, gate > 0, comparison.ari, judges)
    of_member = np.minimum(of_member / ceiling, 1) ** _member_power(np.diff(offsets), voter_weights)
    reliability = of_cluster**CLUSTER_POWER * of_member[member_of]

    # Differences in reliability are mostly noise where members hardly agree or share few rows.
    strength = _strength(
        comparison.nesting, pairs * voter_weights[:, None] * judge_weights, is_copy
    )
    shared_rows = comparison.rows[comparison.rows > 0].mean()
    power = strength * shared_rows / (shared_rows + HALF_TRUST_ROWS)
    weights = voter_weights[member_of] * reliability**power
    weights /= (weights * sizes).sum()
    trust = voter_weights[member_of] * of_cluster
    return Reliability(gate, trust, weights, only_chance, strength)


def _copies(comparison: Comparison, judges: Ints, rows_observed: Floats) -> Mask:
    """Which members are the same partition of the same rows as which judges."""
    has_same_rows = comparison.rows == np.maximum(rows_observed[:, None], rows_observed[judges])
    is_copy: Mask = has_same_rows & (comparison.ari > 1 - 1e-9)
    is_copy[judges, np.arange(len(judges))] = True
    return is_copy


def _independence(is_copy: Mask, n_clusters: Ints, judges: Ints) -> Floats:
    """How far each member counts as independent evidence: 1, or down to 1 / its copies.

    Methods that were all asked for the same k agree exactly when they are right. Among
    partitions of many sizes, an exact match is more likely the same run twice.
    """
    n_copies = np.maximum(is_copy.sum(axis=1), 1)
    others = ~is_copy / n_copies[judges]
    has_same_k = n_clusters[:, None] == n_clusters[judges]
    share_with_same_k = (others * has_same_k).sum(axis=1) / np.maximum(others.sum(axis=1), 1e-9)
    independence: Floats = n_copies ** (share_with_same_k - 1)
    return independence


def _cluster_reliability(entropy: Floats, judge_weights: Floats) -> Floats:
    observed = np.einsum("cj,j->c", ~np.isnan(entropy), judge_weights)
    bits = np.einsum("cj,j->c", np.nan_to_num(entropy), judge_weights)
    reliability: Floats = np.exp(-bits / np.where(observed > 0, observed, 1) / ENTROPY_SCALE)
    return reliability


def _member_power(n_clusters: Ints, weights: Floats) -> float:
    """Finer members are the more reliable anyway, so reliability tells most among equal k."""
    shares = sum_by(n_clusters, weights) / weights.sum()
    return float(np.interp((shares**2).sum(), [0, 1], MEMBER_POWERS))


def _ceiling(reliability: Floats, has_weight: Mask, ari: Floats, judges: Ints) -> float:
    """The most reliability that counts: the third best, as it takes three to outvote one.

    If the best two are nearly alike, there is little to outvote, and it is the second best.
    """
    best = np.argsort(-reliability * has_weight, kind="stable")[: min(3, has_weight.sum())]
    are_alike = len(best) > 1 and (ari[best[0], judges == best[1]] > ALIKE).any()
    return float(reliability[best[1] if are_alike else best[-1]])


def _strength(nesting: Floats, pairs: Floats, is_copy: Mask) -> float:
    """Nesting, unlike the ARI, does not count a difference in fineness as disagreement."""
    counted = (pairs > 0) & ~np.isnan(nesting) & ~is_copy
    if not counted.any():
        return 1.0
    mean = np.average(nesting[counted], weights=pairs[counted])
    return float(np.interp(mean, [WEAK_NESTING, STRONG_NESTING], [0, 1]))


def _choose_judges(votes: Labels, offsets: Ints, sizes: Ints, density: float) -> Ints:
    """All members, or an even spread from fine to coarse that ignores the columns' order."""
    n_members = len(offsets) - 1
    n_judges = min(round(JUDGES_PER_ROW / density), MOST_JUDGES)
    if n_members <= 2 * n_judges:
        return np.arange(n_members)
    coarseness = np.add.reduceat(sizes.astype(np.float64) ** 2, offsets[:-1])
    head = votes[:1000]
    contents = [crc32(np.maximum(head[:, m] - offsets[m], -1).data) for m in range(n_members)]
    ranked = np.lexsort((np.array(contents), coarseness))
    return np.sort(ranked[np.linspace(0, n_members - 1, n_judges).astype(np.int64)])
