"""Objectives: what makes one consensus better than another."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

from deapclust.arrays import Labels
from deapclust.errors import InputError, choose
from deapclust.objectives.ari import AdjustedRand
from deapclust.objectives.ari_to_truth import AdjustedRandToTruth
from deapclust.objectives.base import Objective
from deapclust.objectives.binder import Binder
from deapclust.objectives.davies_bouldin import DaviesBouldin
from deapclust.objectives.function import FunctionObjective
from deapclust.objectives.information import Information
from deapclust.objectives.nmi import NormalisedMutualInformation
from deapclust.objectives.sse import SumOfSquares
from deapclust.objectives.vi import VariationOfInformation
from deapclust.partitions.ensemble import Ensemble

__all__ = ["OBJECTIVES", "Objective", "ObjectiveChoice", "make_objective", "register_objective"]

ObjectiveChoice: TypeAlias = str | type[Objective] | Callable[[Labels], float]

OBJECTIVES: dict[str, type[Objective]] = {
    objective.name: objective
    for objective in (
        Information,
        AdjustedRand,
        NormalisedMutualInformation,
        VariationOfInformation,
        Binder,
        DaviesBouldin,
        SumOfSquares,
        AdjustedRandToTruth,
    )
}


def register_objective(objective: type[Objective]) -> type[Objective]:
    """Make an Objective subclass available under its `name`. Works as a class decorator."""
    if objective.name in OBJECTIVES:
        raise InputError(f"an objective named {objective.name!r} exists; give yours another name")
    OBJECTIVES[objective.name] = objective
    return objective


def make_objective(
    objective: ObjectiveChoice,
    ensemble: Ensemble,
    n_clusters: int,
    X: Any = None,
    truth: Any = None,
) -> Objective:
    """Build an objective from its name, an Objective subclass, or a function to maximise."""
    if not callable(objective):
        objective = choose("objective", objective, OBJECTIVES)
    if isinstance(objective, type) and issubclass(objective, Objective):
        return objective(ensemble, n_clusters, X, truth if objective.supervised else None)
    return FunctionObjective(ensemble, n_clusters, cast(Callable[[Labels], float], objective))
