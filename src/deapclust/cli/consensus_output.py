"""What `cluster` and `combine` write: the rows, the report and the summary."""

import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scipy.sparse import issparse

import deapclust
from deapclust._base.errors import InputError
from deapclust.assessment.result import ConsensusResult
from deapclust.cli.common import say, write_rows
from deapclust.cli.progress import showing_progress
from deapclust.cli.summary import summarise_consensus
from deapclust.io.output import write_whole
from deapclust.io.table import Table


def deliver(
    arguments: Namespace, table: Table, result: ConsensusResult, described: Any, points: Any = None
) -> None:
    """Write the rows first, so that no failure in what follows can lose them.

    The report tells what sets clusters apart in the `described` columns. It maps `points`, which
    may be a function that makes them.
    """

    def report() -> None:
        if arguments.report:
            with _after_labels(arguments, "the report"):
                write_whole(arguments.report, _page(arguments, table, result, described, points))

    columns: dict[str, Any] = {"cluster": result.labels, "confidence": result.confidence}
    with showing_progress(arguments.quiet):
        if arguments.runner_up:
            columns["runner_up"] = result.runner_up
        if result.cluster_names is not None:
            columns["label"] = result.named_labels
    try:
        notes = write_rows(arguments, table, **columns)
    except BrokenPipeError:  # `head` has seen enough, but the report is still wanted
        report()
        raise
    if not arguments.quiet:
        with _after_labels(arguments, "the summary"):
            summary = summarise_consensus(result, notes)
        say(arguments, summary)
    report()


@contextmanager
def _after_labels(arguments: Namespace, step: str) -> Iterator[None]:
    try:
        with showing_progress(arguments.quiet):
            yield
    except BrokenPipeError:
        raise
    except Exception as error:  # whatever it is, the user must learn that the labels are safe
        reason = str(error) if isinstance(error, InputError) else repr(error)
        place = arguments.out or "standard output"
        raise InputError(
            f"the labels were written to {place}, but {step} failed: {reason}"
        ) from error


def _page(
    arguments: Namespace, table: Table, result: ConsensusResult, described: Any, points: Any
) -> str:
    from deapclust.reports.consensus_page import consensus_page  # slow to import

    title = f"Clusters in {', '.join(Path(source).name for source in arguments.data)}"
    command = f"# deapclust {deapclust.__version__}\ndeapclust {shlex.join(arguments.words)}"
    data = None if issparse(table.data) else table.data.iloc[:, described]
    if data is not None and points is None:  # labels are names, even if they are numbers
        data = data.astype(object)
    points = points() if callable(points) else points
    return consensus_page(result, data, points, table.ids, title, command)
