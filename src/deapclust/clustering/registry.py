"""The consensus algorithms by name."""

from collections.abc import Callable

from deapclust.algorithms import Algorithm, Parameter
from deapclust.algorithms.aco import ACO
from deapclust.algorithms.annealing import ANNEALING
from deapclust.algorithms.bco import BCO
from deapclust.algorithms.cro import CRO, CRO1, CRO2, CRO3, CRO_PSO
from deapclust.algorithms.ga import GA
from deapclust.algorithms.grasp import GRASP
from deapclust.algorithms.nsga2 import NSGA2
from deapclust.algorithms.pso import PSO
from deapclust.algorithms.run import Outcome
from deapclust.errors import InputError

ALGORITHMS: dict[str, Algorithm] = {
    "ga": GA,
    "pso": PSO,
    "aco": ACO,
    "bco": BCO,
    "cro": CRO,
    "cro1": CRO1,
    "cro2": CRO2,
    "cro3": CRO3,
    "cro_pso": CRO_PSO,
    "annealing": ANNEALING,
    "grasp": GRASP,
    "nsga2": NSGA2,
}


def register_algorithm(
    name: str, function: Callable[..., Outcome], /, **parameters: Parameter
) -> None:
    """Make `function(population, toolbox, ...) -> (population, logbook)` available by name.

    Declare a Parameter for a keyword to give it a valid range and a tuning range.
    """
    if name in ALGORITHMS:
        raise InputError(f"an algorithm named {name!r} exists; give yours another name")
    ALGORITHMS[name] = Algorithm(function, **parameters)
