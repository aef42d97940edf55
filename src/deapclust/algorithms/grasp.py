"""GRASP: greedy randomised adaptive search."""

from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.parameters import Algorithm, Parameter, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions


def grasp(
    population: Population,
    toolbox: Toolbox,
    *,
    greediness: float = 0.5,
    relinks: int = 0,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Construct and improve new solutions, and keep the best ones as an elite pool.

    Each new solution may then relink toward the pool's best, `relinks` times over.
    """
    run, size = Run(toolbox, **options), len(population)
    elite = toolbox.survive(run.begin(population), size)
    while run.continues():
        found = run.develop([toolbox.construct(greediness) for _ in range(size)], toolbox.improve)
        walkers = found
        for _ in range(relinks):
            walkers = run.develop(
                [toolbox.relink(toolbox.clone(one), elite[0])[0] for one in walkers]
            )
            found = found + walkers
        elite = toolbox.survive(elite + found, size)
        run.record(elite)
    return elite, run.logbook


GRASP = Algorithm(
    grasp,
    population=population_size("constructions an iteration", memetic=4),
    greediness=Parameter("0 is random and 1 is greedy", 0, 1, tuning=(0, 1)),
    relinks=Parameter("relinkings of each toward the best", 0, 100, memetic=2, tuning=(0, 3)),
)
