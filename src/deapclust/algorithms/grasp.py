"""GRASP: greedy randomised adaptive search."""

from typing import Unpack

from deap.base import Toolbox

from deapclust.algorithms.built_in import ON_LABELS, built_in
from deapclust.algorithms.parameters import Needs, Parameter, chance, population_size
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import in_class_of, maybe_vary, relinked
from deapclust.custom_operators.selection import select_best


@built_in(
    ON_LABELS | {"last": "The elite pool."},
    Needs(slots=("construct", "improve", "relink", "mutate", "survive")),
    population=population_size("constructions an iteration", memetic=3),
    greediness=Parameter("0 constructs at random and 1 greedily", 0, 1, tuning=(0, 1)),
    relinks=Parameter("relinkings of each toward the best", 0, 100, memetic=4, tuning=(0, 5)),
    mutation=chance("a relinked solution is mutated", memetic=0.7),
)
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

    Each new solution may then relink toward the pool's best, `relinks` times over. `population`
    is the first pool, and as many solutions are constructed each iteration.
    """
    run = Run(toolbox, **options)
    elite = run.begin(population)
    while run.continues():
        (best,) = select_best(elite, 1)
        constructed = [toolbox.construct(greediness) for _ in range(run.size)]
        found = run.develop(
            [in_class_of(best, one, toolbox) for one in constructed], toolbox.improve
        )
        walkers = found
        for _ in range(relinks):
            walkers = [relinked(one, best, toolbox) for one in walkers]
            walkers = run.develop(maybe_vary(toolbox.mutate, walkers, mutation, run.rng))
            found = found + walkers
        elite = toolbox.survive(elite + found, run.size)
        run.record(elite)
    return run.outcome()
