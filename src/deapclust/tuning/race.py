"""Running one setting on the instances that every setting meets."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from joblib import delayed, effective_n_jobs
from joblib.externals.loky import get_reusable_executor

from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError
from deapclust._base.processes import in_workers
from deapclust._base.progress import report, reported
from deapclust.algorithms import Run
from deapclust.search.problem import Problem, solve
from deapclust.tuning.goal import Record
from deapclust.tuning.space import Space

# As in irace, a setting meets every dataset, or this many, before it can be dropped.
FIRST_TEST = 5

# By dataset and k.
Problems = dict[tuple[str, int], Problem]


class Instance(NamedTuple):
    dataset: str
    k: int
    seed: int


class Race:
    def __init__(
        self,
        problems: Problems,
        space: Space,
        n_seeds: int,
        seed: int,
        n_jobs: int = 1,
        stream: str = "race",
    ) -> None:
        self._problems, self.space, self.seed, self._n_seeds = problems, space, seed, n_seeds
        self._n_jobs = effective_n_jobs(n_jobs)
        rng = np.random.default_rng([seed, crc32(stream.encode())])
        self.instances = [
            Instance(dataset, k, int(rng.integers(2**31)))
            for _ in range(n_seeds)
            for dataset, k in _in_turns(list(problems), rng)
        ]
        self.datasets = list(dict.fromkeys(dataset for dataset, _ in problems))
        self.first_test = min(FIRST_TEST, len(self.datasets))
        self._curves: dict[tuple[str, int], Floats | InputError] = {}

        # This also meets any fault of the data before a store is made.
        defaults = np.array(self.run(space.landmarks()[0], strict=True)["scores"])
        places = np.array([list(problems).index(each[:2]) for each in self.instances])
        self._usual = np.array([defaults[places == place].mean() for place in places])

    def on_fresh_seeds(self, problems: Problems | None = None) -> "Race":
        """On the same problems, unless others are given."""
        problems = problems or self._problems
        return Race(problems, self.space, self._n_seeds, self.seed, self._n_jobs, "check")

    def run(
        self,
        point: dict[str, Any],
        has_lost: Callable[[Record], bool] | None = None,
        strict: bool = False,
    ) -> dict[str, Any]:
        """Scores, signed so that higher is better, and costs, up to where the setting has lost."""
        result: dict[str, Any] = {"point": point, "scores": [], "costs": []}
        for curve in reported("Runs", self._solve(point), len(self.instances)):
            if isinstance(curve, InputError):  # parameters that are valid alone may not be together
                if strict:
                    raise curve
                break
            score, cost = curve[-1].tolist()
            result["scores"].append(score)
            result["costs"].append(int(cost))
            if has_lost and has_lost(self.record(**result)):
                break
        return result

    def beside_defaults(self, point: dict[str, Any]) -> tuple[Record, Record]:
        """A setting's results on every instance, and the defaults'."""
        defaults = self.space.landmarks()[0]
        return self.record(**self.run(point, strict=True)), self.record(**self.run(defaults))

    def shorter_runs(self, point: dict[str, Any], n_runs: int) -> list[dict[str, Any]]:
        """What the first runs of a setting had reached after fewer iterations, as `run` gives it.

        They are forecasts, since an algorithm may pace itself by its limit.
        """
        curves: Any = [self._curves[_key(point), instance] for instance in range(n_runs)]
        longest = max(map(len, curves), default=0) - 1
        results = []
        for iterations, shorter in self.space.with_fewer_iterations(point, longest):
            scores, costs = np.array([curve[min(iterations, len(curve) - 1)] for curve in curves]).T
            results.append({"point": shorter, "scores": scores.tolist(), "costs": costs.tolist()})
        return results

    def record(self, point: dict[str, Any], scores: list[float], costs: list[int]) -> Record:
        usual = self._usual[: len(scores)]
        quality = (np.array(scores) - usual) / np.where(usual == 0, 1, np.abs(usual))
        return Record(point, quality, np.array(costs, float), len(scores) == len(self.instances))

    def _solve(self, point: dict[str, Any]) -> Iterator[Floats | InputError]:
        """Workers run ahead, but the race reads their runs in order and ignores the rest."""
        key = _key(point)
        for first in range(len(self.instances)):
            if (key, first) not in self._curves:
                places = range(len(self.instances))[first : first + self._n_jobs]
                calls = (
                    delayed(_curve)(self._problems[dataset, k], self.space, point, k, seed)
                    for dataset, k, seed in map(self.instances.__getitem__, places)
                )
                curves = in_workers(calls, self._n_jobs, max_nbytes=None)
                self._curves.update(zip([(key, place) for place in places], curves, strict=True))
            yield self._curves[key, first]


def end_waiting_workers(n_jobs: int) -> None:
    """Those of an earlier call hold the user's modules as they were before any reload."""
    if n_jobs != 1:
        get_reusable_executor(reuse=True).shutdown()


def _key(point: dict[str, Any]) -> str:
    return repr(sorted(point.items()))


def _in_turns(problems: list[tuple[str, int]], rng: np.random.Generator) -> list[tuple[str, int]]:
    """At random, but with one k of every dataset before a second of any."""
    shuffled = [problems[place] for place in rng.permutation(len(problems))]
    datasets = [dataset for dataset, _ in shuffled]
    turns = [datasets[:place].count(dataset) for place, dataset in enumerate(datasets)]
    return [shuffled[place] for place in np.argsort(turns, kind="stable")]


def _curve(
    problem: Problem, space: Space, point: dict[str, Any], k: int, seed: int
) -> Floats | InputError:
    """The signed score and the work after each iteration. The last row is the run's result."""
    rows: list[tuple[float, int]] = []

    def note(run: Run) -> None:
        rows.append((run.best.fitness.wvalues[0], run.work))
        report("Search", run.iteration, run.stop.iterations or run.iteration)

    try:
        found = solve(problem, space.method(point), k, seed, [note])
    except InputError as error:
        return error
    end = found.best.fitness.weights[0] * found.score, max(found.work, 1)
    curve = np.array(rows or [end], np.float64)
    curve += end - curve[-1]  # a search on a sample scores and spends more afterwards
    curve[-1] = end
    return curve
