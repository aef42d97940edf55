"""A study's results as tables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from deapclust.experiments.anytime import Anytime, anytime
from deapclust.experiments.description import Description
from deapclust.experiments.jobs import RunJob
from deapclust.experiments.measures import MEASURES, Measure, OwnMeasure, stability
from deapclust.experiments.statistics import Comparison, compare, compare_runs
from deapclust.experiments.store import Store
from deapclust.search.tasks import TASKS

_WHICH_RUN = ["dataset", "scale", "algorithm", "objective", "operators", "supervised", "k", "run"]
_COUNTS = ["smallest_cluster", "iterations", "evaluations", "work"]
# What the store holds of a run besides the columns of every runs.csv.
_INNER = ["clusters", "labels", "trace", "measured", "measure_error", "maximise"]
# The further columns of `read_study`.
_STANDING = ["resampled", "version", "current"]


@dataclass(frozen=True, eq=False)
class ResultTable:
    """One measure under one objective: a row a dataset, a column an algorithm.

    A cell is the mean over k and runs, and is empty if any of those failed. `tests` has a row for
    each dataset and each algorithm but the control; it is None for costs and for stability.
    """

    group: str
    measure: str
    declared: Measure
    supervised: bool
    maximise: bool
    means: pd.DataFrame
    deviations: pd.DataFrame | None
    tests: pd.DataFrame | None
    control: str
    alpha: float

    @cached_property
    def comparison(self) -> Comparison | None:
        """None with too few datasets or algorithms. One that has no value at all is left out."""
        means = self.means.dropna(axis=1, how="all")
        if min(means.dropna().shape) < 2:
            return None
        control = self.control if self.control in means else None
        return compare(means, self.maximise, self.alpha, control)

    @property
    def verdicts(self) -> pd.DataFrame | None:
        """Each cell against the control's, in the shape of `means`."""
        if self.tests is None:
            return None
        verdicts = self.tests.set_index(["dataset", "algorithm"])["verdict"]
        return verdicts.unstack().reindex_like(self.means)


@dataclass(frozen=True, eq=False)
class StudyResult:
    """What a study found.

    Attributes
    ----------
    runs : DataFrame
        The rows of runs.csv.
    resamples : DataFrame
        The runs behind stability.
    traces : DataFrame
        The rows of traces.csv.
    tables : list of ResultTable
        One for each measure and objective.
    anytime : dict
        By objective, the curves against work; None if no run was a search.
    n_new : int
        The runs that were made now.
    n_outdated : int
        Stored runs from an earlier version of the method. They are in none of the tables.
    """

    description: Description = field(repr=False)
    runs: pd.DataFrame = field(repr=False)
    resamples: pd.DataFrame = field(repr=False)
    traces: pd.DataFrame = field(repr=False)
    tables: list[ResultTable] = field(repr=False)
    anytime: dict[str, Anytime | None] = field(repr=False)
    data_hashes: dict[str, str]
    n_new: int
    n_outdated: int

    @property
    def failures(self) -> pd.DataFrame:
        every = pd.concat([self.runs, self.resamples])
        return every[every["error"] != ""]


def _columns(more: Iterable[str] = ()) -> list[str]:
    measures = [name for name, measure in MEASURES.items() if measure.of_run]
    return [*_WHICH_RUN, *measures, *more, *_COUNTS, "params", "error", "seconds"]


def reserved_names() -> set[str]:
    return {*_columns(), *_INNER, *_STANDING, *MEASURES, "convergence", "ecdf"}


def runs_table(runs: Iterable[dict[str, Any]], own: Iterable[str] | None = None) -> pd.DataFrame:
    """With the further columns, and the user's measures: `own`, or all that are stored."""
    rows = [run | {"error": run["error"] or run.get("measure_error", "")} for run in runs]
    if own is None:
        own = {name: None for run in rows for name in run.get("measured", ())}
    # Only an entrant from outside can end with another number of clusters than k.
    differs = any(run.get("clusters", 0) not in (0, run.get("k")) for run in rows)
    more = [*own, *["clusters"] * differs]
    table = pd.DataFrame(rows).reindex(columns=[*_columns(more), *_STANDING])
    return table.astype(dict.fromkeys([*_COUNTS, *["clusters"] * differs], "Int64"))


