"""Bringing an individual back to exactly k clusters."""

import numpy as np

from deapclust._base.arrays import Labels
from deapclust._base.compiling import kernel
from deapclust._base.errors import InputError
from deapclust.custom_operators import documented
from deapclust.custom_operators.constrained import obey
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import place_by_votes
from deapclust.partitions import Individual
from deapclust.partitions.alignment import number_by_size
from deapclust.partitions.individual import spare_rows
from deapclust.partitions.sequences import for_any_class


@documented.in_place
@for_any_class("individual")
def repair(
    individual: Individual, ensemble: Ensemble, rng: np.random.Generator, min_size: int = 1
) -> tuple[Individual]:
    """Leave exactly k clusters of at least `min_size` genes, in place, moving as few as it can.

    If there are too many, the k largest stay and the other rows go where the base partitions
    point. A cluster that is empty or too small takes random rows that others can spare.
    If the toolbox was given constraints, they all hold afterwards.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import repair
    >>> labels = [[0, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]
    >>> toolbox = dc.make_toolbox(dc.Ensemble(labels), 2)
    >>> (repaired,) = repair(toolbox.individual([0] * 6), toolbox.ensemble, toolbox.rng)
    >>> sorted(set(repaired))
    [0, 1]
    """
    genes, k = individual.genes, individual.n_clusters
    if (smallest := _smallest_cluster(genes, k)) < 0:
        genes[:] = keep_largest(genes, k, ensemble)
        individual.invalidate()
    if (rules := ensemble.rules) is None:
        if smallest < min_size:
            fill_small_clusters(individual, rng, min_size)
        return (individual,)
    min_size = max(min_size, rules.constraints.min_size)
    if not rules.are_met(genes, k, min_size):
        fill_small_clusters(individual, rng)
        obey(genes, k, ensemble, rules, min_size, rng)
        individual.invalidate()
    return (individual,)


@documented.in_place
@for_any_class("individual")
def fill_small_clusters(
    individual: Individual, rng: np.random.Generator, min_size: int = 1
) -> tuple[Individual]:
    """Give each cluster below `min_size` random rows that others can spare, in place."""
    genes, k = individual.genes, individual.n_clusters
    if _smallest_cluster(genes, k) < min_size:
        if len(genes) < k * min_size:
            raise InputError(f"{len(genes)} genes cannot fill {k} clusters of {min_size}")
        shortfalls = np.maximum(min_size - np.bincount(genes, minlength=k), 0)
        targets = np.repeat(np.arange(k), shortfalls)
        spare = spare_rows(rng.permutation(len(genes)), genes, min_size)
        genes[spare[: len(targets)]] = targets
        individual.invalidate()
    return (individual,)


def keep_largest(labels: Labels, n_clusters: int, ensemble: Ensemble) -> Labels:
    """Keep the largest clusters of `labels`; the base partitions place every other row."""
    ensemble.check_genes(labels)
    genes = number_by_size(labels, n_clusters, ensemble.counts)
    genes[genes >= n_clusters] = -1
    place_by_votes(ensemble, genes, n_clusters)
    return genes


@kernel
def _smallest_cluster(genes: Labels, n_clusters: int) -> int:
    """Its number of genes, or -1 if a gene is out of range."""
    sizes = np.zeros(n_clusters, np.int64)
    for gene in genes:
        if not 0 <= gene < n_clusters:
            return -1
        sizes[gene] += 1
    return int(min(sizes))  # `.min()` takes half a second to compile
