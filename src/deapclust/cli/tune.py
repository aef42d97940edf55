"""`deapclust tune`."""

from argparse import Namespace
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from deapclust._base.errors import InputError, choose, counted, naming
from deapclust.cli.common import given_options, given_stop, layout, read_input, say
from deapclust.cli.progress import showing_progress
from deapclust.io.output import Outputs, write_whole
from deapclust.io.reading import as_ensemble
from deapclust.io.roles import Roles
from deapclust.reports.wording import value_text
from deapclust.search.tasks import TASKS
from deapclust.tuning import TuningResult, tune
from deapclust.tuning.store import JOURNAL

_PICTURES = dict.fromkeys([".png", ".svg", ".pdf"])


def run(arguments: Namespace) -> None:
    if arguments.plot:
        choose("kind of picture", arguments.plot.suffix, _PICTURES)
    journal = None
    if arguments.store and "://" not in arguments.store:
        journal = Path(arguments.store, JOURNAL)
        with suppress(OSError):  # opening the store reports it
            journal.parent.mkdir(parents=True, exist_ok=True)  # --out may lie inside
    names = [*arguments.data, *arguments.held_out]
    if len(set(names)) < len(names):
        raise InputError("a dataset is named twice")
    data, ks, truth = {}, {}, {}
    for name in names:
        data[name], ks[name], truth[name] = _read(arguments, name, journal)
    is_one = len(data) == 1
    algorithms = arguments.algorithm.split(",") if arguments.algorithm else [None]
    space = dict(arguments.space or [("paper", None)])
    if len(algorithms) > 1:
        space["algorithm"] = algorithms
    with showing_progress(arguments.quiet) as progress, naming(name) if is_one else nullcontext():
        result = tune(
            data[name] if is_one else data,
            ks[name] if is_one else ks,
            algorithms[0],
            task=arguments.task,
            objective=arguments.objective,
            operators=arguments.operators or "memetic",
            space=space,
            params=dict(arguments.param),
            held_out=arguments.held_out,
            trials=arguments.trials,
            seeds=arguments.seeds,
            tolerance=arguments.tolerance,
            budget=arguments.budget,
            racing=arguments.racing,
            store=arguments.store,
            stop=given_stop(arguments),
            n_jobs=arguments.jobs,
            timeout=arguments.timeout,
            truth=truth[name] if is_one else truth,
            scale=arguments.scale or TASKS[arguments.task].file_scale,
            base=arguments.base,
            random_state=arguments.seed,
            on_progress=lambda done, total: progress.show("Trials", done, total),
        )
    outputs = Outputs()
    with outputs.attempt():
        write_whole(arguments.out, result.to_json())
    if arguments.plot:
        with outputs.attempt("the plot"):
            from deapclust.reports import figures, tuning  # matplotlib is slow to import

            figure = tuning.overview(result.trials)
            write_whole(arguments.plot, figures.render(figure, arguments.plot.suffix[1:]))
    if arguments.report:
        with outputs.attempt("the report"):
            write_whole(arguments.report, result.to_html())
    outputs.finish()
    say(arguments, _summarise(result, arguments.timeout and arguments.trials))


def _read(arguments: Namespace, name: str, journal: Path | None) -> tuple[Any, Any, Any]:
    """One dataset, its numbers of clusters and its true classes."""
    holds_labels, k = TASKS[arguments.task].holds_labels, arguments.k
    table = read_input(Namespace(**vars(arguments) | {"data": [name]}), holds_labels, also=journal)
    with naming(name):
        if k == "true" and table.truth is None:
            raise InputError("-k true needs the true classes; name their column with --truth")
        k = pd.Series(table.truth).nunique() if k == "true" else k
        roles = given_options(arguments, Roles)
        data = as_ensemble(table, roles, dict(arguments.weight)) if holds_labels else table
    return data, k, table.truth


def _summarise(result: TuningResult, trials_before_timeout: int | None) -> str:
    settings = ", ".join(f"{name}={value_text(value, 4)}" for name, value in result.params.items())
    front = [
        f"{quality:+z.2%} at a cost of {cost:,.0f}"
        for cost, quality in result.front[["cost", "quality"]].to_numpy()
    ]
    facts = {
        "Chosen": f"{result.algorithm} with {settings or 'its defaults'}",
        "Gain": f"{result.gain}, on fresh seeds"
        if result.improved
        else "none on fresh seeds, so these are the defaults",
        "Front": "quality against the defaults: " + "; ".join(front),
    }
    if result.held_out_gain:
        facts["Held out"] = str(result.held_out_gain)
    if result.improved and len(result.datasets) > 1:
        facts["Datasets"] = "; ".join(
            f"{name} {gain:+z.2%} at {ratio:.2f}"
            for name, gain, ratio, *_ in result.datasets.itertuples()
        )
    notes = result.notes
    if len(result.trials) < (trials_before_timeout or 0):
        notes.append(f"Time ran out before all {trials_before_timeout} trials had run.")
    if result.n_outdated:
        notes.append(
            f"An earlier version of the method made {counted(result.n_outdated, 'stored trial')}. "
            "They are kept but not used: these trials were run again, in the Optuna study "
            f"{result.study.study_name!r}."
        )
    dropped = int((~result.trials["finished"]).sum())
    headline = f"{len(result.trials)} trials in {result.n_runs:,} runs; {dropped} dropped early"
    return layout(headline, facts.items(), notes)
