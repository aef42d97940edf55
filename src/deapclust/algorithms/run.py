"""The bookkeeping that all algorithms share: evaluations, the elite, the log and stopping."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from itertools import cycle, islice
from types import SimpleNamespace
from typing import Any, TypeAlias, TypedDict

import numpy as np
from deap.base import Toolbox
from deap.tools import HallOfFame, Logbook, Statistics

from deapclust._base.errors import InputError, listing
from deapclust._base.meter import Meter
from deapclust._base.randomness import Seed, make_rng, reseed
from deapclust.algorithms.budget import Stop
from deapclust.algorithms.checkpoint import Checkpoint
from deapclust.partitions.individual import Individual
from deapclust.partitions.sequences import same_partition

Population: TypeAlias = list[Individual]
Outcome: TypeAlias = tuple[Population, Logbook]
Callback: TypeAlias = Callable[["Run"], object]

# For a toolbox that has no `stop` of its own.
USUAL_STOP = Stop(iterations=200, stagnation=20)
# The ensemble paper ends a search by its iterations alone.
PAPER_STOP = Stop(iterations=200)
# A limit on evaluations is never met if the operators change nothing, as with one cluster.
MAX_IDLE_ITERATIONS = 100
# The attributes of a Run that a checkpoint saves.
_SAVED = (
    *("population", "size", "memory", "iteration", "evaluations", "work", "stagnation", "trace"),
    *("_elite", "_best_value", "_evaluations_logged", "_work_logged", "_work_each", "_idle"),
)


def as_callbacks(callbacks: Iterable[Callback] | Callback) -> list[Callback]:
    return [callbacks] if callable(callbacks) else list(callbacks)


def watch_over(toolbox: Toolbox) -> Any:
    """The `Watch`, if this is the toolbox that a user's registered algorithm was given."""
    return getattr(getattr(toolbox, "objective", None), "watch", None)


class RunOptions(TypedDict, total=False):
    """What every algorithm takes beside its own parameters; see `Run`."""

    stop: Stop
    halloffame: HallOfFame | None
    stats: Statistics | None
    callbacks: Iterable[Callback]
    rng: Seed
    checkpoint: Checkpoint | None


