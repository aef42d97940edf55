"""Steps that several algorithms share, in terms of the toolbox."""

import numpy as np
from deap.base import Toolbox

from deapclust.algorithms.run import Population
from deapclust.arrays import Floats


def breed(
    parents: Population,
    toolbox: Toolbox,
    crossover: float,
    mutation: float,
    rng: np.random.Generator,
) -> Population:
    """Cross neighbours in `parents`, then mutate. Like DEAP's varAnd, but on a Generator."""
    children = [toolbox.clone(parent) for parent in parents]
    for second in range(1, len(children), 2):
        if rng.random() < crossover:
            couple = slice(second - 1, second + 1)
            children[couple] = toolbox.mate(*children[couple])
    return maybe_mutate(children, toolbox, mutation, rng)


def maybe_mutate(
    individuals: Population, toolbox: Toolbox, mutation: float, rng: np.random.Generator
) -> Population:
    """Mutate each with the chance `mutation`, in place."""
    return [toolbox.mutate(one)[0] if rng.random() < mutation else one for one in individuals]


def relative_quality(individuals: Population) -> Floats:
    """1 for the best and 0 for the worst, whatever the objective's sign; all 1 if they tie."""
    values = np.array([individual.fitness.wvalues[0] for individual in individuals])
    span = np.ptp(values)
    quality: Floats = (values - values.min()) / span if span > 0 else np.ones(len(values))
    return quality
