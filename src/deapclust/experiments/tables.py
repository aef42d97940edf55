"""A study's results as tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deapclust.algorithms import Stop
from deapclust.experiments.anytime import Anytime, anytime
from deapclust.experiments.description import Description
from deapclust.experiments.jobs import RunJob
from deapclust.experiments.measures import (
    COUNTS,
    MEASURES,
    STANDING,
    WHICH_RUN,
    Measure,
    hypervolumes,
    run_columns,
    stability,
)
from deapclust.experiments.planning import StudyPlan
from deapclust.experiments.statistics import TOO_FEW_RUNS, Comparison, compare, compare_runs, rank
from deapclust.experiments.store import Store
from deapclust.search.tasks import TASKS


@dataclass(frozen=True, eq=False)
class ResultTable:
    """One measure under one objective: a row a dataset, a column an algorithm.

    A cell is the mean over k and runs, and is empty if any of those failed. `tests` has a row for
    each dataset and each algorithm but the control; it is None for costs and for stability.
    Costs that the study has made equal are not `compared` at all.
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
    compared: bool

    @cached_property
    def complete(self) -> pd.DataFrame:
        """The means of the algorithms that have any, on the datasets where all of those do."""
        return self.means.dropna(axis=1, how="all").dropna()

    @cached_property
    def ranks(self) -> pd.Series:
        """Mean ranks over the complete datasets, best first."""
        return rank(self.complete, self.maximise).mean().dropna().sort_values(kind="stable")

    @cached_property
    def comparison(self) -> Comparison | None:
        """None with too few datasets or algorithms."""
        if min(self.complete.shape) < 2 or not self.compared:
            return None
        control = self.control if self.control in self.complete else None
        return compare(self.complete, self.maximise, self.alpha, control)

    @cached_property
    def over_datasets(self) -> pd.DataFrame | None:
        """Wilcoxon's test of each algorithm's means against the control's, if datasets suffice.

        Unlike a test of mean ranks, it does not depend on how the other algorithms did.
        """
        if not (self.comparison and self.control in self.complete):
            return None
        tests = compare_runs(self.complete, self.maximise, self.alpha, self.control)
        return None if TOO_FEW_RUNS in set(tests["verdict"]) else tests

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
    fronts : DataFrame
        The rows of fronts.csv: each point that a run found under several objectives.
    tables : list of ResultTable
        One for each measure and objective.
    anytime : dict
        By objective, the curves against work; None if no run was a search.
    notes : list of str
        What was said before the study started, such as that its runs are too few for a test.
    n_new : int
        The runs that were made now.
    n_outdated : int
        Stored runs from an earlier version of the method. They are in none of the tables.
    """

    description: Description = field(repr=False)
    runs: pd.DataFrame = field(repr=False)
    resamples: pd.DataFrame = field(repr=False)
    traces: pd.DataFrame = field(repr=False)
    fronts: pd.DataFrame = field(repr=False)
    tables: list[ResultTable] = field(repr=False)
    anytime: dict[str, Anytime | None] = field(repr=False)
    data_hashes: dict[str, str]
    notes: list[str]
    n_new: int
    n_outdated: int

    @property
    def failures(self) -> pd.DataFrame:
        every = pd.concat([self.runs, self.resamples])
        return every[every["error"] != ""]


def runs_table(runs: Iterable[dict[str, Any]], own: Iterable[str] | None = None) -> pd.DataFrame:
    """With the further columns, and the user's measures: `own`, or all that are stored."""
    rows = [run | {"error": run["error"] or run.get("measure_error", "")} for run in runs]
    if own is None:
        own = {name: None for run in rows for name in run.get("measured", ())}
    # Only an entrant from outside can end with another number of clusters than k.
    differs = any(run.get("clusters", 0) not in (0, run.get("k")) for run in rows)
    more = [*["hypervolume"] * _add_hypervolumes(rows), *own, *["clusters"] * differs]
    table = pd.DataFrame(rows).reindex(columns=[*run_columns(more), *STANDING])
    return table.astype(dict.fromkeys([*COUNTS, *["clusters"] * differs], "Int64"))


def _add_hypervolumes(rows: list[dict[str, Any]]) -> bool:
    """A front is measured beside all others of its problem. Returns whether there is any."""
    problems = defaultdict(list)
    for row in filter(lambda row: "front" in row, rows):
        problems[*map(row.get, ["dataset", "scale", "objective", "k", "draw", *STANDING])].append(
            row
        )
    for runs in problems.values():
        fronts = [np.where(run["maximised"], 1, -1) * run["front"] for run in runs]
        for run, volume in zip(runs, hypervolumes(fronts), strict=True):
            run["hypervolume"] = volume
    return bool(problems)


