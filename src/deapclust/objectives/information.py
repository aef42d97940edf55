"""The default objective: information shared with the base clusters that the ensemble trusts."""

from copy import copy
from typing import Self

import numpy as np

from deapclust._base.arrays import Floats, Ints, sum_by
from deapclust.ensembles.ensemble import Ensemble
from deapclust.objectives.contingency import ContingencyObjective
from deapclust.objectives.contingency_table import FULL_SUPPORT
from deapclust.partitions.sparse_votes import SparseVotes, owners
from deapclust.partitions.voting import ratio_over_votes

# The settings for three kinds of ensemble: independent slips around equal groups, the same around
# unequal groups, and shared slips. The first is the adjusted Rand index, which noise sways least.
ORDERS = 1.0, 0.25, 0.25
BALANCES = 0.5, 0.65, 0.955
# Where slips are shared, a member's information counts up to this many times the consensus's.
# Unbounded, it would make halving a dominant group pay, however clean the other borders are.
MOST_FINER = 4.0
# An unsupported cluster costs this many times the share of the rows that would support it.
# That is more than moving those rows can cost. But slips from a large group swell the base clusters
# of a rare one, which would then never have the support.
PENALTIES = 30.0, 0.0, 30.0
# The likeliest shared names are one more member, and so is the partition that constraints point
# to. Each weighs this many times as much as all the rest.
NAMES_WEIGHT, GUIDE_WEIGHT = 1.0, 3.0


class Information(ContingencyObjective):
    """The mean share of the consensus's information that each member has too.

    Entropies are Tsallis's, of order 1 + t: Shannon's as t nears 0, and counts of pairs at 1.
    docs/objectives.md gives the formula.
    """

    name = "information"
    ignores_junk = True

    @staticmethod
    def term(  # type: ignore[override]
        joint: float,
        consensus: float,
        base: float,
        whole: float,
        rows: float,
        balance: float,
        own_share: float,
        most_finer: float,
    ) -> float:
        # Parting one row from the rest lowers a sum of f by 1 at least; less is rounding.
        if whole - consensus < 0.5 or whole - base < 0.5:
            return 0.0
        in_consensus = base * (whole - consensus)
        in_member = min(consensus * (whole - base), most_finer * in_consensus)
        shared = joint * whole - base * consensus - own_share * in_consensus
        scale = (balance * in_consensus + (1 - balance) * in_member) * (1 - own_share)
        return shared / scale if scale > 1e-9 else 0.0

    @property
    def cluster_weights(self) -> Floats:
        return self.ensemble.reliability.cluster_weights

    def _f(self, counts: Floats) -> Floats:
        order = self._blend(*ORDERS)
        values: Floats = counts - order
        np.maximum(values, 0, out=values)  # in place, as there may be ten million
        values **= order
        values *= counts
        return values

    def prepare(self) -> None:
        ensemble = self.ensemble
        votes, offsets, sizes = ensemble.sparse_votes, ensemble.offsets, ensemble.cluster_sizes
        weights = self.cluster_weights
        guide = ensemble.rules.guide if ensemble.rules else None
        for labels, factor in ((ensemble.likeliest_names, NAMES_WEIGHT), (guide, GUIDE_WEIGHT)):
            if labels is None:
                continue
            added = np.unique(labels, return_inverse=True)[1].astype(np.int32)
            added_sizes = sum_by(added, ensemble.counts).astype(np.int64)
            weight = factor * (weights * sizes).sum() / added_sizes.sum()
            votes = votes.beside(SparseVotes.of_labels(added), int(offsets[-1]))
            offsets = np.append(offsets, offsets[-1] + len(added_sizes))
            sizes = np.append(sizes, added_sizes)
            weights = np.append(weights, np.full(len(added_sizes), weight))
        model = self._describe(votes, offsets, sizes, *_split_weights(weights, offsets, sizes))
        needed = _rows_needed(ensemble, self.n_clusters)
        share_needed = float(np.einsum("r,r->", needed, ensemble.counts)) / model.n_rows**2
        support = np.divide(ensemble.counts, needed, out=needed)
        np.minimum(support, 1, out=support)
        support *= FULL_SUPPORT
        self._model = model._replace(
            settings=self._settings(),
            support=np.ceil(support, out=support).astype(np.int32),
            penalty=self._blend(*PENALTIES) * share_needed,
        )

    def unpenalised(self) -> Self:
        twin = copy(self)
        twin._model = self._model._replace(penalty=0.0)
        return twin

    def _settings(self) -> Floats:
        """The term's `balance`, `own_share` and `most_finer`."""
        ensemble, reliability = self.ensemble, self.ensemble.reliability
        has_weight = reliability.gate > 0
        # If most members have too few clusters, only their overlaps can make up k. Under the
        # shared balance, a coarser partition and some crumbs would score more.
        is_coarse = np.quantile(ensemble.n_clusters_of_members[has_weight], 0.75) < self.n_clusters
        balance = BALANCES[0] if is_coarse else self._blend(*BALANCES)
        # A cluster cut out along one member's slips agrees with that member alone. With one
        # vote's share of the information taken off, splitting a large group so gains nothing.
        n_votes = ensemble.cluster_sizes[has_weight[ensemble.member_of]].sum()
        own_share = self._blend(0, 1 / (n_votes / ensemble.counts.sum() + 1), 0)
        return np.array([balance, own_share, MOST_FINER / max(reliability.dependence, 1e-12)])

    def _blend(self, equal: float, unequal: float, shared: float) -> float:
        """A setting for this ensemble, between those for the three kinds."""
        reliability = self.ensemble.reliability
        independent = equal + (unequal - equal) * reliability.inequality
        return independent + (shared - independent) * reliability.dependence


def _split_weights(weights: Floats, offsets: Ints, sizes: Ints) -> tuple[Floats, Floats]:
    """A weight for each member, and weights for its base clusters that average 1 a row."""
    n_members, member_of = len(offsets) - 1, owners(offsets)
    of_member = sum_by(member_of, weights * sizes, n_members)
    rows = sum_by(member_of, sizes, n_members)
    return of_member, weights * (rows / np.where(of_member > 0, of_member, 1))[member_of]


def _rows_needed(ensemble: Ensemble, n_clusters: int) -> Floats:
    """For each row, how many like it make a cluster that the base partitions support.

    That is half the harmonic mean size of its base clusters, but never more than a small cluster.
    """
    n_rows, member_of, sizes = ensemble.counts.sum(), ensemble.member_of, ensemble.cluster_sizes
    share_observed = sum_by(member_of, sizes)[member_of] / n_rows
    whole_sizes = 1 + (sizes - 1) / share_observed  # had the member labelled every row
    gate = ensemble.reliability.gate[member_of] + 1e-9
    usual_size = ratio_over_votes(ensemble.sparse_votes, gate, gate / whole_sizes)
    if (named := ensemble.likeliest_names) is not None:
        usual_size = np.minimum(usual_size, sum_by(named, ensemble.counts)[named])
    even_size = n_rows / n_clusters
    small_size = min(np.sqrt(even_size), even_size / 2)
    usual_size /= 2
    return np.clip(usual_size, 1, max(small_size, 1), out=usual_size)
