"""Making base partitions from features, by a recipe or by the family that suits them."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Matrix
from deapclust._base.errors import InputError, check_distinct_rows, listing
from deapclust._base.limits import MAX_TABLE_CELLS, check_cluster_pairs
from deapclust._base.progress import reported
from deapclust._base.threads import reproducibly
from deapclust.generation.clusterers import TABLE_CELLS
from deapclust.generation.families import cuts_of, cuts_to_beat, has_wide_steps, winners
from deapclust.generation.members import Member, Plan, fit_members, label_points, plan_members
from deapclust.generation.recipes import Base, Families, Recipe, compact_recipe
from deapclust.generation.rows import Rows, most_fit_rows
from deapclust.generation.settings import SETTINGS
from deapclust.geometry.feature_space import FeatureSpace, count_distinct_rows
from deapclust.tables.encoding import NO_VOTE

# A mixture holds several tables of components by rows at once, in every thread.
MAX_FIT_CELLS = 100_000_000


@dataclass(frozen=True)
class BasePartitions:
    """The labels, one column a base partition with -1 for no vote."""

    labels: pd.DataFrame
    space: FeatureSpace
    is_connected: bool
    failures: list[str]
    # Whether the data chose the recipe, and not the user.
    are_usual: bool

    @property
    def notes(self) -> list[str]:
        shapes = "Followed the neighbour graph, since compact clusters cut through dense regions."
        return [*self.failures, *self.space.notes, *[shapes] * self.is_connected]


def make_base_partitions(
    rows: Rows,
    n_clusters: int,
    base: Base,
    rng: np.random.Generator,
    n_jobs: int | None = None,
) -> BasePartitions:
    """The result does not depend on `n_jobs`."""
    n_distinct = check_base_partitions(rows.features, n_clusters, base)
    check_distinct_rows(n_clusters, min(n_distinct, len(rows.usable)), len(rows))

    most_k, is_wide = min(n_distinct, len(rows.usable) - 1), rows.space.is_wide

    def fit(plans: list[Plan], recipe: Recipe) -> dict[Plan, Any]:
        members = reported("Base partitions", fit_members(rows, plans, recipe, n_jobs), len(plans))
        return dict(zip(plans, members, strict=True))

    def take_over(compact: dict[Plan, Any], recipe: Recipe) -> dict[Plan, Any]:
        """The connected members that replace the compact ones, if any do."""
        graph = rows.graphs(n_clusters)[0]
        if has_wide_steps(graph, rows.profile):
            return {}
        at_k = [member for plan, member in compact.items() if plan.k == n_clusters]
        to_beat = cuts_to_beat(graph, label_points(at_k, graph.anchors.points))
        plans = plan_members(recipe, n_clusters, most_k, rng)
        rivals: dict[Plan, Any] = {}
        for batch in (plans[: SETTINGS.first_tried], plans[SETTINGS.first_tried :]):
            rivals |= fit(batch, recipe)
            cuts = np.array([cuts_of(graph, one.model.labels, is_wide) for one in rivals.values()])
            if (cuts >= to_beat).all():
                return {}
        return dict(compress(rivals.items(), winners(cuts, to_beat)))

    with reproducibly():
        recipe, connected = compact_recipe(base, len(rows.space.columns)), {}
        compact = fit(plan_members(recipe, n_clusters, most_k, rng), recipe)
        # A line holds no shapes, and a chance gap in it cuts far less than a real valley.
        if isinstance(base, Families) and n_clusters > 1 and rows.points.shape[1] > 1:
            connected = take_over(compact, base.connected)
        labels, failures = _gather(rows, connected or compact, n_jobs)
    return BasePartitions(labels, rows.space, bool(connected), failures, isinstance(base, Families))


def _gather(
    rows: Rows, outcomes: dict[Plan, Member | str], n_jobs: int | None
) -> tuple[pd.DataFrame, list[str]]:
    members: dict[str, Member] = {}
    failed: dict[str, list[str]] = {}
    for plan, outcome in outcomes.items():
        if isinstance(outcome, str):
            failed.setdefault(outcome, []).append(plan.name)
        else:
            members[plan.name] = outcome
    reasons = [f"{listing(names)} failed with {reason}" for reason, names in failed.items()]
    if not members:
        raise InputError(f"no usable base partition: {'; '.join(reasons)}")

    named = [member for member in members.values() if member.own_labels is None]
    ours = label_points(named, rows.points, n_jobs)
    ours[:, np.delete(np.arange(len(rows)), rows.usable)] = NO_VOTE
    of_named, columns = iter(ours), {}
    for name, member in members.items():
        labels = next(of_named) if member.own_labels is None else member.own_labels
        in_order_met = pd.Index(pd.unique(labels[labels >= 0]))
        columns[name] = in_order_met.get_indexer(labels).astype(np.int32)
    failures = [f"Went on without a base algorithm: {reason}" for reason in reasons]
    return pd.DataFrame(columns, copy=False), failures


def check_base_partitions(X: Matrix, n_clusters: int, base: Base) -> int:
    """Refuse, without making them, base partitions that would be too large to fit or to merge.

    Returns the number of distinct rows, or more than any base partition needs.
    """
    recipe = compact_recipe(base, X.shape[1])
    n_distinct = count_distinct_rows(X, recipe.k_bounds(n_clusters)[1] + n_clusters)
    _check_size(X.shape[0], n_distinct, min(n_clusters, n_distinct), recipe)
    return n_distinct


def _check_size(n_rows: int, n_distinct: int, n_clusters: int, recipe: Recipe) -> None:
    def excess(k: int) -> str | None:
        return _excess(n_rows, n_distinct, k, recipe)

    if reason := excess(n_clusters):
        most = bisect_left(range(1, n_clusters), True, key=lambda k: bool(excess(k)))
        raise InputError(
            f"{n_clusters:,} clusters are too many: {reason}. Ask for at most {most:,}, "
            "or use k-means (`deapclust kmeans`, EvolutionaryKMeans)"
        )
    check_cluster_pairs(n_clusters)


def _excess(n_rows: int, n_distinct: int, k: int, recipe: Recipe) -> str | None:
    """The limit that the named clusterers would pass at this k, if any."""
    named = [clusterer for clusterer in recipe.clusterers if isinstance(clusterer, str)]
    low, high = (min(bound, n_distinct) for bound in recipe.k_bounds(k))
    usual = recipe.exact_share * k + (1 - recipe.exact_share) * (low + high) / 2
    n_base_clusters = round(len(named) * recipe.repeats * usual)
    if n_base_clusters * k > MAX_TABLE_CELLS:
        return f"about {n_base_clusters:,} base clusters times k is over {MAX_TABLE_CELLS:,}"
    finest = max(high if recipe.exact_share < 1 else 0, k if recipe.exact_share > 0 else 0)
    n_fitted = min(math.ceil(recipe.row_share * n_rows), most_fit_rows(finest))
    for name in named:
        if name in TABLE_CELLS and TABLE_CELLS[name](n_fitted, finest) > MAX_FIT_CELLS:
            return (
                f"the base algorithm {name!r} would fit {finest:,} clusters to {n_fitted:,} rows, "
                f"in a table of over {MAX_FIT_CELLS:,} cells"
            )
    return None
