"""One step of a colony of MPTACO's ants, on features or on an ensemble's votes."""

from collections.abc import Callable, Sequence

import numpy as np

from deapclust._base.arrays import Floats
from deapclust._base.threads import in_slices
from deapclust.custom_operators import documented
from deapclust.custom_operators.ants.pheromone import PheromoneTables
from deapclust.custom_operators.ants.transition import Rule, by_attraction, by_distance
from deapclust.custom_operators.repair import fill_small_clusters
from deapclust.objectives.kmeans import KMeansObjective
from deapclust.partitions import Individual
from deapclust.partitions.sequences import fit_to, genes_of, set_genes, with_genes


@documented.operator
def march_by_distance(
    ants: Sequence[Individual],
    tables: PheromoneTables,
    rule: Rule,
    problem: KMeansObjective,
    rng: np.random.Generator,
) -> None:
    """MPTACO's transition on features. The ants come back with their sums of squares."""
    problem = fit_to(ants[0], problem)[0]
    colony = np.array([genes_of(ant) for ant in ants])
    seeds, columns = rng.integers(2**63, size=len(ants)), np.ascontiguousarray(problem.points.T)
    tables.check(len(problem), problem.n_clusters)

    positive, negative = tables.positive.T, tables.negative.T

    def march(part: slice) -> tuple[Floats, Floats]:
        ours = colony[part]
        by_distance(columns, problem.means(ours)[0], positive, negative, rule, seeds[part], ours)
        sums: tuple[Floats, Floats] = problem.sums_of_squares(ours)
        return sums

    parts = in_slices(march, len(ants), work=3 * colony.size * problem.n_clusters)
    totals, lightest = (np.concatenate(values).tolist() for values in zip(*parts, strict=True))
    problem.work += len(ants) * (problem.n_clusters + 1)
    for ant, genes, total, mass in zip(ants, colony, totals, lightest, strict=True):
        set_genes(ant, genes)
        # The `values` setter would take longer than the ant.
        ant.fitness.wvalues = (total * ant.fitness.weights[0],)
        if mass == 0:  # an empty cluster restarts at a random row
            (filled,) = fill_small_clusters(problem.individual(genes), rng)
            set_genes(ant, filled.genes)
            ant.fitness.values = problem.evaluate(filled)


@documented.operator
def march_by_votes(
    ants: Sequence[Individual],
    tables: PheromoneTables,
    rule: Rule,
    votes: Callable[[Individual], Floats],
    rng: np.random.Generator,
) -> None:
    """MPTACO's transition with 1 + votes as the attraction. The ants lose their fitness.

    Parameters
    ----------
    votes : callable
        Gives an ant's votes, of shape (n_genes, n_clusters), as `toolbox.votes` does.
    """
    for ant in ants:
        attraction = np.ascontiguousarray(1 + votes(ant).T)
        tables.check(len(ant), len(attraction))
        attraction /= attraction.max(axis=0)
        seed, genes = int(rng.integers(2**63)), genes_of(ant)
        by_attraction(attraction, 0, tables.positive.T, tables.negative.T, rule, seed, genes)
        with_genes(ant, genes)
