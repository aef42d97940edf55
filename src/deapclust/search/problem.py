"""The one way to run a search: `solve(problem, method, k, seed)` gives a Result."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from deap.tools import Logbook

from deapclust._base.arrays import Labels
from deapclust._base.entry_points import look_up
from deapclust._base.randomness import Seed, make_rng
from deapclust.algorithms import Algorithm, Stop
from deapclust.algorithms.run import Callback, as_callbacks
from deapclust.objectives import ObjectiveChoice
from deapclust.partitions import Individual
from deapclust.search.method import Method


@dataclass(frozen=True, eq=False)
class Result:
    """What a search found."""

    # The winner, with its clusters numbered by falling size.
    best: Individual
    score: float
    # What scored it, over all rows.
    objective: Any
    logbook: Logbook
    # The Pareto front, under several objectives.
    front: Sequence[Individual] = ()

    @property
    def labels(self) -> Labels:
        return self.best.labels

    @property
    def work(self) -> int:
        return int(self.objective.work)


class Problem(ABC):
    """Data that is ready to be searched. Each kind declares the methods that can solve it."""

    algorithms: ClassVar[dict[str, Algorithm]]
    baselines: ClassVar[Mapping[str, Any]]
    default_algorithm: ClassVar[str]
    default_objective: ClassVar[str]

    @classmethod
    def method(
        cls,
        algorithm: str | None = None,
        objective: ObjectiveChoice | None = None,
        operators: str = "memetic",
        params: Mapping[str, Any] | None = None,
        stop: Stop | None = None,
    ) -> Method:
        """Check a user's choices and fill in the defaults, before any slow work starts."""
        name = cls.default_algorithm if algorithm is None else algorithm
        declared = look_up("algorithm", name, cls.algorithms)
        operators, objective, defaults = cls.settle(declared, objective, operators)
        return Method(name, declared, operators, objective, defaults, params or {}, stop)

    @staticmethod
    @abstractmethod
    def settle(algorithm: Algorithm, objective: Any, operators: str) -> tuple[str, Any, Any]:
        """The operators, the objective and the parameters' defaults for this kind of problem."""

    @abstractmethod
    def search(
        self, method: Method, k: int, rng: np.random.Generator, callbacks: list[Callback]
    ) -> Result:
        """See `solve`."""


def solve(
    problem: Problem, method: Method, k: int, seed: Seed = 0, callbacks: Iterable[Callback] = ()
) -> Result:
    """The best partition into k clusters that the method finds."""
    return problem.search(method, k, make_rng(seed), as_callbacks(callbacks))
