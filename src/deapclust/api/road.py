"""The road from a Table to an assessed consensus. Python and the commands both take it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deapclust._base.randomness import Seed, draw_seed, make_rng
from deapclust.algorithms.run import Callback, as_callbacks
from deapclust.assessment.allowed_k import within_constraints
from deapclust.assessment.choosing_k import (
    KChoice,
    KScan,
    candidate_ks,
    choose_from_features,
    choose_from_labels,
)
from deapclust.assessment.dominance import dominance_notes
from deapclust.assessment.every_k import OtherKs
from deapclust.assessment.resampling import Refitter
from deapclust.assessment.result import ConsensusResult, FromFeatures, assess
from deapclust.assessment.structure import find_structure
from deapclust.generation.base_partitions import BasePartitions
from deapclust.generation.members import OnProgress
from deapclust.generation.recipes import as_recipe
from deapclust.generation.rows import Rows
from deapclust.generation.views import Coding, View, make_view
from deapclust.io.table import Table
from deapclust.partitions import Ensemble
from deapclust.partitions.constraints import Constraints
from deapclust.partitions.encoding import encode_classes
from deapclust.partitions.matching import in_order_of
from deapclust.search.consensus import ConsensusProblem
from deapclust.search.method import Method
from deapclust.search.problem import Result, solve
from deapclust.search.tasks import ClusterTask, CombineTask, generated_ensemble


@dataclass(frozen=True, eq=False)
class Request:
    """What is asked of a consensus, whatever the data."""

    n_clusters: KChoice
    method: Method
    random_state: Seed
    callbacks: Iterable[Callback] = ()
    on_progress: OnProgress | None = None
    constraints: Constraints | None = None


@dataclass(frozen=True, eq=False)
class Clustered:
    """A consensus from features, and what it takes to place new rows."""

    result: ConsensusResult
    view: View
    base: BasePartitions


def cluster_table(
    table: Table, request: Request, coding: Coding, base: Any, n_jobs: int | None
) -> Clustered:
    """Table -> view -> base partitions -> Problem -> solve -> assessment."""
    recipe, rng = as_recipe(base), make_rng(request.random_state)
    view = make_view(table, replace(coding, plain=ClusterTask.codes_plainly(recipe)))
    rows, on_progress = Rows(view.features, rng, view.empty_rows), request.on_progress
    task = ClusterTask(
        features=view.features,
        truth=table.truth,
        recipe=recipe,
        rows=rows,
        empty_rows=view.empty_rows,
        constraints=request.constraints,
        n_jobs=n_jobs,
        on_progress=on_progress,
    )
    wanted = _checked_ks(task, request)
    structure = find_structure(rows, view.is_unrelated_words, _branch(rng))

    def choose(rng: np.random.Generator) -> KScan:
        if recipe.follows_k:
            return choose_from_features(rows, wanted, structure.is_clear, rng, on_progress)
        ensemble = generated_ensemble(task.base_partitions(1, rng).labels)
        return choose_from_labels(ensemble, wanted, structure.is_clear, rng, on_progress)

    problem, found, scan, others = _search(task, request, wanted, choose, rng)
    assert problem.base is not None
    if found.objective.votes_only:  # it never reads the features, so the result need not hold them
        found.objective.X = None
    refitter = Refitter(
        rows, recipe, found.objective, found.labels, _branch(rng), n_jobs, request.constraints
    )
    notes = [*view.notes, *problem.base.notes, *table.notes]
    if view.columns and not table.matrix:
        notes[:0] = dominance_notes(table.data, view.columns, found.labels)
    index = table.data.index if table.has_names else None
    features = FromFeatures(structure, refitter, view.empty_rows, table.feature_names[view.columns])
    result = assess(found, draw_seed(rng), scan, table.truth, notes, index, features, others)
    return Clustered(result, view, problem.base)


def combine_ensemble(
    ensemble: Ensemble,
    request: Request,
    X: Any = None,
    truth: Any = None,
    notes: Sequence[str] = (),
) -> ConsensusResult:
    """Ensemble -> Problem -> solve -> assessment."""
    X, truth = in_order_of(ensemble.index, X, "X"), in_order_of(ensemble.index, truth, "truth")
    task = CombineTask(ensemble=ensemble, features=X, truth=truth, constraints=request.constraints)
    wanted, rng = _checked_ks(task, request), make_rng(request.random_state)

    def choose(rng: np.random.Generator) -> KScan:
        clean = ensemble.without_junk()
        is_clear = not clean.reliability.only_chance
        return choose_from_labels(clean, wanted, is_clear, rng, request.on_progress)

    _, found, scan, others = _search(task, request, wanted, choose, rng)
    return assess(found, draw_seed(rng), scan, truth, notes, ensemble.index, other_ks=others)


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


def _search(
    task: ClusterTask | CombineTask,
    request: Request,
    wanted: list[int] | None,
    choose: Callable[[np.random.Generator], KScan],
    rng: np.random.Generator,
) -> tuple[ConsensusProblem, Result, KScan | None, OtherKs | None]:
    """Solve at the one k that was asked for, or else at the one that the evidence favours."""
    callbacks = as_callbacks(request.callbacks)
    scan_rng = _branch(rng)  # used or not, so that a chosen k gives what asking for it would
    scan = None if wanted and len(wanted) == 1 else choose(scan_rng)
    if scan and task.constraints:
        scan = within_constraints(scan, task, wanted, scan_rng)
    k = scan.k if scan else (wanted or [])[0]
    may_be_one = wanted and not (task.constraints and len(task.constraints.cannot_link))
    one = {1}.intersection(wanted or ()) if may_be_one else ()
    tried = {*scan.table.index.tolist(), *one} - {k} if scan else ()
    others = OtherKs(task, request.method, tried, rng) if tried else None
    problem = task.problem(k, rng)
    return problem, solve(problem, request.method, k, rng, callbacks), scan, others


def _branch(rng: np.random.Generator) -> np.random.Generator:
    return np.random.default_rng(draw_seed(rng))
