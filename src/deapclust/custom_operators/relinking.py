"""Path relinking: walking from one partition to another, one gene at a time."""

import numpy as np

from deapclust._base.arrays import Ints, Labels, Mask
from deapclust._base.compiling import kernel
from deapclust.custom_operators import documented
from deapclust.objectives import Objective
from deapclust.partitions import Individual, align
from deapclust.partitions.sequences import for_any_class


@documented.in_place
@for_any_class("individual", "guide")
def path_relinking(
    individual: Individual, guide: Individual, objective: Objective, rng: np.random.Generator
) -> tuple[Individual]:
    """Copy the guide's differing genes in random order, and stop at the best point on the way.

    Works in place. The path includes the guide and not the start.
    """
    rows, targets = relinking_path(individual, guide, objective, rng)
    return _walk_to_best(individual, rows, targets, objective, slice(None))


@documented.in_place
@for_any_class("individual", "guide")
def block_relinking(
    individual: Individual, guide: Individual, objective: Objective, rng: np.random.Generator
) -> tuple[Individual]:
    """Relink a base cluster at a time, and stop at the best point of the path's middle half.

    Between two local optima the best point is nearly always next to one of them, and a local
    search would fall back into it.
    """
    rows, targets = relinking_path(individual, guide, objective, rng)
    labels = objective.ensemble.member_labels(objective.ensemble.draw_member(rng))
    order = np.argsort(rng.permutation(labels.max() + 2)[labels[rows]], kind="stable")
    quarter = len(rows) // 4
    middle = slice(quarter, len(rows) - quarter)
    return _walk_to_best(individual, rows[order], targets[order], objective, middle)


@documented.operator
@for_any_class("individual", "guide")
def relinking_path(
    individual: Individual, guide: Individual, objective: Objective, rng: np.random.Generator
) -> tuple[Ints, Labels]:
    """The rows in which the aligned guide differs, in random order, and their labels there.

    Parameters
    ----------
    individual : Individual
        The start of the path. It does not change.

    Returns
    -------
    rows : ndarray of int64
        The genes that differ.
    targets : ndarray of int32
        The label that each one takes.
    """
    objective.ensemble.check_genes(individual.genes)
    objective.ensemble.check_genes(guide.genes)
    goal = guide.genes
    if (goal != individual.genes).any():
        goal = align(goal, individual.genes, individual.n_clusters, objective.ensemble.counts)
    rows = np.flatnonzero(goal != individual.genes)
    rng.shuffle(rows)
    return rows, goal[rows]


def _walk_to_best(
    individual: Individual, rows: Ints, targets: Labels, objective: Objective, stretch: slice
) -> tuple[Individual]:
    if len(rows):
        genes, allowed = individual.genes, np.zeros(len(rows), np.bool_)
        # In a sample a gene is many rows, and the repair that follows sees to their number.
        least = 1 if objective.ensemble.rules else objective.min_size
        feasible = _feasible_steps(genes, rows, targets, individual.n_clusters, least)
        allowed[stretch] = feasible[stretch]
        if allowed.any():
            n_steps = objective.best_step(genes, rows, targets, allowed) + 1
            genes[rows[:n_steps]] = targets[:n_steps]
            individual.invalidate()
    return (individual,)


@kernel
def _feasible_steps(
    genes: Labels, rows: Ints, targets: Labels, n_clusters: int, min_size: int
) -> Mask:
    """After which steps every cluster is large enough."""
    sizes = np.zeros(n_clusters, np.int64)
    for gene in genes:
        if not 0 <= gene < n_clusters:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        sizes[gene] += 1
    n_small = int((sizes < min_size).sum())
    feasible = np.empty(len(rows), np.bool_)
    for step in range(len(rows)):
        source, target = genes[rows[step]], targets[step]
        n_small += int(sizes[source] == min_size) - int(sizes[target] == min_size - 1)
        sizes[source] -= 1
        sizes[target] += 1
        feasible[step] = n_small == 0
    return feasible
