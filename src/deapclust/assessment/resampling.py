"""Repeating an analysis on resampled data."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from deapclust._base.arrays import Ints, Labels
from deapclust._base.errors import InputError
from deapclust._base.threads import count_threads, in_threads, reproducibly
from deapclust.assessment.repeats import Repeats
from deapclust.custom_operators import full_local_search, memetic_population
from deapclust.generation.feature_space import count_distinct_rows
from deapclust.generation.recipes import Base, Families
from deapclust.generation.rows import Rows
from deapclust.objectives import OBJECTIVES, Objective
from deapclust.objectives.information import Information
from deapclust.partitions import Ensemble
from deapclust.partitions.constraints import Constraints
from deapclust.partitions.sampling import enough_rows, sample_rows
from deapclust.partitions.support import extend_by_votes
from deapclust.search.problem import solve
from deapclust.search.settling import Settled
from deapclust.search.tasks import ClusterTask

ROW_SHARE = 0.8
# Repeats are drawn from about this many rows of labels or of features, or this many a cluster.
LABEL_ROWS, FEATURE_ROWS, ROWS_PER_CLUSTER = 600, 5000, 25
# There are enough repeats to cluster about this many rows in all, within bounds.
REPEATED_ROWS, LEAST_REPEATS, MOST_REPEATS = 8000, 6, 16
# A sample of features has at least this many rows of each cluster that has them.
LEAST_ROWS = 5
SHORT_SEARCH = {"population": 8, "iterations": 4}


def quick_consensus(objective: Objective, rng: np.random.Generator, n_starts: int = 2) -> Labels:
    """The genes of the best of a few improved starts."""
    starts = [
        full_local_search(start, objective, rng)[0].genes
        for start in memetic_population(n_starts, objective, rng)
    ]
    return max(starts, key=lambda genes: objective.sign * objective.score(genes))


def sample_for(
    ensemble: Ensemble, k: int, least_rows: int, rng: np.random.Generator
) -> tuple[Ints, Ensemble]:
    return sample_rows(ensemble, max(LABEL_ROWS, ROWS_PER_CLUSTER * k, least_rows), rng)


def repeat_on_labels(scorer: Objective, genes: Labels, rng: np.random.Generator) -> Repeats:
    """Merge anew from a share of the rows and a bootstrap of the base partitions."""
    k, kind = scorer.n_clusters, _repeatable(scorer) if scorer.votes_only else Information
    rows, sample = sample_for(scorer.ensemble, k, enough_rows(scorer.ensemble), rng)
    repeats = [_merge_again(sample, kind, k, rng) for _ in range(_count_repeats(len(sample)))]
    return Repeats(rows, sample.counts, genes[rows], np.column_stack(repeats), k)


class Refitter:
    """Makes base partitions anew from a share of the rows, and merges them. It keeps a sample."""

    def __init__(
        self,
        rows: Rows,
        base: Base,
        scorer: Objective,
        labels: Labels,
        rng: np.random.Generator,
        n_jobs: int | None,
        constraints: Constraints | None = None,
    ) -> None:
        self._k, self._kind, self._n_jobs = scorer.n_clusters, _repeatable(scorer), n_jobs
        self._pool = _pool(labels, self._k, rng)
        self._rows, self._own = rows.subset(self._pool), labels[self._pool]
        self._base = base.thinned() if isinstance(base, Families) else deepcopy(base)
        self._constraints = constraints

    def repeats(self, rng: np.random.Generator) -> Repeats | None:
        """None if the user's own clusterers or the constraints do not suit a part of the rows."""
        known = self._constraints
        if known and known.has_pairs and 2 * len(self._pool) < len(known.names):
            return None  # few of the pairs would be among the rows
        streams = rng.spawn(_count_repeats(len(self._pool)))
        n_threads = count_threads(self._n_jobs) if isinstance(self._base, Families) else 1
        try:
            with reproducibly():
                repeats = np.column_stack(list(in_threads(self._refit, streams, n_threads)))
        except InputError:
            return None
        return Repeats(self._pool, np.ones(len(repeats), np.int64), self._own, repeats, self._k)

    def _refit(self, rng: np.random.Generator) -> Labels:
        size = len(self._pool)
        seen = np.sort(rng.choice(size, round(ROW_SHARE * size), replace=False))
        rows = self._rows.subset(seen).realigned()
        k = count_distinct_rows(rows.points, self._k)
        n_jobs = 1 if isinstance(self._base, Families) else self._n_jobs
        task = ClusterTask(features=rows.features, recipe=self._base, rows=rows, n_jobs=n_jobs)
        if self._constraints:
            task = replace(task, constraints=self._constraints.of_sample(self._pool[seen]))
        problem = task.problem(k, rng)
        method = problem.method(objective=self._kind, params=SHORT_SEARCH)
        labels = np.full(size, -1, np.int32)
        k = min(k, problem.ensemble.n_distinct_rows)
        labels[seen] = solve(problem, method, k, rng, [Settled()]).labels
        return labels


def _repeatable(scorer: Objective) -> type[Objective]:
    """The objective for a repeat. A user's own, or the true classes, may not fit other rows."""
    kind = type(scorer)
    is_ours = kind.__module__.startswith("deapclust.") and kind in OBJECTIVES.values()
    return kind if is_ours and not scorer.supervised else Information


def _count_repeats(n_rows: int) -> int:
    return int(np.clip(REPEATED_ROWS // n_rows, LEAST_REPEATS, MOST_REPEATS))


def _merge_again(
    ensemble: Ensemble, kind: type[Objective], k: int, rng: np.random.Generator
) -> Labels:
    counts = rng.binomial(ensemble.counts, ROW_SHARE)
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
    size = max(FEATURE_ROWS, ROWS_PER_CLUSTER * k)
    return np.union1d(order[:size], by_cluster[rank < LEAST_ROWS])
