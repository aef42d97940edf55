"""NSGA-II and NSGA-III."""

import math
from typing import Unpack

import numpy as np
from deap.base import Toolbox
from deap.tools import selNSGA2, selNSGA3, uniform_reference_points

from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError
from deapclust._base.randomness import draw_seed, seeded_in_turn
from deapclust.algorithms.built_in import ON_SEVERAL, built_in
from deapclust.algorithms.parameters import Needs, Parameter, chance, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import breed, random_parents
from deapclust.custom_operators.selection import pareto_front, select_distinct_best
from deapclust.partitions.individual import Individual

_NEEDS = Needs(objectives=("ari", "ari_spread"), slots=("mate", "mutate"))
_SHARED = {
    "population": population_size("individuals in the population", memetic=16, least=2),
    "crossover": chance("a couple is crossed", tuning=(0.65, 0.87)),
    "mutation": chance("a child is mutated", memetic=0.5, tuning=(0.02, 1)),
}


@built_in(ON_SEVERAL, _NEEDS, **_SHARED)
def nsga2(
    population: Population,
    toolbox: Toolbox,
    *,
    crossover: float = 0.8,
    mutation: float = 0.1,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Breed by crowded tournaments; survive by Pareto rank and then by crowding distance."""
    run = Run(toolbox, **options)
    count_objectives(population)
    population = run.begin(population)
    if run.iteration == 0:
        population = _by_crowding(population, run.size)
    # DEAP's copy of a fitness, and so a checkpoint's, has lost its crowding distance.
    memory = run.remember(crowding=[])
    for individual, distance in zip(population, memory.crowding, strict=False):
        individual.fitness.crowding_dist = distance
    while run.continues():
        parents = [crowded_tournament(population, run.rng) for _ in range(run.size)]
        children = run.develop(breed(parents, toolbox, crossover, mutation, run.rng))
        survivors = _by_crowding(population + children, run.size)
        memory.crowding = [individual.fitness.crowding_dist for individual in survivors]
        run.record(survivors, has_advanced(population, survivors))
        population = survivors
    return run.outcome(population)


def count_objectives(population: Population) -> int:
    """The number of the fitness's values, if there are several."""
    n_objectives = min((len(one.fitness.weights) for one in population), default=2)
    if n_objectives < 2:
        raise InputError("this algorithm needs two objectives or more, as in ('ari', 'ari_spread')")
    return n_objectives


def has_advanced(before: Population, after: Population) -> bool:
    """Whether the Pareto front has a new point."""
    known = {individual.fitness.wvalues for individual in before}
    return any(individual.fitness.wvalues not in known for individual in pareto_front(after))


def crowded_tournament(population: Population, rng: np.random.Generator) -> Individual:
    """Of two at random, the one that dominates, or else the less crowded."""
    first, second = (population[int(rng.random() * len(population))] for _ in range(2))
    for one, other in ((first, second), (second, first)):
        if one.fitness.dominates(other.fitness):
            return one
    return max(first, second, key=lambda one: getattr(one.fitness, "crowding_dist", math.inf))


def _by_crowding(individuals: Population, size: int) -> Population:
    distinct = select_distinct_best(individuals, len(individuals))
    chosen: Population = selNSGA2(distinct, size, nd="log" if len(distinct) > 1 else "standard")
    return chosen


@built_in(
    ON_SEVERAL,
    _NEEDS,
    **_SHARED,
    divisions=Parameter("reference points' steps along an objective; 0 to suit the size", 0, 100),
)
def nsga3(
    population: Population,
    toolbox: Toolbox,
    *,
    crossover: float = 0.8,
    mutation: float = 0.1,
    divisions: int = 0,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Breed parents drawn at random; survive by Pareto rank and then by reference points.

    It suits three objectives or more. With `divisions` at 0, it takes the most that give no more
    points than individuals.
    """
    run, n_objectives = Run(toolbox, **options), count_objectives(population)
    population = run.begin(population)
    points = reference_points(n_objectives, divisions, run.size)
    while run.continues():
        parents = random_parents(population, run.size, run.rng)
        children = run.develop(breed(parents, toolbox, crossover, mutation, run.rng))
        survivors = _by_reference_points(population + children, run.size, points, run.rng)
        run.record(survivors, has_advanced(population, survivors))
        population = survivors
    return run.outcome()


def reference_points(n_objectives: int, divisions: int, size: int) -> Floats:
    """Evenly spread directions. There are comb(n_objectives + divisions - 1, divisions)."""
    if not divisions:
        divisions = 1
        while math.comb(n_objectives + divisions, divisions + 1) <= size:
            divisions += 1
    points: Floats = uniform_reference_points(n_objectives, divisions)
    return points


def _by_reference_points(
    individuals: Population, size: int, points: Floats, rng: np.random.Generator
) -> Population:
    distinct = select_distinct_best(individuals, len(individuals))
    if len(distinct) <= size:
        return distinct
    with seeded_in_turn(draw_seed(rng)):  # DEAP breaks ties by numpy's global state
        chosen: Population = selNSGA3(distinct, size, points)
    return chosen
