"""Objectives: what makes one consensus better than another."""

from collections.abc import Callable
from typing import Any, TypeAlias

from deapclust._base.arrays import Data, Labels
from deapclust._base.entry_points import look_up
from deapclust._base.errors import InputError
from deapclust.ensembles.ensemble import Ensemble
from deapclust.objectives.base import Objective, problem_entries
from deapclust.objectives.calinski_harabasz import CalinskiHarabasz
from deapclust.objectives.connectivity import Connectivity
from deapclust.objectives.contingency import ContingencyObjective, pairs, x_log_x
from deapclust.objectives.davies_bouldin import DaviesBouldin, UnguardedDaviesBouldin
from deapclust.objectives.dunn import Dunn
from deapclust.objectives.function import FunctionObjective
from deapclust.objectives.indices import (
    AdjustedRand,
    AdjustedRandToTruth,
    Binder,
    NormalisedMutualInformation,
    VariationOfInformation,
)
from deapclust.objectives.information import Information
from deapclust.objectives.several import AriSpread, SeveralObjectives
from deapclust.objectives.silhouette import Silhouette
from deapclust.objectives.sse import SumOfSquares
from deapclust.tables.matching import in_order_of

__all__ = [
    "OBJECTIVES",
    "ContingencyObjective",
    "Objective",
    "ObjectiveChoice",
    "kinds_of",
    "make_objective",
    "pairs",
    "register_objective",
    "x_log_x",
]

OneObjective: TypeAlias = str | type[Objective] | Callable[[Labels], float]
ObjectiveChoice: TypeAlias = OneObjective | tuple[OneObjective, ...] | list[OneObjective]

OBJECTIVES: dict[str, type[Objective]] = {
    objective.name: objective
    for objective in (
        Information,
        AdjustedRand,
        NormalisedMutualInformation,
        VariationOfInformation,
        Binder,
        DaviesBouldin,
        UnguardedDaviesBouldin,
        Silhouette,
        CalinskiHarabasz,
        Dunn,
        SumOfSquares,
        Connectivity,
        AdjustedRandToTruth,
    )
}


def register_objective(objective: type[Objective]) -> type[Objective]:
    """Make an Objective subclass available under its `name`. Works as a class decorator.

    Parameters
    ----------
    objective : Objective subclass
        Its `name` must not be one of ours. It replaces an earlier class of yours.

    Returns
    -------
    type
        The same class.

    Examples
    --------
    >>> import numpy as np
    >>> import deapclust as dc
    >>> @dc.register_objective
    ... class Smallest(dc.Objective):
    ...     name = "smallest"
    ...
    ...     def score(self, genes):
    ...         return float(np.bincount(genes).min())
    >>> dc.consensus([0, 0, 0, 1], 2, objective="smallest").score
    2.0
    >>> from deapclust.objectives import OBJECTIVES
    >>> del OBJECTIVES["smallest"]
    """
    if (taken := OBJECTIVES.get(objective.name)) and taken.__module__.startswith("deapclust."):
        raise InputError(f"an objective named {objective.name!r} exists; give yours another name")
    OBJECTIVES[objective.name] = objective
    return objective


@problem_entries
def make_objective(
    objective: ObjectiveChoice,
    ensemble: Ensemble,
    n_clusters: int,
    X: Data = None,
    truth: Data = None,
) -> Objective:
    """Build an objective from its name, an Objective subclass or a function; or a list of them.

    Returns
    -------
    Objective
        Its genes are the rows of its own `ensemble`, which is uncollapsed unless the score depends
        on the votes alone.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.objectives import make_objective
    >>> objective = make_objective("ari", dc.Ensemble([0, 0, 1, 1]), 2)
    >>> objective.evaluate(objective.individual([1, 1, 0, 0]))
    (1.0,)
    """
    kinds = kinds_of(objective)
    X, truth = in_order_of(ensemble.index, X, "X"), in_order_of(ensemble.index, truth, "truth")
    if not all(getattr(kind, "votes_only", False) for kind in kinds):
        ensemble = ensemble.uncollapsed()
    parts = [
        kind(ensemble, n_clusters, X, truth if kind.supervised else None)
        if isinstance(kind, type) and issubclass(kind, Objective)
        else FunctionObjective(ensemble, n_clusters, kind)
        for kind in kinds
    ]
    return parts[0] if len(parts) == 1 else SeveralObjectives(*parts)


def is_supervised(objective: ObjectiveChoice) -> bool:
    return any(getattr(kind, "supervised", False) for kind in kinds_of(objective))


def ignores_junk(objective: ObjectiveChoice) -> bool:
    return all(getattr(kind, "ignores_junk", False) for kind in kinds_of(objective))


def can_merge_exactly(objective: ObjectiveChoice) -> bool:
    """Whether it gives the change from merging two clusters, as `regroup_mutation` needs."""
    kind, *others = kinds_of(objective)
    return not others and getattr(kind, "merges_exactly", False)


def kinds_of(choice: ObjectiveChoice) -> list[Any]:
    """The Objective subclasses or plain functions that `choice` stands for.

    A plain function declares nothing, so read a declaration as `getattr(kind, name, False)`.
    """
    if not isinstance(choice, list | tuple):
        return [choice if callable(choice) else look_up("objective", choice, OBJECTIVES)]
    if not choice:
        raise InputError("give at least one objective")
    kinds = kinds_of(choice[0])
    for other in choice[1:]:
        kinds += [AriSpread] if other == AriSpread.name else kinds_of(other)
    return kinds
