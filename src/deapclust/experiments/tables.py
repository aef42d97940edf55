"""A study's results as tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deapclust.experiments.description import Description
from deapclust.experiments.jobs import CHECKPOINTS, RunJob
from deapclust.experiments.measures import MEASURES
from deapclust.experiments.stability import stability
from deapclust.experiments.statistics import Comparison, compare
from deapclust.experiments.store import Store
from deapclust.search.tasks import TASKS

_WHICH_RUN = ["dataset", "scale", "algorithm", "objective", "operators", "supervised", "k", "run"]
_COUNTS = ["smallest_cluster", "iterations", "evaluations", "work"]


@dataclass(frozen=True, eq=False)
class ResultTable:
    """One measure under one objective: a row a dataset, a column an algorithm.

    A cell is the mean over k and runs, and is empty if any of those failed.
    """

    group: str
    measure: str
    supervised: bool
    maximise: bool
    means: pd.DataFrame
    deviations: pd.DataFrame | None

    @cached_property
    def comparison(self) -> Comparison | None:
        """None if there are too few datasets or algorithms."""
        return compare(self.means, self.maximise) if min(self.means.dropna().shape) > 1 else None


@dataclass(frozen=True, eq=False)
class StudyResult:
    """What a study found.

    Attributes
    ----------
    runs : DataFrame
        The rows of runs.csv.
    resamples : DataFrame
        The runs behind stability.
    tables : list of ResultTable
        One for each measure and objective.
    n_new : int
        The runs that were made now.
    n_outdated : int
        Stored runs from an earlier version of the method. They are in none of the tables.
    """

    description: Description = field(repr=False)
    runs: pd.DataFrame = field(repr=False)
    resamples: pd.DataFrame = field(repr=False)
    tables: list[ResultTable] = field(repr=False)
    curves: dict[str, pd.DataFrame] = field(repr=False)
    data_hashes: dict[str, str]
    n_new: int
    n_outdated: int

    @property
    def failures(self) -> pd.DataFrame:
        every = pd.concat([self.runs, self.resamples])
        return every[every["error"] != ""]


def _columns() -> list[str]:
    measures = [name for name, measure in MEASURES.items() if measure.of_run]
    return [*_WHICH_RUN, *measures, *_COUNTS, "params", "error", "seconds"]


def runs_table(runs: Iterable[dict[str, Any]], *more_columns: str) -> pd.DataFrame:
    table = pd.DataFrame(runs).reindex(columns=[*_columns(), *more_columns])
    return table.astype(dict.fromkeys(_COUNTS, "Int64"))


def gather(study: Description, jobs: list[RunJob], store: Store, n_new: int) -> StudyResult:
    rows = []
    for job in jobs:
        values, error = store.get(job.key, job.version)
        maximise = job.entrant.objective.maximise
        rows.append(job.description | (values or {}) | {"error": error or "", "maximise": maximise})
    every = runs_table(rows, "resampled", "maximise", "curve")
    scaled = ", scale " + every["scale"] if len(study.scale) > 1 else ""
    groups = list(every.groupby(every["objective"] + scaled, sort=False))
    return StudyResult(
        study,
        every.loc[~every["resampled"], _columns()].reset_index(drop=True),
        every.loc[every["resampled"], _columns()].reset_index(drop=True),
        [table for name, group in groups for table in _tables(name, group)],
        {name: _convergence(group[~group["resampled"]]) for name, group in groups},
        {
            f"{job.cell.dataset.name} ({job.cell.dataset.scale})": job.cell.dataset.digest
            for job in jobs
        },
        n_new,
        store.count_runs_before(TASKS[study.task].version),
    )


def _tables(name: str, group: pd.DataFrame) -> Iterator[ResultTable]:
    order = {"index": group["dataset"].unique(), "columns": group["algorithm"].unique()}
    for measure, declared in MEASURES.items():
        maximise = group["maximise"].any() if declared.maximise is None else declared.maximise
        is_stability = measure == "stability"
        runs = group[group["resampled"] == is_stability]
        values = runs["performance" if is_stability else measure].astype(float)
        if values.isna().all():
            continue
        cells = values.groupby([runs["dataset"], runs["algorithm"]])
        whole = cells.count() == cells.size()
        means = cells.agg(stability if is_stability else "mean").where(whole)
        spread = values.groupby([runs["dataset"], runs["algorithm"], runs["k"]]).std()
        yield ResultTable(
            name,
            measure,
            bool(group["supervised"].any()),
            bool(maximise),
            means.unstack().reindex(**order),
            None
            if is_stability
            else spread.groupby(level=[0, 1]).mean().where(whole).unstack().reindex(**order),
        )


def _convergence(runs: pd.DataFrame) -> pd.DataFrame:
    """Each algorithm's mean progress by iteration: 0 is a cell's worst start, 1 its best end."""
    runs = runs[runs["iterations"].fillna(0) > 0]
    if runs.empty:
        return pd.DataFrame()
    sign = 1 if runs["maximise"].any() else -1
    curves = pd.DataFrame(sign * np.array(runs["curve"].tolist()), runs.index, CHECKPOINTS)
    cells = [runs["dataset"], runs["k"], runs["run"]]
    worst = curves[0].groupby(cells).transform("min")
    span = curves[CHECKPOINTS[-1]].groupby(cells).transform("max") - worst
    progress = curves.sub(worst, axis=0).div(span.where(span > 0), axis=0).fillna(1)
    reached = np.searchsorted(CHECKPOINTS, runs["iterations"].max()) + 1
    return progress.groupby(runs["algorithm"], sort=False).mean().T.iloc[:reached]
