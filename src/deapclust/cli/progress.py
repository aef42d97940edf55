"""The progress bar, on standard error and only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from tqdm import tqdm

from deapclust._base.compiling import on_first_compile
from deapclust._base.progress import reporting_to
from deapclust.algorithms import Run

COMPILING = "Compiling kernels not used before on this machine; this takes about 20 seconds."


class Progress:
    def __init__(self, quiet: bool, stage: str) -> None:
        # Left to set `miniters`, tqdm would skip as many slow steps as it saw quick ones.
        self.bar = tqdm(
            disable=quiet or None, leave=False, desc=stage, unit="", miniters=0, file=sys.stderr
        )
        self._stage = ""

    def show(self, stage: str, done: int, total: int | None, detail: str = "") -> None:
        self.bar.set_postfix_str(detail, refresh=False)
        if stage != self._stage or done == 0:
            self._stage = stage
            self.bar.set_description(stage, refresh=False)
            self.bar.total = total
            self.bar.reset()
        is_last = self.bar.n < done == total
        if not self.bar.update(done - self.bar.n) and is_last:
            self.bar.refresh()  # a quick last step must not seem to be the slow one

    def show_within(self, stage: str, done: int, total: int) -> None:
        """A stage inside one of the bar's own steps."""
        self.bar.set_postfix_str(f"{stage} {done}/{total}", refresh=False)
        self.bar.update(0)

    def search(self, run: Run) -> None:
        best = f"best {run.best.fitness.values[0]:.6g}"
        self.show("Search", run.iteration, run.stop.iterations, best)


@cache
def _announce(quiet: bool) -> None:
    """Once a process, though each step of a command may compile."""
    if not quiet:
        tqdm.write(COMPILING, file=sys.stderr)


@contextmanager
def showing_progress(quiet: bool, stage: str | None = None) -> Iterator[Progress]:
    """The library's stages follow a first `stage`. With none, they stand beside the bar."""
    progress = Progress(quiet, stage or "Starting")
    try:
        listener = progress.show if stage else progress.show_within
        with on_first_compile(partial(_announce, quiet)), reporting_to(listener):
            yield progress
    finally:
        progress.bar.close()
