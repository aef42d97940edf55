"""The Method: an algorithm, its operators, its parameters and its budget, settled once."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from deap import creator
from deap.base import Toolbox
from deap.tools import HallOfFame

from deapclust._base.errors import InputError
from deapclust._base.randomness import peek_seed, seeded_in_turn
from deapclust.adapters.loops import run_watched
from deapclust.algorithms import Algorithm, Stop
from deapclust.algorithms.budget import Budget, settle_budget
from deapclust.algorithms.run import Callback, Outcome
from deapclust.custom_operators import select_best
from deapclust.objectives import ObjectiveChoice, is_supervised, kinds_of
from deapclust.partitions import Individual
from deapclust.partitions.sequences import same_partition


@dataclass(frozen=True, eq=False)
class Method:
    """How to search. A Problem's `method` makes one from a user's choices.

    It holds the algorithm itself, so that a worker needs no plugin file.
    """

    name: str
    algorithm: Algorithm
    operators: str
    objective: ObjectiveChoice
    # Each parameter's default under these operators and this objective.
    defaults: Mapping[str, Any]
    # As the user gave them.
    params: Mapping[str, Any]
    stop: Stop | None
    # What the algorithm is run with.
    budget: Budget = field(init=False)
    settings: Mapping[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        given = self.algorithm.checked(self.params, self.defaults)
        settings, spent = {**self.defaults, **given}, self.algorithm.budget_parameters
        defaults = {name: self.defaults[name] for name in spent}
        budget = settle_budget(
            defaults, {name: given[name] for name in spent if name in given}, self.stop
        )
        own = {name: value for name, value in settings.items() if name not in spent}
        object.__setattr__(self, "budget", budget)
        object.__setattr__(self, "settings", own)

    def __getstate__(self) -> dict[str, Any]:
        """A user's code finds its classes in `creator`. Unpickling them puts them in a worker's."""
        created = [each for each in vars(creator).values() if isinstance(each, creator.MetaCreator)]
        return vars(self) | {"_created": created if self.runs_users_code else []}

    @property
    def supervised(self) -> bool:
        return is_supervised(self.objective)

    @property
    def is_memetic(self) -> bool:
        """Whether its operators improve what they make, which sampling and early ends rely on."""
        return self.operators == "memetic"

    @property
    def may_read_features(self) -> bool:
        return not all(getattr(kind, "votes_only", False) for kind in kinds_of(self.objective))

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
        algorithm, winners = self.algorithm, HallOfFame(1, same_partition)
        offered: Any = {"stop": budget.stop, "halloffame": winners, "callbacks": callbacks}
        taken = {name: offered.pop(name) for name in list(offered) if algorithm.takes(name)}
        search = partial(algorithm.function, **taken, **self.settings)
        if "stop" in offered:
            search = partial(run_watched, search, **offered)
        with seeded_in_turn(peek_seed(toolbox.rng)) if algorithm.is_users else nullcontext():
            population = toolbox.population(budget.population)
            toolbox.objective.meter.setup_work = toolbox.objective.work
            population, logbook = search(population, toolbox)
        population = [*winners, *population]
        for place, found in enumerate(population):  # a user's algorithm may leave any of it undone
            individual = population[place] = _as_ours(found, toolbox)
            toolbox.repair(individual)
            if not individual.fitness.valid:
                individual.fitness.values = toolbox.evaluate(individual)
        return select_best(population, len(population)), logbook


def _as_ours(individual: Any, toolbox: Toolbox) -> Individual:
    """A user's algorithm may work on a class of its own, and so on other genes or weights."""
    if type(individual) is Individual and individual.row_of is not None:
        return individual
    ours: Individual = toolbox.objective.individual(individual)
    return ours
