"""What a consensus search returns: a Consensus, and what is worked out from it when first read."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deapclust._base.arrays import Data, Floats, Labels
from deapclust._base.errors import InputError, listing, naming
from deapclust._base.progress import OnProgress, reported, reporting_to, unreported
from deapclust.assessment.confidence import chance_of_staying, runner_up
from deapclust.assessment.measures import novelty_of, robustness_of
from deapclust.assessment.result import Consensus, truth_ari
from deapclust.assessment.survival import Survival, compare_survival
from deapclust.assessment.treatments import disagreements
from deapclust.assessment.verdict import verdict_on
from deapclust.ensembles.support import vote_share
from deapclust.objectives import Objective
from deapclust.objectives.information import Information
from deapclust.partitions.alignment import number_by_size, numbered_from
from deapclust.partitions.individual import spread
from deapclust.search.analysis import Analysis
from deapclust.search.repeats import Repeats
from deapclust.search.samples import FeatureSample, LabelSample, repeatable
from deapclust.search.settings import SETTINGS
from deapclust.selection.ladder import Ladder
from deapclust.tables.annotations import as_annotations
from deapclust.tables.follow_up import read_follow_up
from deapclust.tables.matching import in_order_of
from deapclust.views.steps import Step

_NOT_IN_PICKLE = "a pickle keeps neither the features nor your own algorithm"


class Rerun(NamedTuple):
    """What solves the other values of k. The generator is as it stood before the chosen one."""

    analysis: Analysis
    rng: np.random.Generator
    ladder: Ladder | None

    def labels(self, k: int) -> Labels:
        """From the ladder, if there is one; otherwise as if this k had been asked for."""
        if self.ladder is None:
            return self.analysis.solve(k, deepcopy(self.rng)).labels
        return number_by_size(self.ladder.evidence.extend(self.ladder.labels(k)), k)


@dataclass(frozen=True, eq=False)
class ConsensusResult(Consensus):
    """A consensus, and how far to trust it. The properties are worked out when first read.

    Attributes
    ----------
    labels : ndarray of int
        Each row's cluster, 0..k-1 by falling size; -1 for a row with no vote.
    score : float
        The objective, exact, over all rows.
    n_clusters : int
    objective : str
    maximised, supervised : bool
        Whether a higher score is better, and whether the search saw the true classes.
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
    clustered_on : frozenset of str
        The names of the columns that the clusters were made from.
    tables : DataFrame or None
        If there were several, a row for each: its `rows`, `columns` and `weight`. `agreement` is
        the share of a row's nearest neighbours in that table alone that are in its cluster, and
        `chance` is what a table of noise would give.
    seed : int
        For the repeats.
    genes, scorer
        The labels as the objective takes them, and that objective. A pickle has no scorer that
        needs the features.
    """

    seed: int = field(repr=False)
    scorer: Objective | None = field(repr=False)
    _rerun: Rerun | None = field(repr=False)
    _sample: FeatureSample | None = field(default=None, repr=False)
    _treatments: dict[str, Step] = field(default_factory=dict, repr=False)
    _backing: Floats | None = field(default=None, repr=False)
    _solved: dict[int, Labels] = field(default_factory=dict, repr=False)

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
        genes = runner_up(self.ensemble, self.genes, self.n_clusters, self.cluster_weights)
        return spread(genes, self.ensemble.row_of)

    @cached_property
    def repeats(self) -> Repeats:
        """The analysis, repeated on resampled data. Stability and confidence come from it."""
        if self._refits:
            return self._refits
        rng, scorer, k = np.random.default_rng(self.seed), self._live_scorer(), self.n_clusters
        kind = repeatable(scorer) if scorer.votes_only else Information
        return LabelSample(scorer.ensemble, k, kind, rng).repeats(self.genes, k, rng)

    @cached_property
    def _refits(self) -> Repeats | None:
        rng = np.random.default_rng(self.seed)
        try:
            return self._sample.repeats(self.labels, self.n_clusters, rng) if self._sample else None
        except InputError:  # a user's clusterers, or the constraints, may not suit a part
            return None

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
        shares = vote_share(self.ensemble, self.genes, self.n_clusters, self.cluster_weights)
        if self._refits is None:
            chances = np.append(chance_of_staying(self.repeats, self.genes, shares), 0)[row_of]
        else:
            chances = chance_of_staying(self._refits, self.labels, shares[row_of]) * (row_of >= 0)
        return chances if self._backing is None else chances * self._backing

    @cached_property
    def cluster_stability(self) -> Floats:
        """For each cluster, its mean Jaccard index with its best match in the repeats."""
        return self.repeats.cluster_stability() if self.n_clusters > 1 else np.ones(1)

    @cached_property
    def stability(self) -> float:
        """The mean ARI of the labels with those of the repeats."""
        return self.repeats.stability() if self.n_clusters > 1 else 1.0

    @cached_property
    def other_treatments(self) -> dict[str, float]:
        """Other scalings that give other stable clusters, and the ARI with those."""
        if not (self._sample and self._treatments and self.is_clear and self.n_clusters > 1):
            return {}
        rng = np.random.default_rng(self.seed)
        return disagreements(self._sample, self.labels, self._treatments, self.stability, rng)

    @property
    def verdict(self) -> str:
        """How far to trust the result, in a sentence or two."""
        trust = self.cluster_stability, self.confidence, self.other_treatments
        return verdict_on(self.labels, self.is_clear, *trust)

    @cached_property
    def robustness(self) -> float:
        """By how much the consensus scores better than the mean base partition."""
        return robustness_of(self.score, self._live_scorer())

    @cached_property
    def novelty(self) -> float:
        """The mean share of rows on which the consensus and a base partition differ."""
        return novelty_of(self.genes, self.ensemble)

    @property
    def ks(self) -> list[int]:
        """The values of k that were tried, from the least up."""
        return sorted({self.n_clusters, *(self.k_scan.tried if self.k_scan else ())})

    @cached_property
    def partitions(self) -> pd.DataFrame:
        """The labels at each k that was tried, one column a k. In a range, each costs a search.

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
        ordered = [k for k in self.ks if k in wanted]
        unsolved = [k for k in ordered if k != self.n_clusters and k not in self._solved]
        with reporting_to(on_progress):
            for k in reported("Every k", unsolved, len(unsolved)):
                self._solve(k)
        numbered = numbered_from(self.n_clusters, self._solved | {self.n_clusters: self.labels})
        index = pd.RangeIndex(len(self.labels)) if self.index is None else self.index
        return pd.DataFrame({k: numbered[k] for k in ordered}, index).rename_axis(columns="k")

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

    def survival(self, time: Data, event: Data) -> Survival:
        """Each cluster's Kaplan-Meier curve, and the log-rank test of whether they differ.

        Parameters
        ----------
        time : Series or array-like
            How long each row was followed. Rows are matched as by `describe`.
        event : Series or array-like
            Whether that ended in the event: 1 or 0, True or False, or words such as "Dead" and
            "Alive". A row with a gap in either is left out.

        Returns
        -------
        Survival
            The test's `p`, the `curves`, and a table of the `clusters`.
        """
        return compare_survival(self.labels, matched_follow_up(self, time, event))

    def scored_against(self, truth: Data) -> "ConsensusResult":
        """The same result with `truth_ari` filled in, unless `truth` is None."""
        truth = in_order_of(self.index, truth, "truth")
        return self if truth is None else self._with(truth_ari=truth_ari(truth, self.labels))

    def _solve(self, k: int) -> None:
        if self._rerun is None:
            raise InputError(
                f"k = {k} was not solved before this result was pickled, and {_NOT_IN_PICKLE}. "
                "Read `partitions` first"
            )
        with naming(f"k = {k}"), unreported():
            self._solved[k] = self._rerun.labels(k)

    def _live_scorer(self) -> Objective:
        if self.scorer is None:
            raise InputError(f"{self.objective!r} needs the features, and {_NOT_IN_PICKLE}")
        return self.scorer

    def _with(self, **changes: object) -> "ConsensusResult":
        """Unlike `replace`, it keeps what was worked out."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **changes)
        return twin

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds what is worked out from the features, in place of them."""
        _ = self._refits, self.other_treatments
        dropped = ["_sample", "_treatments"]
        if self.scorer and any(
            one.X is not None for one in getattr(self.scorer, "parts", [self.scorer])
        ):
            dropped.append("scorer")
            with suppress(InputError):  # no reason to fail before it is read
                _ = self.repeats, self.robustness
        rerun = self._rerun
        if rerun and (rerun.ladder or not rerun.analysis.may_be_pickled):
            dropped.append("_rerun")
            is_small = len(self.labels) <= SETTINGS.feature_rows
            is_quick = rerun.ladder or (is_small and not rerun.analysis.method.algorithm.is_users)
            for k in self.ks if is_quick else ():
                with suppress(InputError):  # a k may have no solution
                    self.partitions_at([k])
        return vars(self) | dict.fromkeys(dropped)

    def __deepcopy__(self, memo: dict[int, object]) -> "ConsensusResult":
        return self._with(**deepcopy(vars(self), memo))


def matched_follow_up(result: Consensus, time: Data, event: Data) -> pd.DataFrame:
    """As `read_follow_up` gives it, in the order of the result's rows."""
    columns = []
    for role, given in (("time", time), ("event", event)):
        name = getattr(given, "name", None)
        if name in result.clustered_on:
            raise InputError(f"the clusters were made from {name!r}; leave it out of the data")
        column = as_annotations({name or role: given}, result.index).iloc[:, 0]
        if len(column) != len(result.labels):
            raise InputError(f"{role} has {len(column):,} values for {len(result.labels):,} rows")
        columns.append(column.reset_index(drop=True))
    return read_follow_up(*columns)
