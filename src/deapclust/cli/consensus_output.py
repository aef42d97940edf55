"""What `cluster` and `combine` write: the rows, the report and the summary."""

import shlex
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import deapclust
from deapclust.assessment.result import ConsensusResult
from deapclust.cli.common import say, write_rows
from deapclust.cli.progress import showing_progress
from deapclust.cli.summary import summarise_consensus
from deapclust.io.output import write_whole
from deapclust.io.reading import Samples


def deliver(
    arguments: Namespace,
    samples: Samples,
    result: ConsensusResult,
    for_report: Callable[[], dict[str, Any]],
) -> None:
    result = replace(result, notes=(*result.notes, *samples.notes))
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
            page = consensus_page(
                result, ids=samples.ids, title=title, command=command, **for_report()
            )
            write_whole(arguments.report, page)
    write_rows(arguments, samples, **columns)
    say(arguments, summary)
