"""The problem of the least sum of squares."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import issparse

from deapclust._base.arrays import Matrix
from deapclust._base.errors import InputError
from deapclust._base.interrupts import interruptible
from deapclust._base.limits import check_population, check_row_table
from deapclust.adapters.kmeans_toolbox import make_kmeans_objective, toolbox_for
from deapclust.algorithms import Algorithm
from deapclust.algorithms.registry import KMEANS_ALGORITHMS
from deapclust.algorithms.run import Callback
from deapclust.partitions.alignment import number_by_size
from deapclust.partitions.sequences import fitted_genes
from deapclust.search.kmeans_pilot import founders_agree, gains_are_slight, is_long, pilot
from deapclust.search.method import Method
from deapclust.search.problem import Problem, Result

# The search copies its points a few times.
MAX_DENSE_CELLS = 100_000_000


def dense_features(X: Matrix) -> Matrix:
    """k-means works on dense rows, so a sparse matrix is filled in if it is small enough."""
    if not issparse(X):
        return X
    n_rows, n_features = X.shape
    if n_rows * n_features > MAX_DENSE_CELLS:
        raise InputError(
            f"k-means needs dense features, and {n_rows:,} rows times {n_features:,} features is "
            f"over its limit of {MAX_DENSE_CELLS:,} for sparse data; use an embedding "
            "(--embedding), or `deapclust cluster`"
        )
    return X.toarray()


@dataclass(frozen=True, eq=False)
class KMeansProblem(Problem):
    X: Matrix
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

    @interruptible()
    def search(
        self, method: Method, k: int, rng: np.random.Generator, callbacks: list[Callback]
    ) -> Result:
        problem = make_kmeans_objective(dense_features(self.X), k, self.sample_weight)
        toolbox = toolbox_for(problem, method.operators, rng)
        if start := method.algorithm.needs.kmeans_start:
            toolbox.register("population", start, problem=problem, rng=toolbox.rng)
        objective, budget = toolbox.objective, method.budget
        check_population(budget.population, len(objective.points))
        if method.algorithm.needs.row_tables:
            check_row_table(len(objective.points), k)
        if method.stop is None and (effort := method.algorithm.needs.effort):
            budget = budget.within(effort, objective.points.shape, k)
        if method.algorithm.needs.matures_founders and method.budget.is_default:
            callbacks = [*callbacks, founders_agree]
            if is_long(problem):
                founders, budget = pilot(problem, method, budget, toolbox.rng)
                toolbox.register("population", lambda _: founders)
                method = method.with_params({"patience": 0})  # they have matured
                callbacks.append(gains_are_slight)
        (best, *_), logbook = method.run(toolbox, budget, callbacks)
        objective, genes = fitted_genes(best, objective)  # a user's loop may split equal rows
        genes = number_by_size(genes, k, objective.weights)
        return Result(objective.individual(genes), best.fitness.values[0], objective, logbook)
