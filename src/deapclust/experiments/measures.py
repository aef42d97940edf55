"""What a study measures. Each measure gets a table, and a column of runs.csv."""

import math
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from inspect import signature
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

from deapclust._base.arrays import Data, Floats, Ints, Labels
from deapclust._base.errors import InputError, listing, naming
from deapclust._base.randomness import seeded_in_turn
from deapclust._base.threads import running_estimators
from deapclust.assessment.measures import novelty_of, robustness_of
from deapclust.objectives import Objective, make_objective
from deapclust.partitions.comparing import adjusted_rand
from deapclust.partitions.individual import spread
from deapclust.plugins.fingerprint import fingerprint
from deapclust.plugins.loading import Plugins, find_code
from deapclust.search.consensus import ConsensusProblem
from deapclust.search.kmeans import dense_features
from deapclust.search.tasks import Task
from deapclust.tables.encoding import encode_classes

# The chance that a class is left out of a resample.
ABSENCE = 0.25
_MOST_DRAWS = 1000
WHICH_RUN = ["dataset", "scale", "algorithm", "objective", "operators", "supervised", "k", "run"]
COUNTS = ["smallest_cluster", "iterations", "evaluations", "work"]
# The further columns of `read_study`.
STANDING = ["resampled", "version", "current"]
# What the store, the tables and the files call other things.
_TAKEN = {
    *("clusters", "labels", "trace", "measured", "measure_error", "front", "maximised"),
    *("maximise", "paired", "draw", "convergence", "ecdf", "ari", "nmi"),
}
# What a function's argument receives, by its name. The longer names are scikit-learn's.
_ARGUMENTS = {
    "labels": "labels",
    "labels_pred": "labels",
    "X": "features",
    "truth": "classes",
    "labels_true": "classes",
}


@dataclass(frozen=True, eq=False)
class Finished:
    """A run's labels and score; the true classes, if known; and a consensus's objective."""

    labels: Labels
    score: float
    classes: Labels | None
    objective: Objective | None


def finish(
    labels: Labels, score: float | None, problem: Any, kind: type[Objective], classes: Labels | None
) -> Finished:
    """Score labels as they are: in their own number of clusters, and with no row moved.

    A consensus is scored afresh on every base partition, so that all entrants are scored alike.
    """
    if not isinstance(problem, ConsensusProblem):
        score = _sum_of_squares(problem.X, labels) if score is None else score
        return Finished(labels, score, classes, None)
    ensemble = copy(problem.ensemble.uncollapsed())
    ensemble.n_distinct_rows = len(ensemble)  # the labels may split rows with the same votes
    names, places = np.unique(labels[ensemble.row_of >= 0], return_inverse=True)
    genes = places.astype(np.int32)
    objective = make_objective(kind, ensemble, len(names), problem.X, problem.truth)
    return Finished(spread(genes, ensemble.row_of), objective.score(genes), classes, objective)


def _sum_of_squares(X: Data, labels: Labels) -> float:
    rows = pd.DataFrame(dense_features(X), dtype=float)
    return float(np.square(rows - rows.groupby(labels).transform("mean")).to_numpy().sum())


@dataclass(frozen=True)
class Measure:
    """`maximise` is None where the objective decides. `of_run` gives None if it does not apply.

    One that `repeats` another says much the same, so the page leaves it to the files.
    """

    meaning: str
    maximise: bool | None
    of_run: Callable[[Finished], float | None] | None = None
    is_cost: bool = False
    repeats: bool = False


def _robustness(run: Finished) -> float | None:
    return None if run.objective is None else robustness_of(run.score, run.objective)


def _novelty(run: Finished) -> float | None:
    genes = run.labels[run.labels >= 0]
    return None if run.objective is None else novelty_of(genes, run.objective.ensemble)


def _ari(run: Finished) -> float | None:
    return None if run.classes is None else adjusted_rand(run.classes, run.labels)


def _nmi(run: Finished) -> float | None:
    if run.classes is None:
        return None
    known = (run.labels >= 0) & (run.classes >= 0)
    return float(normalized_mutual_info_score(run.classes[known], run.labels[known]))


def hypervolumes(fronts: list[Floats]) -> list[float]:
    """Of fronts for one problem, in which higher is better.

    Each objective runs from 0 at the worst of all their points to 1 at the best. The reference
    point is a tenth beyond the worst, and a front that holds every best at once has 1.
    """
    from deap.benchmarks.tools import hypervolume

    points = np.concatenate(fronts)
    best, span = points.max(axis=0), np.ptp(points, axis=0)
    span[span <= 1e-9 * abs(best)] = np.inf  # rounding must not decide
    reference = np.full(len(best), 1.1)
    volumes = []
    for front in fronts:
        scaled = [
            SimpleNamespace(fitness=SimpleNamespace(wvalues=one)) for one in (front - best) / span
        ]
        volumes.append(hypervolume(scaled, reference) / reference.prod())
    return volumes


