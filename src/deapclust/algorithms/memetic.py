"""The memetic k-means: a swap search, then the ideas of HG-means and of breathing k-means."""

from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.built_in import ON_POINTS, built_in
from deapclust.algorithms.parameters import Needs, Parameter, chance, stagnation_limit
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import breed, maybe_vary, random_parents, vary
from deapclust.partitions.individual import Individual

# After so many generations without a gain, the children swap too.
STALL = 8


@built_in(
    ON_POINTS | {"call": "make_kmeans_toolbox(X, 2)"},
    Needs(
        effort=5e9, matures_founders=True, slots=("mate", "mutate", "breathe", "swap", "survive")
    ),
    stagnation=stagnation_limit(20, memetic=40),
    crossover=chance("a couple is crossed", tuning=(0.5, 1)),
    mutation=chance("a child has a centroid relocated", tuning=(0.1, 1)),
    breathing=chance("a child breathes", tuning=(0, 1)),
    patience=Parameter(
        "fruitless rounds of swaps in a row that end a founder's maturing", 0, 1000, tuning=(0, 8)
    ),
)
def memetic(
    population: Population,
    toolbox: Toolbox,
    *,
    crossover: float = 0.9,
    mutation: float = 0.5,
    breathing: float = 0.3,
    patience: int = 3,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Let each founder swap until that stops helping; then cross, relocate, breathe and improve.

    Founders mature one an iteration, so a short budget goes into one good solution. While the
    search stalls, the children swap too.

    To swap is to move a centroid to where the error is large, if that helps. To breathe is to add
    centroids there, and then drop the least useful.
    """
    run = Run(toolbox, **options)
    founders = run.remember(founders=population).founders
    begun = run.begin(population, 1)
    population = begun if run.iteration else []
    while (newborn := next_founder(founders, population, run)) and run.continues():
        population = [*population, mature(newborn[0], patience, run)]
        run.record(population, advanced=True)
    while run.continues():
        parents = random_parents(population, run.size, run.rng)
        children = breed(parents, toolbox, crossover, mutation, run.rng)
        children = maybe_vary(toolbox.breathe, children, breathing, run.rng)
        if run.stagnation >= STALL:
            children = [vary(toolbox.swap, child) for child in children]
        population = toolbox.survive(population + run.develop(children), run.size)
        run.record(population)
    return run.outcome(population + newborn)


def next_founder(founders: Population, matured: Population, run: Run) -> Population:
    """The one whose turn it is, developed, if any is left. A migrant takes a founder's place."""
    place = max(run.iteration, len(matured))
    return run.develop(founders[place : place + 1])


def mature(founder: Individual, patience: int, run: Run) -> Individual:
    """Swap until `patience` rounds in a row have gained next to nothing."""

    def swap_and_refine(individual: Individual) -> None:
        run.toolbox.swap(individual)
        run.toolbox.refine(individual)

    failures = 0
    while failures < patience:
        failures += 1
        child = run.toolbox.clone(founder)
        del child.fitness.values
        if run.develop([child], swap_and_refine) and child.fitness > founder.fitness:
            if child.fitness.values[0] < founder.fitness.values[0] * (1 - 1e-4):
                failures = 0
            founder = child
    return founder
