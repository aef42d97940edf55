"""The problem of the least sum of squares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from deapclust._base.errors import InputError, choose
from deapclust.adapters.kmeans_toolbox import make_kmeans_toolbox
from deapclust.algorithms import Stop
from deapclust.algorithms.registry import KMEANS_ALGORITHMS
from deapclust.algorithms.run import Callback
from deapclust.objectives import ObjectiveChoice
from deapclust.partitions.alignment import number_by_size
from deapclust.search.method import Method
from deapclust.search.problem import Problem, Result


@dataclass(frozen=True, eq=False)
class KMeansProblem(Problem):
    X: Any
    sample_weight: Any = None

    algorithms = KMEANS_ALGORITHMS
    baselines: ClassVar[dict[str, Any]] = {}
    default_objective = "sse"

    @staticmethod
    def method(
        algorithm: str | None = None,
        objective: ObjectiveChoice | None = None,
        operators: str = "memetic",
        params: Mapping[str, Any] | None = None,
        stop: Stop | None = None,
    ) -> Method:
        """Each algorithm has operators of its own, so `operators` is not read."""
        if getattr(objective, "name", objective) not in (None, "sse"):
            raise InputError(f"k-means minimises sse; it cannot take the objective {objective!r}")
        name = "memetic" if algorithm is None else algorithm
        declared = choose("algorithm", name, KMEANS_ALGORITHMS)
        own = declared.needs.kmeans_operators
        return Method(name, declared, own, "sse", declared.defaults(own), params or {}, stop)

    def search(
        self, method: Method, k: int, rng: np.random.Generator, callbacks: list[Callback]
    ) -> Result:
        toolbox = make_kmeans_toolbox(self.X, k, method.operators, self.sample_weight, rng)
        objective, budget = toolbox.objective, method.budget
        if method.stop is None and (effort := method.algorithm.needs.effort):
            budget = budget.within(effort, objective.points.shape, k)
        (best, *_), logbook = method.run(toolbox, budget, callbacks)
        genes = number_by_size(best.genes, k, objective.weights)
        return Result(objective.individual(genes), best.fitness.values[0], objective, logbook)
