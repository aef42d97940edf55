"""The k-means baselines: Lloyd's algorithm, and genetic k-means."""

from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.built_in import ON_POINTS, built_in
from deapclust.algorithms.parameters import (
    Needs,
    Parameter,
    chance,
    iteration_limit,
    population_size,
    stagnation_limit,
)
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import vary
from deapclust.custom_operators import forgy_population


@built_in(
    ON_POINTS,
    Needs(kmeans_operators="published", kmeans_start=forgy_population, slots=("lloyd",)),
    population=population_size("random starts", 1),
    iterations=iteration_limit(1000),
    stagnation=stagnation_limit(1),
)
def kmeans(population: Population, toolbox: Toolbox, **options: Unpack[RunOptions]) -> Outcome:
    """Lloyd's algorithm from each start, one step an iteration."""
    run = Run(toolbox, **options)
    population = run.begin(population)
    while run.continues():
        stepped = run.develop([vary(toolbox.lloyd, toolbox.clone(one), 1) for one in population])
        couples = zip(stepped, population, strict=False)
        moving = any(new.fitness != old.fitness for new, old in couples)
        run.record(stepped, advanced=moving)
        population = run.population
    return run.outcome()


@built_in(
    ON_POINTS,
    Needs(
        kmeans_operators="published",
        kmeans_start=forgy_population,
        slots=("select", "perturb", "lloyd"),
    ),
    population=population_size("individuals in the population", 30),
    iterations=iteration_limit(1000),
    stagnation=stagnation_limit(0),
    mutation=chance("a gene is redrawn", tuning=(0.001, 0.1)),
    steps=Parameter("k-means steps of each child", 1, tuning=(1, 5)),
)
def gka(
    population: Population,
    toolbox: Toolbox,
    *,
    mutation: float = 0.01,
    steps: int = 2,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Genetic k-means: select, mutate genes, and take k-means steps in place of crossover."""
    run = Run(toolbox, **options)
    run.begin(population)
    while run.continues():
        children = []
        for parent in toolbox.select(run.population, run.size):
            child = toolbox.clone(parent)
            if n_mutations := run.rng.binomial(len(child), mutation):
                child = vary(toolbox.perturb, child, n_mutations / len(child))
            children.append(vary(toolbox.lloyd, child, steps))
        run.record(run.develop(children))
    return run.outcome()
