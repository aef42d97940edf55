"""A study's report.html, and the words that its tables share with those in LaTeX."""

import json
from typing import Any

import pandas as pd

from deapclust.experiments.tables import ResultTable, StudyResult
from deapclust.reports import studies
from deapclust.reports.page import render_page
from deapclust.reports.tables import MARKS, best_cells, result_cells
from deapclust.reports.wording import p_value_text


def study_page(result: StudyResult, provenance: dict[str, Any]) -> str:
    """One self-contained HTML page. `provenance` is the content of provenance.json."""
    failures = result.failures.groupby(["dataset", "algorithm", "objective", "error"], sort=False)
    hashes = provenance["data"].items()
    return render_page(
        "study.html",
        title=result.description.title,
        result=result,
        plots=studies,
        cells=result_cells,
        best_cells=best_cells,
        legend=legend,
        summary_rows=summary_rows,
        other_k=_with_another_k(result.runs),
        failures=failures.size().reset_index(name="runs"),
        versions=pd.DataFrame(provenance["versions"]).fillna(""),
        hashes=pd.DataFrame(hashes, columns=["dataset", "hash of the prepared data"]),
        settings=json.dumps(provenance["study"], indent=2, default=repr, ensure_ascii=False),
    )


def legend(table: ResultTable) -> str:
    """How to read a table's cells."""
    has_deviations = table.deviations is not None and table.deviations.notna().any(axis=None)
    text = f"Means{' and standard deviations' * bool(has_deviations)}; the best are bold."
    if table.tests is not None:
        text += (
            f" A plus marks better than {table.control} on that dataset, and a minus worse"
            f" ({' or '.join(table.tests['test'].unique())} test with Holm's correction,"
            f" alpha = {table.alpha:g})."
        )
    return text


def summary_rows(table: ResultTable) -> pd.DataFrame:
    """What stands under a table: a row a summary, a column an algorithm, as text."""
    rows = {}
    if table.tests is not None:
        counts = pd.crosstab(table.tests["algorithm"], table.tests["verdict"])
        counts = counts.reindex(columns=list(MARKS), fill_value=0).astype(str)
        rows["better / same / worse"] = counts.agg(" / ".join, axis=1)
    if comparison := table.comparison:
        rows["mean rank"] = comparison.mean_ranks.map("{:.2f}".format)
        p_holm = comparison.against_control["p_holm"]
        rows[f"Holm's p against {comparison.control}"] = p_holm.map(p_value_text)
    return pd.DataFrame(rows, table.means.columns).T.fillna("")


def _with_another_k(runs: pd.DataFrame) -> list[str]:
    if "clusters" not in runs:
        return []
    return list(runs.loc[runs["clusters"].ne(runs["k"]).fillna(False), "algorithm"].unique())
