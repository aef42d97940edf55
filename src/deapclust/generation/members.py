"""Fitting a recipe's members, and labelling rows with them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from joblib import delayed

from deapclust._base.arrays import Floats, Ints, Labels, Matrix
from deapclust._base.limits import check_table
from deapclust._base.processes import in_workers
from deapclust._base.randomness import draw_seed
from deapclust._base.threads import count_threads, in_blocks, in_threads, running_estimators
from deapclust.generation.clusterers import CLUSTERERS, NearestAnchor
from deapclust.generation.graph_clusterers import GRAPH_CLUSTERERS
from deapclust.generation.recipes import Recipe
from deapclust.generation.rows import Rows, most_fit_rows
from deapclust.generation.settings import SETTINGS
from deapclust.geometry.neighbours import Anchors, NeighbourVote
from deapclust.tables.encoding import NO_VOTE
from deapclust.tables.profile import MOST_NARROW_COLUMNS

_ROWS_AT_ONCE = 5000
# With fewer cells, the members' Python outweighs their kernels, and threads only wait for it.
_CELLS_WORTH_THREADS = 2000


@dataclass(frozen=True, eq=False)
class Plan:
    """One member of a recipe. `turn` counts the earlier ones of its kind."""

    clusterer: Any
    turn: int
    k: int
    rng: np.random.Generator

    @property
    def is_named(self) -> bool:
        return isinstance(self.clusterer, str)

    @property
    def name(self) -> str:
        return f"{_kind(self.clusterer)} {self.turn + 1}"


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted base algorithm, and the features that it reads.

    A user's own clusterer reads the view and not the points, and only its labels are kept.
    """

    model: Any
    features: Ints
    own_labels: Ints | None = None


def plan_members(
    recipe: Recipe, n_clusters: int, most_k: int, rng: np.random.Generator
) -> list[Plan]:
    clusterers = list(recipe.clusterers) * recipe.repeats
    low, high = recipe.k_bounds(n_clusters)
    ks = rng.integers(low, high + 1, len(clusterers))
    ks[rng.permutation(len(ks))[: round(recipe.exact_share * len(ks))]] = n_clusters
    ks = np.minimum(ks, max(n_clusters, most_k) if n_clusters > 1 else 1)
    streams = np.random.default_rng(draw_seed(rng)).spawn(len(clusterers))
    turns: Counter[str] = Counter()
    plans = []
    for clusterer, k, stream in zip(clusterers, ks, streams, strict=True):
        plans.append(Plan(clusterer, turns[_kind(clusterer)], int(k), stream))
        turns[_kind(clusterer)] += 1
    n_base_clusters = sum(plan.k for plan in plans if plan.is_named)
    check_table(n_base_clusters, "base clusters", n_clusters, "ask for fewer")
    return plans


def fit_members(
    rows: Rows, plans: Sequence[Plan], recipe: Recipe, n_jobs: int | None
) -> Iterator[Member | str]:
    """Each plan's member, or the reason why there is none. `n_jobs` does not change them.

    The named clusterers share threads. A user's own may hold Python's lock, so they get processes.
    """
    named = [plan for plan in plans if plan.is_named]
    graphs = []
    if ks := [plan.k for plan in named if _needs_graph(plan)]:
        graphs = rows.graphs(max(ks))
    calls = [
        delayed(_attempt)(rows.features, rows.usable, plan, recipe)
        for plan in plans
        if not plan.is_named
    ]
    theirs = in_workers(calls, n_jobs, return_as="generator") if calls else iter(())
    n_threads = count_threads(n_jobs) if rows.points.size >= _CELLS_WORTH_THREADS else 1
    ours = in_threads(partial(_fit_named, rows, graphs, recipe), named, n_threads)
    return (next(ours if plan.is_named else theirs) for plan in plans)


def label_points(members: Sequence[Member], points: Floats, n_jobs: int | None = None) -> Labels:
    """The labels that named clusterers give, as (members, rows)."""
    labels = np.empty((len(members), len(points)), np.int32)

    def label_block(start: int) -> None:
        block = points[start : start + _ROWS_AT_ONCE]
        voters = cache(partial(Anchors.voters, X=block))  # the members of one graph share these
        for member, out in zip(members, labels[:, start : start + _ROWS_AT_ONCE], strict=True):
            if isinstance(model := member.model, NeighbourVote):
                out[:] = model.tally(*voters(model.anchors))
            else:
                out[:] = model.predict(block[:, member.features])

    in_blocks("Labelling the rows", label_block, range(0, len(points), _ROWS_AT_ONCE), n_jobs)
    return labels


def _kind(clusterer: Any) -> str:
    return clusterer if isinstance(clusterer, str) else type(clusterer).__name__


def _needs_graph(plan: Plan) -> bool:
    return plan.clusterer in GRAPH_CLUSTERERS and plan.k > 1


def _fit_named(rows: Rows, graphs: Any, recipe: Recipe, plan: Plan) -> Member:
    n_features = min(rows.points.shape[1], MOST_NARROW_COLUMNS)
    chosen, features = _draw_part(rows.usable, n_features, recipe, plan.rng)
    if _needs_graph(plan):
        k = min(plan.k, len(graphs[0]))
        return Member(GRAPH_CLUSTERERS[plan.clusterer](graphs, k, plan.turn, plan.rng), features)
    if plan.k == 1:
        return Member(NearestAnchor(rows.points[:1, features], np.arange(1)), features)
    # Two rows of each far neighbourhood are enough here. More would draw components to the tails.
    step = SETTINGS.judging_neighbours // 2
    points = rows.points[rows.sample(chosen, most_fit_rows(plan.k), plan.rng, step)]
    fit, profile = CLUSTERERS[plan.clusterer], rows.profile.of_columns(features)
    return Member(fit(points[:, features], plan.k, plan.rng, profile), features)


def _attempt(X: Matrix, usable: Ints, plan: Plan, recipe: Recipe) -> Member | str:
    try:
        with running_estimators():
            return _fit_own(X, usable, plan, recipe)
    except Exception as error:  # a user's clusterer may raise anything
        return f"{type(error).__name__}: {error}"


def _fit_own(X: Matrix, usable: Ints, plan: Plan, recipe: Recipe) -> Member:
    chosen, features = _draw_part(usable, X.shape[1], recipe, plan.rng)
    model, seen = _seeded(plan.clusterer, plan.rng), X[chosen][:, features]
    labels = np.full(X.shape[0], NO_VOTE, np.int64)
    labels[chosen] = model.fit_predict(seen)
    unseen = np.setdiff1d(usable, chosen)
    if hasattr(model, "predict"):
        for start in range(0, len(unseen), _ROWS_AT_ONCE):
            block = unseen[start : start + _ROWS_AT_ONCE]
            labels[block] = model.predict(X[block][:, features])
    return Member(None, features, labels)


def _draw_part(
    rows: Ints, n_features: int, recipe: Recipe, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The rows and the features that one member sees."""
    features = np.arange(n_features)
    if rng.random() < recipe.subset_share:
        size = math.ceil(recipe.feature_share * n_features)
        features = np.sort(rng.choice(features, size, replace=False))
    if recipe.row_share < 1 or recipe.replace:
        rows = np.sort(rng.choice(rows, math.ceil(recipe.row_share * len(rows)), recipe.replace))
    return rows, features


def _seeded(clusterer: Any, rng: np.random.Generator) -> Any:
    """A fresh copy that will not draw from numpy's global state."""
    from sklearn.base import clone

    model = clone(clusterer)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**{name: draw_seed(rng) for name in unseeded})
