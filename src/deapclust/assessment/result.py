"""What a consensus search returns."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from deap.tools import Logbook

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.errors import InputError, listing
from deapclust.assessment.choosing_k import KScan
from deapclust.assessment.confidence import chance_of_staying, runner_up, vote_share
from deapclust.assessment.every_k import OtherKs, numbered_from, with_empty_rows
from deapclust.assessment.measures import novelty_of, robustness_of
from deapclust.assessment.notes import NO_STRUCTURE, consensus_notes, transposing_notes
from deapclust.assessment.repeats import Repeats
from deapclust.assessment.resampling import Refitter, repeat_on_labels
from deapclust.assessment.structure import Structure
from deapclust.assessment.verdict import verdict_on
from deapclust.generation.members import OnProgress
from deapclust.objectives import Objective
from deapclust.partitions import Ensemble
from deapclust.partitions.alignment import number_by_size
from deapclust.partitions.comparing import adjusted_rand, agreement
from deapclust.partitions.encoding import encode_classes
from deapclust.partitions.individual import spread
from deapclust.partitions.matching import in_order_of
from deapclust.search.problem import Result


@dataclass(frozen=True, eq=False)
class FrontPoint:
    """One partition of a Pareto front, and its two scores."""

    labels: Labels = field(repr=False)
    scores: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class ConsensusResult:
    """A consensus, and how far to trust it. The properties are worked out when first read.

    Attributes
    ----------
    labels : ndarray of int
        Each row's cluster, 0..k-1 by falling size; -1 for a row with no vote.
    score : float
        The objective, exact, over all rows.
    member_agreement : ndarray of float
        Each input column's ARI with the consensus, on the rows that it labelled.
    member_weights : ndarray of float
        Each input column's share of the weight.
    notes : tuple of str
        Sentences on anything that was left out, discounted or merged.
    logbook : deap.tools.Logbook
        The search's progress. For a large table, its scores are those of the sample.
    work : int
        What the search cost, in evaluations. A local search's pass counts as k of them.
    front : tuple of FrontPoint
        Under two objectives, the Pareto front, from the best on the first objective down.
    truth_ari : float or None
        The ARI with the true classes, if they were given.
    k_scan : KScan or None
        How k was chosen, if it was.
    index : pandas.Index or None
        The rows' names, if the data had any.
    structure : Structure or None
        For features, how they compare with structureless ones.
    refitter : Refitter or None
        For features, what repeats the analysis.
    other_ks : OtherKs or None
        What solves the values of k that were tried and not chosen.
    clustered_on : frozenset of str
        The names of the columns that the clusters were made from.
    seed : int
        For the repeats.
    genes, scorer
        The labels as the objective takes them, and that objective.
    """

    labels: Labels
    score: float
    member_agreement: Floats = field(repr=False)
    member_weights: Floats = field(repr=False)
    notes: tuple[str, ...]
    logbook: Logbook = field(repr=False)
    work: int = field(repr=False)
    front: tuple[FrontPoint, ...] = field(repr=False)
    genes: Labels = field(repr=False)
    scorer: Objective = field(repr=False)
    seed: int = field(repr=False)
    truth_ari: float | None = None
    k_scan: KScan | None = None
    index: pd.Index | None = field(default=None, repr=False)
    structure: Structure | None = field(default=None, repr=False)
    refitter: Refitter | None = field(default=None, repr=False)
    other_ks: OtherKs | None = field(default=None, repr=False)
    clustered_on: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def n_clusters(self) -> int:
        return self.scorer.n_clusters

    @property
    def objective(self) -> str:
        return self.scorer.name

    @property
    def maximised(self) -> bool:
        return self.scorer.maximise

    @property
    def supervised(self) -> bool:
        """Whether the search saw the true classes."""
        return self.scorer.supervised

    @property
    def ensemble(self) -> Ensemble:
        return self.scorer.ensemble

    @property
    def member_names(self) -> tuple[Hashable, ...]:
        return self.ensemble.names

    @property
    def sizes(self) -> Ints:
        """The number of rows in each cluster."""
        return np.bincount(self.labels + 1)[1:]

    @cached_property
    def cluster_names(self) -> tuple[Hashable, ...] | None:
        """Each cluster's label, if the base partitions share their labels; otherwise None.

        It is the likeliest label of most of the cluster's rows, so two clusters may have the same.
        """
        shared, of_row = self.ensemble.shared_names, self.ensemble.likeliest_names
        if shared is None or of_row is None:
            return None
        rows = np.zeros((self.n_clusters, len(shared.names)), np.int64)
        np.add.at(rows, (self.genes, of_row), self.ensemble.counts)
        return tuple(shared.names[place] for place in rows.argmax(axis=1))

    @property
    def named_labels(self) -> Any:
        """For each row, its cluster's name, or None if it had no vote; None without names."""
        if self.cluster_names is None:
            return None
        return np.array([*self.cluster_names, None], object)[self.labels]

    @cached_property
    def runner_up(self) -> Labels:
        """For each row, the other cluster with the most of its votes; -1 if none has any."""
        genes = runner_up(self.ensemble, self.genes, self.n_clusters, self.scorer.cluster_weights)
        return spread(genes, self.ensemble.row_of)

    @cached_property
    def repeats(self) -> Repeats:
        """The analysis, repeated on resampled data. Stability and confidence come from it."""
        rng = np.random.default_rng(self.seed)
        return self._refits or repeat_on_labels(self.scorer, self.genes, rng)

    @cached_property
    def _refits(self) -> Repeats | None:
        return self.refitter.repeats(np.random.default_rng(self.seed)) if self.refitter else None

    @property
    def is_refitted(self) -> bool:
        """Whether the repeats made their own base partitions, and did not only merge these."""
        return self._refits is not None

    @cached_property
    def confidence(self) -> Floats:
        """For each row, the chance that it stays with its cluster when the analysis is repeated."""
        row_of = self.ensemble.row_of
        if self.n_clusters == 1:
            return (row_of >= 0).astype(np.float64)
        shares = vote_share(self.ensemble, self.genes, self.n_clusters, self.scorer.cluster_weights)
        if self._refits is None:
            return np.append(chance_of_staying(self.repeats, self.genes, shares), 0)[row_of]
        return chance_of_staying(self._refits, self.labels, shares[row_of]) * (row_of >= 0)

    @cached_property
    def cluster_stability(self) -> Floats:
        """For each cluster, its mean Jaccard index with its best match in the repeats."""
        return self.repeats.cluster_stability() if self.n_clusters > 1 else np.ones(1)

    @cached_property
    def stability(self) -> float:
        """The mean ARI of the labels with those of the repeats."""
        return self.repeats.stability() if self.n_clusters > 1 else 1.0

    @property
    def is_clear(self) -> bool:
        """Whether the features, or else the base partitions, can be told from noise."""
        if self.structure is None:
            return not self.ensemble.reliability.only_chance
        return self.structure.is_clear

    @property
    def verdict(self) -> str:
        """How far to trust the result, in a sentence or two."""
        return verdict_on(self.labels, self.is_clear, self.cluster_stability, self.confidence)

    @cached_property
    def robustness(self) -> float:
        """By how much the consensus scores better than the mean base partition."""
        return robustness_of(self.score, self.scorer)

    @cached_property
    def novelty(self) -> float:
        """The mean share of rows on which the consensus and a base partition differ."""
        return novelty_of(self.genes, self.ensemble)

    @property
    def ks(self) -> list[int]:
        """The values of k that were tried, from the least up."""
        return sorted([self.n_clusters, *(self.other_ks.ks if self.other_ks else ())])

    @cached_property
    def partitions(self) -> pd.DataFrame:
        """The labels at each k that was tried, one column a k. Each other k costs a search.

        A cluster keeps its number from one k to the next, and the chosen k's column is `labels`.
        """
        return self.partitions_at(self.ks)

    def partitions_at(
        self, ks: Iterable[int], on_progress: OnProgress | None = None
    ) -> pd.DataFrame:
        """Some columns of `partitions`, without a search at the other values of k.

        Parameters
        ----------
        ks : iterable of int
            Values that are in `ks`. Across one that is skipped and was never solved, the
            clusters' numbers may differ from those in `partitions`.
        on_progress : callable, optional
            Called with a stage, and its steps done and to do.

        Returns
        -------
        DataFrame
            One column a k, from the least up. Its index names the rows.
        """
        wanted = set(ks)
        if unknown := wanted.difference(self.ks):
            raise InputError(
                f"k = {listing(unknown)} was not tried; choose from {listing(self.ks, 12)}, or "
                "give n_clusters a range that holds it"
            )
        found, ordered = {self.n_clusters: self.labels}, [k for k in self.ks if k in wanted]
        if self.other_ks:
            found |= self.other_ks.labels(ordered, on_progress)
        numbered = numbered_from(self.n_clusters, found)
        index = pd.RangeIndex(len(self.labels)) if self.index is None else self.index
        return pd.DataFrame({k: numbered[k] for k in ordered}, index).rename_axis(columns="k")

    def describe(self, annotations: Any) -> pd.DataFrame:
        """Test the clusters against columns that they were not made from.

        Parameters
        ----------
        annotations : DataFrame or Series
            If the data had an index, they are matched by it, and may lack rows or have more.
            Otherwise they are matched by place.

        Returns
        -------
        DataFrame
            A row an annotation: its `kind`, `test`, `effect` from 0 to 1, `p` and `p_adjusted`,
            the `rows` tested, and whether it `explains` the clusters, as a batch would.
        """
        from deapclust.assessment.annotations import check_annotations  # slow to import

        labels = self.labels if self.index is None else pd.Series(self.labels, self.index)
        return check_annotations(labels, annotations, self.clustered_on)

    def clusters(self) -> pd.DataFrame:
        """A row a cluster: its size, mean confidence and stability, and its label if it has one."""
        mean_confidence = np.bincount(self.labels + 1, self.confidence)[1:] / self.sizes
        columns: dict[str, Any] = {
            "rows": self.sizes,
            "confidence": mean_confidence,
            "stability": self.cluster_stability,
        }
        if self.cluster_names is not None:
            columns["label"] = self.cluster_names
        return pd.DataFrame(columns).rename_axis("cluster")

    def members(self) -> pd.DataFrame:
        """A row a base partition: its agreement with the consensus, and its weight."""
        names = pd.Index(self.member_names, name="base partition", tupleize_cols=False)
        return pd.DataFrame(
            {"agreement": self.member_agreement, "weight": self.member_weights}, names
        )

    def scored_against(self, truth: Any) -> "ConsensusResult":
        """The same result with `truth_ari` filled in, unless `truth` is None."""
        truth = in_order_of(self.index, truth, "truth")
        return self if truth is None else self._with(truth_ari=truth_ari(truth, self.labels))

    def _with(self, **changes: object) -> "ConsensusResult":
        """Unlike `replace`, it keeps what was worked out, which may have needed the features."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **changes)
        return twin

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds what is worked out from the features, in place of them."""
        scorer = self.scorer.without_features()
        _ = self._refits
        if scorer is not self.scorer and not scorer.votes_only:
            with suppress(InputError):  # no reason to fail before it is read
                _ = self.robustness
        return vars(self) | {"refitter": None, "scorer": scorer}

    def __deepcopy__(self, memo: dict[int, object]) -> "ConsensusResult":
        return self._with(**deepcopy(vars(self), memo))


