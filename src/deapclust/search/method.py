"""The Method: an algorithm, its operators, its parameters and its budget, settled once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from deap import creator
from deap.base import Toolbox
from deap.tools import HallOfFame

from deapclust._base.errors import InputError, choose
from deapclust._base.randomness import peek_seed, seeded_in_turn
from deapclust.adapters.loops import Watch
from deapclust.algorithms import Algorithm, Parameter, Stop
from deapclust.algorithms.budget import NO_LIMIT, Budget, settle_budget
from deapclust.algorithms.run import Callback, Outcome, Population
from deapclust.custom_operators import select_best
from deapclust.objectives import ObjectiveChoice, is_supervised, kinds_of
from deapclust.partitions.sequences import as_individual, same_partition
from deapclust.search.slots import DEFAULT, Operator, fill_slots, slots_of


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
    # As the user gave them, but an operator has been looked up.
    params: Mapping[str, Any]
    stop: Stop | None
    # What the algorithm is run with.
    budget: Budget = field(init=False)
    settings: Mapping[str, Any] = field(init=False)
    # The operators that replace the toolbox's own, and their arguments.
    slots: Mapping[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.params, Mapping):
            raise InputError(
                f"params must be a dict such as {{'population': 30}}, not {self.params!r}"
            )
        slots = self._given_slots()
        others = {name: value for name, value in self.params.items() if name not in slots}
        given = self.algorithm.checked(others, self.defaults)
        settings, spent = {**self.defaults, **given}, self.algorithm.budget_parameters
        defaults = {name: self.defaults[name] for name in spent}
        budget = settle_budget(
            defaults, {name: given[name] for name in spent if name in given}, self.stop
        )
        vars(self).update(
            params={**self.params, **slots},
            budget=budget,
            settings={name: value for name, value in settings.items() if name not in spent},
            slots={name: value for name, value in slots.items() if value != DEFAULT},
        )

    def _given_slots(self) -> dict[str, Any]:
        slots, known = {}, dict.fromkeys([*self.algorithm.parameters, *slots_of(self.algorithm)])
        for name, value in self.params.items():
            slot, _, argument = str(name).partition(".")
            choose("parameter", slot, known)
            if argument and self.params.get(slot, DEFAULT) == DEFAULT:
                raise InputError(f"{name} is an operator's argument, so name one for {slot}")
            if slot not in self.algorithm.parameters:
                slots[name] = value if argument else Operator.of(slot, value)
        return slots

    def __getstate__(self) -> dict[str, Any]:
        """A user's code finds its classes in `creator`. Unpickling them puts them in a worker's."""
        created = [each for each in vars(creator).values() if isinstance(each, creator.MetaCreator)]
        return vars(self) | {"_created": created if self.users_code else []}

    @property
    def supervised(self) -> bool:
        return is_supervised(self.objective)

    @property
    def is_memetic(self) -> bool:
        """Whether its operators improve what they make, which sampling and early ends rely on."""
        return self.operators == "memetic" and self.slots.keys().isdisjoint(["refine", "improve"])

    @property
    def may_read_features(self) -> bool:
        return not all(getattr(kind, "votes_only", False) for kind in kinds_of(self.objective))

    @property
    def users_code(self) -> list[Any]:
        """The algorithm, operators and objectives that do not come from this package."""
        operators = [each.function for each in self.slots.values() if isinstance(each, Operator)]
        parts = (*operators, *kinds_of(self.objective))
        foreign = [each for each in parts if not each.__module__.startswith("deapclust.")]
        return [self.algorithm.function] * self.algorithm.is_users + foreign

    @property
    def in_effect(self) -> dict[str, Any]:
        """Every parameter's value, given or not. A limit that does not hold is left out."""
        limits = self.budget.stop.limits | {"population": self.budget.population}
        spent = (name for name in self.algorithm.budget_parameters if name in limits)
        budget = {name: limits[name] for name in spent if limits[name] != NO_LIMIT}
        return {**budget, **self.settings, **self.slots}

    def with_params(self, params: Mapping[str, Any]) -> "Method":
        return replace(self, params={**self.params, **params})

    def check_truth(self, truth: object) -> None:
        if self.supervised and truth is None:
            raise InputError(
                f"the objective {self.objective!r} needs the true classes (truth, y, --truth)"
            )

    def run(self, toolbox: Toolbox, budget: Budget, callbacks: list[Callback]) -> Outcome:
        """Returns the best individual ever with the last population, best first; and the log."""
        winners = HallOfFame(1, same_partition)
        options: Any = {"stop": budget.stop, "halloffame": winners, "callbacks": callbacks}
        population = toolbox.population(budget.population)
        toolbox.objective.meter.setup_work = toolbox.objective.work
        if self.algorithm.is_users or self.slots or not self.algorithm.takes("stop"):
            return self._run_watched(population, toolbox, options)
        population, logbook = self.algorithm.function(
            population, toolbox, **options, **self.settings
        )
        return _best_first([*winners, *population], toolbox), logbook

    def _run_watched(self, population: Population, toolbox: Any, options: Any) -> Outcome:
        algorithm, objective = self.algorithm, toolbox.objective
        own = {
            name: each for name, each in self.settings.items() if name not in algorithm.inherited
        }
        offered = options | {"callbacks": []}  # the watch calls them
        taken = {name: value for name, value in offered.items() if algorithm.takes(name)}

        def default_of(name: str, parameter: Parameter) -> Any:
            if name in algorithm.inherited:
                return self.settings[name]
            return parameter.default_under(self.operators)

        def loop(population: Population, watched: Any) -> Outcome:
            fill_slots(watched, self.slots)
            return algorithm.function(population, watched, **taken, **own)

        with seeded_in_turn(peek_seed(toolbox.rng)):
            watch = Watch(toolbox, default_of, "stop" in taken, **options)
            population, logbook = watch.run(loop, population)
        found = [as_individual(one, objective) for one in (*options["halloffame"], *population)]
        with objective.meter.already_charged(len(found) + 1):  # checking a result is no search
            found = _best_first(found, toolbox)
            if not getattr(objective, "counts_calls", False):  # the loop may have its own scores
                found[0].fitness.values = toolbox.evaluate(found[0])
        return found, logbook


def _best_first(population: Population, toolbox: Toolbox) -> Population:
    for individual in population:  # a user's algorithm may leave a cluster empty
        toolbox.repair(individual)
        if not individual.fitness.valid:
            individual.fitness.values = toolbox.evaluate(individual)
    return select_best(population, len(population))
