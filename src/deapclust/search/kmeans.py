"""The problem of the least sum of squares."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from deapclust._base.errors import InputError
from deapclust.adapters.kmeans_toolbox import make_kmeans_toolbox
from deapclust.algorithms import Algorithm
from deapclust.algorithms.registry import KMEANS_ALGORITHMS
from deapclust.algorithms.run import Callback
from deapclust.partitions.alignment import number_by_size
from deapclust.search.method import Method
from deapclust.search.problem import Problem, Result


@dataclass(frozen=True, eq=False)
class KMeansProblem(Problem):
    X: Any
    sample_weight: Any = None

    algorithms = KMEANS_ALGORITHMS
    baselines: ClassVar[dict[str, Any]] = {}
    default_algorithm, default_objective = "memetic", "sse"

    @staticmethod
    def settle(algorithm: Algorithm, objective: Any, operators: str) -> tuple[str, Any, Any]:
        """Each algorithm has operators of its own, so `operators` is not read."""
        if getattr(objective, "name", objective) not in (None, "sse"):
            raise InputError(f"k-means minimises sse; it cannot take the objective {objective!r}")
        own = algorithm.needs.kmeans_operators
        return own, "sse", algorithm.defaults(own)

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
