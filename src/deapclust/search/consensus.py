"""The problem of merging an ensemble into one partition."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from deapclust._base.errors import InputError, choose
from deapclust.adapters.toolbox import OPERATOR_SETS, make_toolbox
from deapclust.algorithms import Stop
from deapclust.algorithms.budget import with_blind_mutation
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.algorithms.run import Callback
from deapclust.custom_operators import pareto_front
from deapclust.generation.base_partitions import BasePartitions
from deapclust.objectives import ObjectiveChoice, can_merge_exactly, kinds_of
from deapclust.partitions import Ensemble
from deapclust.partitions.alignment import number_by_size
from deapclust.search.baselines import BASELINES
from deapclust.search.large_tables import is_large, search_on_sample
from deapclust.search.method import Method
from deapclust.search.problem import Problem, Result


@dataclass(frozen=True, eq=False)
class ConsensusProblem(Problem):
    """An ensemble; features and true classes, for objectives that need them; and its origin."""

    ensemble: Ensemble
    X: Any = None
    truth: Any = None
    base: BasePartitions | None = None

    algorithms = ALGORITHMS
    baselines = BASELINES
    default_objective = "information"

    @staticmethod
    def method(
        algorithm: str | None = None,
        objective: ObjectiveChoice | None = None,
        operators: str = "memetic",
        params: Mapping[str, Any] | None = None,
        stop: Stop | None = None,
    ) -> Method:
        choose("operator set", operators, OPERATOR_SETS)
        name = "ga" if algorithm is None else algorithm
        declared = choose("algorithm", name, ALGORITHMS)
        objective = _objective_for(name, declared.needs.objectives, objective)
        defaults = declared.defaults(operators)
        if operators == "memetic" and not can_merge_exactly(objective):
            defaults = with_blind_mutation(defaults)
        return Method(name, declared, operators, objective, defaults, params or {}, stop)

    def search(
        self, method: Method, k: int, rng: np.random.Generator, callbacks: list[Callback]
    ) -> Result:
        ensemble = self._ensemble_for(method, k)
        toolbox = make_toolbox(
            ensemble, k, method.objective, method.operators, self.X, self.truth, rng
        )
        objective, front = toolbox.objective, []
        if method.operators == "memetic" and objective.votes_only and is_large(ensemble, k):
            best, logbook = search_on_sample(toolbox, method, callbacks)
        else:
            population, logbook = method.run(toolbox, method.budget, callbacks)
            best = population[0]
            if len(best.fitness.values) > 1:
                front = pareto_front(population)
                best = objective.compromise(front)
        genes = number_by_size(best.genes, k, objective.ensemble.counts)
        return Result(
            objective.individual(genes), objective.score(genes), objective, logbook, front
        )

    def _ensemble_for(self, method: Method, k: int) -> Ensemble:
        kinds = kinds_of(method.objective)
        if k == 1 or not all(getattr(kind, "ignores_junk", False) for kind in kinds):
            return self.ensemble
        clean = self.ensemble.without_junk()
        return clean if clean.n_distinct_rows >= k else self.ensemble


def _objective_for(algorithm: str, defaults: tuple[str, ...], given: ObjectiveChoice | None) -> Any:
    """The given objectives, and the algorithm's defaults for any further ones that it takes."""
    first, *others = defaults
    if not isinstance(given, list | tuple):
        return (given or first, *others) if others else given or first
    if not others:
        raise InputError(f"{algorithm} takes one objective; for two, use the algorithm nsga2")
    return given
