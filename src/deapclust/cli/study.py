"""`deapclust study`."""

import sys
from argparse import Namespace

from deapclust._base.errors import counted
from deapclust.cli.common import layout, say
from deapclust.cli.progress import showing_progress
from deapclust.experiments import run_study

SOME_RUNS_FAILED = 1


def run(arguments: Namespace) -> int:
    with showing_progress(arguments.quiet) as progress:
        result = run_study(
            arguments.study,
            arguments.out,
            n_jobs=arguments.jobs or -1,
            dask=arguments.dask,
            data=arguments.data,
            changes={} if arguments.runs is None else {"runs": arguments.runs},
            plugins=arguments.plugin,
            on_progress=progress.show,
        )
    ranks = [
        f"{table.group}{' (supervised)' * table.supervised}: "
        + ", ".join(f"{name} {rank:.2f}" for name, rank in table.comparison.mean_ranks.items())
        + f" ({table.comparison.test}'s test, p = {table.comparison.p_value:.2g})"
        for table in result.tables
        if table.measure == "performance" and table.comparison
    ]
    n_runs = len(result.runs) + len(result.resamples)
    headline = (
        f"{counted(n_runs, 'run')}, {result.n_new:,} new; see {arguments.out / 'report.html'}"
    )
    facts = {}
    if result.n_outdated and result.n_new:
        facts["Rerun"] = (
            f"An earlier version of the method made {counted(result.n_outdated, 'stored run')}. "
            "The tables hold only runs of this version; deapclust.experiments.read_study "
            "returns both."
        )
    say(arguments, layout(headline, facts.items(), ranks, "Mean ranks"))
    if len(failures := result.failures):
        first = failures.iloc[0]
        print(
            f"deapclust: {counted(len(failures), 'run')} failed; first {first['algorithm']} on "
            f"{first['dataset']}, with {first['error']}",
            file=sys.stderr,
        )
        return SOME_RUNS_FAILED
    return 0
