"""Compiling on a second core. numba compiles one kernel at a time in a process."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen

from deapclust._base.compiling import on_first_compile
from deapclust._base.threads import count_threads

_COMBINE = [sys.executable, "-P", "-m", "deapclust", "combine", "-", "-k", "3"]
# Clusterings that disagree, so that merging them takes a search.
_LABELS = "a,b,c\n" + "".join(f"{row // 20},{row // 17},{(row + 4) // 22}\n" for row in range(60))


@contextmanager
def compiling_ahead(n_jobs: int | None) -> Iterator[None]:
    """While this process compiles the base algorithms, another leaves the search in the cache."""
    with ExitStack() as stack:

        def start() -> None:
            with suppress(OSError):  # the run then only takes longer
                helper = Popen(_COMBINE, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, bufsize=0)
                stack.enter_context(helper)
                stack.callback(helper.kill)
                assert helper.stdin
                helper.stdin.write(_LABELS.encode())
                helper.stdin.close()

        if count_threads(n_jobs) > 1:
            stack.enter_context(on_first_compile(start))
        yield
