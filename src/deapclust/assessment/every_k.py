"""The consensus at the values of k that were tried and not chosen."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from deapclust._base.arrays import Labels, Mask
from deapclust._base.errors import InputError, naming
from deapclust.assessment.resampling import FEATURE_ROWS
from deapclust.generation.members import OnProgress
from deapclust.objectives import kinds_of
from deapclust.search.method import Method
from deapclust.search.problem import solve
from deapclust.search.tasks import ClusterTask, CombineTask


class OtherKs:
    """Solves a task at other values of k, each as if it had been asked for.

    `rng` is in the state from which the chosen k's problem is about to be made.
    """

    def __init__(
        self,
        task: ClusterTask | CombineTask,
        method: Method,
        ks: Iterable[int],
        rng: np.random.Generator,
    ) -> None:
        self.ks = sorted(ks)
        self._solved: dict[int, Labels] = {}
        self._task: ClusterTask | CombineTask | None = _detached(task, method)
        self._method: Method | None = method
        self._rng = deepcopy(rng)

    def labels(self, ks: list[int], on_progress: OnProgress | None) -> dict[int, Labels]:
        """Solve these, and return all that are solved. Each is numbered by falling size."""
        unsolved = [k for k in ks if k in self.ks and k not in self._solved]
        for done, k in enumerate(unsolved):
            if on_progress:
                on_progress("Every k", done, len(unsolved))
            self._solved[k] = self._solve(k)
        return self._solved

    def _solve(self, k: int) -> Labels:
        task, method, rng = self._task, self._method, deepcopy(self._rng)
        if task is None or method is None:
            raise InputError(
                f"k = {k} was not solved before this result was pickled, and a pickle keeps "
                "neither the features nor your own algorithm. Read `partitions` first"
            )
        with naming(f"k = {k}"):
            labels = solve(task.problem(k, rng), method, k, rng).labels
        return labels if task.empty_rows is None else with_empty_rows(labels, task.empty_rows)

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds no features. So for a short table, the other ks are solved first."""
        task, method = self._task, self._method
        if task and method and not method.algorithm.is_users:
            if task.features is None:
                return vars(self)
            for k in self.ks if task.n_rows <= FEATURE_ROWS else ():
                with suppress(InputError):  # a k that has no solution is no reason to fail here
                    self.labels([k], None)
        return vars(self) | {"_task": None, "_method": None}

    def __deepcopy__(self, memo: dict[int, object]) -> "OtherKs":
        """It only ever gains what any copy would work out too."""
        return self


def with_empty_rows(labels: Labels, is_empty: Mask) -> Labels:
    """A row with no features is likeliest in the largest cluster, unless a pair has placed it."""
    return np.where(is_empty & (labels < 0), 0, labels)


def _detached(task: ClusterTask | CombineTask, method: Method) -> ClusterTask | CombineTask:
    """The task, sharing nothing that its caller may change. A view's features are its own."""
    truth = deepcopy(task.truth) if method.supervised else None
    if isinstance(task, ClusterTask):
        return replace(task, truth=truth, recipe=deepcopy(task.recipe), on_progress=None)
    features = None if _reads_only_votes(method) else deepcopy(task.features)
    return replace(task, truth=truth, features=features)


def _reads_only_votes(method: Method) -> bool:
    return all(getattr(kind, "votes_only", False) for kind in kinds_of(method.objective))


def numbered_from(chosen: int, partitions: Mapping[int, Labels]) -> dict[int, Labels]:
    """Carry the chosen k's numbers up and down, from each k to the next."""
    numbered = {chosen: partitions[chosen]}
    finer = sorted(k for k in partitions if k >= chosen)
    coarser = sorted((k for k in partitions if k <= chosen), reverse=True)
    for before, k in [*pairwise(finer), *pairwise(coarser)]:
        numbered[k] = _numbered_like(partitions[k], numbered[before])
    return numbered


def _numbered_like(labels: Labels, reference: Labels) -> Labels:
    """As many rows as possible keep their number. New clusters count on, from the largest."""
    numbers = np.unique(reference[reference >= 0])
    n_clusters, known = int(labels.max()) + 1, (labels >= 0) & (reference >= 0)
    cells = labels[known].astype(np.int64) * len(numbers) + numbers.searchsorted(reference[known])
    overlap = np.bincount(cells, minlength=n_clusters * len(numbers)).reshape(n_clusters, -1)
    matched, places = linear_sum_assignment(overlap, maximize=True)
    renamed = np.full(n_clusters + 1, -1, np.int32)
    renamed[matched] = numbers[places]
    new = np.setdiff1d(np.arange(n_clusters), matched)
    renamed[new] = numbers[-1] + 1 + np.arange(len(new))
    return renamed[labels]