def gather(plan: StudyPlan, jobs: list[RunJob], store: Store, n_new: int) -> StudyResult:
    study, own = plan.description, plan.measures
    rows = []
    for job in jobs:
        values, error = store.get(job.key, job.version)
        rows.append(job.description | (values or {}) | {"error": error, "labels": None})
        if not job.lacks(rows[-1]):  # the measure that failed has left the study
            rows[-1].pop("measure_error", None)
    table = runs_table(rows, own)
    shown = table.drop(columns=STANDING)
    every = table.assign(
        maximise=[job.entrant.aims[0].maximise for job in jobs],
        paired=[job.cell.dataset.is_paired for job in jobs],
        draw=[row["draw"] for row in rows],
        trace=pd.Series([row.get("trace") for row in rows], dtype=object),
    )
    scaled = ", scale " + every["scale"] if len(study.scale) > 1 else ""
    groups = list(every.groupby(every["objective"] + scaled, sort=False))
    measures = MEASURES | {name: Measure("", each.maximise) for name, each in own.items()}
    return StudyResult(
        study,
        shown[~every["resampled"]].reset_index(drop=True),
        shown[every["resampled"]].reset_index(drop=True),
        _traces(every),
        pd.DataFrame(_front_points(jobs, rows)),
        [table for name, group in groups for table in _tables(name, group, measures, study)],
        {name: anytime(group, ["dataset", "k", "draw"]) for name, group in groups},
        {
            f"{job.cell.dataset.name} ({job.cell.dataset.scale})": job.cell.dataset.digest
            for job in jobs
        },
        plan.notes,
        n_new,
        store.count_runs_before(TASKS[study.task].version),
    )


def _traces(every: pd.DataFrame) -> pd.DataFrame:
    """The objective and the scale follow, where a study has several."""
    steps = every.dropna(subset="trace")[[*WHICH_RUN, "trace"]].explode("trace", ignore_index=True)
    spent = pd.DataFrame(steps["trace"].tolist(), columns=["evaluations", "work", "best"])
    several = [name for name in ("objective", "scale") if every[name].nunique() > 1]
    return pd.concat([steps[["dataset", "algorithm", "k", "run"]], spent, steps[several]], axis=1)


def _front_points(jobs: list[RunJob], rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for job, row in zip(jobs, rows, strict=True):
        which = {name: row[name] for name in WHICH_RUN if name not in ("operators", "supervised")}
        names = [aim.name for aim in job.entrant.aims]
        for point in () if job.cell.resampled else row.get("front", ()):
            yield which | dict(zip(names, point, strict=True))


def _tables(
    name: str, group: pd.DataFrame, measures: Mapping[str, Measure], study: Description
) -> Iterator[ResultTable]:
    order = {"index": group["dataset"].unique(), "columns": group["algorithm"].unique()}
    control = study.control or order["columns"][0]
    is_equal = bool(study.stop) and Stop(**study.stop).limits_cost
    for measure, declared in measures.items():
        if measure == "hypervolume" and measure not in group:
            continue
        maximise = bool(group["maximise"].any() if declared.maximise is None else declared.maximise)
        is_stability = measure == "stability"
        runs = group[group["resampled"] == is_stability]
        values = runs["performance" if is_stability else measure].astype(float)
        if measure in COUNTS:  # only a search counts its work, and the others' is not nil
            values = values.where(runs["operators"] != "")
        if values.isna().all():
            continue
        cells = values.groupby([runs["dataset"], runs["algorithm"]])
        whole = cells.count() == cells.size()
        means = cells.agg(stability if is_stability else "mean").where(whole)
        deviations = tests = None
        if not is_stability:
            asked = runs["k"] * (study.k != "auto")  # a chosen k is part of a run's luck
            spread = values.groupby([runs["dataset"], runs["algorithm"], asked]).std()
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
            not (declared.is_cost and is_equal),
        )


def _tests(
    runs: pd.DataFrame, maximise: bool, control: str, study: Description
) -> pd.DataFrame | None:
    """Each algorithm against the control, within each dataset."""
    tests = []
    for dataset, own in runs.groupby("dataset", sort=False):
        values = own.set_index(["k", "run", "algorithm"])["value"].unstack()
        values = values[own["algorithm"].unique()].dropna(axis=1)
        if control in values and values.shape[1] > 1:
            paired = bool(own["paired"].any())
            found = compare_runs(values, maximise, study.alpha, control, paired)
            test = "Wilcoxon" if paired else "Mann-Whitney"
            which = {"dataset": dataset, "algorithm": found.index, "control": control}
            tests.append(pd.DataFrame({**which, "test": test, "runs": len(values), **found}))
    return pd.concat(tests, ignore_index=True) if tests else None
