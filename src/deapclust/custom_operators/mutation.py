"""Mutations. Each changes the individual in place and returns it in a tuple, as DEAP's do."""

import numpy as np

from deapclust.partitions import Ensemble, Individual


def relabel_mutation(individual: Individual, rng: np.random.Generator) -> tuple[Individual]:
    """The paper's mutation: give one random gene another label."""
    k = individual.n_clusters
    if k > 1:
        gene = rng.integers(len(individual))
        individual.genes[gene] = (individual.genes[gene] + rng.integers(1, k)) % k
        individual.invalidate()
    return (individual,)


def redraw_mutation(
    individual: Individual, share: float, rng: np.random.Generator
) -> tuple[Individual]:
    """The bees' move: give random labels to that share of the genes, and at least one."""
    n_genes = len(individual)
    rows = rng.permutation(n_genes)[: max(1, round(share * n_genes))]
    individual.genes[rows] = rng.random(len(rows)) * individual.n_clusters
    individual.invalidate()
    return (individual,)


def shake_mutation(
    individual: Individual, share: float, ensemble: Ensemble, rng: np.random.Generator
) -> tuple[Individual]:
    """The memetic bees' move: merge and split that share of the clusters, and at least one."""
    for _ in range(max(1, round(share * individual.n_clusters))):
        merge_split_mutation(individual, ensemble, rng)
    return (individual,)


def merge_split_mutation(
    individual: Individual, ensemble: Ensemble, rng: np.random.Generator
) -> tuple[Individual]:
    """Merge two clusters, and open a new one from a random base cluster.

    Clusters that share base clusters are the likelier to be merged.
    """
    genes, k = individual.genes, individual.n_clusters
    if k > 1:
        table = ensemble.tally(genes, k)
        freed = int(rng.integers(k))
        trust = ensemble.reliability.cluster_weights
        kinship = np.einsum("c,cj->j", trust * table[:, freed], table)
        kinship /= np.maximum(np.bincount(genes, ensemble.counts, k), 1)
        kinship[freed] = 0
        kinship += 0.05 * kinship.mean() or 1.0
        kinship[freed] = 0
        genes[genes == freed] = rng.choice(k, p=kinship / kinship.sum())

        labels = ensemble.member_labels(ensemble.draw_member(rng))
        genes[labels == rng.integers(labels.max() + 1)] = freed
        individual.invalidate()
    return (individual,)
