"""Keeping the choice of k to what the constraints allow."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from deapclust.assessment.choosing_k import MOST_KS, KScan
from deapclust.partitions.feasibility import can_be_met, meet_constraints
from deapclust.search.consensus import ConsensusProblem
from deapclust.search.problem import solve
from deapclust.search.tasks import ClusterTask, CombineTask


def within_constraints(
    scan: KScan, task: ClusterTask | CombineTask, wanted: list[int] | None, rng: np.random.Generator
) -> KScan:
    """The scan without the values of k that the constraints rule out."""
    constraints, scanned = task.constraints, scan.table.index.tolist()
    assert constraints is not None

    def allowed(ks: Iterable[int]) -> Iterable[int]:
        return (k for k in ks if can_be_met(constraints, k, rng))

    by_fit = list(allowed(scan.table["fit"].sort_values(ascending=False).index if scanned else ()))
    preferred = scan.k - _count_small_clusters(task, scan.k, rng)
    first = [preferred] if wanted is None or preferred in wanted else []
    beyond = wanted or [1, *range(max(scanned, default=1) + 1, MOST_KS)]
    k = int(next(chain(allowed(first), by_fit, allowed(beyond)), scan.k))
    if k not in by_fit:
        meet_constraints(constraints, k, None, rng)  # names the conflict, if there is one
    reason = scan.reason
    if k != scan.k:
        reason = f"Chose k = {k} to suit the constraints; without them it would be {scan.k}."
    others = tuple(other for other in scan.other_ks if other in by_fit and other != k)
    best_k = k if k > 1 else scan.best_k
    return KScan(k, best_k, others, reason, scan.table[scan.table.index.isin(by_fit)])


def _count_small_clusters(task: ClusterTask | CombineTask, k: int, rng: np.random.Generator) -> int:
    """How many of k clusters would be under the least size. They need no place of their own."""
    assert task.constraints is not None
    if k == 1 or task.constraints.min_size == 1:
        return 0
    problem = replace(task, constraints=None).problem(k, rng)
    labels = solve(problem, ConsensusProblem.method(), k, rng).labels
    return min(int((np.bincount(labels + 1)[1:] < task.constraints.min_size).sum()), k - 1)
