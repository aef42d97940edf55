"""Making base partitions from features, by a recipe or by the family that suits them."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, OnProgress, check_distinct_rows, listing
from deapclust._base.threads import reproducibly
from deapclust.generation.families import cut_of, cut_to_beat, has_wide_steps, winners
from deapclust.generation.limits import check_base_partitions
from deapclust.generation.members import Member, Plan, fit_members, label_points, plan_members
from deapclust.generation.recipes import Base, Families, Recipe, compact_recipe
from deapclust.generation.rows import Rows
from deapclust.generation.settings import SETTINGS
from deapclust.geometry.feature_space import FeatureSpace
from deapclust.tables.encoding import NO_VOTE


@dataclass(frozen=True)
class BasePartitions:
    """The labels, one column a base partition with -1 for no vote."""

    labels: pd.DataFrame
    space: FeatureSpace
    is_connected: bool
    failures: list[str]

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
    on_progress: OnProgress | None = None,
) -> BasePartitions:
    """The result does not depend on `n_jobs`."""
    n_distinct = check_base_partitions(rows.features, n_clusters, base)
    check_distinct_rows(n_clusters, min(n_distinct, len(rows.usable)), len(rows))

    most_k = min(n_distinct, len(rows.usable) - 1)

    def fit(plans: list[Plan], recipe: Recipe) -> dict[Plan, Any]:
        outcomes = {}
        for plan, outcome in zip(plans, fit_members(rows, plans, recipe, n_jobs), strict=True):
            outcomes[plan] = outcome
            if on_progress:
                on_progress("Base partitions", len(outcomes), len(plans))
        return outcomes

    def take_over(compact: dict[Plan, Any], recipe: Recipe) -> dict[Plan, Any]:
        """The connected members that replace the compact ones, if any do."""
        graph = rows.graphs(n_clusters)[0]
        if has_wide_steps(graph, rows.profile):
            return {}
        at_k = [member for plan, member in compact.items() if plan.k == n_clusters]
        to_beat = cut_to_beat(graph, label_points(at_k, graph.anchors.points))
        plans = plan_members(recipe, n_clusters, most_k, rng)
        rivals: dict[Plan, Any] = {}
        for batch in (plans[: SETTINGS.first_tried], plans[SETTINGS.first_tried :]):
            rivals |= fit(batch, recipe)
            cuts = np.array([cut_of(graph, member.model.labels) for member in rivals.values()])
            if cuts.min() >= to_beat:
                return {}
        return dict(compress(rivals.items(), winners(cuts, to_beat)))

    with reproducibly():
        recipe, connected = compact_recipe(base, rows.space.is_wide), {}
        compact = fit(plan_members(recipe, n_clusters, most_k, rng), recipe)
        # A line holds no shapes, and a chance gap in it cuts far less than a real valley.
        if isinstance(base, Families) and n_clusters > 1 and rows.points.shape[1] > 1:
            connected = take_over(compact, base.connected)
        return _gather(rows, connected or compact, bool(connected), n_jobs)


def _gather(
    rows: Rows, outcomes: dict[Plan, Member | str], connected: bool, n_jobs: int | None
) -> BasePartitions:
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
    frame = pd.DataFrame(columns, copy=False)
    return BasePartitions(frame, rows.space, connected, failures)
