"""The pieces of work in a study. Each carries all that it needs, and has a key that names it."""

import io
import json
import time
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr

from deapclust._base.arrays import Labels
from deapclust.assessment.measures import novelty_of, robustness_of
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.entrants import Entrant
from deapclust.experiments.stability import resample_classes
from deapclust.experiments.store import digest
from deapclust.generation.base_partitions import make_base_partitions
from deapclust.objectives import make_objective
from deapclust.partitions import Ensemble
from deapclust.partitions.comparing import adjusted_rand
from deapclust.search.baselines import baseline
from deapclust.search.tasks import (
    BASE_PARTITIONS_VERSION,
    METHOD_VERSIONS,
    TASKS,
    Solution,
    Task,
)
from deapclust.tuning import tune

# The iterations at which a run's best score is kept, for the convergence curves.
CHECKPOINTS = (0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000)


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
        recipe = task.base if task.kind == "cluster" else None
        blind = digest(dataset.blind_digest, task.kind, recipe, k, run, resampled, seed)
        return cls(dataset, k, run, resampled, digest(dataset.digest, blind), blind)

    def task(self, base: bytes | None = None) -> Task:
        task = replace(self.dataset.task)
        if self.resampled:
            assert task.features is not None
            assert task.classes is not None
            rows = resample_classes(
                task.features, task.truth, self.k, _rng(digest(self.seed, "rows"))
            )
            task.features, task.classes = task.features[rows], task.classes[rows]
        if base:
            labels = np.load(io.BytesIO(zlib.decompress(base)))
            task.given = Ensemble(labels, keep_trivial=self.k in (1, len(labels)), use_names=False)
        return task


@dataclass(frozen=True, eq=False)
class BaseJob:
    cell: Cell
    version = BASE_PARTITIONS_VERSION

    @property
    def key(self) -> str:
        return self.cell.key

    def __call__(self) -> bytes:
        task, buffer = self.cell.task(), io.BytesIO()
        assert task.features is not None
        made = make_base_partitions(task.features, self.cell.k, task.base, _rng(self.cell.seed))
        np.save(buffer, made.labels.to_numpy())
        return zlib.compress(buffer.getvalue())


@dataclass(frozen=True, eq=False)
class TuningJob:
    dataset: Dataset
    entrant: Entrant
    options: dict[str, Any]
    seed: str

    @property
    def key(self) -> str:
        return digest(self.dataset.digest, self.seed)

    @property
    def version(self) -> int:
        return METHOD_VERSIONS[self.dataset.task.kind]

    def __call__(self) -> dict[str, Any]:
        task, method = replace(self.dataset.task, base_seed=_seed(self.seed)), self.entrant.method
        _register(self.entrant, task)
        settings: dict[str, Any] = {
            "objective": method.objective,
            "operators": method.operators,
            "params": method.params,
        }
        result = tune(
            task,
            self.dataset.ks,
            method.algorithm,
            task=task.kind,
            truth=task.truth,
            random_state=task.base_seed,
            **settings,
            **self.options,
        )
        return result.params


@dataclass(frozen=True, eq=False)
class RunJob:
    cell: Cell
    entrant: Entrant
    identity: str
    base: bytes | None = None

    @cached_property
    def key(self) -> str:
        return digest(self.cell.key, self.identity)

    @property
    def version(self) -> int:
        return METHOD_VERSIONS[self.cell.dataset.task.kind]

    @cached_property
    def description(self) -> dict[str, Any]:
        """The columns of runs.csv that say which run this is."""
        cell, entrant, method = self.cell, self.entrant, self.entrant.method
        is_search = entrant.declaration is not None
        return {
            "dataset": cell.dataset.name,
            "scale": cell.dataset.scale,
            "algorithm": entrant.label,
            "objective": entrant.objective,
            "operators": method.operators_for(cell.dataset.task.kind) if is_search else "",
            "supervised": method.supervised,
            "k": cell.k,
            "run": cell.run,
            "params": json.dumps(method.params, sort_keys=True),
            "resampled": cell.resampled,
        }

    def __call__(self) -> dict[str, Any]:
        task, method, k = self.cell.task(self.base), self.entrant.method, self.cell.k
        _register(self.entrant, task)
        seed = _seed(digest(self.cell.seed, self.identity))
        started = time.perf_counter()
        if self.entrant.declaration:
            found = task.solve(method, k, seed)
        else:
            labels = baseline(task.given, k, method.algorithm, seed)
            found = Solution(labels, np.nan, True, 0, 0, [])
        result: dict[str, Any] = {
            "seconds": time.perf_counter() - started,
            "performance": found.score,
        }
        if task.given is not None and method.objective is not None:
            scorer = make_objective(
                method.objective,
                task.given.uncollapsed(),
                k,
                task.features,
                task.truth if method.supervised else None,
            )
            genes = found.labels[task.given.row_of >= 0]
            result["performance"] = scorer.score(genes)
            result["robustness"] = robustness_of(result["performance"], scorer)
            result["novelty"] = novelty_of(genes, scorer.ensemble)
        if task.classes is not None:
            result |= _against_classes(found.labels, task.classes)
        curve = [found.curve[min(at, len(found.curve) - 1)] for at in CHECKPOINTS if found.curve]
        return result | {
            "smallest_cluster": int(np.bincount(found.labels + 1)[1:].min()),
            "iterations": max(0, len(found.curve) - 1),
            "evaluations": found.evaluations,
            "work": found.work,
            "curve": curve,
        }


Job = BaseJob | TuningJob | RunJob


def attempt(job: Job) -> tuple[str, int, Any, str | None]:
    """A job's key and version, and its result or the reason why it has none."""
    try:
        return job.key, job.version, job(), None
    except Exception as error:  # a user's algorithm may raise anything
        return job.key, job.version, None, f"{type(error).__name__}: {error}"


def _against_classes(labels: Labels, classes: Labels) -> dict[str, float]:
    ari, known = adjusted_rand(classes, labels), (labels >= 0) & (classes >= 0)
    # scikit-learn's own function spends longer on checking its input than a short run takes.
    classes, labels = classes[known].astype(np.int64), labels[known]
    cells = classes * (labels.max() + 1) + labels
    ours, theirs, joint = (_entropy(np.unique_counts(z).counts) for z in (labels, classes, cells))
    nmi = 2 * (ours + theirs - joint) / (ours + theirs) if ours + theirs else 1.0
    return {"ari": ari, "nmi": nmi}


def _entropy(counts: Any) -> float:
    return float(entr(counts / counts.sum()).sum())


def _register(entrant: Entrant, task: Task) -> None:
    if entrant.code and entrant.declaration:
        TASKS[task.kind][entrant.method.algorithm] = entrant.declaration


def _seed(key: str) -> int:
    return int(key[:15], 16)


def _rng(key: str) -> np.random.Generator:
    return np.random.default_rng(_seed(key))
