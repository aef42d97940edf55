"""What a study would take, from its store and a few trial runs. Nothing is kept."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import effective_n_jobs, parallel_config

from deapclust._base.errors import OnProgress
from deapclust.algorithms import Stop
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.entrants import Entrant
from deapclust.experiments.jobs import Job, RunJob, TuningJob
from deapclust.experiments.planning import Study, StudyPlan, planned
from deapclust.experiments.reading import scratch_store
from deapclust.experiments.runner import Execution


@dataclass(frozen=True)
class Forecast:
    """What `run_study` would do.

    Attributes
    ----------
    n_runs, n_new : int
        The study's runs, and those that its folder does not hold yet.
    seconds : float
        The likely time of the new ones, shared among `n_workers`.
    n_tuning_runs : int
        The most searches that tuning may add. The race drops many of them.
    tuning_seconds : float
        Their time, at the speed of the defaults.
    notes : list of str
        As in `StudyResult`, and the first error of any trial run.
    """

    n_runs: int
    n_new: int
    seconds: float
    n_tuning_runs: int
    tuning_seconds: float
    n_workers: int
    notes: list[str]


def forecast_study(
    study: Study,
    out: str | Path | None = None,
    *,
    n_jobs: int = -1,
    data: str | Path | None = None,
    changes: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path] = (),
    on_progress: OnProgress | None = None,
    patience: float = 20,
) -> Forecast:
    """Count a study's runs and estimate their time, by running each entrant once on each dataset.

    Parameters
    ----------
    study, out, n_jobs, data, changes, plugins, on_progress
        As for `run_study`. Nothing in `out` changes.
    patience : float, default=20
        After this many seconds no further dataset is tried. The others' times go by their rows.

    Returns
    -------
    Forecast
    """
    with planned(study, data, changes, plugins) as plan, parallel_config(n_jobs=1):
        with scratch_store(out) as store:
            counting = _Counting(plan, store)
            runs, n_new = counting.complete()
        tunings = [job for job in counting.waiting if isinstance(job, TuningJob)]
        # How many runs each entrant has to make on each dataset.
        new = [(j.cell.dataset, j.entrant, 1) for j in counting.waiting if isinstance(j, RunJob)]
        tuning = [
            (dataset, job.entrant, (job.plan.trials + 2) * job.plan.seeds * len(dataset.ks))
            for job in tunings
            for dataset in job.datasets
        ]
        timer = _Timer(plan)
        if new:
            timer.try_datasets(patience, on_progress)
    n_workers = effective_n_jobs(n_jobs)
    seconds = [sum(n * timer.guess(d, e) for d, e, n in each) / n_workers for each in (new, tuning)]
    n_tuning, notes = sum(n for *_, n in tuning), plan.notes + timer.errors[:1]
    return Forecast(len(runs), n_new, seconds[0], n_tuning, seconds[1], n_workers, notes)


class _Counting(Execution):
    """Only notes the jobs that it would do."""

    waiting: Sequence[Job] = ()

    def _run_stage(self, stage: str, jobs: Sequence[Job]) -> int:
        self.waiting = [*self.waiting, *jobs] if stage != "Measures" else self.waiting
        return len(jobs)


class _Timer:
    def __init__(self, plan: StudyPlan) -> None:
        self._plan = replace(plan, description=replace(plan.description, runs=1, stability=0))
        self._tried: dict[Dataset, dict[tuple[str, str], float]] = {}
        self.errors: list[str] = []

    def try_datasets(self, patience: float, on_progress: OnProgress | None) -> None:
        """The shortest and the longest first, so that the others lie between."""
        first, *others = sorted(self._plan.datasets, key=lambda dataset: dataset.task.n_rows)
        self._time(first, Stop(iterations=1))  # imports and kernels are loaded only once
        deadline = time.monotonic() + patience
        for dataset in [first, *others[-1:], *others[:-1]]:
            if len(self._tried) < 2 or time.monotonic() < deadline:
                if on_progress:
                    on_progress("Trial runs", len(self._tried), len(self._plan.datasets))
                self._tried[dataset] = self._time(dataset, None)

    def guess(self, dataset: Dataset, entrant: Entrant) -> float:
        tried = sorted(self._tried, key=lambda each: each.task.n_rows)
        tried = [each for each in tried if each.digest == dataset.digest] or tried
        seconds = [self._tried[each][entrant.objective, entrant.label] for each in tried]
        return float(np.interp(dataset.task.n_rows, [each.task.n_rows for each in tried], seconds))

    def _time(self, dataset: Dataset, stop: Stop | None) -> dict[tuple[str, str], float]:
        """Each entrant's seconds at the middle k, with its share of the work that all have."""
        entrants = [replace(entrant, tuning=None) for entrant in self._plan.entrants]
        if stop:
            entrants = [
                replace(e, method=e.method and replace(e.method, stop=stop)) for e in entrants
            ]
        dataset = replace(dataset, ks=dataset.ks[len(dataset.ks) // 2 :][:1])
        trial = replace(self._plan, datasets=[dataset], entrants=entrants)
        with scratch_store(None) as store:
            started = time.perf_counter()
            runs, _ = Execution(trial, store).complete()
            total, own = time.perf_counter() - started, {}
            for job in runs:
                result, error = store.get(job.key, job.version)
                own[job.entrant.objective, job.entrant.label] = (result or {}).get("seconds") or 0
                if error:
                    self.errors.append(f"{job.entrant.label} failed on {dataset.name}: {error}")
        shared = max(0, total - sum(own.values())) / len(own)
        return {name: seconds + shared for name, seconds in own.items()}
