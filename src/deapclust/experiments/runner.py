"""Running a study: plan it, do what its store lacks, and write the tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from joblib import delayed, parallel_config

from deapclust._base.errors import InputError, OnProgress, naming, require
from deapclust._base.process_state import muting
from deapclust._base.processes import in_workers
from deapclust.experiments.datasets import Dataset, plan_datasets
from deapclust.experiments.description import Description, describe, find_study, read_study_file
from deapclust.experiments.entrants import Entrant, plan_entrants
from deapclust.experiments.jobs import BaseJob, Cell, Job, RunJob, TuningJob, attempt
from deapclust.experiments.measures import OwnMeasure, plan_measures
from deapclust.experiments.store import Store, open_store
from deapclust.experiments.tables import StudyResult, gather, reserved_names
from deapclust.experiments.tuning import tuning_for
from deapclust.experiments.writing import check_outputs, write_outputs
from deapclust.plugins.loading import Plugins, plugins_loaded
from deapclust.plugins.sources import Source
from deapclust.search.tasks import TASKS
from deapclust.tuning.race import end_waiting_workers

# Base partitions are fetched for this many runs at a time, so memory stays flat.
_RUNS_AT_ONCE = 5000


def run_study(
    study: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    n_jobs: int = -1,
    dask: str | None = None,
    data: str | Path | None = None,
    changes: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path] = (),
    on_progress: OnProgress | None = None,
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
        A folder with NAME.csv for each dataset, in place of OpenML.
    changes : dict, optional
        Keys to override, such as {"runs": 3}.
    plugins : iterable of path, default=()
        Files that register algorithms or objectives, besides the study's own.
    on_progress : callable, optional
        Called with a stage, and its jobs done and to do.

    Returns
    -------
    StudyResult
    """
    source = "the study" if isinstance(study, Mapping) else study
    with naming(source):
        path = None if isinstance(study, Mapping) else find_study(study)
        content = read_study_file(path) if path else study
        assert isinstance(content, Mapping)
        description = describe({**content, **(changes or {})})
    folder, out = path.parent if path else Path(), Path(out)

    files = [*(folder / name for name in description.plugins), *map(Path, plugins)]
    names_code = description.estimators or description.measures
    with plugins_loaded(files, [folder] if names_code else []) as loaded:
        with naming(source):
            entrants = plan_entrants(description, loaded, folder)
            task = TASKS[description.task]
            measures = plan_measures(description.measures, reserved_names(), task, loaded)
            needs_truth = any(entrant.objective.supervised for entrant in entrants)
            needs_truth |= any(measure.needs("classes") for measure in measures.values())
            datasets = plan_datasets(description, folder, Path(data) if data else None, needs_truth)
            inputs = [path, *(dataset.path for dataset in datasets)]
            inputs += _read_label_files(entrants, datasets, description.runs)
        runs_users_code = bool(measures) or any(entrant.code for entrant in entrants)
        with _workers(n_jobs, dask, runs_users_code), open_store(out) as store:
            check_outputs(out, store, inputs)
            execution = _Execution(description, store, loaded, on_progress)
            runs, n_new = execution.complete(datasets, entrants, measures)
            result = gather(description, runs, measures, store, n_new)
            write_outputs(result, out, store, inputs)
    return result


def _read_label_files(entrants: list[Entrant], datasets: list[Dataset], n_runs: int) -> list[Path]:
    """Before any work, so that a missing one is reported then. Returns their paths."""
    every = [entrant.files for entrant in entrants if entrant.files]
    for files, dataset in product(every, datasets):
        for k, run in product(dataset.ks, range(n_runs)):
            files.labels(dataset, k, run)
    return [path for files in every for path in files.paths]


