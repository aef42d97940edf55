"""MPTACO, the ant colony with two pheromone tables, and its forerunners ACS and ACODPT."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.budget import Stop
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
from deapclust.algorithms.variation import maybe_vary
from deapclust.custom_operators.ants.pheromone import PheromoneTables
from deapclust.custom_operators.ants.transition import Rule
from deapclust.custom_operators.selection import select_best
from deapclust.partitions.sequences import count_clusters, genes_of

ITERATIONS = 300

_WORDS = ON_POINTS | {"maker": "`make_kmeans_toolbox` or `make_toolbox`"}
_NEEDS = Needs(kmeans_operators="published", row_tables=True, slots=("march", "improve"))
_SHARED = {
    "population": population_size("ants", 30),
    "iterations": iteration_limit(ITERATIONS),
    "stagnation": stagnation_limit(0, memetic=8),
    "beta": Parameter("power of 1 / distance, or of 1 + votes", 0, 100, tuning=(2, 15)),
    "rho": Parameter("rate of the local pheromone update", 0, 1, tuning=(0.01, 0.3)),
    "alpha": Parameter("rate of the global pheromone update", 0, 1, tuning=(0.01, 0.3)),
    "local_search": chance("an ant runs the local search"),
}
_GAMMA = Parameter("rate of the negative table's updates", 0, 1, tuning=(0.001, 0.1))
_GREEDY = chance("an ant takes the best choice", tuning=(0.5, 0.9))


@built_in(
    _WORDS,
    replace(_NEEDS, slots=(*_NEEDS.slots, "mutate")),
    **_SHARED,
    gamma=_GAMMA,
    mutation=chance("an ant is mutated", memetic=1.0),
)
def mptaco(
    population: Population,
    toolbox: Toolbox,
    *,
    beta: float = 11.0,
    rho: float = 0.1,
    alpha: float = 0.1,
    gamma: float = 0.01,
    local_search: float = 0.0,
    mutation: float = 0.0,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Ants explore through the negative table, and take the best choice ever more often.

    The chance of the best choice is the share of the budget spent. `population` holds the ants, at
    their starts. Without a `stop`, it runs for 300 iterations.
    """

    def rule(run: Run) -> Rule:
        return Rule(float(beta), greedy=run.progress, plain=0.0)

    return _forage(population, toolbox, options, rule, rho, alpha, gamma, local_search, mutation)


@built_in(
    _WORDS,
    _NEEDS,
    **_SHARED,
    gamma=_GAMMA,
    greedy=_GREEDY,
    plain=replace(chance("it draws without the negative table"), rival="greedy"),
)
def acodpt(
    population: Population,
    toolbox: Toolbox,
    *,
    beta: float = 11.0,
    rho: float = 0.1,
    alpha: float = 0.1,
    gamma: float = 0.01,
    greedy: float = 0.8,
    plain: float = 0.1,
    local_search: float = 0.0,
    **options: Unpack[RunOptions],
) -> Outcome:
    """By fixed odds, ants take the best choice, draw plainly, or use the negative table.

    `population` holds the ants, at their starts. Without a `stop`, it runs for 300 iterations.
    """
    rule = Rule(float(beta), float(greedy), float(plain))
    return _forage(population, toolbox, options, lambda _: rule, rho, alpha, gamma, local_search)


@built_in(_WORDS, _NEEDS, **_SHARED, greedy=_GREEDY)
def acs(
    population: Population,
    toolbox: Toolbox,
    *,
    beta: float = 11.0,
    rho: float = 0.1,
    alpha: float = 0.1,
    greedy: float = 0.9,
    local_search: float = 0.0,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Ant colony system: no negative table, and a fixed chance of taking the best choice.

    `population` holds the ants, at their starts. Without a `stop`, it runs for 300 iterations.
    """
    rule, gamma = Rule(float(beta), float(greedy), plain=1.0 - greedy), 0.0
    return _forage(population, toolbox, options, lambda _: rule, rho, alpha, gamma, local_search)


def _forage(
    population: Population,
    toolbox: Toolbox,
    options: RunOptions,
    rule: Callable[[Run], Rule],
    rho: float,
    alpha: float,
    gamma: float,
    local_search: float,
    mutation: float = 0.0,
) -> Outcome:
    options.setdefault("stop", Stop(iterations=ITERATIONS))
    run = Run(toolbox, **options)
    ants = [toolbox.clone(ant) for ant in run.begin(population)]
    memory = run.remember(
        tables=PheromoneTables(len(ants[0]), count_clusters(ants)),
        start=run.best.fitness.wvalues[0],
        worst=toolbox.clone(select_best(ants, len(ants))[-1]),
    )
    tables = memory.tables
    while run.continues():
        if run.iteration > 1:  # for the iteration before, whose record has settled the best ant
            weakest = min(ants, key=lambda ant: ant.fitness.wvalues)
            if weakest.fitness < memory.worst.fitness:
                memory.worst = toolbox.clone(weakest)
            quality = _gain(run.best.fitness.wvalues[0], memory.start)
            tables.local_update([genes_of(ant) for ant in ants], rho)
            tables.reinforce(genes_of(run.best), quality, alpha, gamma)
            tables.discourage(genes_of(memory.worst), gamma)

        ants = ants[: run.affordable(len(ants))]
        for ant in ants:
            del ant.fitness.values  # beforehand, since the march may score them
        toolbox.march(ants, tables, rule(run))
        if mutation:
            ants = maybe_vary(toolbox.mutate, ants, mutation, run.rng)
        if local_search:
            ants = maybe_vary(toolbox.improve, ants, local_search, run.rng)
        run.collect(ants)
        run.record(ants)
    return run.outcome()


def _gain(best: float, start: float) -> float:
    """The first best SSE over the present one, or its like for a score of either sign."""
    if math.isinf(start):  # a penalty
        return 1.0
    relative = (best - start) / (abs(best) + abs(start) or 1.0)
    return (1 + relative) / max(1 - relative, 1e-6)
