"""What `cluster` and `combine` write: the rows, the other files and the summary."""

import shlex
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

import deapclust
from deapclust.api.result import ConsensusResult
from deapclust.assessment.markers import find_markers
from deapclust.cli.common import say, write_columns, write_frame, write_rows
from deapclust.cli.explaining import explaining_facts
from deapclust.cli.progress import showing_progress
from deapclust.cli.summary import summarise_consensus
from deapclust.io.datasets import CLASS_COLUMN, is_named_dataset
from deapclust.io.output import SHEET_ROWS, Outputs, write_whole
from deapclust.tables.columns import as_categories
from deapclust.tables.label_table import as_label_table
from deapclust.tables.table import Table


def deliver(
    arguments: Namespace,
    table: Table,
    result: ConsensusResult,
    described: Any,
    points: Any = None,
    save_model: Callable[[], None] | None = None,
) -> None:
    """Write the rows first, so that no failure in what follows can lose them.

    The report tells what sets clusters apart in the `described` columns. It maps `points`, which
    may be a function that makes them.
    """
    columns: dict[str, Any] = {"cluster": result.labels, "confidence": result.confidence}
    with showing_progress(arguments.quiet):
        if arguments.runner_up:
            columns["runner_up"] = result.runner_up
        if result.cluster_names is not None:
            columns["label"] = result.named_labels
    outputs, notes, markers = Outputs(), [], None
    with outputs.attempt():
        notes = write_rows(arguments, table, **columns)
        outputs.preface = f"the labels were written to {arguments.out or 'standard output'}, but "
    has_labels = bool(outputs.preface)
    if path := arguments.markers:
        with outputs.attempt("the markers"), showing_progress(arguments.quiet):
            markers = _markers(arguments, table, result)
            said = write_frame(path, markers, "%.6g", mixed=["inside", "outside"])
            notes += [f"{path}: {note}" for note in said]
    if has_labels and not arguments.quiet:
        with outputs.attempt("the summary"):
            say(arguments, _summary(arguments, table, result, markers, notes))
    if arguments.all_k:
        with outputs.attempt("--all-k"), showing_progress(arguments.quiet) as progress:
            partitions = result.partitions_at(result.ks, progress.show)
            columns = {f"k{k}": labels.to_numpy() for k, labels in partitions.items()}
            write_columns(arguments.all_k, table, columns)
    if arguments.report:
        with outputs.attempt("the report"), showing_progress(arguments.quiet):
            write_whole(arguments.report, _page(arguments, table, result, described, points))
    if save_model:
        with outputs.attempt("the model"):
            save_model()
    outputs.finish()


def _summary(
    arguments: Namespace, table: Table, result: ConsensusResult, markers: Any, notes: list[str]
) -> str:
    truth = arguments.truth or (CLASS_COLUMN if is_named_dataset(arguments.data[0]) else None)
    with showing_progress(arguments.quiet):
        return summarise_consensus(result, notes, explaining_facts(result, table, markers, truth))


def _markers(arguments: Namespace, table: Table, result: ConsensusResult) -> pd.DataFrame:
    data = table if arguments.command == "cluster" else _votes(table, result)
    top = SHEET_ROWS // result.n_clusters if arguments.markers.suffix.lower() == ".xlsx" else None
    return find_markers(result.labels, data, top)


def _votes(table: Table, result: ConsensusResult, columns: Any = None) -> pd.DataFrame:
    """Labels are names, even if they are numbers. A cell that casts no vote is a gap."""
    columns = np.arange(table.data.shape[1]) if columns is None else np.sort(columns)
    labels, votes = as_label_table(table.data).of_columns(columns).to_frame(), {}
    for column, (_, cells) in zip(columns, labels.items(), strict=True):
        votes[column] = as_categories(cells.where(result.ensemble.table.has_vote(column)))
    return pd.DataFrame(votes, result.index).set_axis(labels.columns, axis=1)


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
