"""The road from a Table to an assessed consensus. Python and the commands both take it."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse

from deapclust._base.arrays import Data, Floats
from deapclust._base.progress import report
from deapclust._base.randomness import Seed, draw_seed, make_rng
from deapclust.algorithms.run import Callback
from deapclust.api.result import ConsensusResult, Rerun
from deapclust.assessment.blocks import backing_of_rows, support_of_tables
from deapclust.assessment.notes import doubts_about
from deapclust.assessment.result import Consensus, assess
from deapclust.assessment.treatments import other_treatments
from deapclust.constraints.constraints import Constraints
from deapclust.ensembles.ensemble import Ensemble
from deapclust.generation.base_partitions import BasePartitions
from deapclust.generation.recipes import as_recipe, suited_to
from deapclust.generation.rows import Rows
from deapclust.models.fitting import calibrated, fit_model
from deapclust.models.model import Model
from deapclust.search.across_k import objective_chooses_k, solve_across_k
from deapclust.search.analysis import Analysis, Found
from deapclust.search.method import Method
from deapclust.search.samples import sample_to_repeat
from deapclust.search.tasks import ClusterTask, CombineTask
from deapclust.selection.choosing_k import choose_k
from deapclust.selection.scans import KChoice, KScan, candidate_ks
from deapclust.selection.structure import Structure, find_structure
from deapclust.tables.encoding import encode_classes
from deapclust.tables.matching import in_order_of
from deapclust.tables.table import Table
from deapclust.views.blocks import view_of
from deapclust.views.view import Coding, View


@dataclass(frozen=True, eq=False)
class Request:
    """What is asked of a consensus, whatever the data."""

    n_clusters: KChoice
    method: Method
    random_state: Seed
    callbacks: Iterable[Callback] = ()
    constraints: Constraints | None = None


@dataclass(frozen=True, eq=False)
class Clustered:
    """A consensus from features, and what it takes to place new rows."""

    result: ConsensusResult
    view: View
    base: BasePartitions

    def model(self, table: Table, width: int | None = None) -> tuple[Model, Floats]:
        return fit_model(table, self.view, self.base.space, self.result, self.result.seed, width)


class PendingModel:
    """A model that is made when it is first needed. Only until then does it hold the table."""

    def __init__(self, found: Clustered, table: Table, width: int) -> None:
        # The user may change their frame, or the labels. A sparse matrix is a copy already.
        if not issparse(table.data):
            table = replace(table, data=table.data.copy())
            table.data.columns = table.data.columns.copy(deep=True)
        self._labels = found.result.labels.copy()
        found = replace(found, result=replace(found.result, labels=self._labels))
        self._state: Any = partial(found.model, table, width)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_state": self.fitted()}

    def fitted(self) -> tuple[Model, Floats]:
        if callable(fit := self._state):
            self._state = fit()
        model, margins = self._state
        return model, margins

    def calibrated(self, result: ConsensusResult) -> Model:
        model, margins = self.fitted()
        if model.calibration is None:
            model = calibrated(model, margins, self._labels, result.confidence)
            self._state = model, margins
        return model


def cluster_table(
    table: Table, request: Request, coding: Coding, base: Any, n_jobs: int | None
) -> Clustered:
    """Table -> view -> choice of k -> analysis -> result."""
    recipe, rng = as_recipe(base), make_rng(request.random_state)
    report("Scaling")
    view = view_of(table, replace(coding, plain=recipe.plain))
    report("Reducing")
    rows = Rows(view.features, rng, view.empty_rows)
    task = ClusterTask(
        features=view.features,
        truth=table.truth,
        recipe=suited_to(view, recipe),
        rows=rows,
        empty_rows=view.empty_rows,
        answers=view.answers,
        constraints=request.constraints,
        n_jobs=n_jobs,
    )
    wanted = _checked_ks(task, request)
    report("Testing against noise")
    structure = find_structure(rows, view, _branch(rng))
    found, scan, rerun = _solve(task, request, wanted, structure, rng)
    assert found.base is not None
    sample = sample_to_repeat(task, found.search.objective, found.search.labels, _branch(rng))

    doubts = doubts_about(view.cleaned(table).data, view, found.search.labels)
    notes = [*doubts, *view.notes, *found.base.notes, *table.notes]
    index, names = table.data.index if table.has_names else None, table.feature_names[view.columns]
    consensus = assess(found, scan, structure, table.truth, notes, index, names)
    consensus = replace(consensus, tables=support_of_tables(view.blocks, found.labels))
    # A user who gives a scale, weights, members or constraints has said what is reasonable.
    is_open = coding.scale == "auto" and coding.weights is None
    is_open &= found.base.are_usual and not (task.constraints or table.matrix or table.blocks)
    treatments = dict(other_treatments(view)) if is_open else {}
    backing = backing_of_rows(view.blocks, found.labels)
    result = _wrapped(
        consensus, found, rerun, rng, _sample=sample, _treatments=treatments, _backing=backing
    )
    return Clustered(result, view, found.base)


def combine_ensemble(
    ensemble: Ensemble,
    request: Request,
    X: Data = None,
    truth: Data = None,
    notes: Sequence[str] = (),
) -> ConsensusResult:
    """Ensemble -> choice of k -> analysis -> result."""
    X, truth = in_order_of(ensemble.index, X, "X"), in_order_of(ensemble.index, truth, "truth")
    task = CombineTask(ensemble=ensemble, features=X, truth=truth, constraints=request.constraints)
    wanted, rng = _checked_ks(task, request), make_rng(request.random_state)
    found, scan, rerun = _solve(task, request, wanted, None, rng)
    consensus = assess(found, scan, None, truth, notes, ensemble.index, ensemble.names)
    return _wrapped(consensus, found, rerun, rng)


def _checked_ks(task: ClusterTask | CombineTask, request: Request) -> list[int] | None:
    """The values of k that were asked for. A mistake shows here, before any slow work."""
    wanted = candidate_ks(request.n_clusters)
    request.method.check_truth(task.truth)
    if task.truth is not None:
        encode_classes(task.truth, task.n_rows)
    if wanted:
        task.check_size(wanted[-1], request.method)
    if task.constraints:
        task.constraints.check_counts(wanted[0] if wanted else 1)
    return wanted


def _solve(
    task: ClusterTask | CombineTask,
    request: Request,
    wanted: list[int] | None,
    structure: Structure | None,
    rng: np.random.Generator,
) -> tuple[Found, KScan | None, Rerun | None]:
    """At the one k that was asked for, or else at the one that the evidence favours."""
    analysis = Analysis(task, request.method)
    scan_rng = _branch(rng)  # used or not, so that a chosen k gives what asking for it would
    if wanted and len(wanted) == 1:
        return analysis.solve(wanted[0], rng, request.callbacks), None, None
    rerun = Rerun(analysis.detached(), deepcopy(rng), None)
    if wanted and objective_chooses_k(analysis):
        found, k, reason, table = solve_across_k(analysis, wanted, rng, request.callbacks)
        return found, KScan(k, k, (), reason, table, tuple(table.index.tolist())), rerun
    scan, ladder = choose_k(task, wanted, structure, scan_rng)
    if wanted is None and not task.constraints and request.method.objective == "information":
        rerun = rerun._replace(ladder=ladder)
    return analysis.solve(scan.k, rng, request.callbacks), scan, rerun


def _wrapped(
    consensus: Consensus, found: Found, rerun: Rerun | None, rng: np.random.Generator, **live: Any
) -> ConsensusResult:
    live |= {"scorer": found.search.objective, "_rerun": rerun}
    return ConsensusResult(**vars(consensus), seed=draw_seed(rng), **live)


def _branch(rng: np.random.Generator) -> np.random.Generator:
    return np.random.default_rng(draw_seed(rng))
