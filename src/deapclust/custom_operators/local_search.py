"""Local searches by single-row moves. They work in place, and never empty a cluster."""

import numpy as np

from deapclust.custom_operators.repair import repair
from deapclust.objectives import Objective
from deapclust.partitions import Individual

_UNTIL_NONE_HELPS = 2**31


def one_pass_local_search(
    individual: Individual, objective: Objective, rng: np.random.Generator
) -> tuple[Individual]:
    """The paper's simple local search: visit each row once, and move it where that helps."""
    return _descend(individual, objective, rng, passes=1)


def full_local_search(
    individual: Individual, objective: Objective, rng: np.random.Generator
) -> tuple[Individual]:
    """Move rows until no move helps."""
    return _descend(individual, objective, rng, passes=_UNTIL_NONE_HELPS)


def _descend(
    individual: Individual, objective: Objective, rng: np.random.Generator, passes: int
) -> tuple[Individual]:
    repair(individual, objective.ensemble, rng, objective.min_size)
    if objective.descend(individual.genes, rng, passes):
        individual.invalidate()
    return (individual,)
