"""The pieces of work in a study. Each carries all that it needs, and has a key that names it."""

import io
import json
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from deapclust._base.arrays import Data
from deapclust._base.errors import InputError, counted
from deapclust.algorithms import Run
from deapclust.api.road import Request, cluster_table, combine_ensemble
from deapclust.experiments.anytime import thinned
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.entrants import Entrant
from deapclust.experiments.measures import MEASURES, OwnMeasure, finish, resample_classes
from deapclust.experiments.store import digest, seed_of
from deapclust.experiments.tuning import Tuning
from deapclust.plugins.sources import Source, supply_modules
from deapclust.search.baselines import baseline
from deapclust.search.problem import solve
from deapclust.search.slots import Operator
from deapclust.search.tasks import BASE_PARTITIONS_VERSION, CombineTask
from deapclust.tuning.tuner import tune_datasets
from deapclust.views.view import Coding


@dataclass(frozen=True, eq=False)
class Cell:
    """A dataset, or one resample of it, at one k in one run. Its entrants share base partitions."""

    dataset: Dataset
    k: int
    run: int
    resampled: bool
    study_seed: int

    @cached_property
    def seed(self) -> str:
        """The true classes are part of the key, but must not steer anything through the seed."""
        task = self.dataset.task
        recipe = task.recipe if task.makes_base_partitions else None
        which = self.k, self.run, self.resampled, self.study_seed
        return digest(self.dataset.blind_digest, task.name, recipe, *which)

    @cached_property
    def key(self) -> str:
        return digest(self.dataset.digest, self.seed)

    def task(self) -> Any:
        task = self.dataset.task_in(self.run, self.study_seed)
        if not self.resampled:
            return task
        rng = _rng(self.seed, "rows")
        return task.of_rows(resample_classes(task.features, task.truth, self.k, rng))


@dataclass(frozen=True, eq=False)
class _CellJob:
    cell: Cell

    @cached_property
    def key(self) -> str:
        return self.cell.key

    @property
    def version(self) -> int:
        return self.cell.dataset.task.version


class KJob(_CellJob):
    """Choose k as the commands do, for a cell whose own k is 0."""

    def __call__(self) -> int:
        task, dataset = self.cell.task(), self.cell.dataset
        quick = task.kind.method(params={"iterations": 0})  # only its k is kept
        request = Request("auto", quick, seed_of(self.cell.seed))
        if isinstance(task, CombineTask):
            return combine_ensemble(task.ensemble, request).n_clusters
        assert dataset.table is not None
        blind, coding = replace(dataset.table, truth=None), Coding(dataset.scale)
        return cluster_table(blind, request, coding, task.recipe, 1).result.n_clusters


class BaseJob(_CellJob):
    version = BASE_PARTITIONS_VERSION

    def __call__(self) -> bytes:
        made = self.cell.task().base_partitions(self.cell.k, _rng(self.cell.seed))
        return _packed(made.labels.to_numpy())


@dataclass(frozen=True, eq=False)
class TuningJob:
    """One setting of the entrant for these datasets."""

    datasets: list[Dataset]
    entrant: Entrant
    tuning: Tuning
    seed: int

    @cached_property
    def key(self) -> str:
        return digest(*(each.digest for each in self.datasets), self._digest(self.entrant.identity))

    @property
    def version(self) -> int:
        return self.datasets[0].task.version

    def __call__(self) -> dict[str, Any]:
        seed = seed_of(self._digest(self.entrant.seed))
        return tune_datasets(self.datasets, self.tuning.plan, seed).params

    def _digest(self, entrant: str) -> str:
        data = (part for d in self.datasets for part in (d.blind_digest, d.task.recipe, d.ks))
        return digest(*data, entrant, json.loads(_as_json(self.tuning.settings)), self.seed)


@dataclass(frozen=True, eq=False)
class RunJob(_CellJob):
    """`stored` is what the run gave before, if it now lacks only some of the user's measures."""

    entrant: Entrant
    measures: Mapping[str, OwnMeasure] = field(default_factory=dict)
    base: bytes | None = None
    stored: dict[str, Any] | None = None

    @cached_property
    def key(self) -> str:
        return digest(self.cell.key, self.entrant.identity)

    @cached_property
    def description(self) -> dict[str, Any]:
        """The columns of runs.csv that say which run this is."""
        cell, entrant, method = self.cell, self.entrant, self.entrant.method
        return {
            "dataset": cell.dataset.name,
            "scale": cell.dataset.scale,
            "algorithm": entrant.label,
            "objective": entrant.objective,
            "operators": method.operators if method else "",
            "supervised": entrant.supervised,
            "k": cell.k,
            "run": cell.run,
            "params": _as_json(entrant.params),
            "resampled": cell.resampled,
            # Scores can be compared only on the same base partitions.
            "draw": cell.run if cell.dataset.varies_by_run else 0,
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
                result[name], code = measure.of(labels, task, seed_of(self.cell.seed)), measure.code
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
        seed, started = seed_of(self.cell.seed, entrant.seed), time.perf_counter()
        found, runs = None, dict[Run, None]()
        if entrant.method:
            found = solve(problem, entrant.method, k, seed, [runs.setdefault])
            labels = found.labels
        elif entrant.estimator:
            labels = entrant.estimator.fit_predict(task.features, k, seed)
        elif entrant.labels is not None:
            labels = entrant.labels
        else:
            labels = baseline(problem.ensemble, k, entrant.label, seed)
        seconds = time.perf_counter() - started if entrant.labels is None else None

        aim = entrant.aims[0]
        run = finish(labels, found.score if found else None, problem, aim, task.classes)
        sizes = np.bincount(run.labels + 1)[1:]
        if len(sizes) < min(k, aim.least_clusters):
            raise InputError(f"{aim.name} cannot score {counted(len(sizes), 'cluster')}")
        measures = {name: each.of_run(run) for name, each in MEASURES.items() if each.of_run}
        result: dict[str, Any] = {name: each for name, each in measures.items() if each is not None}
        result |= {"seconds": seconds, "smallest_cluster": int(sizes.min())}
        logbook = found.logbook if found else ()
        result["iterations"] = max(0, len(logbook) - 1)
        result["evaluations"] = sum(record["nevals"] for record in logbook)
        result["work"] = found.work if found else 0
        result |= {"clusters": len(sizes), "labels": b64encode(_packed(run.labels)).decode()}
        if len(entrant.aims) > 1:
            result["front"] = [
                [finish(point, None, problem, each, None).score for each in entrant.aims]
                for point in [one.labels for one in (found.front if found else ())] or [labels]
            ]
            result["maximised"] = [each.maximise for each in entrant.aims]
        elif found and not self.cell.resampled:
            # A search on a sample has another objective, whose scores are not the whole table's.
            whole = (each for each in runs if each.toolbox.objective.meter is found.objective.meter)
            end = result["evaluations"], result["work"], run.score
            gains = [gain for each in whole for gain in each.trace]
            result["trace"] = thinned(gains, end, aim.maximise)
        for each in runs:  # a wrapper may have set some of a built-in's parameters
            if settings := getattr(each, "settings", None):
                result["params"] = _as_json(entrant.params | settings)
        return result


Job = KJob | BaseJob | TuningJob | RunJob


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


def _as_json(settings: Any) -> str:
    """A function goes by its name, since its `repr` differs in each process."""

    def text(value: Any) -> str:
        return Operator.of("", value) if callable(value) else repr(value)

    return json.dumps(settings, sort_keys=True, default=text)


def _rng(*parts: str) -> np.random.Generator:
    return np.random.default_rng(seed_of(*parts))
