"""A study's report.html."""

import json
from typing import Any

import pandas as pd

from deapclust._base.errors import counted
from deapclust.experiments.statistics import Comparison
from deapclust.experiments.tables import ResultTable, StudyResult
from deapclust.reports.page import Page
from deapclust.reports.studies import plot_critical_difference, plot_curves

MEANINGS = {
    "performance": "The objective's own score.",
    "robustness": "By how much the consensus scores better than the mean base partition.",
    "novelty": "The share of rows on which the consensus differs from a base partition.",
    "stability": "The mean absolute deviation of the score when class proportions are redrawn.",
    "ari": "The adjusted Rand index against the true classes.",
    "nmi": "Normalised mutual information with the true classes.",
    "evaluations": "Evaluations of the objective in a run.",
    "seconds": "Seconds a run.",
}
_FAILURES_SHOWN = 50


def study_page(result: StudyResult, provenance: dict[str, Any]) -> str:
    runs, failures, page = result.runs, result.failures, Page(result.description.title)
    page.lead(
        f"{counted(runs['algorithm'].nunique(), 'algorithm')} on "
        f"{counted(runs['dataset'].nunique(), 'dataset')}, in "
        f"{counted(len(runs) + len(result.resamples), 'run')}."
    )
    if len(failures):
        page.heading("Failed runs")
        page.warning(
            f"{counted(len(failures), 'run')} failed. Their cells are empty, "
            "and the tests leave their datasets out."
        )
        grouped = failures.groupby(["dataset", "algorithm", "objective", "error"], sort=False)
        page.table(grouped.size().rename("runs").reset_index().head(_FAILURES_SHOWN))

    for group, curves in result.curves.items():
        tables = [table for table in result.tables if table.group == group]
        supervised = any(table.supervised for table in tables)
        page.heading(f"Optimising {group}" + " (supervised)" * supervised)
        if supervised:
            page.warning("Supervised: these searches saw the true classes.")
        for table in tables:
            _add_table(page, table)
        if not curves.empty:
            page.heading("Convergence", 3)
            page.plot(plot_curves, curves, about="Mean progress by iteration", width=7.5)

    page.heading("Provenance")
    page.table(pd.DataFrame(provenance["versions"]))
    page.table(
        pd.Series(provenance["data"], name="hash of the prepared data")
        .rename_axis("dataset")
        .reset_index()
    )
    with page.folded("The study's settings"):
        page.code(json.dumps(provenance["study"], indent=2, default=repr, ensure_ascii=False))
    return page.html()


def _add_table(page: Page, table: ResultTable) -> None:
    name = table.measure.upper() if table.measure in ("ari", "nmi") else table.measure.capitalize()
    page.heading(name, 3)
    page.text(f"{MEANINGS[table.measure]} {'Higher' if table.maximise else 'Lower'} ranks first.")
    if found := table.comparison:
        page.text(_verdict(found))
        if found.test == "Friedman":
            about = "Mean ranks. A bar joins algorithms that Nemenyi's test cannot tell apart."
            height = 1.2 + 0.14 * len(found.mean_ranks)
            page.plot(
                plot_critical_difference,
                found.mean_ranks,
                found.critical_difference,
                about=about,
                width=7.5,
                height=height,
            )
    with page.folded("Means by dataset", start_open=table.measure == "performance" or not found):
        page.table(table.means.reset_index(), best="max" if table.maximise else "min")


def _verdict(found: Comparison) -> str:
    outcome = "The algorithms differ" if found.p_value < found.alpha else "No difference shows"
    best = found.mean_ranks.iloc[0]
    leaders = " and ".join(found.mean_ranks.index[found.mean_ranks <= best + 1e-9])
    return (
        f"{outcome} over {found.n_datasets} datasets "
        f"({found.test}'s test, p = {found.p_value:.2g}). "
        f"The best mean rank is {best:.2f}, of {leaders}."
    )
