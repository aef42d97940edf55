"""What `cluster` and `combine` write: the rows, the other files and the summary."""

import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

import deapclust
from deapclust._base.errors import InputError
from deapclust.assessment.markers import find_markers
from deapclust.assessment.result import ConsensusResult
from deapclust.cli.common import say, write_columns, write_frame, write_rows
from deapclust.cli.explaining import explaining_facts
from deapclust.cli.progress import Progress, showing_progress
from deapclust.cli.summary import summarise_consensus
from deapclust.io.columns import as_categories
from deapclust.io.datasets import CLASS_COLUMN, is_named_dataset
from deapclust.io.output import SHEET_ROWS, write_whole
from deapclust.io.table import Table
from deapclust.partitions.label_table import as_label_table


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
    except BrokenPipeError:  # `head` has seen enough, but the files are still wanted
        _write_markers(arguments, table, result)
        _write_all_k(arguments, table, result)
        report()
        raise
    markers = _write_markers(arguments, table, result, notes)
    if not arguments.quiet:
        with _after_labels(arguments, "the summary"):
            facts = explaining_facts(result, table, markers, _truth_name(arguments))
            summary = summarise_consensus(result, notes, facts)
        say(arguments, summary)
    _write_all_k(arguments, table, result)
    report()


def _truth_name(arguments: Namespace) -> str | None:
    return arguments.truth or (CLASS_COLUMN if is_named_dataset(arguments.data[0]) else None)


def _write_markers(
    arguments: Namespace, table: Table, result: ConsensusResult, notes: list[str] | None = None
) -> pd.DataFrame | None:
    """Returns them too, if they were asked for, and adds to the summary's `notes`."""
    if not (path := arguments.markers):
        return None
    with _after_labels(arguments, "the markers"):
        data = table if arguments.command == "cluster" else _votes(table, result)
        top = SHEET_ROWS // result.n_clusters if path.suffix.lower() == ".xlsx" else None
        markers = find_markers(result.labels, data, top)
        said = write_frame(path, markers, "%.6g", mixed=["inside", "outside"])
    if notes is not None:
        notes += [f"{path}: {note}" for note in said]
    return markers


def _write_all_k(arguments: Namespace, table: Table, result: ConsensusResult) -> None:
    if arguments.all_k:
        with _after_labels(arguments, "--all-k") as progress:
            partitions = result.partitions_at(result.ks, progress.show)
            columns = {f"k{k}": labels.to_numpy() for k, labels in partitions.items()}
            write_columns(arguments.all_k, table, columns)


def _votes(table: Table, result: ConsensusResult, columns: Any = None) -> pd.DataFrame:
    """Labels are names, even if they are numbers. A cell that casts no vote is a gap."""
    columns = np.arange(table.data.shape[1]) if columns is None else np.sort(columns)
    labels, votes = as_label_table(table.data).of_columns(columns).to_frame(), {}
    for column, (_, cells) in zip(columns, labels.items(), strict=True):
        votes[column] = as_categories(cells.where(result.ensemble.table.has_vote(column)))
    return pd.DataFrame(votes, result.index).set_axis(labels.columns, axis=1)


@contextmanager
def _after_labels(arguments: Namespace, step: str) -> Iterator[Progress]:
    try:
        with showing_progress(arguments.quiet) as progress:
            yield progress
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
    if arguments.command == "combine":
        data = _votes(table, result, described)
    elif issparse(table.data):
        data = table.data
    else:
        data = None if table.matrix else table.with_dates().iloc[:, described]
    points = points() if callable(points) else points
    return consensus_page(
        result, data, points, table.ids, title, command, table.annotations, table.names
    )