def gather(
    study: Description, jobs: list[RunJob], own: Mapping[str, OwnMeasure], store: Store, n_new: int
) -> StudyResult:
    rows = []
    for job in jobs:
        values, error = store.get(job.key, job.version)
        rows.append(job.description | (values or {}) | {"error": error, "labels": None})
        if not job.lacks(rows[-1]):  # the measure that failed has left the study
            rows[-1].pop("measure_error", None)
    table = runs_table(rows, own)
    shown = table.drop(columns=_STANDING)
    every = table.assign(
        maximise=[job.entrant.objective.maximise for job in jobs],
        trace=pd.Series([row.get("trace") for row in rows], dtype=object),
    )
    scaled = ", scale " + every["scale"] if len(study.scale) > 1 else ""
    groups = list(every.groupby(every["objective"] + scaled, sort=False))
    measures = MEASURES | {name: Measure("", each.maximise) for name, each in own.items()}
    problem = ["dataset", "k", *["run"] * TASKS[study.task].makes_base_partitions]
    return StudyResult(
        study,
        shown[~every["resampled"]].reset_index(drop=True),
        shown[every["resampled"]].reset_index(drop=True),
        _traces(every),
        [table for name, group in groups for table in _tables(name, group, measures, study)],
        {name: anytime(group, problem) for name, group in groups},
        {
            f"{job.cell.dataset.name} ({job.cell.dataset.scale})": job.cell.dataset.digest
            for job in jobs
        },
        n_new,
        store.count_runs_before(TASKS[study.task].version),
    )


def _traces(every: pd.DataFrame) -> pd.DataFrame:
    """The objective and the scale follow, where a study has several."""
    steps = every.dropna(subset="trace")[[*_WHICH_RUN, "trace"]].explode("trace", ignore_index=True)
    spent = pd.DataFrame(steps["trace"].tolist(), columns=["evaluations", "work", "best"])
    several = [name for name in ("objective", "scale") if every[name].nunique() > 1]
    return pd.concat([steps[["dataset", "algorithm", "k", "run"]], spent, steps[several]], axis=1)


def _tables(
    name: str, group: pd.DataFrame, measures: Mapping[str, Measure], study: Description
) -> Iterator[ResultTable]:
    order = {"index": group["dataset"].unique(), "columns": group["algorithm"].unique()}
    control = study.control or order["columns"][0]
    for measure, declared in measures.items():
        maximise = bool(group["maximise"].any() if declared.maximise is None else declared.maximise)
        is_stability = measure == "stability"
        runs = group[group["resampled"] == is_stability]
        values = runs["performance" if is_stability else measure].astype(float)
        if measure in _COUNTS:  # only a search counts its work, and the others' is not nil
            values = values.where(runs["operators"] != "")
        if values.isna().all():
            continue
        cells = values.groupby([runs["dataset"], runs["algorithm"]])
        whole = cells.count() == cells.size()
        means = cells.agg(stability if is_stability else "mean").where(whole)
        deviations = tests = None
        if not is_stability:
            spread = values.groupby([runs["dataset"], runs["algorithm"], runs["k"]]).std()
            deviations = spread.groupby(level=[0, 1]).mean().where(whole).unstack().reindex(**order)
        if not (is_stability or declared.is_cost):
            tests = _tests(runs.assign(value=values), maximise, control, study)
        yield ResultTable(
            name,
            measure,
            declared,
            bool(group["supervised"].any()),
            maximise,
            means.unstack().reindex(**order),
            deviations,
            tests,
            control,
            study.alpha,
        )


def _tests(
    runs: pd.DataFrame, maximise: bool, control: str, study: Description
) -> pd.DataFrame | None:
    """Each algorithm against the control, within each dataset."""
    tests = []
    for dataset, own in runs.groupby("dataset", sort=False):
        values = own.set_index(["k", "run", "algorithm"])["value"].unstack()
        values = values[own["algorithm"].unique()].dropna(axis=1)
        if control in values and min(values.shape) > 1:
            paired = TASKS[study.task].makes_base_partitions or own["k"].nunique() > 1
            found = compare_runs(values, maximise, study.alpha, control, paired)
            test = "Wilcoxon" if paired else "Mann-Whitney"
            which = {"dataset": dataset, "algorithm": found.index, "control": control}
            which |= {"test": test, "runs": len(values)}
            tests.append(
                pd.DataFrame(which | {name: each.to_numpy() for name, each in found.items()})
            )
    return pd.concat(tests, ignore_index=True) if tests else None
