"""A study's files: CSV, LaTeX, the report, and what is needed to reproduce them."""

import json
import platform
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError
from deapclust.experiments import conclusions
from deapclust.experiments.anytime import Anytime
from deapclust.experiments.statistics import TOO_FEW_DATASETS, TOO_FEW_RUNS
from deapclust.experiments.store import Store
from deapclust.experiments.tables import ResultTable, StudyResult
from deapclust.io.output import Outputs, check_destination, to_csv, write_whole
from deapclust.reports import studies
from deapclust.reports.figures import draw, render
from deapclust.reports.page import render_page
from deapclust.reports.tables import best_cells, result_cells, to_latex
from deapclust.reports.wording import p_value_text
from deapclust.search.tasks import TASKS

# The libraries that compute a study's runs and statistics.
LIBRARIES = (
    *("deapclust", "deap", "pyswarms", "optuna", "numba"),
    *("numpy", "scipy", "scikit-learn", "pandas", "scikit-posthocs"),
)
_ALWAYS_WRITTEN = ("runs.csv", "traces.csv", "provenance.json", "report.html")


def check_outputs(
    out: Path, store: Store, inputs: list[Path | None], names: Iterable[str] = _ALWAYS_WRITTEN
) -> None:
    """Refuse a file that is an input, cannot be written, or was not written by this study."""
    written = store.read_record("files")
    for name in names:
        check_destination(out / name, inputs)
        if name not in written and (out / name).exists():
            raise InputError(
                f"{out / name} was not written by this study; move it, or use another --out"
            )


def write_outputs(result: StudyResult, out: Path, store: Store, inputs: list[Path | None]) -> None:
    """Write a study's files, and delete those of its earlier files that it no longer has."""
    current = {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}
    versions = store.read_record("versions")
    if result.n_new and current not in versions:
        versions.append(current)
        store.write_record("versions", versions)
    provenance = {
        "versions": versions or [current],
        "method_version": TASKS[result.description.task].version,
        "data": result.data_hashes,
        "study": asdict(result.description),
    }
    try:
        (out / "tables").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"{out / 'tables'} cannot be made: {error.strerror}") from error

    files = dict(_files(result, provenance))
    check_outputs(out, store, inputs, files)
    earlier = store.read_record("files")
    store.write_record("files", sorted({*earlier, *files}))
    outputs = Outputs()
    for name, content in files.items():
        with outputs.attempt():
            write_whole(out / name, content)
    outputs.finish()
    for name in set(earlier) - set(files):  # tables of objectives that the study no longer has
        if re.fullmatch(r"(tables/)?\w[\w.-]*", name):
            (out / name).unlink(missing_ok=True)
    store.write_record("files", sorted(files))


def _files(result: StudyResult, provenance: dict[str, Any]) -> Iterator[tuple[str, str | bytes]]:
    yield "runs.csv", to_csv(result.runs)
    yield "traces.csv", to_csv(result.traces)
    for name, rows in (("resamples", result.resamples), ("fronts", result.fronts)):
        if len(rows):
            yield f"{name}.csv", to_csv(rows)
    for table in result.tables:
        yield from _table_files(table)
        if table.measure == "performance" and (curves := result.anytime[table.group]):
            yield from _anytime_files(curves, table)
    if tests := [_test_rows(table) for table in result.tables if table.comparison]:
        yield "statistics.csv", to_csv(pd.concat(tests))
    yield "provenance.json", json.dumps(provenance, indent=2, default=repr) + "\n"
    yield "report.html", _study_page(result, provenance)


def _test_rows(table: ResultTable) -> pd.DataFrame:
    """A table's part of statistics.csv: a row an algorithm."""
    assert table.comparison is not None
    ranks = table.comparison.mean_ranks
    columns = {"objective": table.group, "supervised": table.supervised, "measure": table.measure}
    columns |= {"algorithm": ranks.index, "mean_rank": ranks.to_numpy()}
    for name in ("test", "n_datasets", "statistic", "p_value", "critical_difference"):
        columns[name] = getattr(table.comparison, name)
    rows = pd.DataFrame(columns | {"alpha": table.alpha, "control": table.control})
    if table.over_datasets is None:
        return rows.assign(p_control=np.nan, p_holm=np.nan, verdict=TOO_FEW_DATASETS)
    return rows.join(table.over_datasets.rename(columns={"p_value": "p_control"}), on="algorithm")


