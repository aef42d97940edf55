"""Sharing kernels' work among threads. numba's own `parallel=True` dies under fork."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import pairwise
from typing import TypeVar

from joblib import cpu_count, effective_n_jobs
from threadpoolctl import ThreadpoolController

from deapclust._base.process_state import muting, shared
from deapclust._base.progress import reported

Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this many inner steps, waking a thread takes longer than it saves.
WORK_WORTH_THREADS = 400_000
_is_worker: ContextVar[bool] = ContextVar("is_worker", default=False)


def in_slices(function: Callable[[slice], Result], n_items: int, work: int) -> list[Result]:
    """Call `function` on slices that cover `n_items`. What it does must not depend on the cuts."""
    n_threads = max(1, min(count_threads(), n_items)) if work >= WORK_WORTH_THREADS else 1
    cuts = [n_items * part // n_threads for part in range(n_threads + 1)]
    first, *others = (slice(start, stop) for start, stop in pairwise(cuts))
    futures = [_pool(os.getpid()).submit(function, part) for part in others]
    return [function(first), *(future.result() for future in futures)]


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """`map`, for a function that spends its time in kernels. Call it under `reproducibly`."""
    if n_threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(n_threads, initializer=_is_worker.set, initargs=(True,)) as pool:
        yield from pool.map(reproducibly()(function), items)


def in_blocks(
    stage: str, work_on: Callable[[Item], None], blocks: Sequence[Item], n_jobs: int | None = None
) -> None:
    """Work on each block, as a step of the stage. Call it under `reproducibly`."""
    n_threads = count_threads(n_jobs) if len(blocks) > 1 else 1
    list(reported(stage, in_threads(work_on, blocks, n_threads), len(blocks)))


def count_threads(n_jobs: int | None = None) -> int:
    """`n_jobs`; or OMP_NUM_THREADS, which joblib also sets in its workers; or else every core.

    Work that already has a thread of its own gets no more.
    """
    if _is_worker.get():
        return 1
    if n_jobs is not None:
        return int(effective_n_jobs(n_jobs))
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(limit)) if limit.isdecimal() else _count_cores()


_count_cores: Callable[[], int] = cache(cpu_count)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(_count_cores())


@lru_cache(1)
def _pools_among(n_modules: int) -> ThreadpoolController:
    """Sought anew after an import, which may have loaded a library with a pool of its own."""
    return ThreadpoolController()


@contextmanager
@shared
def _limiting_shared_pools() -> Iterator[None]:
    """Limit the libraries that have one pool for the whole process.

    A thread of its own does it, since threadpoolctl lets only the thread that set a limit lift it.
    """
    is_limited, is_over = threading.Event(), threading.Event()
    pools = _pools_among(len(sys.modules))

    def hold() -> None:
        with pools.limit(limits=1):
            is_limited.set()
            is_over.wait()

    holder = threading.Thread(target=hold, daemon=True)
    holder.start()
    try:
        is_limited.wait()
        yield
    finally:
        is_over.set()
        holder.join()


@contextmanager
def reproducibly() -> Iterator[None]:
    """One thread, since BLAS and OpenMP round differently on more."""
    # OpenMP, and some BLAS, have a pool for each thread.
    with _limiting_shared_pools(), _pools_among(len(sys.modules)).limit(limits=1):
        yield


@contextmanager
def running_estimators() -> Iterator[None]:
    """`reproducibly`, for scikit-learn's clusterers. A rough fit is still a fit."""
    # Slow to import, but it must come first: it loads OpenMP, which is to be limited.
    from sklearn.exceptions import ConvergenceWarning

    with reproducibly(), muting(ConvergenceWarning):
        yield
