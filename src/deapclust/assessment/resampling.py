"""Repeating an analysis on resampled data."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from deapclust._base.arrays import Ints, Labels
from deapclust._base.errors import InputError
from deapclust._base.threads import count_threads, in_threads, reproducibly
from deapclust.assessment.repeats import Repeats
from deapclust.assessment.settings import SETTINGS
from deapclust.custom_operators.guidance import quick_consensus
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.sampling import enough_rows, sample_for
from deapclust.ensembles.support import extend_by_votes
from deapclust.generation.recipes import Families
from deapclust.objectives import OBJECTIVES, Objective
from deapclust.objectives.information import Information
from deapclust.search.analysis import Analysis
from deapclust.search.consensus import ConsensusProblem
from deapclust.search.problem import Result
from deapclust.search.shortcuts import Settled
from deapclust.search.tasks import ClusterTask

SHORT_SEARCH = {"population": 8, "iterations": 4}


def repeat_on_labels(scorer: Objective, genes: Labels, rng: np.random.Generator) -> Repeats:
    """Merge anew from a share of the rows and a bootstrap of the base partitions."""
    k, kind = scorer.n_clusters, _repeatable(scorer) if scorer.votes_only else Information
    rows, sample = sample_for(scorer.ensemble, k, enough_rows(scorer.ensemble), rng)
    repeats = [_merge_again(sample, kind, k, rng) for _ in range(_count_repeats(len(sample)))]
    return Repeats(rows, sample.counts, genes[rows], np.column_stack(repeats), k)


class Refitter:
    """Repeats an analysis of features, with new base partitions. It keeps a sample of the rows."""

    def __init__(self, task: ClusterTask, search: Result, rng: np.random.Generator) -> None:
        assert task.rows is not None
        self._k, base = search.objective.n_clusters, task.recipe
        self._pool = _pool(search.labels, self._k, rng)
        self.rows, self._own = task.rows.subset(self._pool), search.labels[self._pool]
        self._constraints = task.constraints
        # Our own members spend their time in kernels, so the repeats can share threads.
        is_ours = isinstance(base, Families)
        self._n_threads, n_jobs = (count_threads(task.n_jobs), 1) if is_ours else (1, task.n_jobs)
        recipe = base.thinned() if isinstance(base, Families) else deepcopy(base)
        self._task = ClusterTask(recipe=recipe, n_jobs=n_jobs)
        kind = _repeatable(search.objective)
        self._method = ConsensusProblem.method(objective=kind, params=SHORT_SEARCH)

    def repeats(self, rng: np.random.Generator) -> Repeats | None:
        """None if the user's own clusterers or the constraints do not suit a part of the rows."""
        known = self._constraints
        if known and known.has_pairs and 2 * len(self._pool) < len(known.names):
            return None  # few of the pairs would be among the rows
        streams = rng.spawn(_count_repeats(len(self._pool)))
        try:
            with reproducibly():
                repeats = np.column_stack(list(in_threads(self._refit, streams, self._n_threads)))
        except InputError:
            return None
        return Repeats(self._pool, np.ones(len(repeats), np.int64), self._own, repeats, self._k)

    def _refit(self, rng: np.random.Generator) -> Labels:
        size = len(self._pool)
        seen = np.sort(rng.choice(size, round(SETTINGS.row_share * size), replace=False))
        rows = self.rows.subset(seen).realigned()
        known = self._constraints and self._constraints.of_sample(self._pool[seen])
        task = replace(self._task, features=rows.features, rows=rows, constraints=known)
        labels = np.full(size, -1, np.int32)
        found = Analysis(task, self._method).solve(self._k, rng, [Settled()], or_fewer=True)
        labels[seen] = found.labels
        return labels


def _repeatable(scorer: Objective) -> type[Objective]:
    """The objective for a repeat. A user's own, or the true classes, may not fit other rows."""
    kind = type(scorer)
    is_ours = kind.__module__.startswith("deapclust.") and kind in OBJECTIVES.values()
    return kind if is_ours and not scorer.supervised else Information


def _count_repeats(n_rows: int) -> int:
    return int(
        np.clip(SETTINGS.repeated_rows // n_rows, SETTINGS.least_repeats, SETTINGS.most_repeats)
    )


def _merge_again(
    ensemble: Ensemble, kind: type[Objective], k: int, rng: np.random.Generator
) -> Labels:
    counts = rng.binomial(ensemble.counts, SETTINGS.row_share)
    rows = np.flatnonzero(counts)
    if len(rows) < k:
        rows, counts = np.arange(len(ensemble)), ensemble.counts
    part = ensemble.subset(rows, counts[rows])
    # The Bayesian bootstrap: unlike the plain one, it leaves no row without a vote.
    part.reliability = part.reliability.reweighted(
        rng.exponential(size=part.n_members), part.member_of
    )
    genes = quick_consensus(kind(part, min(k, len(part))), rng)
    return extend_by_votes(ensemble, rows, genes, k)


def _pool(labels: Labels, k: int, rng: np.random.Generator) -> Ints:
    """The rows that repeats are drawn from: all, or a sample that misses no cluster."""
    order = rng.permutation(np.flatnonzero(labels >= 0))
    by_cluster = order[np.argsort(labels[order], kind="stable")]
    rank = np.arange(len(order)) - np.searchsorted(labels[by_cluster], labels[by_cluster])
    size = max(SETTINGS.feature_rows, SETTINGS.rows_per_cluster * k)
    return np.union1d(order[:size], by_cluster[rank < SETTINGS.least_cluster_rows])
