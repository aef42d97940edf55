"""Running a study: plan it, do what its store lacks, and write the tables."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import mode
from typing import Any

from joblib import delayed, parallel_config

from deapclust._base.errors import InputError, require
from deapclust._base.process_state import muting
from deapclust._base.processes import in_workers
from deapclust._base.progress import OnProgress
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.entrants import Entrant
from deapclust.experiments.jobs import BaseJob, Cell, Job, KJob, RunJob, TuningJob, attempt
from deapclust.experiments.planning import Study, StudyPlan, planned
from deapclust.experiments.store import Store, open_store
from deapclust.experiments.tables import StudyResult, gather
from deapclust.experiments.writing import check_outputs, write_outputs
from deapclust.plugins.sources import Source
from deapclust.search.tasks import TASKS
from deapclust.tuning.race import end_waiting_workers

# Base partitions are fetched for this many runs at a time, so memory stays flat.
_RUNS_AT_ONCE = 5000


def run_study(
    study: Study,
    out: str | Path,
    *,
    n_jobs: int = -1,
    dask: str | None = None,
    data: str | Path | None = None,
    changes: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path] = (),
    on_progress: OnProgress | None = None,
    on_note: Callable[[str], object] | None = None,
) -> StudyResult:
    """Run what `out` does not hold yet, and write the tables and the report there.

    Parameters
    ----------
    study : path, str or dict
        A TOML file, the name of a shipped study, or a dict with the same keys.
    out : path
        The folder for the store and the results.
    n_jobs : int
        Local worker processes; -1 for all cores.
    dask : str, optional
        The address of a Dask scheduler, to use its workers instead.
    data : path, optional
        A folder with NAME.csv in place of OpenML, and with files that are not beside the study's.
    changes : dict, optional
        Keys to override, such as {"runs": 3}.
    plugins : iterable of path, default=()
        Files that register algorithms or objectives, besides the study's own.
    on_progress : callable, optional
        Called with a stage, and its jobs done and to do.
    on_note : callable, optional
        Called, before any work, with each of the result's `notes`. By default they are logged.

    Returns
    -------
    StudyResult
    """
    out = Path(out)
    with planned(study, data, changes, plugins) as plan:
        for note in plan.notes:
            (on_note or logging.getLogger(__name__).warning)(note)
        runs_users_code = bool(plan.measures) or any(entrant.code for entrant in plan.entrants)
        with _workers(n_jobs, dask, runs_users_code), open_store(out) as store:
            check_outputs(out, store, plan.inputs)
            runs, n_new = Execution(plan, store, on_progress).complete()
            result = gather(plan, runs, store, n_new)
            write_outputs(result, out, store, plan.inputs)
    return result


class Execution:
    """Does the jobs that a store lacks, stage by stage."""

    def __init__(
        self, plan: StudyPlan, store: Store, on_progress: OnProgress | None = None
    ) -> None:
        self._plan, self._study = plan, plan.description
        self._store, self._on_progress, self._done = store, on_progress, store.succeeded()

    def complete(self) -> tuple[list[RunJob], int]:
        """Every run of the study, in a fixed order, and how many of them had to be run now."""
        cells, runs = self._cells(), []
        fields = self._tuned(cells)
        for cell in cells:
            for entrant in fields[cell.dataset]:
                if not (entrant.files and cell.resampled):  # no file has a resample's labels
                    given = entrant.in_cell(cell.dataset, cell.k, cell.run)
                    runs.append(RunJob(cell, given, {} if cell.resampled else self._plan.measures))
        task = TASKS[self._study.task]
        self._store.describe_runs(((job.key, job.description) for job in runs), task.version)
        if task.makes_base_partitions:
            bases = (BaseJob(cell) for cell in cells if cell.k)
            self._run_stage("Base partitions", self._missing(bases))
        stored = ((job, self._result(job)) for job in runs if job.measures)
        unmeasured = [job for job, result in stored if result and job.lacks(result)]
        n_new = self._run_stage("Runs", self._missing(runs))
        self._run_stage("Measures", unmeasured)
        return runs, n_new

    def _missing(self, jobs: Iterable[Job]) -> list[Job]:
        """Twins, such as a variant at its defaults, share a job."""
        return list({j.key: j for j in jobs if (j.key, j.version) not in self._done}.values())

    def _cells(self) -> list[Cell]:
        """Under k = "auto" each run has the k that was chosen for it, or else 0."""
        study, cells = self._study, []
        for dataset in self._plan.datasets:
            for k, run in product(dataset.ks or [0], range(study.runs)):
                cells.append(Cell(dataset, k, run, False, study.seed))
            for run in range(study.stability):
                cells.append(Cell(dataset, dataset.true_k, run, True, study.seed))
        self._run_stage("Choosing k", self._missing(KJob(cell) for cell in cells if not cell.k))
        return [
            cell if cell.k else replace(cell, k=self._result(KJob(cell)) or 0) for cell in cells
        ]

    def _result(self, job: Job) -> Any:
        return self._store.get(job.key, job.version)[0]

    def _tuned(self, cells: list[Cell]) -> dict[Dataset, list[Entrant]]:
        """For each dataset: the entrants, with parameters tuned for it."""
        datasets, entrants, jobs = self._plan.datasets, self._plan.entrants, {}

        def at_its_k(dataset: Dataset) -> Dataset:
            chosen = (cell.k for cell in cells if cell.dataset is dataset and not cell.resampled)
            return replace(dataset, ks=dataset.ks or [mode(chosen)])

        for dataset, entrant in product(datasets, entrants):
            if (tuning := entrant.tuning) and tuning.plan.space.reached:
                served = [dataset]
                if tuning.settings.get("across_datasets"):
                    served = [other for other in datasets if other.scale == dataset.scale]
                served = list(map(at_its_k, served))
                jobs[dataset, entrant] = TuningJob(served, entrant, tuning, self._study.seed)
        self._run_stage("Tuning", self._missing(jobs.values()))

        def settled(dataset: Dataset, entrant: Entrant) -> Entrant:
            if not (entrant.method and (job := jobs.get((dataset, entrant)))):
                return entrant
            params, error = self._store.get(job.key, job.version)
            if params is None:
                return replace(entrant, fault=f"tuning failed: {error}", code=job.key)
            space = job.tuning.plan.space  # it has the operators, and the store their names
            method = entrant.method.with_params(space.fixed | space.params(params))
            return replace(entrant, method=method, tuning=None)

        return {each: [settled(each, entrant) for entrant in entrants] for each in datasets}

    def _run_stage(self, stage: str, jobs: Sequence[Job]) -> int:
        # Keys are hashes, so this mixes quick and slow jobs, and the time left can be trusted.
        waiting = sorted(jobs, key=lambda job: job.key)
        n_done = 0
        for start in range(0, len(waiting), _RUNS_AT_ONCE):
            ready = filter(None, map(self._supplied, waiting[start : start + _RUNS_AT_ONCE]))
            for outcome in _as_finished(list(ready), self._plan.plugins.late_imports):
                self._store.put(*outcome)
                n_done += 1
                if self._on_progress:
                    self._on_progress(stage, n_done, len(waiting))
        return len(waiting)

    def _supplied(self, job: Job) -> Job | None:
        """A run with its base partitions; or None, once it is recorded why it cannot run."""
        if not isinstance(job, RunJob):
            return job
        first = BaseJob(job.cell) if job.cell.k else KJob(job.cell)
        base, error = self._store.get(first.key, first.version)
        if error or job.entrant.fault:
            self._store.put(job.key, job.version, None, error or job.entrant.fault)
            return None
        stored = self._result(job) if job.measures else None
        # A run from before labels were kept is made again, with its old seed.
        return replace(job, base=base, stored=stored if stored and "labels" in stored else None)


@contextmanager
def _workers(n_jobs: int, dask: str | None, runs_users_code: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if dask is None:
            if runs_users_code:
                end_waiting_workers(n_jobs)
            stack.enter_context(parallel_config("loky", n_jobs=n_jobs, max_nbytes=None))
        else:
            distributed = require("distributed", "dask")
            try:
                stack.enter_context(distributed.Client(dask, timeout=10))
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {dask}: {error}") from error
            stack.enter_context(parallel_config("dask", n_jobs=-1))
        yield


def _as_finished(
    jobs: Iterable[Job], modules: Mapping[str, Source]
) -> Iterator[tuple[str, int, Any, str | None]]:
    # No batches, or finished runs would wait for the rest of theirs.
    calls = (delayed(attempt)(job, modules) for job in jobs)
    outcomes = in_workers(
        calls, return_as="generator_unordered", batch_size=1, pre_dispatch="4*n_jobs"
    )
    try:
        yield from outcomes
    except BrokenExecutor as error:
        raise InputError(
            "a worker was killed, perhaps for lack of memory; the same command resumes"
        ) from error
    finally:
        with muting(UserWarning):  # that the waiting jobs were cancelled
            outcomes.close()
