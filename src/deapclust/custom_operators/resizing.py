"""Mutations that change the number of clusters, for a search that chooses it."""

import numpy as np

from deapclust._base.arrays import sum_by
from deapclust.custom_operators import documented
from deapclust.custom_operators.mutation import merge_related
from deapclust.ensembles.ensemble import Ensemble
from deapclust.partitions import Individual
from deapclust.partitions.sequences import for_any_class


@documented.in_place
@for_any_class("individual")
def split_mutation(
    individual: Individual, ensemble: Ensemble, rng: np.random.Generator
) -> tuple[Individual]:
    """Split one cluster in two along a base cluster, so that there are k + 1.

    A split is the likelier, the more pairs of rows it parts. Where no base partition divides any
    cluster, a random one is halved at random.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import split_mutation
    >>> toolbox = dc.make_toolbox(dc.Ensemble([0, 0, 1, 1, 2, 2]), range(2, 4))
    >>> parent = toolbox.individual([0, 0, 1, 1, 1, 1])
    >>> (child,) = split_mutation(parent, toolbox.ensemble, toolbox.rng)
    >>> child.n_clusters, child == toolbox.individual([0, 0, 1, 1, 2, 2])
    (3, True)
    """
    genes, k = individual.genes, individual.n_clusters
    table = ensemble.tally(genes, k)
    odds = table * (sum_by(genes, ensemble.counts, k) - table)
    odds *= ensemble.reliability.gate[ensemble.member_of, None]
    if odds.any():
        base_cluster, cluster = divmod(int(rng.choice(odds.size, p=odds.ravel() / odds.sum())), k)
        starts, rows = ensemble.rows_of_clusters
        rows = rows[starts[base_cluster] : starts[base_cluster + 1]]
        parted = rows[genes[rows] == cluster]
    elif len(large := np.flatnonzero(np.bincount(genes) > 1)):
        rows = rng.permutation(np.flatnonzero(genes == rng.choice(large)))
        parted = rows[: len(rows) // 2]
    else:
        return (individual,)
    genes[parted] = k
    individual.n_clusters += 1
    individual.invalidate()
    return (individual,)


@documented.in_place
@for_any_class("individual")
def merge_mutation(
    individual: Individual, ensemble: Ensemble, rng: np.random.Generator
) -> tuple[Individual]:
    """Merge two clusters, so that there are k - 1. Those that share base clusters are likelier."""
    genes, k = individual.genes, individual.n_clusters
    if k > 1:
        freed = merge_related(genes, k, ensemble, rng)
        genes[genes == k - 1] = freed
        individual.n_clusters -= 1
        individual.invalidate()
    return (individual,)


@for_any_class("individual")
def close_up_labels(individual: Individual, ensemble: Ensemble) -> tuple[Individual, int]:
    """Renumber the clusters from 0, in their order. Also returns how many there are."""
    ensemble.check_genes(individual.genes)
    names, individual.genes[:] = np.unique(individual.genes, return_inverse=True)
    individual.n_clusters = len(names)
    return individual, len(names)
