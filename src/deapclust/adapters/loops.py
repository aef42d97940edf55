"""Holding a user's code to a Stop. Each score that it asks of the objective is counted."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self, Unpack

from deap.tools import Logbook

from deapclust._base.errors import InputError
from deapclust._base.meter import Meter
from deapclust.adapters.seeded_toolbox import SeededToolbox
from deapclust.algorithms import Parameter
from deapclust.algorithms.run import Callback, Outcome, Population, Run, RunOptions
from deapclust.custom_operators import pareto_front
from deapclust.partitions import Individual
from deapclust.partitions.sequences import as_individual, check_direction

Loop = Callable[[Population, SeededToolbox], Outcome]


class _Stopped(BaseException):
    """Leaves the loop. It is no Exception, so that the loop's own handlers let it pass."""


class Watch(Run):
    """The Run around a user's loop, which may hold any number of Runs of its own.

    An iteration is one of theirs, one `map` of `evaluate`, or a population's worth of single calls.
    `default_of` gives a built-in's parameter its value, if the loop calls one and leaves that out.
    """

    def __init__(
        self,
        toolbox: SeededToolbox,
        default_of: Callable[[str, Parameter], Any],
        knows_stop: bool,
        **options: Unpack[RunOptions],
    ) -> None:
        super().__init__(toolbox, **options)
        self._default_of, self._knows_stop = default_of, knows_stop
        # What the built-in algorithms inside the loop were run with.
        self.settings: dict[str, Any] = {}
        self._weights = toolbox.objective.new_fitness().weights
        self._front: Population = []
        self._scored: Population = []
        # Whether the loop has passed our stop to a Run, which then counts the iterations.
        self._is_led = False

    def run(self, loop: Loop, population: Population) -> Outcome:
        """Run the loop until it ends or a limit is reached. Returns all that may be the best."""
        self.size, toolbox, own_logbook = len(population), _WatchedToolbox(self), None
        try:
            outcome = loop(population, toolbox)
            self._check(outcome)
            population, own_logbook = outcome
            if unscored := [one for one in population if not one.fitness.valid]:
                scored = [one for one in population if one.fitness.valid]
                self._front = pareto_front(self._front + list(map(self._ours, scored)))
                population = []
                toolbox.map(toolbox.evaluate, unscored)
        except _Stopped:
            population = self.population
        finally:
            self._meter.lift_limits()
        self._end_iteration()
        found = [*self._front, *(one for one in population if one.fitness.valid)]
        return found, _merged(self.logbook, own_logbook)

    def settle(self, parameters: Mapping[str, Parameter], given: dict[str, Any]) -> dict[str, Any]:
        """The keywords for a built-in algorithm: it gets the defaults that it would have alone."""
        defaults = {name: self._default_of(name, each) for name, each in parameters.items()}
        self.settings |= {name: given.get(name, value) for name, value in defaults.items()}
        return defaults | given

    def follow(self, inner: Run) -> Callback:
        """Leave a Run inside the loop only what remains of the budget, and log its iterations."""
        self._end_iteration()
        self._is_led |= self._knows_stop and inner.stop is self.stop
        self._start_iteration()
        if not self.evaluations:
            inner.work = self.work  # that of making the first population
        before = {"evaluations": self.evaluations, "work": self.work - inner.work}
        for name, spent in before.items():
            if limit := getattr(self.stop, name):
                left = min(limit - spent, getattr(inner.stop, name) or limit)
                inner.stop = replace(inner.stop, **{name: left})
        return partial(self._log_iteration_of, before["evaluations"], before["work"])

    def _log_iteration_of(self, evaluations: int, work: int, inner: Run) -> bool:
        for its_evaluations, its_work, score in inner.trace:
            if not self.trace or self._weights[0] * (score - self.trace[-1][2]) > 0:
                self.trace.append((evaluations + its_evaluations, work + its_work, score))
        self.size, self.memory, self.iteration = inner.size, inner.memory, len(self.logbook)
        self._keep_scored()
        self.record(inner.population, advanced=inner.stagnation == 0 < inner.iteration)
        return not self._may_go_on()

    def map(self, map_: Callable[[Population], Iterable[Any]], individuals: Population) -> Any:
        for individual in individuals[:1]:
            check_direction(individual, self._weights)
        if self._meter.is_prepaid:
            return map_(individuals)
        if not self._is_led:
            self._end_iteration()
        self._start_iteration()
        afforded = individuals[: self.affordable(len(individuals))]
        scores = self._count(afforded, partial(map_, afforded))
        if len(afforded) < len(individuals):
            raise _Stopped
        if not self._is_led and (self._scored or self.logbook):
            self._record()
        return scores

    def evaluate(self, evaluate: Callable[[Individual], Any], individual: Individual) -> Any:
        if self._meter.is_prepaid:
            return evaluate(individual)
        check_direction(individual, self._weights)
        if not self._scored:
            self._start_iteration()
        elif self.is_exhausted():
            raise _Stopped
        (values,) = self._count([individual], lambda: [evaluate(individual)])
        if not self._is_led and len(self._scored) >= self.size:
            self._record()
        return values

    def _may_go_on(self) -> bool:
        if self._is_led or not self.logbook:
            return not (self._interrupted or self.is_exhausted())
        self.iteration = len(self.logbook) - 1
        return self.continues()

    def _start_iteration(self) -> None:
        if not self._may_go_on():
            raise _Stopped

    def _end_iteration(self) -> None:
        if self._scored:
            self._record()

    def _ours(self, individual: Any) -> Individual:
        return as_individual(individual, self.toolbox.objective)

    def _count(self, individuals: Population, score: Callable[[], Iterable[Any]]) -> list[Any]:
        copies = list(map(self._ours, individuals))
        scores = self.count(copies, score)
        self._scored += copies
        return scores

    def _keep_scored(self) -> Population:
        scored, self._scored = self._scored, []
        self._front = pareto_front(self._front + scored)
        return scored

    def _record(self) -> None:
        known = {one.fitness.wvalues for one in self._front}
        scored, self.iteration = self._keep_scored(), len(self.logbook)
        # Under one objective the Run sees a gain itself, and ignores rounding errors.
        is_new = (one.fitness.wvalues not in known for one in self._front)
        self.record(scored, len(self._weights) > 1 and any(is_new))

    def _check(self, outcome: Any) -> None:
        if not isinstance(outcome, tuple | list) or len(outcome) != 2:
            raise InputError("the algorithm must return (population, logbook), as DEAP's loops do")
        for one in outcome[0]:  # it may have scored only their genes
            check_direction(one, self._weights)
        has_scores = any(one.fitness.valid for one in outcome[0])
        if has_scores and not self.evaluations and (self.stop.evaluations or self.stop.work):
            raise InputError(
                "the algorithm scored its individuals without the toolbox that it was given, so "
                "its work cannot be limited; let it call toolbox.evaluate"
            )


