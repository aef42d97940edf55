"""The pieces of work in a study. Each carries all that it needs, and has a key that names it."""

import io
import json
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from deapclust._base.arrays import Data, Labels
from deapclust._base.errors import InputError, counted
from deapclust.algorithms import Run
from deapclust.experiments.anytime import Trace, thinned
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.entrants import Entrant
from deapclust.experiments.measures import MEASURES, OwnMeasure, finish, resample_classes
from deapclust.experiments.store import digest
from deapclust.experiments.tuning import plan_tuning
from deapclust.plugins.sources import Source, supply_modules
from deapclust.search.baselines import baseline
from deapclust.search.method import Method
from deapclust.search.problem import solve
from deapclust.search.tasks import BASE_PARTITIONS_VERSION
from deapclust.tuning.tuner import tune_datasets


@dataclass(frozen=True, eq=False)
class Cell:
    """A dataset, or one resample of it, at one k in one run. Its entrants share base partitions."""

    dataset: Dataset
    k: int
    run: int
    resampled: bool
    key: str
    seed: str

    @classmethod
    def of(cls, dataset: Dataset, k: int, run: int, resampled: bool, seed: int) -> "Cell":
        """The true classes are part of the key, but must not steer anything through the seed."""
        task = dataset.task
        recipe = task.recipe if task.makes_base_partitions else None
        blind = digest(dataset.blind_digest, task.name, recipe, k, run, resampled, seed)
        return cls(dataset, k, run, resampled, digest(dataset.digest, blind), blind)

    def task(self) -> Any:
        task = self.dataset.task
        if not self.resampled:
            return task
        rng = _rng(digest(self.seed, "rows"))
        return task.of_rows(resample_classes(task.features, task.truth, self.k, rng))


@dataclass(frozen=True, eq=False)
class BaseJob:
    cell: Cell
    version = BASE_PARTITIONS_VERSION

    @property
    def key(self) -> str:
        return self.cell.key

    def __call__(self) -> bytes:
        made = self.cell.task().base_partitions(self.cell.k, _rng(self.cell.seed))
        return _packed(made.labels.to_numpy())


@dataclass(frozen=True, eq=False)
class TuningJob:
    """One setting of the entrant for these datasets."""

    datasets: list[Dataset]
    entrant: Entrant
    options: dict[str, Any]
    seed: int

    @cached_property
    def key(self) -> str:
        return digest(*(each.digest for each in self.datasets), self._digest(self.entrant.identity))

    @property
    def version(self) -> int:
        return self.datasets[0].task.version

    def __call__(self) -> dict[str, Any]:
        assert self.entrant.method is not None
        plan = plan_tuning(self.options, self.entrant.method)
        return tune_datasets(self.datasets, plan, _seed(self._digest(self.entrant.seed))).params

    def _digest(self, entrant: str) -> str:
        data = (part for d in self.datasets for part in (d.blind_digest, d.task.recipe, d.ks))
        return digest(*data, entrant, self.options, self.seed)


