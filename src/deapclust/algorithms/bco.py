"""Bee colony optimisation."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np
from deap.base import Toolbox

from deapclust.algorithms.built_in import ON_LABELS, built_in
from deapclust.algorithms.parameters import Needs, Parameter, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import in_class_of, relative_quality, vary


@built_in(
    ON_LABELS,
    Needs(slots=("perturb", "improve", "scout")),
    population=population_size("food sources", memetic=6),
    limit=Parameter(
        "iterations without a gain before a source is left", 1, memetic=8, tuning=(3, 20)
    ),
    move=Parameter("share of a source that a bee perturbs", 0, 1, tuning=(0.01, 0.3)),
)
def bco(
    population: Population,
    toolbox: Toolbox,
    *,
    limit: int = 10,
    move: float = 0.05,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Employed bees, then onlookers, search near food sources; scouts replace stagnant ones.

    `population` holds the first food sources.
    """
    run = Run(toolbox, **options)
    sources = run.begin(population)
    stagnation = run.remember(stagnation=np.zeros(len(sources), np.int64)).stagnation
    while run.continues():
        stagnation += 1
        stagnation[forage(sources, range(len(sources)), move, run)] = 0
        stagnation[forage(sources, choose_by_quality(sources, run.rng), move, run)] = 0

        stagnation[relative_quality(sources).argmax()] = 0  # the best always survives
        for source in np.flatnonzero(stagnation >= limit):
            scout = in_class_of(sources[source], toolbox.scout(), toolbox)
            for found in run.develop([scout]):
                sources[source], stagnation[source] = found, 0
        run.record(sources)
    return run.outcome()


def forage(sources: Population, visited: Iterable[int], move: float, run: Run) -> list[int]:
    """A bee disturbs each visited source and searches from there. Returns those that improved."""
    toolbox, improved = run.toolbox, []
    for source in visited:
        bee = vary(toolbox.perturb, toolbox.clone(sources[source]), move)
        if run.develop([bee], toolbox.improve) and bee.fitness > sources[source].fitness:
            sources[source] = bee
            improved.append(source)
    return improved


def choose_by_quality(sources: Population, rng: np.random.Generator) -> list[int]:
    """One source for each onlooker. The best is ten times as likely as the worst."""
    odds = 0.1 + 0.9 * relative_quality(sources)
    return list(rng.choice(len(sources), len(sources), p=odds / odds.sum()))
