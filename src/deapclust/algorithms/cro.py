"""Coral reefs optimisation, and its variants CRO1, CRO2, CRO3 and CRO with PSO's relinking."""

from functools import partial
from typing import Unpack

import numpy as np
from deap.base import Toolbox

from deapclust.algorithms.built_in import ON_LABELS, built_in
from deapclust.algorithms.parameters import Needs, Parameter, chance, switch
from deapclust.algorithms.reef import Reef
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import cross, relinked, vary


@built_in(
    ON_LABELS,
    Needs(slots=("mate", "mutate", "relink")),
    population=Parameter("cells of the reef", 1, 100_000, 100, memetic=12, tuning=(10, 150)),
    occupation=Parameter("share of cells that start with a coral", 0, 1, tuning=(0.85, 1)),
    spawning=Parameter("share of corals that spawn in pairs", 0, 1, tuning=(0.5, 0.9)),
    crossover=chance("a couple is crossed", tuning=(0.7, 0.85)),
    mutation=chance("a brooded larva is mutated", memetic=1.0, tuning=(0.01, 1)),
    attempts=Parameter("random cells that a larva tries", 1, 1000, tuning=(1, 10)),
    budding=Parameter("share of corals that bud, healthiest first", 0, 1, tuning=(0.4, 0.6)),
    bud_mutation=chance("a bud is mutated", memetic=1.0),
    bud_relinking=switch("buds relink toward the best coral"),
    depredation=Parameter("share of corals removed, weakest first", 0, 1, tuning=(0, 0.2)),
    depredation_period=Parameter("iterations between removals", 1),
    sorted_reef=switch("the reef is kept in order of health"),
    distinct=switch("a larva equal to a coral does not settle", memetic=True),
)
def cro(
    population: Population,
    toolbox: Toolbox,
    *,
    occupation: float = 0.9,
    spawning: float = 0.8,
    crossover: float = 0.8,
    mutation: float = 0.1,
    attempts: int = 5,
    budding: float = 0.5,
    bud_mutation: float = 0.0,
    bud_relinking: bool = False,
    depredation: float = 0.05,
    depredation_period: int = 1,
    sorted_reef: bool = False,
    distinct: bool = False,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Grow a reef on a grid with a cell for each individual of `population`; some start empty.

    Corals spawn in couples of neighbours, and those that do not spawn brood.

    `cro1`, `cro2`, `cro3` and `cro_pso` are this function with other defaults.
    """
    run = Run(toolbox, **options)
    corals = run.begin(population, max(1, round(occupation * len(population))))
    memory = run.remember(occupied=[])
    reef = Reef(run.size, corals, run.rng, attempts, distinct, memory.occupied)
    while run.continues():
        if sorted_reef:
            reef.rank()
        couples, brooders = reef.pair_up(spawning)
        larvae = broadcast_spawn(couples, toolbox, crossover, run.rng)
        larvae += brood(brooders, toolbox, mutation, run.rng)
        reef.settle(run.develop(larvae))

        buds = brood(reef.healthiest(budding), toolbox, bud_mutation, run.rng)
        if bud_relinking:
            (best,) = reef.healthiest(0)
            buds = [relinked(bud, best, toolbox) for bud in buds]
        reef.settle(run.develop(buds))

        if run.iteration % depredation_period == 0:
            reef.depredate(depredation)
        memory.occupied = reef.occupied
        run.record(reef.corals)
    return run.outcome()


def broadcast_spawn(
    couples: list[Population], toolbox: Toolbox, crossover: float, rng: np.random.Generator
) -> Population:
    """One larva a couple."""
    larvae = []
    for mother, father in couples:
        larva = toolbox.clone(mother)
        if rng.random() < crossover:
            larva, _ = cross(toolbox.mate, larva, toolbox.clone(father))
        larvae.append(larva)
    return larvae


def brood(
    corals: Population, toolbox: Toolbox, mutation: float, rng: np.random.Generator
) -> Population:
    """Each coral again, or a mutant of it. A settled coral never changes, so it is not copied."""
    mutated = rng.random(len(corals)) < mutation
    return [
        vary(toolbox.mutate, toolbox.clone(coral)) if is_mutated else coral
        for coral, is_mutated in zip(corals, mutated, strict=True)
    ]


cro1 = partial(cro, sorted_reef=True)
"""`cro`, with the same parameters, on a reef that is kept in order of health."""
cro2 = partial(cro, depredation=0.1, depredation_period=5)
"""`cro`, with the same parameters, removing a tenth of the corals every fifth iteration."""
cro3 = partial(cro2, sorted_reef=True)
"""`cro` with the defaults of both `cro1` and `cro2`."""
cro_pso = partial(cro, bud_relinking=True)
"""`cro`, with the same parameters, whose buds relink toward the best coral."""
