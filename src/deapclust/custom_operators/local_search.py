"""Local searches by single-row moves. They work in place, and never empty a cluster."""

import numpy as np

from deapclust.custom_operators import documented
from deapclust.custom_operators.constrained import descend_within
from deapclust.custom_operators.repair import repair
from deapclust.objectives import Objective
from deapclust.partitions import Individual
from deapclust.partitions.sequences import for_any_class

_UNTIL_NONE_HELPS = 2**31


@documented.in_place
@for_any_class("individual")
def one_pass_local_search(
    individual: Individual, objective: Objective, rng: np.random.Generator
) -> tuple[Individual]:
    """The paper's simple local search: visit each row once, and move it where that helps."""
    return _descend(individual, objective, rng, passes=1)


@documented.in_place
@for_any_class("individual")
def full_local_search(
    individual: Individual, objective: Objective, rng: np.random.Generator
) -> tuple[Individual]:
    """Move rows until no move helps.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import full_local_search
    >>> labels = [[0, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]
    >>> toolbox = dc.make_toolbox(dc.Ensemble(labels), 2)
    >>> start = toolbox.individual([0, 0, 1, 1, 1, 1])
    >>> (improved,) = full_local_search(start, toolbox.objective, toolbox.rng)
    >>> improved.labels.tolist()
    [0, 0, 0, 1, 1, 1]
    """
    return _descend(individual, objective, rng, passes=_UNTIL_NONE_HELPS)


def _descend(
    individual: Individual, objective: Objective, rng: np.random.Generator, passes: int
) -> tuple[Individual]:
    repair(individual, objective.ensemble, rng, objective.min_size)
    if (rules := objective.ensemble.rules) is None:
        if objective.descend(individual.genes, rng, passes):
            individual.invalidate()
        return (individual,)
    before = individual.genes.copy()
    descend_within(individual.genes, objective, rules, rng, passes)
    if (individual.genes != before).any():
        individual.invalidate()
    # A user's own `descend` need not know the constraints.
    return repair(individual, objective.ensemble, rng, objective.min_size)
