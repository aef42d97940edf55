"""Letting the objective choose k from a range."""

from collections.abc import Iterable
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import pandas as pd

from deapclust._base.errors import listing
from deapclust._base.progress import reported, unreported
from deapclust.algorithms.run import Callback, as_callbacks
from deapclust.constraints.feasibility import can_be_met
from deapclust.objectives import kinds_of
from deapclust.search.analysis import Analysis, Found
from deapclust.search.tasks import ClusterTask


class Chosen(NamedTuple):
    """The best of the range; its k; why; and the best score that was found at each k."""

    found: Found
    k: int
    reason: str
    table: pd.DataFrame


def objective_chooses_k(analysis: Analysis) -> bool:
    """Whether its scores can be compared across k. A front of several needs no such thing."""
    task, kinds = analysis.task, kinds_of(analysis.method.objective)
    follows_k = isinstance(task, ClusterTask) and task.recipe.follows_k
    if follows_k and any(getattr(kind, "votes_only", False) for kind in kinds):
        return False  # each k would be judged by base partitions that were made for it
    return len(kinds) > 1 or getattr(kinds[0], "compares_across_k", False)


def solve_across_k(
    analysis: Analysis, wanted: list[int], rng: np.random.Generator, callbacks: Iterable[Callback]
) -> Chosen:
    ks, method = _allowed(analysis, wanted, deepcopy(rng)), analysis.method
    if method.algorithm.is_users or len(kinds_of(method.objective)) > 1:
        found, scores = _in_one_search(analysis, ks, rng, as_callbacks(callbacks))
    else:
        found, scores = _each_in_turn(analysis, ks, rng, as_callbacks(callbacks))
        ks = list(scores)
    objective = found.search.objective
    table = pd.DataFrame({objective.name: scores}).sort_index().rename_axis("k")
    table["fit"] = objective.sign * table[objective.name] + 0.0  # no -0.0

    k = objective.n_clusters
    tried = f"{ks[0]} to {ks[-1]}" if ks[-1] - ks[0] < len(ks) else listing(ks)
    why = "as the front's compromise" if found.search.front else f"by {objective.name!r}"
    reason = f"Chose k = {k} from {tried}, {why}."
    if left_out := sorted({*wanted} - {*ks}):
        reason += f" The objective, the rows or the constraints rule out k = {listing(left_out)}."
    return Chosen(found, k, reason, table)


def _allowed(analysis: Analysis, wanted: list[int], rng: np.random.Generator) -> list[int]:
    """If none is allowed, solving the first will say why."""
    least = max(getattr(kind, "least_clusters", 1) for kind in kinds_of(analysis.method.objective))
    most, known = analysis.task.count_distinct_rows(wanted[-1]), analysis.task.constraints
    ks = [k for k in wanted if k >= least]
    return [k for k in ks if k <= most and (not known or can_be_met(known, k, rng))] or ks[:1]


def _each_in_turn(
    analysis: Analysis, ks: list[int], rng: np.random.Generator, callbacks: list[Callback]
) -> tuple[Found, dict[int, float]]:
    """Each k gives what asking for it would, and `rng` ends as the winner left it."""
    best, state, scores = None, rng.bit_generator.state, {}
    for k in reported("Choosing k", ks, len(ks)):
        own = deepcopy(rng)
        with unreported():
            found = analysis.solve(k, own, callbacks, or_fewer=k > ks[0])
        search = found.search
        if search.objective.n_clusters < k:  # the base partitions tell no more rows apart
            break
        scores[k] = search.score
        if best is None or search.objective.sign * (search.score - best.search.score) > 0:
            best, state = found, own.bit_generator.state
    assert best is not None
    rng.bit_generator.state = state
    return best, scores


def _in_one_search(
    analysis: Analysis, ks: list[int], rng: np.random.Generator, callbacks: list[Callback]
) -> tuple[Found, dict[int, float]]:
    """On individuals that differ in k. A front leads with the best on its first objective."""
    found = analysis.solve(ks[-1], rng, callbacks, smaller_ks=ks[:-1])
    scores = {one.n_clusters: one.fitness.values[0] for one in reversed(found.search.front)}
    return found, scores or {found.search.best.n_clusters: found.search.score}
