"""What `cluster` and `combine` write: the rows, the other files and the summary."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import deapclust
from deapclust._base.arrays import Floats, Ints
from deapclust.api.result import ConsensusResult
from deapclust.assessment.markers import find_markers
from deapclust.cli.common import say
from deapclust.cli.progress import showing_progress
from deapclust.cli.summary import explaining_facts, summarise_consensus
from deapclust.io.datasets import CLASS_COLUMN, is_named_dataset
from deapclust.io.output import SHEET_ROWS, Outputs, ending, write_frame, write_rows, write_whole
from deapclust.tables.columns import as_categories
from deapclust.tables.label_table import as_label_table
from deapclust.tables.table import Table


def write_results(
    arguments: Namespace, table: Table, result: ConsensusResult, holds_labels: bool
) -> Outputs:
    """The rows come first, so that no failure in what follows can lose them.

    The caller may attempt further outputs, and must then `finish`.
    """
    columns: dict[str, Any] = {"cluster": result.labels, "confidence": result.confidence}
    with showing_progress(arguments.quiet):
        if arguments.runner_up:
            columns["runner_up"] = result.runner_up
        if result.cluster_names is not None:
            columns["label"] = result.named_labels
    outputs, notes, markers = Outputs(), [], None
    with outputs.attempt():
        notes = write_rows(arguments.out, table, columns)
        outputs.preface = f"the labels were written to {arguments.out or 'standard output'}, but "
    has_labels = bool(outputs.preface)
    if path := arguments.markers:
        with outputs.attempt("the markers"), showing_progress(arguments.quiet):
            data = votes_as_words(table, result) if holds_labels else table
            top = SHEET_ROWS // result.n_clusters if ending(path) == ".xlsx" else None
            markers = find_markers(result.labels, data, top)
            said = write_frame(path, markers, "%.6g", mixed=["inside", "outside"])
            notes += [f"{path}: {note}" for note in said]
    if has_labels and not arguments.quiet:
        truth = arguments.truth or (CLASS_COLUMN if is_named_dataset(arguments.data[0]) else None)
        with outputs.attempt("the summary"):
            with showing_progress(arguments.quiet):
                facts = explaining_facts(result, table, markers, truth)
                summary = summarise_consensus(result, notes, facts, arguments.verbose)
            say(arguments, summary)
    if arguments.all_k:
        with outputs.attempt("--all-k"), showing_progress(arguments.quiet) as progress:
            partitions = result.partitions_at(result.ks, progress.show)
            columns = {f"k{k}": labels.to_numpy() for k, labels in partitions.items()}
            write_rows(arguments.all_k, table, columns)
    return outputs


def votes_as_words(
    table: Table, result: ConsensusResult, columns: Ints | None = None
) -> pd.DataFrame:
    """Labels are names, even if they are numbers. A cell that casts no vote is a gap."""
    columns = np.arange(table.data.shape[1]) if columns is None else np.sort(columns)
    labels, votes = as_label_table(table.data).of_columns(columns).to_frame(), {}
    for column, (_, cells) in zip(columns, labels.items(), strict=True):
        votes[column] = as_categories(cells.where(result.ensemble.table.has_vote(column)))
    return pd.DataFrame(votes, result.index).set_axis(labels.columns, axis=1)


def write_report(
    arguments: Namespace,
    table: Table,
    result: ConsensusResult,
    described: "pd.DataFrame | csr_array | None",
    points: Floats | None = None,
) -> None:
    """It tells what sets the clusters apart in the `described` columns, and maps the `points`."""
    from deapclust.reports.consensus_page import consensus_page  # slow to import

    title = f"Clusters in {', '.join(Path(source).name for source in arguments.data)}"
    command = f"# deapclust {deapclust.__version__}\ndeapclust {shlex.join(arguments.words)}"
    page = consensus_page(
        result, described, points, table.ids, title, command, table.annotations, table.names
    )
    write_whole(arguments.report, page)
