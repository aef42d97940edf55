"""Checking how a consensus is to be searched for, before any slow work starts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from deapclust._base.errors import InputError, choose
from deapclust.adapters.toolbox import OPERATOR_SETS
from deapclust.algorithms import Stop
from deapclust.algorithms.parameters import Search
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.objectives import ObjectiveChoice, can_merge_exactly, is_supervised

# Where the objective cannot steer the mutation, a gain is rarer, so the search waits longer.
BLIND_STAGNATION = 30


@dataclass(frozen=True)
class Settings:
    search: Search
    objective: ObjectiveChoice
    operators: str
    supervised: bool
    has_default_budget: bool


def check_settings(
    algorithm: str = "ga",
    objective: ObjectiveChoice | None = None,
    operators: str = "memetic",
    params: Mapping[str, Any] | None = None,
    stop: Stop | None = None,
    has_truth: bool = False,
) -> Settings:
    choose("operator set", operators, OPERATOR_SETS)
    declaration = choose("algorithm", algorithm, ALGORITHMS)
    search = declaration.configure(operators, params, stop)
    if algorithm == "nsga2" and not isinstance(objective, list | tuple):
        objective = (objective or "ari", "ari_spread")
    elif algorithm != "nsga2" and isinstance(objective, list | tuple):
        raise InputError(f"{algorithm} takes one objective; for two, use the algorithm nsga2")
    objective = objective or "information"
    supervised = is_supervised(objective)
    if supervised and not has_truth:
        raise InputError(f"the objective {objective!r} needs the true classes (truth, y, --truth)")
    usual = declaration.configure(operators, None, None)
    has_default_budget = stop is None and (search.size, search.stop) == (usual.size, usual.stop)
    is_default_patience = stop is None and "stagnation" not in (params or {})
    if operators == "memetic" and is_default_patience and not can_merge_exactly(objective):
        patience = search.stop.stagnation and max(search.stop.stagnation, BLIND_STAGNATION)
        search = replace(search, stop=replace(search.stop, stagnation=patience))
    return Settings(search, objective, operators, supervised, has_default_budget)