class _WatchedEvaluate:
    __slots__ = ("_evaluate", "_watch")  # a toolbox would copy a __dict__, and a pool pickle it

    def __init__(self, evaluate: Callable[[Individual], Any], watch: Watch) -> None:
        self._evaluate, self._watch = evaluate, watch

    def __call__(self, individual: Individual) -> Any:
        return self._watch.evaluate(self._evaluate, individual)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (self._evaluate,)  # a worker only evaluates

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # a copy would spend from a budget of its own


def _counted(evaluate: Callable[[Individual], Any], meter: Meter, individual: Individual) -> Any:
    """So that an `evaluate` of the user's which calls ours many times counts for as many."""
    before = meter.evaluations
    values = evaluate(individual)
    meter.evaluations = max(meter.evaluations, before + 1)
    return values


class _WatchedObjective:
    """Stands for the objective. Its own calls of `score`, as in a local search, count as usual."""

    def __init__(self, watch: Watch) -> None:
        objective = watch.toolbox.objective
        counted = partial(_counted, watch.toolbox.evaluate, objective.meter)
        vars(self).update(
            watch=watch, unwatched=objective, evaluate=_WatchedEvaluate(counted, watch)
        )

    def score(self, genes: Any) -> Any:
        return self.evaluate(genes)[0]

    def move_deltas(self, genes: Any, row: int) -> Any:
        return type(self.unwatched).move_deltas(self, genes, row)  # it may call `score`

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unwatched, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.unwatched, name, value)

    def __len__(self) -> int:
        return len(self.unwatched)

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return copy, (self.unwatched,)

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class _WatchedToolbox(SeededToolbox):
    """A copy of a toolbox. It stays watched when the loop registers its own `map` or `evaluate`."""

    def __init__(self, watch: Watch) -> None:
        objective = _WatchedObjective(watch)
        own = {"objective": objective, "evaluate": partial(objective.evaluate), "stop": watch.stop}
        self.__dict__ = vars(watch.toolbox) | own

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "evaluate":
            value = partial(_WatchedEvaluate(value, self.objective.watch))
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return SeededToolbox, (), self.__getstate__()

    def __deepcopy__(self, memo: Any) -> Self:
        return copy(self)

    def _map_by(
        self, map_: Callable[..., Any], function: Any, *iterables: Iterable[Any], **options: Any
    ) -> Any:
        mapping = partial(super()._map_by, map_, function, **options)
        if function is self.evaluate:
            return self.objective.watch.map(mapping, list(*iterables))
        return mapping(*iterables)


def _merged(watched: Logbook, own: Logbook | None) -> Logbook:
    """The loop's own logbook if it has a curve and the true counts; else ours, with its columns."""
    if not own:
        return watched
    if "best" in own[0] and own.select("nevals") == watched.select("nevals"):
        return own
    if len(own) == len(watched):
        for record, theirs in zip(watched, own, strict=True):
            record.update(theirs, nevals=record["nevals"])  # it may not see every call
        watched.header = list(dict.fromkeys([*watched.header, *(own.header or own[0])]))
        watched.chapters = own.chapters
    return watched
