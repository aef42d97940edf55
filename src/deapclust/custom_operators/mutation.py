"""Mutations. Each changes the individual in place and returns it in a tuple, as DEAP's do."""

from collections.abc import Callable

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust._base.compiling import kernel
from deapclust.custom_operators import documented
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import row_totals
from deapclust.partitions import Individual
from deapclust.partitions.sequences import count_clusters, for_any_class

# The chance that `merge_split_mutation` opens only a part of a base cluster.
NARROWING = 0.2


@documented.in_place
@for_any_class("individual")
def relabel_mutation(individual: Individual, rng: np.random.Generator) -> tuple[Individual]:
    """The paper's mutation: give one random gene another label.

    Examples
    --------
    >>> import numpy as np
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import relabel_mutation
    >>> (mutant,) = relabel_mutation(dc.Individual([0, 0, 0, 0], 2), np.random.default_rng(0))
    >>> sum(mutant)
    1
    """
    k = individual.n_clusters
    if k > 1:
        gene = rng.integers(len(individual))
        individual.genes[gene] = (individual.genes[gene] + rng.integers(1, k)) % k
        individual.invalidate()
    return (individual,)


@documented.in_place
@for_any_class("individual")
def redraw_mutation(
    individual: Individual, share: float, rng: np.random.Generator
) -> tuple[Individual]:
    """The bees' move: give random labels to that share of the genes, and at least one.

    Parameters
    ----------
    share : float
        The share of the genes, from 0 to 1.
    """
    n_redrawn = max(1, round(share * len(individual)))
    _redraw(individual.genes, individual.n_clusters, rng.random((n_redrawn, 2)))
    individual.invalidate()
    return (individual,)


@documented.in_place
def shake_mutation(
    individual: Individual,
    share: float,
    mutate: Callable[[Individual], tuple[Individual]],
    n_clusters: int | None = None,
) -> tuple[Individual]:
    """The memetic bees' move: `mutate` once for that share of the clusters, and at least once.

    Parameters
    ----------
    share : float
        The number of mutations, as a share of the number of clusters.
    mutate : callable
        A mutation, which returns its result in a tuple.
    """
    for _ in range(max(1, round(share * (n_clusters or count_clusters([individual]))))):
        (individual,) = mutate(individual)
    return (individual,)


@documented.in_place
@for_any_class("individual")
def merge_split_mutation(
    individual: Individual, ensemble: Ensemble, rng: np.random.Generator
) -> tuple[Individual]:
    """Merge two clusters, and open a new one from a random base cluster.

    Clusters that share base clusters are the likelier to be merged. Now and then the new one
    is only a part of the base cluster, on which some other members agree too.
    """
    genes, k = individual.genes, individual.n_clusters
    ensemble.check_genes(genes)
    if k > 1:
        freed = merge_related(genes, k, ensemble, rng)
        labels = ensemble.member_labels(ensemble.draw_member(rng))
        opened = np.flatnonzero(labels == rng.integers(labels.max() + 1))
        if rng.random() < NARROWING:
            example = opened[rng.integers(len(opened))]
            is_drawn = rng.random(ensemble.n_members) < rng.random()
            # Sums of these are equal only for the same base clusters.
            marks = np.sin(np.arange(ensemble.n_base_clusters) + 1) * is_drawn[ensemble.member_of]
            patterns = row_totals(ensemble, marks)
            opened = opened[patterns[opened] == patterns[example]]
        genes[opened] = freed
        individual.invalidate()
    return (individual,)


def merge_related(genes: Labels, k: int, ensemble: Ensemble, rng: np.random.Generator) -> int:
    """Merge two clusters in place, by the base clusters they share. Returns the freed label."""
    similarity = _co_association(ensemble.tally(genes, k), ensemble.reliability.cluster_weights)
    sizes = np.maximum(sum_by(genes, ensemble.counts, k), 1)
    similarity /= sizes * sizes[:, None]
    odds = (similarity / (similarity.mean() or 1.0) + 0.05) ** 2
    np.fill_diagonal(odds, 0)
    freed, kept = divmod(int(rng.choice(k * k, p=odds.ravel() / odds.sum())), k)
    genes[genes == freed] = kept
    return freed


@kernel
def _co_association(table: Ints, weights: Floats) -> Floats:
    """For two different clusters, the weighted pairs of their rows that share a base cluster."""
    shared = np.zeros((table.shape[1], table.shape[1]))
    for vote in range(len(table)):
        for one in range(table.shape[1]):
            if table[vote, one]:
                for other in range(table.shape[1]):
                    if other != one:
                        shared[one, other] += weights[vote] * table[vote, one] * table[vote, other]
    return shared


@kernel
def _redraw(genes: Labels, n_clusters: int, uniform: Floats) -> None:
    """Pick different rows by a partial shuffle, and give each a random label."""
    rows = np.arange(len(genes))
    for draw in range(min(len(uniform), len(genes))):
        place = draw + int(uniform[draw, 0] * (len(genes) - draw))
        genes[rows[place]] = int(uniform[draw, 1] * n_clusters)
        rows[place] = rows[draw]
