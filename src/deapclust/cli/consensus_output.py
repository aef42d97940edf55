"""What `cluster` and `combine` write: the rows, the other files and the summary."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import deapclust
from deapclust._base.arrays import Floats, Ints
from deapclust._base.errors import InputError, listing
from deapclust.api.result import ConsensusResult
from deapclust.assessment.markers import equal_totals, listed_markers
from deapclust.cli.common import say, write_out
from deapclust.cli.progress import showing_progress
from deapclust.cli.summary import explaining_facts, summarise_consensus
from deapclust.io.output import SHEET_ROWS, Outputs, ending, write_frame, write_rows, write_whole
from deapclust.tables.columns import as_categories
from deapclust.tables.label_table import as_label_table
from deapclust.tables.table import Table, typed_table

# Ranking a larger table would add over a second to a run that did not ask for markers.
_MOST_CELLS = 10_000_000


def write_results(
    arguments: Namespace, table: Table, result: ConsensusResult, holds_labels: bool
) -> tuple[Outputs, Table | None]:
    """The rows come first, so that no failure in what follows can lose them.

    The caller may attempt further outputs, and must then `finish`. It also gets the features that
    describe the clusters, if any output needs them.
    """
    with showing_progress(arguments.quiet, "Repeats"):
        columns: dict[str, Any] = {"cluster": result.labels, "confidence": result.confidence}
        if arguments.runner_up:
            columns["runner_up"] = result.runner_up
        if result.cluster_names is not None:
            columns["label"] = result.named_labels
    outputs, notes, features = Outputs(), [], None
    with outputs.attempt():
        notes = write_out(arguments, table, columns)
        outputs.preface = f"the labels were written to {arguments.out or 'standard output'}, but "
    has_labels = bool(outputs.preface)
    is_asked = arguments.markers or (arguments.report and not holds_labels)
    is_cheap = not (holds_labels or arguments.quiet) and table.data.size <= _MOST_CELLS
    if (is_asked or (is_cheap and result.n_clusters > 1)) and not table.matrix:
        with outputs.attempt("the markers"), showing_progress(arguments.quiet, "The markers"):
            if holds_labels:
                features = typed_table(votes_as_words(table, result))
            else:
                features = _measured(table, arguments.scale == "counts", notes)
    if features and (path := arguments.markers):
        with outputs.attempt("the markers"), showing_progress(arguments.quiet, "The markers"):
            notes += _write_markers(path, result, features)
    if has_labels and not arguments.quiet:
        is_quick = features and (arguments.markers or features.data.size <= _MOST_CELLS)
        with outputs.attempt("the summary"):
            with showing_progress(arguments.quiet, "The summary"):
                facts = explaining_facts(result, table, features if is_quick else None)
                summary = summarise_consensus(result, notes, facts, arguments.verbose)
            say(arguments, summary)
    return outputs, features


def finish(arguments: Namespace, table: Table, result: ConsensusResult, outputs: Outputs) -> None:
    """--all-k comes last, since it may take long enough to be stopped."""
    if arguments.all_k:
        with outputs.attempt("--all-k"), showing_progress(arguments.quiet, "Every k"):
            partitions = result.partitions_at(result.ks)
            columns = {f"k{k}": labels.to_numpy() for k, labels in partitions.items()}
            write_rows(arguments.all_k, table, columns)
    outputs.finish()


def _measured(table: Table, holds_counts: bool, notes: list[str]) -> Table:
    """What markers are taken from: the genes behind an embedding, and counts at equal totals."""
    try:
        genes = table.genes and typed_table(*table.genes())
    except InputError as error:
        notes.append(f"The markers are the embedding's dimensions, since {error}.")
        return table
    measured = equal_totals(genes) if genes else equal_totals(table, holds_counts)
    if measured.has_equal_totals:
        notes.append("The markers compare counts after scaling each row to the median total.")
    return measured


def _write_markers(path: Path, result: ConsensusResult, features: Table) -> list[str]:
    is_workbook = ending(path) == ".xlsx"
    top = SHEET_ROWS // result.n_clusters if is_workbook else None
    markers = listed_markers(result.labels, features, top)
    mixed = ["inside", "outside"]
    if is_workbook:  # its numbers cannot be infinite
        markers["fold_change"] = markers["fold_change"].replace(np.inf, "inf")
        mixed.append("fold_change")
    said = write_frame(path, markers, "%.6g", mixed)
    return [f"{path}: {note}" for note in said]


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
    described: pd.DataFrame | Table | None,
    points: Floats | None = None,
) -> None:
    """It tells what sets the clusters apart in the `described` columns, and maps the `points`."""
    from deapclust.reports.consensus_page import consensus_page  # slow to import

    title = f"Clusters in {', '.join(Path(source).name for source in arguments.data)}"
    command = f"# deapclust {deapclust.__version__}\ndeapclust {shlex.join(arguments.words)}"
    follow_up = table.follow_up
    asked = {"Left out": arguments.drop, "Left out all but": arguments.columns}
    page = consensus_page(
        result,
        described,
        points,
        table.ids,
        title,
        command,
        table.annotations,
        survival=None if follow_up is None else [column for _, column in follow_up.items()],
        notes=[f"{verb} {listing(names)}, as asked." for verb, names in asked.items() if names],
    )
    write_whole(arguments.report, page)
