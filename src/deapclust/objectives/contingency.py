"""Objectives that are a weighted mean, over the members, of a function of a contingency table.

Each such function needs only a few sums of f(count), where f counts pairs or is x log x. Moving
a row changes two cells and two margins a member, so the sums are kept up to date cheaply.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, TypeAlias

import numpy as np
from scipy.special import xlogy

from deapclust._base.arrays import Data, Floats, Ints, Labels, sum_by
from deapclust._base.compiling import CFunction
from deapclust._base.limits import check_row_table
from deapclust.ensembles.ensemble import Ensemble
from deapclust.objectives import contingency_search as search
from deapclust.objectives import contingency_table as exact
from deapclust.objectives.base import Objective
from deapclust.partitions.sparse_votes import SparseVotes, owners
from deapclust.partitions.voting import tally

_BLOCK = 16_384

State: TypeAlias = tuple[exact.Model, int, Labels, Ints]


def pairs(counts: Floats) -> Floats:
    """The pairs of rows in a group of each size in an array: the `f` of Rand-like indices."""
    return counts * (counts - 1) / 2


def x_log_x(counts: Floats) -> Floats:
    """x log x of each count of rows in an array, and 0 at 0: the `f` of entropies, in nats."""
    values: Floats = xlogy(counts, counts)
    return values


class ContingencyObjective(Objective):
    """A weighted mean, over the base partitions, of a function of their contingency tables.

    A subclass gives `term`, and inherits compiled scoring and local search. That search takes
    for granted that a larger `joint` is better.

    Parameters
    ----------
    ensemble, n_clusters, X, truth
        As for `Objective`.

    Attributes
    ----------
    f : callable, default=pairs
        What `term`'s arguments sum over the counts. By default they count pairs of rows.
        For entropies, set ``f = x_log_x`` in the class. The consensus's entropy is then
        ``(whole - consensus) / rows``, and likewise for `base` and `joint`.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.objectives import ContingencyObjective, x_log_x
    >>> class Jaccard(ContingencyObjective):
    ...     @staticmethod
    ...     def term(joint, consensus, base, whole, rows):
    ...         return joint / max(consensus + base - joint, 1.0)
    >>> dc.consensus([0, 0, 1, 1], 2, objective=Jaccard).score
    1.0
    >>> class MutualInformation(ContingencyObjective):
    ...     f = x_log_x
    ...
    ...     @staticmethod
    ...     def term(joint, consensus, base, whole, rows):
    ...         return (joint + whole - consensus - base) / rows
    >>> round(dc.consensus([0, 0, 1, 1], 2, objective=MutualInformation).score, 3)
    0.693
    """

    votes_only = True
    merges_exactly = True
    f: ClassVar[Callable[[Floats], Floats]] = pairs

    @staticmethod
    @abstractmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        """One base partition's score, on the rows that it labels. numba compiles it.

        Parameters
        ----------
        joint : float
            The sum of `f` over the table's cells. By default, the pairs that both join.
        consensus : float
            The sum of `f` over the sizes of the consensus clusters.
        base : float
            The sum of `f` over the sizes of the base clusters.
        whole : float
            ``f(rows)``. By default, all pairs.
        rows : float
            The number of rows that the base partition labels.

        Returns
        -------
        float
            The score, which must be finite for every table.
        """

    def __init__(self, ensemble: Ensemble, n_clusters: int, X: Data = None, truth: Data = None):
        self._term = CFunction(type(self).term)
        super().__init__(ensemble, n_clusters, X, truth)

    def prepare(self) -> None:
        ensemble = self.ensemble
        self._model = self._describe(
            ensemble.sparse_votes,
            ensemble.offsets,
            ensemble.cluster_sizes,
            ensemble.member_weights,
            np.ones(ensemble.n_base_clusters),
        )

    def _f(self, counts: Floats) -> Floats:
        return type(self).f(counts)

    def score(self, genes: Labels) -> float:
        return exact.score(*self._state(genes))

    def merge_deltas(self, genes: Labels) -> Floats:
        """The exact change in score from merging clusters a < b, at [a, b]."""
        self.work += 1
        return exact.merge_deltas(*self._state(genes, int(genes.max()) + 1))

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        rows = np.arange(len(genes)) if self._movable is None else self._movable
        if passes == 1 or len(genes) <= search.LONG_TABLE:
            rows = rng.permutation(rows)
        state = self._state(genes)
        n_moved, n_visited = search.descend(*state, self.sign, rows, passes, self.min_size)
        self.work += round(self.n_clusters * n_visited / len(genes))
        return n_moved

    def _state(self, genes: Labels, n_clusters: int | None = None) -> State:
        """What every kernel takes first."""
        model = self._model
        if len(genes) != len(model.counts):
            raise ValueError("the number of genes is not the ensemble's number of rows")
        shape = len(model.cluster_weights), n_clusters or self.n_clusters
        return model, self._term.address, genes, tally(model.votes, model.counts, genes, shape)

    def promise(self, genes: Labels, rng: np.random.Generator) -> Floats:
        check_row_table(len(genes), self.n_clusters)
        return search.move_gains(*self._state(genes), self.sign)

    def path_deltas(self, genes: Labels, rows: Ints, targets: Labels) -> Floats:
        return exact.walk(*self._state(genes), rows, targets)

    def member_scores(self, genes: Labels) -> Floats:
        """Each member's own term."""
        evenly = self._model._replace(member_weights=np.ones(len(self._model.rows)))
        return exact.tabulate(evenly, *self._state(genes)[1:]).terms

    def reweight(self, member_weights: Floats) -> None:
        self._model = self._model._replace(member_weights=member_weights / member_weights.sum())

    def _describe(
        self, votes: SparseVotes, offsets: Ints, sizes: Ints, of_member: Floats, of_cluster: Floats
    ) -> exact.Model:
        """Gather what the kernels need to compare a consensus with the members of `votes`."""
        counts, n_members = self.ensemble.counts, len(offsets) - 1
        f = np.arange(counts.sum() + counts.max() + 1, dtype=np.float64)
        for first in range(0, len(f), _BLOCK):  # on a long table, temporaries cost more than f does
            f[first : first + _BLOCK] = self._f(f[first : first + _BLOCK])
        member_of = owners(offsets)
        rows = np.bincount(member_of, sizes, n_members).astype(np.int64)
        of_member = np.where(rows > 0, of_member, 0)  # a sample may miss a member
        base = sum_by(member_of, of_cluster * f[sizes], n_members)
        return exact.Model(
            votes,
            member_of.astype(np.uint32),
            counts,
            offsets,
            f,
            of_cluster,
            of_member / of_member.sum(),
            base,
            rows,
            int(counts.sum()),
            settings=np.empty(0),
            support=np.empty(0, np.int32),
            penalty=0.0,
        )