MEASURES = {
    "hypervolume": Measure(
        "The share of the objectives' space that a run's front dominates.", True
    ),
    "performance": Measure("The objective's own score.", None, lambda run: run.score),
    "robustness": Measure(
        "By how much the consensus scores better than the mean base partition.",
        True,
        _robustness,
        repeats=True,
    ),
    "novelty": Measure(
        "The share of rows on which the consensus differs from a base partition.", True, _novelty
    ),
    "stability": Measure(
        "The mean absolute deviation of the score when class proportions are redrawn.", False
    ),
    "truth_ari": Measure("The adjusted Rand index against the true classes.", True, _ari),
    "truth_nmi": Measure(
        "Normalised mutual information with the true classes.", True, _nmi, repeats=True
    ),
    "evaluations": Measure(
        "Evaluations of the objective in a run.", False, is_cost=True, repeats=True
    ),
    "work": Measure("Work in a run: evaluations, or their worth.", False, is_cost=True),
    "seconds": Measure("Seconds a run.", False, is_cost=True),
}


def run_columns(more: Iterable[str] = ()) -> list[str]:
    """Those of runs.csv."""
    measures = [name for name, measure in MEASURES.items() if measure.of_run]
    return [*WHICH_RUN, *measures, *more, *COUNTS, "params", "error", "seconds"]


def stability(scores: Any) -> float:
    """The mean absolute deviation of the scores on some resamples. Lower is more stable.

    Parameters
    ----------
    scores : array-like of float

    Returns
    -------
    float
    """
    scores = np.asarray(scores, np.float64)
    return float(np.abs(scores - scores.mean()).mean())


def resample_classes(X: Data, truth: Data, n_clusters: int, rng: np.random.Generator) -> Ints:
    """As many rows as X has, drawn with replacement under random class proportions, some zero.

    A draw with one class, or fewer distinct rows than `n_clusters`, is made again.

    Parameters
    ----------
    X : array-like
    truth : array-like
        Each row's class.
    n_clusters : int
    rng : Generator

    Returns
    -------
    ndarray of int
        The places of the drawn rows.
    """
    classes = encode_classes(truth, len(X))
    known = np.flatnonzero(classes >= 0)
    sizes = np.bincount(classes[known])
    identity = np.unique(np.asarray(X), axis=0, return_inverse=True)[1].ravel()
    for _ in range(_MOST_DRAWS):
        shares = rng.exponential(size=len(sizes)) * (rng.random(len(sizes)) >= ABSENCE)
        if shares.any():
            odds = (shares / sizes)[classes[known]]
            rows = rng.choice(known, len(X), p=odds / odds.sum())
            if len(set(classes[rows])) > 1 and len(set(identity[rows])) >= n_clusters:
                return rows
    raise InputError(f"no resample has two classes and {n_clusters} distinct rows")


@dataclass(frozen=True, eq=False)
class OwnMeasure:
    """One of a study's [measures.NAME]: a user's function of a run's labels."""

    function: Callable[..., Any]
    arguments: dict[str, str]
    options: dict[str, Any]
    maximise: bool
    code: str

    def needs(self, what: str) -> bool:
        return what in self.arguments.values()

    def of(self, labels: Labels, task: Task, seed: int) -> float:
        """On the rows that have a cluster, and a class if it takes the classes."""
        data: dict[str, Any] = {"labels": labels, "features": task.features}
        kept = labels >= 0
        if self.needs("classes"):
            data["classes"] = task.classes
            kept &= data["classes"] >= 0
        given = {name: data[what][np.flatnonzero(kept)] for name, what in self.arguments.items()}
        with seeded_in_turn(seed), running_estimators():
            value = float(self.function(**given, **self.options))
        if not math.isfinite(value):
            raise InputError(f"it must return a finite number, not {value}")
        return value


def plan_measures(
    declared: Mapping[str, Mapping[str, Any]], task: Any, plugins: Plugins
) -> dict[str, OwnMeasure]:
    measures, taken = {}, {*run_columns(), *STANDING, *MEASURES, *_TAKEN}
    for name, settings in declared.items():
        with naming(f"[measures.{name}]"):
            if name.lower() in taken or not name.isidentifier():
                raise InputError(
                    "needs a name of letters, digits and _ that runs.csv does not have"
                )
            measures[name] = _plan_measure(dict(settings), plugins)
            if task.holds_labels and measures[name].needs("features"):
                raise InputError("needs features, and this task has labels")
    return measures


def _plan_measure(options: dict[str, Any], plugins: Plugins) -> OwnMeasure:
    function, maximise = find_code(options.pop("function", None)), options.pop("maximise", True)
    if not isinstance(maximise, bool):
        raise InputError(f"maximise must be true or false, not {maximise!r}")
    takes = signature(function)
    arguments = {name: what for name, what in _ARGUMENTS.items() if name in takes.parameters}
    try:
        takes.bind(**arguments, **options)
    except TypeError as error:
        raise InputError(f"{error}; a measure is given any of {listing(_ARGUMENTS)}") from error
    if "labels" not in arguments.values():
        raise InputError("the function needs an argument named `labels` or `labels_pred`")
    code = fingerprint(plugins, function, options)
    return OwnMeasure(function, arguments, options, maximise, code)
