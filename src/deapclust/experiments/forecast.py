"""What a study would take, from its store and a few trial runs. Nothing is kept."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import effective_n_jobs, parallel_config

from deapclust._base.progress import OnProgress
from deapclust.algorithms import Stop
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.entrants import Entrant
from deapclust.experiments.jobs import Job, RunJob, TuningJob
from deapclust.experiments.planning import Study, StudyPlan, planned
from deapclust.experiments.reading import scratch_store
from deapclust.experiments.runner import Execution

# Seconds a run, by objective and entrant.
Times = dict[tuple[str, str], float]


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
        times, errors = _trial_runs(plan, patience, on_progress) if n_new else ({}, [])
    seconds, tuning_seconds, n_tuning, n_workers = 0.0, 0.0, 0, effective_n_jobs(n_jobs)
    for job in counting.waiting:
        if isinstance(job, RunJob):
            seconds += _guess(times, job.cell.dataset, job.entrant) / n_workers
        elif isinstance(job, TuningJob):
            for dataset in job.datasets:
                n = (job.tuning.plan.trials + 2) * job.tuning.plan.seeds * len(dataset.ks)
                n_tuning += n
                tuning_seconds += n * _guess(times, dataset, job.entrant) / n_workers
    notes = plan.notes + errors[:1]
    return Forecast(len(runs), n_new, seconds, n_tuning, tuning_seconds, n_workers, notes)


class _Counting(Execution):
    """Only notes the jobs that it would do."""

    waiting: Sequence[Job] = ()

    def _run_stage(self, stage: str, jobs: Sequence[Job]) -> int:
        self.waiting = [*self.waiting, *jobs] if stage != "Measures" else self.waiting
        return len(jobs)


def _trial_runs(
    plan: StudyPlan, patience: float, on_progress: OnProgress | None
) -> tuple[dict[Dataset, Times], list[str]]:
    """The shortest dataset and the longest come first, so that the others lie between."""
    first, *others = sorted(plan.datasets, key=lambda dataset: dataset.task.n_rows)
    _, errors = _time(plan, first, Stop(iterations=1))  # imports and kernels are loaded only once
    deadline, times = time.monotonic() + patience, dict[Dataset, Times]()
    for dataset in [first, *others[-1:], *others[:-1]]:
        if len(times) < 2 or time.monotonic() < deadline:
            if on_progress:
                on_progress("Trial runs", len(times), len(plan.datasets))
            times[dataset], more = _time(plan, dataset, None)
            errors += more
    return times, errors


def _guess(times: dict[Dataset, Times], dataset: Dataset, entrant: Entrant) -> float:
    tried = sorted(times, key=lambda each: each.task.n_rows)
    tried = [each for each in tried if each.digest == dataset.digest] or tried
    seconds = [times[each][entrant.objective, entrant.label] for each in tried]
    return float(np.interp(dataset.task.n_rows, [each.task.n_rows for each in tried], seconds))


def _time(plan: StudyPlan, dataset: Dataset, stop: Stop | None) -> tuple[Times, list[str]]:
    """Each entrant's seconds at the middle k, with its share of the work that all have."""
    entrants = [replace(entrant, tuning=None) for entrant in plan.entrants]
    if stop:
        entrants = [replace(e, method=e.method and replace(e.method, stop=stop)) for e in entrants]
    dataset = replace(dataset, ks=dataset.ks[len(dataset.ks) // 2 :][:1])
    once = replace(plan.description, runs=1, stability=0)
    trial = replace(plan, description=once, datasets=[dataset], entrants=entrants)
    with scratch_store(None) as store:
        started = time.perf_counter()
        runs, _ = Execution(trial, store).complete()
        total, own, errors = time.perf_counter() - started, {}, []
        for job in runs:
            result, error = store.get(job.key, job.version)
            own[job.entrant.objective, job.entrant.label] = (result or {}).get("seconds") or 0
            if error:
                errors.append(f"{job.entrant.label} failed on {dataset.name}: {error}")
    shared = max(0, total - sum(own.values())) / len(own)
    return {name: seconds + shared for name, seconds in own.items()}, errors
