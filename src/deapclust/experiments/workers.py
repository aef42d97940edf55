"""Where jobs run: local processes, or a Dask cluster."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from joblib import delayed, parallel_config

from deapclust._base.errors import InputError, require
from deapclust._base.process_state import muting
from deapclust._base.processes import in_workers
from deapclust.experiments.jobs import Job, attempt
from deapclust.plugins.sources import Source
from deapclust.tuning.race import end_waiting_workers


@contextmanager
def workers(n_jobs: int, dask: str | None, runs_users_code: bool) -> Iterator[None]:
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


def as_finished(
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
