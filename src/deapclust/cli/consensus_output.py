"""What `cluster` and `combine` write: the rows, the report and the summary."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

import deapclust
from deapclust.assessment.result import ConsensusResult
from deapclust.cli.common import say, write_rows
from deapclust.cli.progress import showing_progress
from deapclust.cli.summary import summarise_consensus
from deapclust.io.output import write_whole
from deapclust.io.table import Table


def deliver(
    arguments: Namespace, table: Table, result: ConsensusResult, described: Any, points: Any = None
) -> None:
    """The report tells what sets clusters apart in the `described` columns, and maps `points`."""
    columns: dict[str, Any] = {"cluster": result.labels, "confidence": result.confidence}
    with showing_progress(arguments.quiet):
        if arguments.runner_up:
            columns["runner_up"] = result.runner_up
        if result.cluster_names is not None:
            columns["label"] = result.named_labels
        summary = "" if arguments.quiet else summarise_consensus(result)
        if arguments.report:
            from deapclust.reports.consensus_page import consensus_page  # slow to import

            title = f"Clusters in {', '.join(Path(source).name for source in arguments.data)}"
            command = (
                f"# deapclust {deapclust.__version__}\ndeapclust {shlex.join(arguments.words)}"
            )
            data = table.data.iloc[:, described]
            if points is None:  # labels are names, even if they are numbers
                data = data.astype(object)
            page = consensus_page(result, data, points, table.ids, title, command)
            write_whole(arguments.report, page)
    write_rows(arguments, table, **columns)
    say(arguments, summary)
