"""How far to trust each member and each base cluster, judged by the other members."""

from dataclasses import dataclass, replace

import numpy as np

from deapclust._base.arrays import Floats, Ints, Mask, sum_by
from deapclust.ensembles.gate import gate_members, is_only_chance, pair_weights
from deapclust.ensembles.latent_classes import LatentClasses, fit_names
from deapclust.ensembles.settings import SETTINGS
from deapclust.ensembles.shared_names import SharedNames
from deapclust.ensembles.slips import judge_slips
from deapclust.partitions.comparing import Comparison, compare_with_judges
from deapclust.partitions.sparse_votes import SparseVotes, owners


@dataclass(frozen=True)
class Reliability:
    """The weights behind the `information` objective; docs/objectives.md defines them."""

    # g(m), for each member. 0 if it agrees with the others only by chance.
    gate: Floats
    # g(m) r(c), for each base cluster.
    cluster_trust: Floats
    # w(c), for each base cluster.
    cluster_weights: Floats
    # Whether the members as a whole agree no more than shuffled ones would.
    only_chance: bool
    # From 0, if the members slip independently, to 1 if they share their slips.
    dependence: float
    # From 0, if the groups have equal sizes, to 1.
    inequality: float
    # How each member confuses the shared names, if there are any.
    name_model: LatentClasses | None

    def reweighted(self, factors: Floats, member_of: Ints) -> "Reliability":
        """With each member's weight multiplied by its factor."""
        of_cluster, model = factors[member_of], self.name_model
        return replace(
            self,
            gate=self.gate * factors,
            cluster_trust=self.cluster_trust * of_cluster,
            cluster_weights=self.cluster_weights * of_cluster,
            name_model=model and replace(model, log_tables=model.log_tables * of_cluster[:, None]),
        )

    def restricted_to(self, clusters: Mask) -> "Reliability":
        model = self.name_model
        return replace(
            self,
            cluster_trust=self.cluster_trust[clusters],
            cluster_weights=self.cluster_weights[clusters],
            name_model=model and replace(model, log_tables=model.log_tables[clusters]),
        )


def estimate_reliability(
    votes: SparseVotes,
    counts: Ints,
    offsets: Ints,
    sizes: Ints,
    member_weights: Floats,
    shared: SharedNames | None,
) -> Reliability:
    member_of, n_clusters = owners(offsets), np.diff(offsets)
    rows_observed = sum_by(member_of, sizes)
    judges = _choose_judges(votes, offsets, sizes, rows_observed.mean() / counts.sum())
    comparison = compare_with_judges(votes, counts, offsets, judges)
    pairs = pair_weights(comparison, judges)
    # Shared names are themselves agreement beyond chance.
    only_chance = shared is None and is_only_chance(comparison, pairs)
    is_copy = _copies(comparison, judges, rows_observed)
    gate = gate_members(comparison, judges, is_copy, member_weights)

    name_model = fit_names(votes, counts, member_of, gate, shared) if shared else None

    # One copy may be the same run twice, so its slips are not counted as shared.
    is_earlier = (judges < np.arange(len(gate))[:, None]) & (gate[judges] > 0)
    voices = gate * ((is_copy & is_earlier).sum(axis=1) != 1)
    agreement = gate * (np.nan_to_num(comparison.ari) * pairs * gate[judges]).sum(axis=1)
    typical = int(np.where(voices > 0, agreement, -np.inf).argmax())
    dependence, inequality = judge_slips(votes, counts, offsets, sizes, voices, typical, name_model)

    independence = _independence(is_copy, n_clusters, judges)
    # Chance matches are real evidence too, so copies lose less as voters than as judges.
    voters = gate * np.sqrt(independence)
    # A coarse judge cannot see that a base cluster straddles a border, so it counts for less.
    judge_weights = (gate * independence * np.sqrt(n_clusters))[judges]
    of_cluster = _cluster_reliability(comparison.entropy, judge_weights)
    of_member = sum_by(member_of, of_cluster * sizes) / rows_observed
    of_member = np.minimum(of_member / of_member[gate > 0].max(), 1)
    of_member **= _member_power(n_clusters, voters)
    # Independent slips from a large group spoil the small groups' base clusters most. Weights
    # would then let one vote for the large group outweigh many for a small one.
    shared_rows = comparison.rows[comparison.rows > 0].mean()
    power = dependence * shared_rows / (shared_rows + SETTINGS.half_trust_rows)
    weights = (
        voters[member_of] * (of_cluster**SETTINGS.cluster_power * of_member[member_of]) ** power
    )
    weights /= (weights * sizes).sum()
    trust = voters[member_of] * of_cluster
    return Reliability(gate, trust, weights, only_chance, dependence, inequality, name_model)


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
    reliability: Floats = np.exp(
        -bits / np.where(observed > 0, observed, 1) / SETTINGS.entropy_scale
    )
    return reliability


def _member_power(n_clusters: Ints, weights: Floats) -> float:
    """Finer members are the more reliable anyway, so reliability tells most among equal k."""
    shares = sum_by(n_clusters, weights) / weights.sum()
    return float(np.interp((shares**2).sum(), [0, 1], SETTINGS.member_powers))


def _choose_judges(votes: SparseVotes, offsets: Ints, sizes: Ints, density: float) -> Ints:
    """All members, or an even spread from fine to coarse that ignores the columns' order."""
    n_members = len(offsets) - 1
    n_judges = min(round(SETTINGS.judges_per_row / density), SETTINGS.most_comparisons // n_members)
    n_judges = max(n_judges, SETTINGS.judges_per_row)
    if n_members <= 2 * n_judges:
        return np.arange(n_members)
    coarseness = np.add.reduceat(sizes.astype(np.float64) ** 2, offsets[:-1])
    head = votes.of_rows(np.arange(min(votes.n_rows, 1000)))
    members = owners(offsets)[head.clusters]
    labels = head.clusters - offsets[members]
    contents = sum_by(members, (labels + 1) * np.sin(head.rows), n_members)
    ranked = np.lexsort((contents, coarseness))
    return np.sort(ranked[np.linspace(0, n_members - 1, n_judges).astype(np.int64)])
