"""The bookkeeping that all algorithms share: evaluations, the elite, the log and stopping."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias, TypedDict

import numpy as np
from deap.base import Toolbox
from deap.tools import HallOfFame, Logbook, Statistics

from deapclust._base.errors import InputError, listing
from deapclust._base.randomness import Seed, make_rng
from deapclust.algorithms.budget import Stop
from deapclust.partitions.individual import Individual

Population: TypeAlias = list[Individual]
Outcome: TypeAlias = tuple[Population, Logbook]
Callback: TypeAlias = Callable[["Run"], object]

PAPER_STOP = Stop(iterations=200, stagnation=20)
# A limit on evaluations is never met if the operators change nothing, as with one cluster.
MAX_IDLE_ITERATIONS = 100


def as_callbacks(callbacks: Iterable[Callback] | Callback) -> list[Callback]:
    return [callbacks] if callable(callbacks) else list(callbacks)


class RunOptions(TypedDict, total=False):
    """What every algorithm takes beside its own parameters; see `Run`."""

    stop: Stop
    halloffame: HallOfFame | None
    stats: Statistics | None
    callbacks: Iterable[Callback]
    rng: Seed


class Run:
    """One search in progress: its evaluations, best individual, logbook and limits.

    Every algorithm passes its ``**options`` to a Run. Callbacks receive it after each iteration.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        Needs `evaluate` and `refine`.
    stop : Stop, default=Stop(iterations=200, stagnation=20)
        The limits.
    halloffame : deap.tools.HallOfFame, optional
        Kept up to date.
    stats : deap.tools.Statistics, optional
        Added to the logbook.
    callbacks : iterable of callable, default=()
        Functions of the run. One that returns True ends it.
    rng : int or numpy.random.Generator, optional
        The source of all randomness; by default `toolbox.rng`. Any other also seeds
        `toolbox.rng` afresh, so it governs the operators too: the same seed and first
        population give the same run. DEAP's own operators still draw from `random`.

    Attributes
    ----------
    population : list of Individual
        The one last recorded.
    logbook : deap.tools.Logbook
        For each iteration: `gen`, `nevals`, `best` (so far) and `mean`.
    iteration, evaluations : int
        How many there have been. The first population is iteration 0.
    stagnation : int
        Iterations in a row without a gain.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.algorithms import Run, vary
    >>> def hill_climb(population, toolbox, **options):
    ...     run = Run(toolbox, **options)
    ...     run.begin(population)
    ...     while run.continues():
    ...         run.record(run.develop([vary(toolbox.mutate, toolbox.clone(run.best))]))
    ...     return [run.best], run.logbook
    >>> toolbox = dc.make_toolbox(dc.Ensemble([0, 0, 1, 1, 2, 2]), 2)
    >>> _, logbook = hill_climb(toolbox.population(1), toolbox, stop=dc.Stop(iterations=3))
    >>> logbook.select("gen")
    [0, 1, 2, 3]
    """

    def __init__(
        self,
        toolbox: Toolbox,
        stop: Stop = PAPER_STOP,
        halloffame: HallOfFame | None = None,
        stats: Statistics | None = None,
        callbacks: Iterable[Callback] = (),
        rng: Seed = None,
        **unknown: object,
    ) -> None:
        if unknown:
            raise InputError(
                f"this algorithm has no parameter {listing(unknown)}; `deapclust algorithms NAME` "
                "lists its own, and limits go in stop=Stop(iterations=...)"
            )
        if rng is None and not hasattr(toolbox, "rng"):
            raise InputError("the toolbox has no `rng`; start from make_toolbox(), or pass rng=")
        self.toolbox = toolbox
        self.stop = stop
        self.rng: np.random.Generator = toolbox.rng if rng is None else make_rng(rng)
        if getattr(toolbox, "rng", self.rng) is not self.rng:
            _reseed(toolbox.rng, self.rng)
        self.halloffame = HallOfFame(1) if halloffame is None else halloffame
        self.logbook = Logbook()
        self.logbook.header = ["gen", "nevals", "best", "mean", *(stats.fields if stats else [])]
        self.population: Population = []
        self.iteration = 0
        self.evaluations = 0
        self.stagnation = 0
        self._stats = stats
        self._callbacks = as_callbacks(callbacks)
        self._elite = HallOfFame(1)  # the caller's may hold the winners of earlier runs
        self._best_value = -math.inf
        self._evaluations_logged = 0
        self._idle = 0
        self._interrupted = False
        self._started = time.perf_counter()

    @property
    def best(self) -> Individual:
        """The best individual so far."""
        best: Individual = self._elite[0]
        return best

    @property
    def seconds(self) -> float:
        """The wall time since the run was made."""
        return time.perf_counter() - self._started

    @property
    def progress(self) -> float:
        """How much of the budget is spent, 0..1. With only a stagnation limit, how much of that."""
        stop = self.stop
        spent = (
            (self.iteration, stop.iterations),
            (self.evaluations, stop.evaluations),
            (self.seconds, stop.seconds),
        )
        shares = [used / limit for used, limit in spent if limit]
        return min(1.0, max(shares, default=self.stagnation / (stop.stagnation or 1)))

    def affordable(self, n: int) -> int:
        """How many of `n` more evaluations the budget allows."""
        limit = self.stop.evaluations
        return n if limit is None else min(n, limit - self.evaluations)

    def collect(self, individuals: Population) -> None:
        """Count individuals that changed in place, and evaluate any that an operator has not.

        None is dropped for lack of time, since their old selves are gone.
        """
        self.evaluations += len(individuals)
        changed = [individual for individual in individuals if not individual.fitness.valid]
        for individual in changed:
            self.toolbox.refine(individual)
        self._evaluate(changed)

    def begin(self, population: Sequence[Individual]) -> Population:
        """Develop the first population and log it as iteration 0.

        Parameters
        ----------
        population : sequence of Individual
            Refined and evaluated in place, unless they have a fitness.

        Returns
        -------
        list of Individual
            Those that the budget allowed, evaluated.
        """
        developed = self.develop(population)
        self.record(developed)
        return developed

    def continues(self) -> bool:
        """Start another iteration, unless a limit is reached.

        Returns
        -------
        bool
            Whether to go on.
        """
        if (
            self._interrupted
            or self._exhausted()
            or _reached(self.iteration, self.stop.iterations)
            or _reached(self.stagnation, self.stop.stagnation)
            or (self.stop.iterations is None and self._idle >= MAX_IDLE_ITERATIONS)
        ):
            return False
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
        changed = []
        for individual in individuals:
            if not individual.fitness.valid and not self._exhausted():
                (refine or self.toolbox.refine)(individual)
                changed.append(individual)
                self.evaluations += 1
        self._evaluate(changed)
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
        population = population or self.population  # time may have run out
        self.population = population
        values = [individual.fitness.wvalues[0] for individual in population]
        leader = population[values.index(max(values))]
        # The same partition under other names may score one rounding error higher.
        improved = max(values) - self._best_value > 1e-12 * abs(max(values))
        self.stagnation = 0 if improved or advanced else self.stagnation + 1
        if improved:
            self._best_value = max(values)
            self._elite.clear()
            self._elite.insert(leader)
        self.halloffame.update([leader] if self.halloffame.maxsize == 1 else population)

        n_evaluated = self.evaluations - self._evaluations_logged
        self._evaluations_logged = self.evaluations
        self._idle = 0 if n_evaluated else self._idle + 1
        self.logbook.record(
            gen=self.iteration,
            nevals=n_evaluated,
            best=self.best.fitness.values[0],
            mean=sum(values) / len(values) / leader.fitness.weights[0],
            **(self._stats.compile(population) if self._stats else {}),
        )
        answers = [callback(self) for callback in self._callbacks]
        self._interrupted = any(isinstance(one, bool | np.bool_) and one for one in answers)

    def _evaluate(self, individuals: Population) -> None:
        scores = self.toolbox.map(self.toolbox.evaluate, individuals)
        for individual, values in zip(individuals, scores, strict=True):
            individual.fitness.values = values

    def _exhausted(self) -> bool:
        """Whether evaluations or time are used up. There is always time for one individual."""
        return _reached(self.evaluations, self.stop.evaluations) or (
            self.stop.seconds is not None
            and bool(self.evaluations or self.logbook)
            and self.seconds >= self.stop.seconds
        )


def _reseed(generator: np.random.Generator, source: np.random.Generator) -> None:
    """Seed `generator` from `source`. In place, because the toolbox's operators hold it."""
    bits = generator.bit_generator
    bits.state = type(bits)(source.integers(2**63, size=2)).state


def _reached(count: int, limit: int | None) -> bool:
    return limit is not None and count >= limit
