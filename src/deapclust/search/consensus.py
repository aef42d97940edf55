"""The problem of merging an ensemble into one partition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deapclust._base.arrays import Data
from deapclust._base.errors import InputError, choose
from deapclust._base.interrupts import interruptible
from deapclust._base.limits import check_population, check_row_table
from deapclust.adapters.toolbox import OPERATOR_SETS, build_toolbox
from deapclust.algorithms import Algorithm
from deapclust.algorithms.budget import with_blind_mutation
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.algorithms.run import Callback
from deapclust.constraints.constraints import Constraints
from deapclust.custom_operators import pareto_front
from deapclust.ensembles.ensemble import Ensemble
from deapclust.generation.base_partitions import BasePartitions
from deapclust.objectives import can_merge_exactly, ignores_junk, kinds_of
from deapclust.partitions.alignment import number_by_size
from deapclust.partitions.sequences import fitted_genes
from deapclust.search.baselines import BASELINES
from deapclust.search.method import Method
from deapclust.search.problem import Problem, Result
from deapclust.search.settings import SETTINGS
from deapclust.search.shortcuts import Settled, is_large, search_on_sample


@dataclass(frozen=True, eq=False)
class ConsensusProblem(Problem):
    """An ensemble; features and true classes, for objectives that need them; and its origin."""

    ensemble: Ensemble
    X: Data = None
    truth: Data = None
    base: BasePartitions | None = None
    constraints: Constraints | None = None
    # The search may choose one of these in place of the k that it is given.
    smaller_ks: Sequence[int] = ()

    algorithms = ALGORITHMS
    baselines = BASELINES
    default_algorithm, default_objective = "ga", "information"

    @staticmethod
    def settle(algorithm: Algorithm, objective: Any, operators: str) -> tuple[str, Any, Any]:
        choose("operator set", operators, OPERATOR_SETS)
        first, *others = algorithm.needs.objectives
        if isinstance(objective, list | tuple) and len(objective) == 1:
            (objective,) = objective
        if not isinstance(objective, list | tuple):
            objective = (objective or first, *others) if others else objective or first
        elif not others and not algorithm.is_users:
            raise InputError("this algorithm takes one objective; for more, use nsga2 or nsga3")
        defaults = algorithm.defaults(operators)
        if operators == "memetic" and not can_merge_exactly(objective):
            defaults = with_blind_mutation(defaults)
        return operators, objective, defaults

    @staticmethod
    def check_size(method: Method, n_rows: int, k: int) -> None:
        """Refuse what is past an objective's limit, or too large a table of rows by clusters."""
        kinds: list[Any] = [kind for kind in kinds_of(method.objective) if isinstance(kind, type)]
        for kind in kinds:
            kind.check_rows(n_rows)
        has_table = method.algorithm.needs.row_tables
        if method.is_memetic:  # a search of the votes alone holds a table of a sample
            has_table |= any(kind.row_tables for kind in kinds)
            has_table &= method.may_read_features
        if has_table:
            check_row_table(n_rows, k)

    @interruptible()
    def search(
        self, method: Method, k: int, rng: np.random.Generator, callbacks: list[Callback]
    ) -> Result:
        ensemble, ks = self._ensemble_for(method, k), [*self.smaller_ks, k]
        X = self.X if method.may_read_features else None  # so that the result need not hold them
        toolbox = build_toolbox(
            ensemble, ks, method.objective, method.operators, X, self.truth, rng, self.constraints
        )
        ensemble, objective, front = toolbox.ensemble, toolbox.objective, []
        if _may_settle(method):
            callbacks = [*callbacks, Settled()]
        # Finishing a sample's search on the whole table would take calls past their limit.
        has_few_calls = objective.counts_calls and method.budget.stop.evaluations
        may_sample = method.is_memetic and objective.votes_only and not has_few_calls
        if may_sample and len(ks) == 1 and is_large(ensemble, k):
            check_population(method.budget.population, min(len(ensemble), SETTINGS.search_rows))
            best, logbook = search_on_sample(toolbox, method, callbacks)
        else:
            check_population(method.budget.population, len(ensemble))
            population, logbook = method.run(toolbox, method.budget, callbacks)
            best = population[0]
            if len(best.fitness.values) > 1:
                front = pareto_front(population)
                best = objective.compromise(front)
        if len(ks) > 1:
            objective = objective.resized(best.n_clusters, objective.meter)
        objective, genes = fitted_genes(best, objective)  # a user's loop may split equal rows
        genes = number_by_size(genes, objective.n_clusters, objective.ensemble.counts)
        is_scored = objective.counts_calls and best.fitness.valid
        score = best.fitness.values[0] if is_scored else objective.score(genes)
        return Result(objective.individual(genes), score, objective, logbook, front)

    def _ensemble_for(self, method: Method, k: int) -> Ensemble:
        if self.constraints and self.constraints.has_pairs:  # they may side with an outvoted member
            return self.ensemble
        if k == 1 or not ignores_junk(method.objective):
            return self.ensemble
        clean = self.ensemble.without_junk()
        return clean if clean.n_distinct_rows >= k else self.ensemble


def _may_settle(method: Method) -> bool:
    """A budget that the user gave is spent as given, and so is that of their own algorithm."""
    is_usual = method.budget.is_default and not method.algorithm.is_own_loop
    return is_usual and method.is_memetic and can_merge_exactly(method.objective)
