"""The Analysis: from rows, k and a generator to a consensus.

The first fit, the repeats behind `confidence` and the other values of k all go through it.
"""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from deapclust._base.arrays import Labels
from deapclust.algorithms.run import Callback
from deapclust.generation.base_partitions import BasePartitions
from deapclust.geometry.feature_space import count_distinct_rows
from deapclust.search.method import Method
from deapclust.search.problem import Result, solve
from deapclust.search.tasks import ClusterTask, CombineTask


class Found(NamedTuple):
    """Each row's cluster, the search that found them, and any base partitions made for it."""

    labels: Labels
    search: Result
    base: BasePartitions | None


@dataclass(frozen=True, eq=False)
class Analysis:
    task: ClusterTask | CombineTask
    method: Method

    def solve(
        self,
        k: int,
        rng: np.random.Generator,
        callbacks: Iterable[Callback] = (),
        or_fewer: bool = False,
        smaller_ks: Sequence[int] = (),
    ) -> Found:
        """With `or_fewer`, rows that cannot be parted into k clusters get as many as they can."""
        task = self.task
        if or_fewer and isinstance(task, ClusterTask) and task.rows:
            k = count_distinct_rows(task.rows.points, k)
        problem = task.problem(k, rng)
        k = min(k, problem.ensemble.n_distinct_rows) if or_fewer else k
        if smaller_ks:  # the search chooses, among those that the base partitions allow
            ks = [one for one in (*smaller_ks, k) if one <= problem.ensemble.n_distinct_rows]
            *smaller_ks, k = ks or smaller_ks[:1]
            problem = replace(problem, smaller_ks=smaller_ks)
        search = solve(problem, self.method, k, rng, callbacks)
        labels = search.labels
        if task.empty_rows is not None:
            # Such a row is likeliest in the largest cluster, unless a pair has placed it.
            labels = np.where(task.empty_rows & (labels < 0), 0, labels)
        return Found(labels, search, problem.base)

    @property
    def may_be_pickled(self) -> bool:
        """A pickle holds no features, and a user's algorithm may not be found again."""
        is_ours = not (self.method.algorithm.is_users or self.method.slots)
        return self.task.features is None and is_ours

    def detached(self) -> "Analysis":
        """To run later: it shares nothing that the caller may change. A view is its own."""
        task, truth = self.task, deepcopy(self.task.truth) if self.method.supervised else None
        if isinstance(task, ClusterTask):
            task = replace(task, recipe=deepcopy(task.recipe))
        else:
            features = deepcopy(task.features) if self.method.may_read_features else None
            task = replace(task, features=features)
        return replace(self, task=replace(task, truth=truth))
