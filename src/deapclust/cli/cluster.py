"""`deapclust cluster`."""

from argparse import Namespace
from functools import partial

from deapclust._base.errors import naming
from deapclust.api.road import Request, cluster_table
from deapclust.cli.common import read_input, search_settings
from deapclust.cli.consensus_output import deliver
from deapclust.cli.progress import showing_progress
from deapclust.search.consensus import ConsensusProblem

# Below this many cells times clusters, starting the workers takes longer than the work.
_WORK_WORTH_WORKERS = 400_000
_USUAL_K = 5


def run(arguments: Namespace) -> None:
    method = ConsensusProblem.method(**search_settings(arguments))
    table = read_input(arguments, holds_labels=False)
    work = table.data.size * (arguments.k if isinstance(arguments.k, int) else _USUAL_K)
    n_jobs = arguments.jobs or (-1 if work > _WORK_WORTH_WORKERS else 1)
    with showing_progress(arguments.quiet) as progress, naming(*arguments.data):
        request = Request(arguments.k, method, arguments.seed, [progress.search], progress.show)
        found = cluster_table(table, request, arguments.scale, arguments.base, n_jobs)
    points = partial(found.base.space.transform, found.view.features)
    deliver(arguments, table, found.result, found.view.columns, points)