def _stem(what: str, table: ResultTable) -> str:
    name = f"{table.group} supervised" if table.supervised else table.group
    return "tables/" + re.sub(r"\W+", "-", f"{what} {name}")


def _anytime_files(curves: Anytime, table: ResultTable) -> Iterator[tuple[str, bytes]]:
    stem, unit = _stem("convergence", table), table.group if curves.shows_scores else None
    as_pdf = partial(draw, size=studies.CURVES_SIZE, kind="pdf")
    yield f"{stem}.pdf", as_pdf(studies.plot_convergence, [curves.convergence])
    yield f"{stem}-datasets.pdf", render(studies.convergence_panels(curves.by_dataset, unit), "pdf")
    yield f"{_stem('ecdf', table)}.pdf", as_pdf(studies.plot_ecdf, [curves.ecdf])


def _table_files(table: ResultTable) -> Iterator[tuple[str, str | bytes]]:
    group = f"{table.group} (supervised)" if table.supervised else table.group
    stem = _stem(table.measure, table)
    yield f"{stem}.csv", to_csv(table.means.reset_index())
    if table.deviations is not None:
        yield f"{stem}-sd.csv", to_csv(table.deviations.reset_index())
    if table.tests is not None:
        yield f"{stem}-tests.csv", to_csv(table.tests)
    caption = f"{table.measure}, optimising {group}. {_legend(table, True)}"
    more = _summary_rows(table, True), table.deviations, table.verdicts
    yield f"{stem}.tex", to_latex(table.means, table.maximise, caption, *more)
    if (comparison := table.comparison) is None:
        return
    ranks = comparison.mean_ranks
    yield f"{stem}-pairwise.csv", to_csv(comparison.pairwise.rename_axis("p-value").reset_index())
    if comparison.test == "Friedman" and not table.declared.is_cost:
        data, size = (ranks, comparison.critical_difference), (7.5, 1.2 + 0.14 * len(ranks))
        yield f"{stem}-ranks.pdf", draw(studies.plot_critical_difference, data, size, "pdf")


def _study_page(result: StudyResult, provenance: dict[str, Any]) -> str:
    """One self-contained HTML page. `provenance` is the content of provenance.json."""
    failures = result.failures.groupby(["dataset", "algorithm", "objective", "error"], sort=False)
    hashes, k = provenance["data"].items(), result.runs["k"]
    has_another_k = result.runs.get("clusters", k).ne(k).fillna(False)
    return render_page(
        "study.html",
        title=result.description.title,
        result=result,
        plots=studies,
        words=conclusions,
        cells=result_cells,
        best_cells=best_cells,
        legend=_legend,
        summary_rows=_summary_rows,
        other_k=list(result.runs.loc[has_another_k, "algorithm"].unique()),
        failures=failures.size().reset_index(name="runs"),
        versions=pd.DataFrame(provenance["versions"]).fillna(""),
        hashes=pd.DataFrame(hashes, columns=["dataset", "hash of the prepared data"]),
        settings=json.dumps(provenance["study"], indent=2, default=repr, ensure_ascii=False),
    )


def _legend(table: ResultTable, has_marks: bool) -> str:
    """How to read a table's cells."""
    has_deviations = table.deviations is not None and table.deviations.notna().any(axis=None)
    text = f"Means{' and standard deviations' * bool(has_deviations)}; the best are bold."
    if table.tests is None or not has_marks:
        return text
    if set(table.tests["verdict"]) == {TOO_FEW_RUNS}:
        return f"{text} There are too few runs for a test within a dataset."
    return text + (
        f" A plus marks better than {table.control} on that dataset, and a minus worse"
        f" ({' or '.join(table.tests['test'].unique())} test with Holm's correction,"
        f" alpha = {table.alpha:g})."
    )


def _summary_rows(table: ResultTable, for_paper: bool) -> pd.DataFrame:
    """What stands under a table: a row a summary, a column an algorithm, as text."""
    rows = {}
    if table.compared and len(table.ranks) > 1:
        rows["mean rank"] = table.ranks.map("{:.2f}".format)
    if not table.declared.is_cost and len(table.ranks) > 1:
        rows[f"against {table.control}"] = conclusions.verdicts(table)
    if for_paper and (tests := table.over_datasets) is not None:
        rows["Holm's p"] = tests["p_holm"].map(p_value_text)
    return pd.DataFrame(rows, table.means.columns).T.fillna("")
