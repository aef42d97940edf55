"""Samples of the rows, on which an analysis is quick to run, and to repeat on resampled data."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial

import numpy as np

from deapclust._base.arrays import Ints, Labels
from deapclust._base.progress import reported, unreported
from deapclust._base.threads import count_threads, in_threads, reproducibly
from deapclust.custom_operators.guidance import quick_consensus
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.sampling import enough_rows, sample_for
from deapclust.ensembles.support import extend_by_votes
from deapclust.generation.recipes import Base, Families
from deapclust.generation.rows import Rows
from deapclust.objectives import OBJECTIVES, Objective
from deapclust.objectives.information import Information
from deapclust.search.analysis import Analysis
from deapclust.search.consensus import ConsensusProblem
from deapclust.search.method import Method
from deapclust.search.repeats import Repeats
from deapclust.search.settings import SETTINGS
from deapclust.search.shortcuts import Settled
from deapclust.search.tasks import ClusterTask

SHORT_SEARCH = {"population": 8, "iterations": 4}
SHORTEST_SEARCH = {"population": 6, "iterations": 2}
# From k and a generator to a label for each row of a sample; -1 for those that were left out.
Solver = Callable[[int, np.random.Generator], Labels]


class Sample(ABC):
    """`rows` are places among all rows, and `counts` tell how many each stands for."""

    rows: Ints
    counts: Ints
    n_threads = 1

    @abstractmethod
    def solve(self, k: int, rng: np.random.Generator) -> Labels:
        """On all its rows."""

    @abstractmethod
    def resampled(self, rng: np.random.Generator) -> Solver:
        """One draw of the data, which can be solved at any k."""

    def repeats(self, labels: Labels, k: int, rng: np.random.Generator) -> Repeats:
        """`labels` are the result's, for all rows."""
        n_repeats = SETTINGS.repeated_rows // len(self.rows)
        streams = rng.spawn(np.clip(n_repeats, SETTINGS.least_repeats, SETTINGS.most_repeats))
        solved = in_threads(lambda own: self.resampled(own)(k, own), streams, self.n_threads)
        found = list(reported("Repeats", solved, len(streams)))
        return Repeats(self.rows, self.counts, labels[self.rows], np.column_stack(found), k)


class LabelSample(Sample):
    """A repeat merges anew, from a share of the rows and a bootstrap of the base partitions."""

    def __init__(
        self, ensemble: Ensemble, k: int, kind: type[Objective], rng: np.random.Generator
    ) -> None:
        self.rows, self.ensemble = sample_for(ensemble, k, enough_rows(ensemble), rng)
        self.counts, self._kind = self.ensemble.counts, kind

    def solve(self, k: int, rng: np.random.Generator) -> Labels:
        return self._merge(self.ensemble, np.arange(len(self.rows)), k, rng)

    def resampled(self, rng: np.random.Generator) -> Solver:
        counts = rng.binomial(self.counts, SETTINGS.row_share)
        counts = counts if np.count_nonzero(counts) > 1 else self.counts
        rows = np.flatnonzero(counts)
        part = self.ensemble.subset(rows, counts[rows])
        # The Bayesian bootstrap: unlike the plain one, it leaves no row without a vote.
        weights = rng.exponential(size=part.n_members)
        part.reliability = part.reliability.reweighted(weights, part.member_of)
        return partial(self._merge, part, rows)

    def _merge(self, part: Ensemble, rows: Ints, k: int, rng: np.random.Generator) -> Labels:
        k = min(k, len(part))
        return extend_by_votes(self.ensemble, rows, quick_consensus(self._kind(part, k), rng), k)


