"""The genetic algorithm."""

from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.parameters import Algorithm, chance, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import breed


def ga(
    population: Population,
    toolbox: Toolbox,
    *,
    crossover: float = 0.8,
    mutation: float = 0.1,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Breed parents drawn uniformly at random; the best of parents and children survive.

    Uses the toolbox's `mate`, `mutate`, `refine`, `evaluate` and `survive`.
    Returns the last population and the logbook.
    """
    run, size = Run(toolbox, **options), len(population)
    population = run.begin(population)
    while run.continues():
        parents = [population[place] for place in run.rng.integers(len(population), size=size)]
        children = breed(parents, toolbox, crossover, mutation, run.rng)
        population = toolbox.survive(population + run.develop(children), size)
        run.record(population)
    return population, run.logbook


GA = Algorithm(
    ga,
    population=population_size("individuals in the population", memetic=4),
    crossover=chance("a couple is crossed", tuning=(0.65, 0.87)),
    mutation=chance("a child is mutated", memetic=1.0, tuning=(0.02, 1)),
)
