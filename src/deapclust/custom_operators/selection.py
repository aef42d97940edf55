"""Selections that draw from a Generator, or from nothing, in place of the global `random`."""

from collections.abc import Sequence
from operator import ge

import numpy as np

from deapclust.custom_operators import documented
from deapclust.partitions import Individual
from deapclust.partitions.sequences import partition_key


@documented.selection
def select_tournament(
    individuals: Sequence[Individual], k: int, rng: np.random.Generator, size: int = 3
) -> list[Individual]:
    """The best individual, then the winners of k - 1 tournaments.

    Parameters
    ----------
    size : int, default=3
        The individuals in each tournament.
    """
    ranked = select_best(individuals, len(individuals))
    ranks = rng.integers(len(ranked), size=(k, size)).min(axis=1)
    ranks[:1] = 0
    return [ranked[rank] for rank in ranks]


@documented.selection
def select_best(individuals: Sequence[Individual], k: int) -> list[Individual]:
    """The k best, the best first. Of equals, the earlier wins."""
    return sorted(individuals, key=lambda individual: individual.fitness.wvalues, reverse=True)[:k]


@documented.selection
def select_distinct_best(individuals: Sequence[Individual], k: int) -> list[Individual]:
    """The k best different partitions, the best first; fewer if there are not so many."""
    distinct: dict[bytes, Individual] = {}
    for individual in select_best(individuals, len(individuals)):
        if len(distinct) == k:
            break
        distinct.setdefault(partition_key(individual), individual)
    return list(distinct.values())


@documented.operator
def pareto_front(individuals: Sequence[Individual]) -> list[Individual]:
    """Those that no other dominates, the best on the first objective leading.

    Returns
    -------
    list of Individual
        The front, with no partition twice, and no scores twice.
    """
    front: list[Individual] = []
    for individual in select_distinct_best(individuals, len(individuals)):
        values = individual.fitness.wvalues
        # In this order, only an earlier one can be as good on every objective.
        if not any(all(map(ge, other.fitness.wvalues, values)) for other in reversed(front)):
            front.append(individual)
    return front