@dataclass(frozen=True, eq=False)
class FromFeatures:
    """What is known beside the labels if they came from features."""

    structure: Structure
    refitter: Refitter
    empty_rows: Mask
    names: Sequence[Hashable]


def assess(
    found: Result,
    seed: int,
    scan: KScan | None,
    truth: Any,
    notes: Sequence[str],
    index: pd.Index | None,
    features: FromFeatures | None = None,
    other_ks: OtherKs | None = None,
) -> ConsensusResult:
    """Work out what a user is first told about a search's winner.

    `notes` come from the steps before the search.
    """
    objective, genes, labels = found.objective, found.best.genes, found.labels
    ensemble, k = objective.ensemble, objective.n_clusters
    shares = objective.member_shares
    agreements = agreement(ensemble.sparse_votes, ensemble.counts, ensemble.offsets, genes)
    member_agreement, member_weights = np.zeros((2, len(ensemble.names)))
    member_agreement[ensemble.columns] = agreements
    member_weights[ensemble.columns] = shares
    if left_out := sorted(left.column for left in ensemble.left_out):
        member_agreement[left_out] = ensemble.table.agreement(np.array(left_out), labels)

    if features is None:
        notes = [*notes, *transposing_notes(ensemble, member_agreement)]
    else:
        labels = with_empty_rows(labels, features.empty_rows)
        if k > 1 and not features.structure.is_clear:
            notes = [NO_STRUCTURE, *notes]
    names = features.names if features else ensemble.names
    reason = [scan.reason] if scan else []
    front = (FrontPoint(number_by_size(one.labels, k), one.fitness.values) for one in found.front)
    return ConsensusResult(
        labels=labels,
        score=found.score,
        member_agreement=member_agreement,
        member_weights=member_weights,
        notes=(*reason, *consensus_notes(ensemble, labels, genes, shares, agreements), *notes),
        logbook=found.logbook,
        work=found.work,
        front=tuple(front),
        genes=genes,
        scorer=objective,
        seed=seed,
        truth_ari=truth_ari(truth, labels),
        k_scan=scan,
        index=index,
        structure=features.structure if features else None,
        refitter=features.refitter if features else None,
        other_ks=other_ks,
        clustered_on=frozenset(name for name in names if isinstance(name, str)),
    )


def truth_ari(truth: Any, labels: Labels) -> float | None:
    return None if truth is None else adjusted_rand(encode_classes(truth, len(labels)), labels)
