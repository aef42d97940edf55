"""How far to trust each member and each base cluster, judged by the other members."""

from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from deapclust.arrays import Floats, Ints, Labels, Mask
from deapclust.partitions.comparing import compare_with_judges

# Above twice this many members, this many judge the rest.
MAX_JUDGES = 30
# A member is fully trusted from this share of the best member's agreement.
FULL_TRUST = 0.25
# Below that, it must agree by this many standard deviations more than a shuffled copy would.
CHANCE_DEVIATIONS = 4.0
MINORITY = 0.45
# Bits of disagreement that cut a base cluster's reliability to 1/e. The form is Huang et
# al.'s (2018); their 0.4 is for linkage, and this objective does better with a sharper one.
ENTROPY_SCALE = 0.28
# A row's vote shrinks with this power of its base cluster's size: small ones mix fewer classes.
SIZE_DISCOUNT = 0.3


@dataclass(frozen=True)
class Reliability:
    """The weights behind the `information` objective; docs/objectives.md defines them.

    Attributes:
        gate: g(m), for each member. 0 if it agrees with the others only by chance.
        cluster_trust: g(m) r(c), for each base cluster.
        cluster_weights: w(c), for each base cluster.
        only_chance: whether the members as a whole agree no more than shuffled ones would.
    """

    gate: Floats
    cluster_trust: Floats
    cluster_weights: Floats
    only_chance: bool

    def reweighted(self, factors: Floats, member_of: Ints) -> "Reliability":
        """With each member's say multiplied by its factor."""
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
    n_members = len(member_weights)
    member_of = np.repeat(np.arange(n_members), np.diff(offsets))
    judges = _choose_judges(votes, offsets, sizes)
    ari, chance_deviation, entropy = compare_with_judges(votes, counts, offsets, judges)
    ari[judges, np.arange(len(judges))] = np.nan
    only_chance = _only_chance(ari, chance_deviation)
    gate = member_weights * (1 if only_chance else _gate(ari, chance_deviation))
    gate[_outvoted(ari, chance_deviation, gate[judges], judges)] = 0
    if (gate[judges] == 0).any():  # junk must not sway how the rest are judged
        ari[:, gate[judges] == 0] = ari[gate == 0] = np.nan
        gate = (gate > 0) * member_weights * _gate(ari, 0 * chance_deviation)

    # Copies of a base partition all vote, but they are one witness to a cluster's reliability.
    testimony = gate[judges] / (1 + (ari[judges] > 1 - 1e-9).sum(axis=1))
    saw_cluster = ~np.isnan(entropy)
    disputed = np.einsum("cj,j->c", np.nan_to_num(entropy, copy=False), testimony)
    heard = np.einsum("cj,j->c", saw_cluster, testimony)
    of_cluster = np.exp(-disputed / np.where(heard > 0, heard, 1) / ENTROPY_SCALE)
    of_member = np.bincount(member_of, of_cluster * sizes) / np.bincount(member_of, sizes)

    weights = gate[member_of] * np.sqrt(of_cluster * of_member[member_of]) / sizes**SIZE_DISCOUNT
    return Reliability(
        gate, gate[member_of] * of_cluster, weights / (weights * sizes).sum(), only_chance
    )


def _only_chance(ari: Floats, chance_deviation: Floats) -> bool:
    """Under shuffling, different pairs of members are uncorrelated; each pair is listed twice."""
    compared = ~np.isnan(ari)
    deviation = np.sqrt(2 * (chance_deviation[compared] ** 2).sum())
    return bool(ari[compared].sum() < 3 * deviation and not (ari[compared] > 0.999).all())


def _gate(ari: Floats, chance_deviation: Floats) -> Floats:
    compared = ~np.isnan(ari)
    n_compared = np.maximum(compared.sum(axis=1), 1)
    agreement = np.where(compared, ari, 0).sum(axis=1) / n_compared
    by_chance = CHANCE_DEVIATIONS * np.where(compared, chance_deviation, 0).sum(axis=1) / n_compared
    if agreement.max() <= 0:
        return np.ones(len(ari))
    gate: Floats = np.clip(agreement / (FULL_TRUST * agreement.max()), 0, 1)
    gate[(gate < 1) & (agreement < by_chance)] = 0
    gate[~compared.any(axis=1)] = 1  # no other member saw its rows, so none speaks against it
    return gate


def _outvoted(ari: Floats, chance_deviation: Floats, say: Floats, judges: Ints) -> Mask:
    """Members that only a minority agrees with, where others have a majority behind them.

    Copies of one junk column vouch for each other, and so pass the gate.
    """
    agrees = (ari > CHANCE_DEVIATIONS * chance_deviation) | (ari > 0.5)
    heard = ~np.isnan(ari)
    agrees[judges, np.arange(len(judges))] = heard[judges, np.arange(len(judges))] = True
    backing = (agrees * say).sum(axis=1) / np.maximum((heard * say).sum(axis=1), 1e-300)
    outvoted: Mask = (backing < MINORITY) & (heard.sum(axis=1) > 2) & (backing.max() > 1 - MINORITY)
    # Few rows make real agreement insignificant too, but then it is not close to zero.
    unrelated: Mask = np.where(heard & ~agrees, ari - chance_deviation, 0).sum(axis=1) < 0
    return outvoted & unrelated


def _choose_judges(votes: Labels, offsets: Ints, sizes: Ints) -> Ints:
    """All members, or an even spread from fine to coarse that ignores the columns' order."""
    n_members = len(offsets) - 1
    if n_members <= 2 * MAX_JUDGES:
        return np.arange(n_members)
    coarseness = np.add.reduceat(sizes.astype(np.float64) ** 2, offsets[:-1])
    head = votes[:1000]
    contents = [crc32(np.maximum(head[:, m] - offsets[m], -1).data) for m in range(n_members)]
    ranked = np.lexsort((np.array(contents), coarseness))
    return np.sort(ranked[np.linspace(0, n_members - 1, MAX_JUDGES).astype(np.int64)])
