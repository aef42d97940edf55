"""`deapclust study`."""

import sys
from argparse import Namespace
from typing import Any

from deapclust._base.errors import InputError, counted
from deapclust.cli.common import Fact, layout, say
from deapclust.cli.progress import showing_progress
from deapclust.experiments import Forecast, StudyResult, forecast_study, run_study
from deapclust.experiments.conclusions import conclusion, leading_tables

SOME_RUNS_FAILED = 1


def run(arguments: Namespace) -> int:
    if not (arguments.out or arguments.dry_run):
        raise InputError("name a folder for the results with --out")
    with showing_progress(arguments.quiet) as progress:
        options: dict[str, Any] = {
            "n_jobs": arguments.jobs or -1,
            "data": arguments.data,
            "changes": {} if arguments.runs is None else {"runs": arguments.runs},
            "plugins": arguments.plugin,
            "on_progress": progress.show,
        }
        if arguments.dry_run:
            progress.bar.write(_forecast(forecast_study(arguments.study, arguments.out, **options)))
            return 0
        options["on_note"] = lambda note: arguments.quiet or progress.bar.write(note, sys.stderr)
        result = run_study(arguments.study, arguments.out, dask=arguments.dask, **options)
    runs = counted(len(result.runs) + len(result.resamples), "run")
    headline = f"{runs}, {result.n_new:,} new; see {arguments.out / 'report.html'}"
    say(arguments, layout(headline, _facts(result), []))
    if len(failures := result.failures):
        first = failures.iloc[0]
        print(
            f"deapclust: {counted(len(failures), 'run')} failed; first {first['algorithm']} on "
            f"{first['dataset']}, with {first['error']}",
            file=sys.stderr,
        )
        return SOME_RUNS_FAILED
    return 0


def _facts(result: StudyResult) -> list[Fact]:
    facts = []
    for group in result.anytime:
        for table in leading_tables(result, group):
            if len(table.ranks) > 1:
                ranks = ", ".join(f"{name} {rank:.2f}" for name, rank in table.ranks.items())
                label = "Truth" if table.measure == "truth_ari" else "Objective"
                facts += [(label, conclusion(table)), ("", f"Mean ranks: {ranks}")]
    if result.n_outdated and result.n_new:
        earlier = (
            f"An earlier version of the method made {counted(result.n_outdated, 'stored run')}"
        )
        kept = "deapclust.experiments.read_study returns both"
        facts.append(("Rerun", f"{earlier}. The tables hold only runs of this version; {kept}."))
    return facts


def _forecast(forecast: Forecast) -> str:
    facts = []
    if forecast.n_new:
        workers = counted(forecast.n_workers, "worker")
        facts.append(("Time", f"about {_duration(forecast.seconds)} on {workers}"))
    if forecast.n_tuning_runs:
        more = f"up to {counted(forecast.n_tuning_runs, 'further run')}"
        facts.append(
            ("Tuning", f"{more}: {_duration(forecast.tuning_seconds)} at the defaults' speed")
        )
    return layout(
        f"{counted(forecast.n_runs, 'run')}, {forecast.n_new:,} new", facts, forecast.notes
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"