class _Execution:
    def __init__(
        self, study: Description, store: Store, plugins: Plugins, on_progress: OnProgress | None
    ) -> None:
        self._study, self._store, self._on_progress = study, store, on_progress
        self._modules, self._done = plugins.late_imports, store.succeeded()

    def complete(
        self, datasets: list[Dataset], entrants: list[Entrant], measures: dict[str, OwnMeasure]
    ) -> tuple[list[RunJob], int]:
        """Every run of the study, in a fixed order, and how many of them had to be run now."""
        runs, cells = [], []
        for dataset, field in zip(datasets, self._tuned(datasets, entrants), strict=True):
            for cell in self._cells(dataset):
                cells.append(cell)
                for entrant in field:
                    if not (entrant.files and cell.resampled):  # no file has a resample's labels
                        given = entrant.in_cell(dataset, cell.k, cell.run)
                        runs.append(RunJob(cell, given, {} if cell.resampled else measures))
        task = TASKS[self._study.task]
        self._store.describe_runs(((job.key, job.description) for job in runs), task.version)
        if task.makes_base_partitions:
            self._run_stage("Base partitions", self._missing(BaseJob(cell) for cell in cells))
        unmeasured = [job for job in runs if job.measures and self._lacks_measures(job)]
        n_new = self._run_stage("Runs", self._missing(runs))
        self._run_stage("Measures", unmeasured)
        return runs, n_new

    def _lacks_measures(self, job: RunJob) -> bool:
        stored, _ = self._store.get(job.key, job.version)
        return bool(stored and job.lacks(stored))

    def _missing(self, jobs: Iterable[Job]) -> list[Job]:
        return [job for job in jobs if (job.key, job.version) not in self._done]

    def _cells(self, dataset: Dataset) -> Iterable[Cell]:
        study = self._study
        for k, run in product(dataset.ks, range(study.runs)):
            yield Cell.of(dataset, k, run, False, study.seed)
        for run in range(study.stability):
            yield Cell.of(dataset, dataset.true_k, run, True, study.seed)

    def _tuned(self, datasets: list[Dataset], entrants: list[Entrant]) -> list[list[Entrant]]:
        """For each dataset: the entrants, with parameters tuned for it."""
        tuning, jobs = self._study.tuning, {}
        for dataset, entrant in product(datasets, entrants):
            if tuning is None or entrant.method is None:
                continue
            if (options := tuning_for(tuning, entrant.method)) is not None:
                served = [dataset]
                if options.get("across_datasets"):
                    served = [other for other in datasets if other.scale == dataset.scale]
                jobs[dataset, entrant] = TuningJob(served, entrant, options, self._study.seed)
        self._run_stage("Tuning", self._missing(jobs.values()))

        def settled(dataset: Dataset, entrant: Entrant) -> Entrant:
            if entrant.method and (job := jobs.get((dataset, entrant))):
                params, error = self._store.get(job.key, job.version)
                if error:
                    return replace(entrant, fault=f"tuning failed: {error}", code=job.key)
                entrant = replace(entrant, method=entrant.method.with_params(params))
            return entrant

        return [[settled(dataset, entrant) for entrant in entrants] for dataset in datasets]

    def _run_stage(self, stage: str, jobs: Sequence[Job]) -> int:
        waiting = list({job.key: job for job in jobs}.values())
        # Keys are hashes, so this mixes quick and slow jobs, and the time left can be trusted.
        waiting.sort(key=lambda job: job.key)
        n_done = 0
        for start in range(0, len(waiting), _RUNS_AT_ONCE):
            ready = filter(None, map(self._supplied, waiting[start : start + _RUNS_AT_ONCE]))
            for outcome in _as_finished(list(ready), self._modules):
                self._store.put(*outcome)
                n_done += 1
                if self._on_progress:
                    self._on_progress(stage, n_done, len(waiting))
        return len(waiting)

    def _supplied(self, job: Job) -> Job | None:
        """A run with its base partitions; or None, once it is recorded why it cannot run."""
        if not isinstance(job, RunJob):
            return job
        base, error = self._store.get(job.cell.key, BaseJob.version)
        if error or job.entrant.fault:
            self._store.put(job.key, job.version, None, error or job.entrant.fault)
            return None
        stored = self._store.get(job.key, job.version)[0] if job.measures else None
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