@dataclass(frozen=True, eq=False)
class RunJob:
    """`stored` is what the run gave before, if it now lacks only some of the user's measures."""

    cell: Cell
    entrant: Entrant
    measures: Mapping[str, OwnMeasure] = field(default_factory=dict)
    base: bytes | None = None
    stored: dict[str, Any] | None = None

    @cached_property
    def key(self) -> str:
        return digest(self.cell.key, self.entrant.identity)

    @property
    def version(self) -> int:
        return self.cell.dataset.task.version

    @cached_property
    def description(self) -> dict[str, Any]:
        """The columns of runs.csv that say which run this is."""
        cell, entrant, method = self.cell, self.entrant, self.entrant.method
        return {
            "dataset": cell.dataset.name,
            "scale": cell.dataset.scale,
            "algorithm": entrant.label,
            "objective": entrant.objective.name,
            "operators": method.operators if method else "",
            "supervised": entrant.objective.supervised,
            "k": cell.k,
            "run": cell.run,
            "params": json.dumps(entrant.params, sort_keys=True, default=repr),
            "resampled": cell.resampled,
        }

    def lacks(self, stored: dict[str, Any]) -> list[str]:
        """The user's measures that a result does not hold, as their code is now."""
        codes = stored.get("measured", {})
        return [name for name, measure in self.measures.items() if codes.get(name) != measure.code]

    def __call__(self) -> dict[str, Any]:
        task = self.cell.task()
        result = dict(self.stored or self._run(task))
        result.pop("measure_error", None)
        for name in self.lacks(result):
            measure, labels = self.measures[name], _unpacked(b64decode(result["labels"]))
            try:
                result[name], code = measure.of(labels, task, _seed(self.cell.seed)), measure.code
            except Exception as error:  # a user's function may raise anything, and the run stands
                result[name], code = None, None
                result["measure_error"] = f"the measure {name}: {_reason(error)}"
            result["measured"] = result.get("measured", {}) | {name: code}
        return result

    def _run(self, task: Any) -> dict[str, Any]:
        entrant, k = self.entrant, self.cell.k
        if self.base:
            problem = task.problem_from(_unpacked(self.base), k)
        else:
            problem = task.problem(k, _rng(self.cell.seed))
        seed, started = _seed(digest(self.cell.seed, entrant.seed)), time.perf_counter()
        gains: Trace = []
        score, counts = None, {"iterations": 0, "evaluations": 0, "work": 0}
        if entrant.method:
            labels, score, gains, counts = _search(problem, entrant.method, k, seed)
        elif entrant.estimator:
            labels = entrant.estimator.fit_predict(task.features, k, seed)
        elif entrant.labels is not None:
            labels = entrant.labels
        else:
            labels = baseline(problem.ensemble, k, entrant.label, seed)
        seconds = time.perf_counter() - started if entrant.labels is None else None

        run = finish(labels, score, problem, entrant.objective, task.classes)
        sizes = np.bincount(run.labels + 1)[1:]
        if len(sizes) < min(k, entrant.objective.least_clusters):
            raise InputError(
                f"{entrant.objective.name} cannot score {counted(len(sizes), 'cluster')}"
            )
        measures = {name: each.of_run(run) for name, each in MEASURES.items() if each.of_run}
        result: dict[str, Any] = {name: each for name, each in measures.items() if each is not None}
        result |= counts | {"seconds": seconds, "smallest_cluster": int(sizes.min())}
        result |= {"clusters": len(sizes), "labels": b64encode(_packed(run.labels)).decode()}
        if entrant.method and not self.cell.resampled:
            end = counts["evaluations"], counts["work"], run.score
            result["trace"] = thinned(gains, end, 1 if entrant.objective.maximise else -1)
        return result


def _search(
    problem: Any, method: Method, k: int, seed: int
) -> tuple[Labels, float, Trace, dict[str, int]]:
    """The labels, their score, the gains on the way, and what the search took."""
    seen: dict[Run, None] = {}
    found = solve(problem, method, k, seed, [seen.setdefault])
    runs = list(seen)
    # A search on a sample has another objective, whose scores are not the whole table's.
    is_whole = len(runs) == 1 and getattr(runs[0].toolbox, "objective", None) is found.objective
    counts = {
        "iterations": max(0, sum("best" in record for record in found.logbook) - 1),
        "evaluations": sum(record.get("nevals", 0) for record in found.logbook),
        "work": found.work,
    }
    return found.labels, found.score, runs[0].trace if is_whole else [], counts


Job = BaseJob | TuningJob | RunJob


def attempt(job: Job, modules: Mapping[str, Source]) -> tuple[str, int, Any, str | None]:
    """A job's key and version, and its result or the reason why it has none."""
    try:
        supply_modules(modules)
        return job.key, job.version, job(), None
    except Exception as error:  # a user's algorithm may raise anything
        return job.key, job.version, None, _reason(error)


def _reason(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _packed(labels: Data) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, labels)
    return zlib.compress(buffer.getvalue())


def _unpacked(data: bytes) -> Any:
    return np.load(io.BytesIO(zlib.decompress(data)))


def _seed(key: str) -> int:
    return int(key[:15], 16)


def _rng(key: str) -> np.random.Generator:
    return np.random.default_rng(_seed(key))
