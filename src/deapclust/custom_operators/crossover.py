"""Crossovers. Each changes both parents in place and returns them, as DEAP's do."""

import numpy as np

from deapclust._base.arrays import Mask
from deapclust.custom_operators import documented
from deapclust.ensembles.ensemble import Ensemble
from deapclust.partitions import Individual, align
from deapclust.partitions.sequences import for_any_class


@documented.crossover
@for_any_class("first", "second")
def two_point_crossover(
    first: Individual, second: Individual, rng: np.random.Generator
) -> tuple[Individual, Individual]:
    """The paper's crossover: swap the genes between two random cuts."""
    n_genes = len(first)
    start, other = int(rng.random() * (n_genes + 1)), int(rng.random() * n_genes)
    stop = other + (other >= start)  # any cut but the first
    return _swap(first, second, slice(min(start, stop), max(start, stop)))


@documented.crossover
@for_any_class("first", "second")
def aligned_crossover(
    first: Individual, second: Individual, ensemble: Ensemble, rng: np.random.Generator
) -> tuple[Individual, Individual]:
    """Align the parents, then swap whole base clusters of one random base partition.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import aligned_crossover
    >>> labels = [[0, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]
    >>> toolbox = dc.make_toolbox(dc.Ensemble(labels), 2)
    >>> toolbox.register("mate", aligned_crossover, ensemble=toolbox.ensemble, rng=toolbox.rng)
    >>> first = toolbox.individual([0, 0, 0, 1, 1, 1])
    >>> second = toolbox.individual([1, 1, 1, 0, 0, 0])  # the same partition
    >>> [child.labels.tolist() for child in toolbox.mate(first, second)]
    [[0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1]]
    """
    ensemble.check_genes(first.genes)
    coarser, finer = sorted((first, second), key=lambda parent: parent.n_clusters)
    align_names(finer, coarser, ensemble)
    labels = ensemble.member_labels(ensemble.draw_member(rng))
    swapped = rng.random(labels.max() + 2) < 0.5  # the last one is for rows with no vote
    return _swap(first, second, swapped[labels])


@documented.operator
@for_any_class("individual", "reference")
def align_names(
    individual: Individual, reference: Individual, ensemble: Ensemble
) -> tuple[Individual]:
    """Rename an individual's clusters after the reference's. The partition stays the same.

    Parameters
    ----------
    reference : Individual
        Gives the names.

    Returns
    -------
    tuple of Individual
        The same individual, with its fitness.
    """
    individual.genes[:] = align(
        individual.genes, reference.genes, individual.n_clusters, ensemble.counts
    )
    return (individual,)


def _swap(
    first: Individual, second: Individual, rows: slice | Mask
) -> tuple[Individual, Individual]:
    ours, theirs = first.genes[rows].copy(), second.genes[rows]
    if ours.tobytes() != theirs.tobytes():
        first.genes[rows] = theirs
        second.genes[rows] = ours
        first.invalidate()
        second.invalidate()
    return first, second
