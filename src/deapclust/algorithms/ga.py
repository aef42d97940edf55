"""The genetic algorithm."""

from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.parameters import Algorithm, Parameter
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions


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
        parents = run.rng.integers(len(population), size=size)
        children = [toolbox.clone(population[parent]) for parent in parents]
        for second in range(1, size, 2):
            if run.rng.random() < crossover:
                couple = slice(second - 1, second + 1)
                children[couple] = toolbox.mate(*children[couple])
        for child in range(size):
            if run.rng.random() < mutation:
                (children[child],) = toolbox.mutate(children[child])
        population = toolbox.survive(population + run.develop(children), size)
        run.record(population)
    return population, run.logbook


GA = Algorithm(
    ga,
    crossover=Parameter("chance that a couple is crossed", 0, 1),
    mutation=Parameter("chance that a child is mutated", 0, 1, memetic=0.5),
)