class Run:
    """One search in progress: its evaluations, best individual, logbook and limits.

    Every algorithm passes its ``**options`` to a Run. Callbacks receive it after each iteration.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        Needs `evaluate` and `refine`.
    stop : Stop, optional
        The limits. By default `toolbox.stop`, which is 200 iterations under the published
        consensus operators; without one, `Stop(iterations=200, stagnation=20)`.
    halloffame : deap.tools.HallOfFame, optional
        Kept up to date.
    stats : deap.tools.Statistics, optional
        Added to the logbook. One that is named `best` or `mean` replaces ours.
    callbacks : iterable of callable, default=()
        Functions of the run. One that returns True ends it.
    rng : int or numpy.random.Generator, optional
        The source of all randomness; by default `toolbox.rng`. Any other also seeds
        `toolbox.rng` afresh, so it governs the operators too: the same seed and first
        population give the same run. DEAP's own operators still draw from `random`.
    checkpoint : Checkpoint, optional
        Kept up to date. Unless it is empty, the search resumes from it.

    Attributes
    ----------
    population : list of Individual
        The one last recorded.
    size : int
        The number of individuals that the search began with.
    logbook : deap.tools.Logbook
        For each iteration: `gen`, `nevals`, `best` (so far) and `mean`.
    iteration, evaluations : int
        How many there have been. The first population is iteration 0.
    work : int
        The evaluations and the worth of all else that the objective did; see `Stop`.
    stagnation : int
        Iterations in a row without a gain.
    trace : list of tuple
        For each individual that beat all before it: the evaluations and work so far, and its score.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.algorithms import Run, vary
    >>> def hill_climb(population, toolbox, **options):
    ...     run = Run(toolbox, **options)
    ...     run.begin(population)
    ...     while run.continues():
    ...         run.record(run.develop([vary(toolbox.mutate, toolbox.clone(run.best))]))
    ...     return run.outcome()
    >>> toolbox = dc.make_toolbox(dc.Ensemble([0, 0, 1, 1, 2, 2]), 2)
    >>> _, logbook = hill_climb(toolbox.population(1), toolbox, stop=dc.Stop(iterations=3))
    >>> logbook.select("gen")
    [0, 1, 2, 3]
    """

    def __init__(
        self,
        toolbox: Toolbox,
        stop: Stop | None = None,
        halloffame: HallOfFame | None = None,
        stats: Statistics | None = None,
        callbacks: Iterable[Callback] = (),
        rng: Seed = None,
        checkpoint: Checkpoint | None = None,
        **unknown: object,
    ) -> None:
        if unknown:
            raise InputError(
                f"this algorithm has no parameter {listing(unknown)}; `deapclust algorithms NAME` "
                "lists its own, and limits go in stop=Stop(iterations=...)"
            )
        if rng is None and not hasattr(toolbox, "rng"):
            raise InputError(
                "the toolbox has no `rng`; start from make_toolbox() or SeededToolbox()"
            )
        self.toolbox = toolbox
        self.stop: Stop = stop or getattr(toolbox, "stop", USUAL_STOP)
        self.rng: np.random.Generator = toolbox.rng if rng is None else make_rng(rng)
        if getattr(toolbox, "rng", self.rng) is not self.rng:
            reseed(toolbox.rng, self.rng)
        self.halloffame = HallOfFame(1, same_partition) if halloffame is None else halloffame
        self.logbook = Logbook()
        fields = ["gen", "nevals", "best", "mean", *(stats.fields if stats else [])]
        self.logbook.header = list(dict.fromkeys(fields))
        self.population: Population = []
        self.size = 0
        self.memory = SimpleNamespace()
        self.iteration = 0
        self.stagnation = 0
        self.trace: list[tuple[int, int, float]] = []
        self._meter: Meter = getattr(getattr(toolbox, "objective", None), "meter", Meter())
        self.evaluations, self.work, self._meter.setup_work = 0, self._meter.setup_work, 0
        self._has_individual = False
        self._stats = stats
        self._callbacks = as_callbacks(callbacks)
        self._elite = HallOfFame(1)  # the caller's may hold the winners of earlier runs
        self._best_value = -math.inf
        self._evaluations_logged = self._work_logged = 0
        self._work_each = 1.0
        self._idle = 0
        self._interrupted = False
        self._is_cut_short = False
        self._started = time.perf_counter()
        self._checkpoint = checkpoint
        if not isinstance(checkpoint, Checkpoint | None):
            raise InputError(f"checkpoint must be a Checkpoint, not {checkpoint!r}")
        if checkpoint and not checkpoint.is_empty:
            self._restore(checkpoint)
        if watch := watch_over(toolbox):
            self._callbacks.append(watch.follow(self))
        self._limit_operators()

    @property
    def best(self) -> Individual:
        """The best individual so far."""
        best: Individual = self._elite[0]
        return best

    @property
    def evaluations(self) -> int:
        """The evaluations of the search so far."""
        return self._meter.evaluations - self._evaluations_before

    @evaluations.setter
    def evaluations(self, count: int) -> None:
        self._evaluations_before: int = self._meter.evaluations - count

    @property
    def work(self) -> int:
        """The work of the search so far."""
        return self._meter.work - self._work_before

    @work.setter
    def work(self, count: int) -> None:
        self._work_before: int = self._meter.work - count

    @property
    def seconds(self) -> float:
        """The wall time of the search so far."""
        return time.perf_counter() - self._started

    @property
    def progress(self) -> float:
        """How much of the budget is spent, 0..1. With only a stagnation limit, how much of that."""
        stop = self.stop
        spent = (
            (self.iteration, stop.iterations),
            (self.evaluations, stop.evaluations),
            (self.work, stop.work),
            (self.seconds, stop.seconds),
        )
        shares = [used / limit for used, limit in spent if limit]
        return min(1.0, max(shares, default=self.stagnation / (stop.stagnation or 1)))

    def affordable(self, n: int) -> int:
        """How many of `n` more evaluations the budget allows, at the last iteration's cost."""
        afforded = n
        if self.stop.evaluations:
            afforded = min(afforded, self.stop.evaluations - self.evaluations)
        if self.stop.work:
            afforded = min(afforded, math.ceil((self.stop.work - self.work) / self._work_each))
        afforded = max(afforded, 0 if self._has_individual else min(n, 1))
        self._is_cut_short |= afforded < n
        return afforded

    def remember(self, **first_values: Any) -> SimpleNamespace:
        """Keep what the algorithm carries between iterations, so that a checkpoint saves it.

        Parameters
        ----------
        **first_values
            A resumed search has the saved values instead.

        Returns
        -------
        types.SimpleNamespace
            The values, as attributes. Bring them up to date before each `record`.
        """
        vars(self.memory).update(first_values | vars(self.memory))
        return self.memory

    def collect(self, individuals: Population) -> None:
        """Count individuals that changed in place, and evaluate any that an operator has not.

        None is dropped for lack of time, since their old selves are gone.
        """
        changed = [individual for individual in individuals if not individual.fitness.valid]
        self._meter.evaluations += len(individuals) - len(changed)  # the operator counted the work
        self._meter.charge(len(changed))
        for individual in changed:
            self.toolbox.refine(individual)
        self._evaluate(changed)
        self._extend_trace(individuals, [(self.evaluations, self.work)] * len(individuals))

    def count(self, individuals: Population, score: Callable[[], Iterable[Any]]) -> list[Any]:
        """Count the evaluations that `score` makes, and give each individual its result."""
        spent = []
        for _ in individuals:
            self._meter.charge(1)
            spent.append((self.evaluations, self.work))
        scores = self._evaluate(individuals, score)
        self._extend_trace(individuals, spent)
        return scores

    def begin(self, population: Sequence[Individual], n: int | None = None) -> Population:
        """Develop the first population and log it as iteration 0, or else resume.

        Parameters
        ----------
        population : sequence of Individual
            Refined and evaluated in place, unless they have a fitness.
        n : int, optional
            Start with only the first n.

        Returns
        -------
        list of Individual
            Those that the budget allowed, evaluated; or the checkpoint's.
        """
        if self._checkpoint and self.population:
            self.population = self._checkpoint.with_newcomers(self.population, population)
        elif len(population):
            self.population, self.size = list(population), len(population)
            self._save()  # a limit may cut even the first population short
        else:
            raise InputError("the population is empty; make one with toolbox.population(n)")

        if not self.logbook:
            self.population = self.develop(self.population[:n])
            self.record(self.population)
        else:
            self.population = self.develop(self.population)
            self._update_elite()
        return list(self.population)

    def continues(self) -> bool:
        """Start another iteration, unless a limit is reached. Returns whether to go on."""
        if (
            self._interrupted
            or self.is_exhausted()
            or _reached(self.iteration, self.stop.iterations)
            or _reached(self.stagnation, self.stop.stagnation)
            or (self.stop.iterations is None and self._idle >= MAX_IDLE_ITERATIONS)
        ):
            self._meter.lift_limits()
            return False
        self._limit_operators()  # a search within this one may have lifted the limits
        self.iteration += 1
        return True

    def develop(
        self,
        individuals: Sequence[Individual],
        refine: Callable[[Individual], object] | None = None,
    ) -> Population:
        """Refine and evaluate those that changed. Those that the budget misses are dropped.

        Parameters
        ----------
        individuals : sequence of Individual
            One that has a fitness is left alone.
        refine : callable, optional
            Works in place, and replaces the toolbox's `refine`.

        Returns
        -------
        list of Individual
            Those that now have a fitness.
        """
        changed, spent = [], []
        for individual in individuals:
            if individual.fitness.valid:
                continue
            if self.is_exhausted():
                self._is_cut_short = True
                break
            self._has_individual = True
            self._meter.charge(1)  # first, so that the local search cannot use it up
            (refine or self.toolbox.refine)(individual)
            changed.append(individual)
            spent.append((self.evaluations, self.work))
        self._evaluate(changed)
        self._extend_trace(changed, spent)
        return [individual for individual in individuals if individual.fitness.valid]

    def record(self, population: Population, advanced: bool = False) -> None:
        """End an iteration: update the elite and the logbook, and call the callbacks.

        Parameters
        ----------
        population : list of Individual
            Evaluated individuals. If there are none, the previous ones stand.
        advanced : bool, default=False
            Whether there was progress that the best score does not show.
        """
        self.population = population or self.population  # time may have run out
        self._has_individual = True
        self.stagnation = 0 if self._update_elite() or advanced else self.stagnation + 1
        n_evaluated = self.evaluations - self._evaluations_logged
        self._work_each = max(1, (self.work - self._work_logged) / max(1, n_evaluated))
        self._evaluations_logged, self._work_logged = self.evaluations, self.work
        self._idle = 0 if n_evaluated else self._idle + 1
        self._log(n_evaluated)
        if not self._is_cut_short:
            self._save()
        answers = [callback(self) for callback in self._callbacks]
        self._interrupted = any(isinstance(one, bool | np.bool_) and one for one in answers)

    def outcome(self, population: Population | None = None) -> Outcome:
        """What an algorithm returns.

        Parameters
        ----------
        population : list of Individual, optional
            By default, the one last recorded.

        Returns
        -------
        population : list of Individual
            As large as the first one, filled up with clones if need be. No two are one object.
        logbook : deap.tools.Logbook
            One record for each iteration.
        """
        self._meter.lift_limits()
        members = population or self.population
        population, seen = [], set()
        for one in islice(cycle(members), max(self.size, len(members))):
            population.append(self.toolbox.clone(one) if id(one) in seen else one)
            seen.add(id(one))
        if self._checkpoint:
            self._checkpoint.note_returned(population)
        return population, self.logbook

    def _limit_operators(self) -> None:
        self._meter.max_evaluations = self._evaluations_before + (self.stop.evaluations or math.inf)
        self._meter.max_work = self._work_before + (self.stop.work or math.inf)

    def _update_elite(self) -> bool:
        """Returns whether the population holds a better individual than any before."""
        leader = max(self.population, key=lambda individual: individual.fitness.wvalues[0])
        value = leader.fitness.wvalues[0]
        improved = not self._elite or _beats(value, self._best_value)
        if improved:
            self._best_value = value
            self._elite.clear()
            self._elite.insert(leader)
            self._extend_trace([leader], [(self.evaluations, self.work)])
        self.halloffame.update([leader] if self.halloffame.maxsize == 1 else self.population)
        return improved

    def _log(self, n_evaluated: int) -> None:
        values = [individual.fitness.wvalues[0] for individual in self.population]
        counts = {"gen": self.iteration, "nevals": n_evaluated}
        best = self.best.fitness
        record = counts | {
            "best": best.values[0],
            "mean": sum(values) / len(values) / best.weights[0],
        }
        # Not by `Logbook.record`, which would write our `mean` over that of each chapter.
        for name, value in (self._stats.compile(self.population) if self._stats else {}).items():
            if isinstance(value, dict):
                self.logbook.chapters[name].record(**counts | value)
            else:
                record[name] = value
        self.logbook.append(record)

    def _generators(self) -> list[np.random.Generator]:
        return [self.rng, getattr(self.toolbox, "rng", self.rng)]

    def _save(self) -> None:
        if self._checkpoint:
            state = {name: getattr(self, name) for name in _SAVED}
            state["seconds"] = self.seconds
            state["random"] = [generator.bit_generator.state for generator in self._generators()]
            state["has_own_rng"] = self.rng is not self._generators()[1]
            self._checkpoint.save(state, self.logbook)

    def _restore(self, checkpoint: Checkpoint) -> None:
        if checkpoint.format != Checkpoint.FORMAT:
            raise InputError("another version of deapclust wrote this checkpoint; start anew")
        state, self.logbook = checkpoint.restored(), checkpoint.logbook
        self._started -= state.pop("seconds")
        if not state.pop("has_own_rng"):
            self.rng = self._generators()[1]
        elif self.rng is self._generators()[1]:
            self.rng = deepcopy(self.rng)
        for generator, saved in zip(self._generators(), state.pop("random"), strict=True):
            generator.bit_generator.state = saved
        for name, value in state.items():
            setattr(self, name, value)
        self._has_individual = bool(self.logbook)
        self.halloffame.update(self._elite)

    def _evaluate(
        self, individuals: Population, score: Callable[[], Iterable[Any]] | None = None
    ) -> list[Any]:
        score = score or partial(self.toolbox.map, self.toolbox.evaluate, individuals)
        with self._meter.already_charged(len(individuals)):
            scores = list(score())
        for individual, values in zip(individuals, scores, strict=True):
            individual.fitness.values = values
            self._has_individual = True
        return scores

    def _extend_trace(self, individuals: Population, spent: list[tuple[int, int]]) -> None:
        for individual, (evaluations, work) in zip(individuals, spent, strict=True):
            value, weight = individual.fitness.wvalues[0], individual.fitness.weights[0]
            if not self.trace or _beats(value, weight * self.trace[-1][2]):
                self.trace.append((evaluations, work, float(value / weight)))

    def is_exhausted(self) -> bool:
        """Whether evaluations, work or time are used up. There is always enough for one."""
        stop = self.stop
        return self._has_individual and (
            _reached(self.evaluations, stop.evaluations)
            or _reached(self.work, stop.work)
            or (stop.seconds is not None and self.seconds >= stop.seconds)
        )


def _beats(value: float, best: float) -> bool:
    # The same partition under other names may score one rounding error higher.
    return value - best > 1e-12 * abs(value)


def _reached(count: int, limit: int | None) -> bool:
    return limit is not None and count >= limit
