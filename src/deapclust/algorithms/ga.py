"""The genetic algorithm."""

from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.built_in import ON_LABELS, built_in
from deapclust.algorithms.parameters import Needs, chance, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import breed, random_parents


@built_in(
    ON_LABELS,
    Needs(slots=("mate", "mutate", "survive")),
    population=population_size("individuals in the population", memetic=4),
    crossover=chance("a couple is crossed", tuning=(0.65, 0.87)),
    mutation=chance("a child is mutated", memetic=1.0, tuning=(0.02, 1)),
)
def ga(
    population: Population,
    toolbox: Toolbox,
    *,
    crossover: float = 0.8,
    mutation: float = 0.1,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Breed parents drawn uniformly at random; the best of parents and children survive."""
    run = Run(toolbox, **options)
    population = run.begin(population)
    while run.continues():
        parents = random_parents(population, run.size, run.rng)
        children = breed(parents, toolbox, crossover, mutation, run.rng)
        population = toolbox.survive(population + run.develop(children), run.size)
        run.record(population)
    return run.outcome()