class FeatureSample(Sample):
    """A repeat makes its own base partitions. It keeps no row but those of the sample."""

    def __init__(self, task: ClusterTask, rows: Ints, method: Method, n_threads: int = 1) -> None:
        assert task.rows is not None
        self.rows, self.counts, self.n_threads = rows, np.ones(len(rows), np.int64), n_threads
        self.features, self._constraints = task.rows.subset(rows), task.constraints
        self._task = ClusterTask(recipe=deepcopy(task.recipe), n_jobs=task.n_jobs)
        self._method = method

    def solve(self, k: int, rng: np.random.Generator) -> Labels:
        return self._cluster(self.features, np.arange(len(self.rows)), k, rng)

    def resampled(self, rng: np.random.Generator) -> Solver:
        originals = self.features.originals()  # a row's copies are left out with it
        distinct = np.unique(originals)
        drawn = rng.choice(distinct, round(SETTINGS.row_share * len(distinct)), replace=False)
        seen = np.flatnonzero(np.isin(originals, drawn))
        return partial(self._cluster, self.features.subset(seen).realigned(), seen)

    def repeats(self, labels: Labels, k: int, rng: np.random.Generator) -> Repeats:
        with reproducibly():
            return super().repeats(labels, k, rng)

    def with_recipe(self, recipe: Base) -> "FeatureSample":
        """The same rows and graphs."""
        twin = copy(self)
        twin._task = replace(self._task, recipe=recipe)
        return twin

    def _cluster(self, part: Rows, seen: Ints, k: int, rng: np.random.Generator) -> Labels:
        known = self._constraints and self._constraints.of_sample(self.rows[seen])
        task = replace(self._task, features=part.features, rows=part, constraints=known)
        labels = np.full(len(self.rows), -1, np.int32)
        with unreported():
            found = Analysis(task, self._method).solve(k, rng, [Settled()], or_fewer=True)
        labels[seen] = found.labels
        return labels


def repeatable(scorer: Objective) -> type[Objective]:
    """The objective for a repeat. A user's own, or the true classes, may not fit other rows."""
    kind = type(scorer)
    is_ours = kind.__module__.startswith("deapclust.") and kind in OBJECTIVES.values()
    return kind if is_ours and not scorer.supervised else Information


def rows_of_each_cluster(labels: Labels, size: int, rng: np.random.Generator) -> Ints:
    """All rows, or a sample of about this size that misses no cluster."""
    order = rng.permutation(np.flatnonzero(labels >= 0))
    by_cluster = order[np.argsort(labels[order], kind="stable")]
    rank = np.arange(len(order)) - np.searchsorted(labels[by_cluster], labels[by_cluster])
    return np.union1d(order[:size], by_cluster[rank < SETTINGS.least_cluster_rows])


def sample_to_repeat(
    task: ClusterTask, scorer: Objective, labels: Labels, rng: np.random.Generator
) -> FeatureSample | None:
    """None if it would hold few of the constraints' pairs."""
    size = max(SETTINGS.feature_rows, SETTINGS.repeated_rows_per_cluster * scorer.n_clusters)
    rows = rows_of_each_cluster(labels, size, rng)
    if task.constraints and task.constraints.has_pairs and 2 * len(rows) < len(labels):
        return None
    method = ConsensusProblem.method(objective=repeatable(scorer), params=SHORT_SEARCH)
    if not isinstance(task.recipe, Families):
        return FeatureSample(task, rows, method)
    # Our own members spend their time in kernels, so the repeats can share threads.
    serial = replace(task, recipe=task.recipe.thinned(), n_jobs=1)
    return FeatureSample(serial, rows, method, count_threads(task.n_jobs))


def light_sample(task: ClusterTask, rows: Ints) -> FeatureSample:
    """For many runs: with few members, the shortest search and no constraints."""
    base = task.recipe
    if isinstance(base, Families):
        base = base.thinned(SETTINGS.light_share)
    else:  # a user's own clusterers keep their k
        base = replace(base, clusterers=[one for one in base.clusterers if isinstance(one, str)])
    method = ConsensusProblem.method(params=SHORTEST_SEARCH)
    assert task.rows is not None
    points = copy(task.rows)
    points.features = points.points  # named members read no more, and wide rows are slow to copy
    return FeatureSample(replace(task, recipe=base, rows=points, constraints=None), rows, method)
