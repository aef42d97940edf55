"""The algorithms by name."""

from collections.abc import Callable

from deapclust import algorithms
from deapclust._base.errors import InputError, choose
from deapclust.algorithms import Algorithm, Parameter
from deapclust.algorithms.built_in import as_declared
from deapclust.algorithms.run import Outcome


def _ours(*names: str) -> dict[str, Algorithm]:
    return {name: as_declared(getattr(algorithms, name)) for name in names}


ALGORITHMS = _ours(
    *("ga", "pso", "aco", "bco", "cro", "cro1", "cro2", "cro3", "mptaco"),
    *("cro_pso", "annealing", "grasp", "nsga2", "nsga3"),
)
KMEANS_ALGORITHMS = _ours("memetic", "mptaco", "acodpt", "acs", "gka", "kmeans")
REGISTRIES = {"consensus": ALGORITHMS, "kmeans": KMEANS_ALGORITHMS}


def register_algorithm(
    name: str, function: Callable[..., Outcome], /, task: str = "consensus", **parameters: Parameter
) -> None:
    """Make `function(population, toolbox, ...) -> (population, logbook)` available by name.

    Parameters
    ----------
    name : str
        For `algorithm=` and `--algorithm`.
    function : callable
        Its numeric keyword arguments become its parameters. It may be one of DEAP's own loops,
        such as `eaMuPlusLambda`. It runs under `seeded`.
    task : {"consensus", "kmeans"}
        The kind of problem that it solves.
    **parameters : Parameter
        Give a keyword a valid range and a tuning range.
    """
    registry = choose("task", task, REGISTRIES)
    if name in registry:
        raise InputError(f"an algorithm named {name!r} exists; give yours another name")
    registry[name] = Algorithm(function, **parameters)
    registry[name].is_users = True
