"""GRASP: greedy randomised adaptive search."""

from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.parameters import Algorithm, Parameter, chance, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import maybe_vary, relinked


def grasp(
    population: Population,
    toolbox: Toolbox,
    *,
    greediness: float = 0.5,
    relinks: int = 0,
    mutation: float = 0.0,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Construct and improve new solutions, and keep the best ones as an elite pool.

    Each new solution may then relink toward the pool's best, `relinks` times over.
    """
    run, size = Run(toolbox, **options), len(population)
    elite = toolbox.survive(run.begin(population), size)
    while run.continues():
        constructed = [toolbox.construct(greediness) for _ in range(size)]
        for solution in constructed:
            solution.invalidate()
        found = run.develop(constructed, toolbox.improve)
        walkers = found
        for _ in range(relinks):
            walkers = [relinked(one, elite[0], toolbox) for one in walkers]
            walkers = run.develop(maybe_vary(toolbox.mutate, walkers, mutation, run.rng))
            found = found + walkers
        elite = toolbox.survive(elite + found, size)
        run.record(elite)
    return elite, run.logbook


GRASP = Algorithm(
    grasp,
    population=population_size("constructions an iteration", memetic=3),
    greediness=Parameter("0 is random and 1 is greedy", 0, 1, tuning=(0, 1)),
    relinks=Parameter("relinkings of each toward the best", 0, 100, memetic=4, tuning=(0, 5)),
    mutation=chance("a relinked solution is mutated", memetic=0.7),
)
