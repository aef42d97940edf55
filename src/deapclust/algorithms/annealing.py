"""Simulated annealing."""

import math
from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.built_in import ON_LABELS, built_in
from deapclust.algorithms.parameters import Needs, Parameter, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import vary


@built_in(
    ON_LABELS | {"last": "The last iteration's walk."},
    Needs(slots=("mutate",)),
    population=population_size("starts tried, and steps an iteration"),
    temperature=Parameter("first temperature, in mean losses", 0, memetic=0.2, tuning=(0.01, 1)),
    cooling=Parameter(
        "multiplies the temperature each iteration", 0, 1, memetic=0.9, tuning=(0.7, 0.99)
    ),
)
def annealing(
    population: Population,
    toolbox: Toolbox,
    *,
    temperature: float = 0.3,
    cooling: float = 0.95,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Walk by mutations from the best of `population`, one step an iteration for each of them.

    The temperature is in units of the mean loss met so far, so it suits any objective.
    """
    run = Run(toolbox, **options)
    run.begin(population)
    walk = run.remember(current=run.best, temperature=temperature, mean_loss=0.0, n_losses=0)
    while run.continues():
        visited = []
        for _ in range(run.size):
            for neighbour in run.develop([vary(toolbox.mutate, toolbox.clone(walk.current))]):
                loss = walk.current.fitness.wvalues[0] - neighbour.fitness.wvalues[0]
                if 0 < loss < math.inf:
                    walk.n_losses += 1
                    walk.mean_loss += (loss - walk.mean_loss) / walk.n_losses
                # Metropolis' rule: a loss is accepted with the chance exp(-loss / temperature).
                if loss <= walk.temperature * walk.mean_loss * run.rng.exponential():
                    walk.current = neighbour
            visited.append(walk.current)
        walk.temperature *= cooling
        run.record(visited)
    return run.outcome()
