"""A study's files: CSV, LaTeX, the report, and what is needed to reproduce them."""

import json
import platform
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from deapclust._base.errors import InputError
from deapclust.experiments.report import study_page
from deapclust.experiments.store import Store
from deapclust.experiments.tables import ResultTable, StudyResult
from deapclust.io.output import check_destination, to_csv, write_whole
from deapclust.reports.figures import new_figure, render
from deapclust.reports.latex import to_latex
from deapclust.reports.studies import plot_critical_difference
from deapclust.search.tasks import METHOD_VERSIONS

LIBRARIES = (
    "deapclust",
    "deap",
    "pyswarms",
    "optuna",
    "numba",
    "numpy",
    "scipy",
    "scikit-learn",
    "pandas",
)
_ALWAYS_WRITTEN = ("runs.csv", "provenance.json", "report.html")


def check_outputs(
    out: Path, store: Store, inputs: list[Path | None], names: Iterable[str] = _ALWAYS_WRITTEN
) -> None:
    """A study replaces only the files that it wrote itself."""
    own = store.read_record("files")
    for name in names:
        check_destination(out / name, inputs)
        if name not in own and (out / name).exists():
            raise InputError(
                f"{out / name} was not written by this study; move it, or use another --out"
            )


def write_outputs(result: StudyResult, out: Path, store: Store, inputs: list[Path | None]) -> None:
    current = {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}
    versions = store.read_record("versions")
    if result.n_new and current not in versions:
        versions.append(current)
        store.write_record("versions", versions)
    provenance = {
        "versions": versions or [current],
        "method_version": METHOD_VERSIONS[result.description.task],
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
    for name, content in files.items():
        write_whole(out / name, content)
    for name in set(earlier) - set(files):  # tables of objectives that the study no longer has
        if re.fullmatch(r"(tables/)?\w[\w.-]*", name):
            (out / name).unlink(missing_ok=True)
    store.write_record("files", sorted(files))


def _files(result: StudyResult, provenance: dict[str, Any]) -> Iterator[tuple[str, str | bytes]]:
    yield "runs.csv", to_csv(result.runs)
    if len(result.resamples):
        yield "resamples.csv", to_csv(result.resamples)
    for table in result.tables:
        yield from _table_files(table)
    tests = [
        {
            "objective": table.group,
            "supervised": table.supervised,
            "measure": table.measure,
            "algorithm": algorithm,
            "mean_rank": rank,
            **{
                name: getattr(found, name)
                for name in ("test", "n_datasets", "statistic", "p_value", "critical_difference")
            },
        }
        for table in result.tables
        if (found := table.comparison)
        for algorithm, rank in found.mean_ranks.items()
    ]
    if tests:
        yield "statistics.csv", to_csv(pd.DataFrame(tests))
    yield "provenance.json", json.dumps(provenance, indent=2, default=repr) + "\n"
    yield "report.html", study_page(result, provenance)


def _table_files(table: ResultTable) -> Iterator[tuple[str, str | bytes]]:
    mark = " supervised" if table.supervised else ""
    stem = "tables/" + re.sub(r"\W+", "-", f"{table.measure} {table.group}{mark}")
    caption = f"{table.measure}, optimising {table.group}" + " (supervised)" * table.supervised
    yield f"{stem}.csv", to_csv(table.means.reset_index())
    if table.deviations is not None:
        yield f"{stem}-sd.csv", to_csv(table.deviations.reset_index())
    found = table.comparison
    yield (
        f"{stem}.tex",
        to_latex(table.means, table.maximise, caption, found.mean_ranks if found else None),
    )
    if found:
        yield f"{stem}-pairwise.csv", to_csv(found.pairwise.rename_axis("p-value").reset_index())
        if found.test == "Friedman" and table.measure not in ("evaluations", "seconds"):
            figure, (ax,) = new_figure(width=7, height=1.2 + 0.14 * len(found.mean_ranks))
            plot_critical_difference(found.mean_ranks, found.critical_difference, ax)
            yield f"{stem}-ranks.pdf", render(figure, "pdf")
