"""Ant colony optimisation."""

from typing import Unpack

import numpy as np
from deap.base import Toolbox

from deapclust._base.arrays import Floats
from deapclust.algorithms.built_in import ON_LABELS, built_in
from deapclust.algorithms.parameters import Needs, Parameter, chance
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import maybe_vary, relative_quality
from deapclust.custom_operators.ants.pheromone import deposit, draw_choices, evaporate
from deapclust.partitions.sequences import genes_of, with_genes


@built_in(
    ON_LABELS,
    Needs(row_tables=True, slots=("survive", "align", "votes", "mutate")),
    alpha=Parameter("power of the pheromone", 0, 10, memetic=0.5, tuning=(0.1, 2)),
    beta=Parameter("power of 1 + votes", 0, 50, memetic=8.0, tuning=(0.5, 10)),
    evaporation=Parameter(
        "share of pheromone lost an iteration", 0, 1, memetic=0.5, tuning=(0.1, 0.6)
    ),
    mutation=chance("an ant is mutated", memetic=1.0),
)
def aco(
    population: Population,
    toolbox: Toolbox,
    *,
    alpha: float = 0.7,
    beta: float = 1.2,
    evaporation: float = 0.4,
    mutation: float = 0.0,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Ants draw each label by pheromone and by the base partitions' votes.

    Where the toolbox's votes depend on a partition, it is one of the last two leading ants.
    The defaults are the tops of the paper's ranges. Far below them, the ants draw so evenly that
    they seldom beat the first population.
    """
    run = Run(toolbox, **options)
    run.begin(population)
    pheromone = run.remember(pheromone=np.ones(toolbox.votes(run.best).shape)).pheromone
    while run.continues():
        leaders = toolbox.survive(run.population, 2)
        (leader,) = toolbox.align(leaders[run.iteration % len(leaders)], run.best)
        worth = _scaled(pheromone) ** alpha * _scaled(1 + toolbox.votes(leader)) ** beta
        choices = draw_choices(worth, run.size, run.rng)
        ants = [with_genes(toolbox.clone(leader), genes) for genes in choices]
        ants = run.develop(maybe_vary(toolbox.mutate, ants, mutation, run.rng))
        evaporate(pheromone, evaporation)
        lay_pheromone(pheromone, [toolbox.align(ant, run.best)[0] for ant in ants])
        run.record(ants)
    return run.outcome()


def lay_pheromone(pheromone: Floats, ants: Population) -> None:
    """The iteration's best ant deposits 1 on its choices, its worst 0, the rest in between."""
    if ants:
        for ant, quality in zip(ants, relative_quality(ants), strict=True):
            deposit(pheromone, genes_of(ant), quality)


def _scaled(table: Floats) -> Floats:
    """Each row's largest becomes 1, so that no power of it overflows."""
    scaled: Floats = table / table.max(axis=1, keepdims=True)
    return scaled
