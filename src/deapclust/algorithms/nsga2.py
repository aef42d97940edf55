"""NSGA-II, for two objectives."""

from typing import Unpack

import numpy as np
from deap.base import Toolbox
from deap.tools import selNSGA2

from deapclust._base.errors import InputError
from deapclust.algorithms.parameters import Algorithm, Needs, chance, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import breed
from deapclust.custom_operators.selection import pareto_front, select_distinct_best
from deapclust.partitions.individual import Individual


def nsga2(
    population: Population,
    toolbox: Toolbox,
    *,
    crossover: float = 0.8,
    mutation: float = 0.1,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Breed by crowded tournaments; survive by Pareto rank and then by crowding distance.

    Parameters
    ----------
    population : list of Individual
        The first population, as from `toolbox.population(n)`.
    toolbox : deap.base.Toolbox
        From `make_toolbox`, with two objectives.
    crossover : float, default=0.8
        The chance that a couple is crossed.
    mutation : float, default=0.1
        The chance that a child is mutated.
    **options
        `stop`, `halloffame`, `stats`, `callbacks` and `rng`, as for `Run`. The same `rng` seed
        gives the same run, whatever the state of `toolbox.rng`.

    Returns
    -------
    population : list of Individual
        The last population; `custom_operators.pareto_front` gives its front.
    logbook : deap.tools.Logbook
        One record for each iteration, of the first objective.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.algorithms import nsga2
    >>> labels = [[0, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]
    >>> toolbox = dc.make_toolbox(dc.Ensemble(labels), 2, ("ari", "ari_spread"))
    >>> population, _ = nsga2(toolbox.population(6), toolbox, stop=dc.Stop(iterations=5))
    >>> len(population[0].fitness.values)
    2
    """
    run, size = Run(toolbox, **options), len(population)
    if len(population[0].fitness.weights) != 2:
        raise InputError("nsga2 needs a toolbox with two objectives, such as ('ari', 'ari_spread')")
    population = _survivors(run.begin(population), size)
    while run.continues():
        known = {individual.fitness.wvalues for individual in population}
        parents = [crowded_tournament(population, run.rng) for _ in range(size)]
        children = run.develop(breed(parents, toolbox, crossover, mutation, run.rng))
        population = _survivors(population + children, size)
        advanced = any(one.fitness.wvalues not in known for one in pareto_front(population))
        run.record(population, advanced)
    return population, run.logbook


def crowded_tournament(population: Population, rng: np.random.Generator) -> Individual:
    """Of two at random, the one that dominates, or else the less crowded."""
    first, second = (population[int(rng.random() * len(population))] for _ in range(2))
    for one, other in ((first, second), (second, first)):
        if one.fitness.dominates(other.fitness):
            return one
    return max(first, second, key=lambda one: one.fitness.crowding_dist)


def _survivors(individuals: Population, size: int) -> Population:
    distinct = select_distinct_best(individuals, len(individuals))
    chosen: Population = selNSGA2(distinct, size, nd="log" if len(distinct) > 1 else "standard")
    return chosen


NSGA2 = Algorithm(
    nsga2,
    Needs(objectives=("ari", "ari_spread")),
    population=population_size("individuals in the population", memetic=16, least=2),
    crossover=chance("a couple is crossed", tuning=(0.65, 0.87)),
    mutation=chance("a child is mutated", memetic=0.5, tuning=(0.02, 1)),
)
