"""The Method: an algorithm, its operators, its parameters and its budget, settled once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from deap.base import Toolbox
from deap.tools import HallOfFame

from deapclust._base.errors import InputError
from deapclust.algorithms import Algorithm, Stop
from deapclust.algorithms.budget import BUDGET_PARAMETERS, Budget, settle_budget
from deapclust.algorithms.run import Callback, Outcome
from deapclust.custom_operators import select_best
from deapclust.objectives import ObjectiveChoice, is_supervised, kinds_of


@dataclass(frozen=True, eq=False)
class Method:
    """How to search. A Problem's `method` makes one from a user's choices.

    It holds the algorithm itself, so that a worker needs no plugin file.

    Attributes
    ----------
    params, stop
        As the user gave them.
    defaults : dict
        Each parameter's default under these operators and this objective.
    budget, settings
        What the algorithm is run with.
    """

    name: str
    algorithm: Algorithm
    operators: str
    objective: ObjectiveChoice
    defaults: Mapping[str, Any]
    params: Mapping[str, Any]
    stop: Stop | None
    budget: Budget = field(init=False)
    settings: Mapping[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        given = self.algorithm.checked(self.params, self.defaults)
        takes_stop = self.algorithm.takes("stop")
        budget = settle_budget(self.defaults, given, self.stop, takes_stop)
        settings = {**self.defaults, **given}
        # An algorithm that takes no `stop` may have a limit of its own under the same name.
        spent = BUDGET_PARAMETERS if takes_stop else ["population"]
        own = {name: value for name, value in settings.items() if name not in spent}
        object.__setattr__(self, "budget", budget)
        object.__setattr__(self, "settings", own)

    @property
    def supervised(self) -> bool:
        return is_supervised(self.objective)

    @property
    def runs_users_code(self) -> bool:
        modules = (kind.__module__ for kind in kinds_of(self.objective))
        return self.algorithm.is_users or not all(m.startswith("deapclust.") for m in modules)

    def with_params(self, params: Mapping[str, Any]) -> "Method":
        return replace(self, params={**self.params, **params})

    def check_truth(self, truth: object) -> None:
        if self.supervised and truth is None:
            raise InputError(
                f"the objective {self.objective!r} needs the true classes (truth, y, --truth)"
            )

    def run(self, toolbox: Toolbox, budget: Budget, callbacks: list[Callback]) -> Outcome:
        """Returns the best individual ever with the last population, best first; and the log."""
        winners = HallOfFame(1)
        offered = {"stop": budget.stop, "halloffame": winners, "callbacks": callbacks}
        options = {name: value for name, value in offered.items() if self.algorithm.takes(name)}
        population, logbook = self.algorithm.function(
            toolbox.population(budget.population), toolbox, **options, **self.settings
        )
        population = [*winners, *population]
        for individual in population:  # a user's algorithm may leave either undone
            toolbox.repair(individual)
            if not individual.fitness.valid:
                individual.fitness.values = toolbox.evaluate(individual)
        return select_best(population, len(population)), logbook
