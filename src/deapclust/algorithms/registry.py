"""The algorithms by name."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from inspect import getargs
from typing import Any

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
        For `algorithm=` and `--algorithm`. It replaces an earlier one of yours.
    function : callable
        Its numeric keyword arguments become its parameters. It may be one of DEAP's own loops,
        such as `eaMuPlusLambda`. It runs under `seeded`. If it calls one of our algorithms, it
        has that one's parameters and defaults too.
    task : {"consensus", "kmeans"}
        The kind of problem that it solves.
    **parameters : Parameter
        Give a keyword a valid range and a tuning range.
    """
    registry = choose("task", task, REGISTRIES)
    if name in registry and not registry[name].is_users:
        raise InputError(f"an algorithm named {name!r} exists; give yours another name")
    needs, inherited = None, {}
    if wrapped := _wrapped_by(function, registry):
        own = _set_by(function) | parameters.keys()
        inherited = {key: each for key, each in wrapped.parameters.items() if key not in own}
        # A pilot must be free to set the parameters.
        is_plain = len(inherited) == len(wrapped.parameters)
        needs = wrapped.needs if is_plain else replace(wrapped.needs, matures_founders=False)
    algorithm = Algorithm(function, needs, **inherited, **parameters)
    algorithm.is_users, algorithm.inherited = True, frozenset(inherited)
    registry[name] = algorithm


def _wrapped_by(function: Any, registry: Mapping[str, Algorithm]) -> Algorithm | None:
    """The one algorithm of ours that the function is, or that its code names."""
    function = getattr(function, "func", function)
    ours = {name: each for name, each in registry.items() if not each.is_users}
    named, names = [function], ()
    if not any(each.function is function for each in ours.values()):
        with suppress(AttributeError, ValueError):  # no plain function, or a cell that is empty
            names = function.__code__.co_names
            named += map(function.__globals__.get, names)
            named += [cell.cell_contents for cell in function.__closure__ or ()]
    found = [
        each
        for name, each in ours.items()
        if name in names or any(value is each.function for value in named)
    ]
    return found[0] if len(found) == 1 else None


def _set_by(function: Any) -> set[Any]:
    """The names of the keywords that a wrapper takes, or may pass on itself."""
    names = set(getattr(function, "keywords", ()))
    code = getattr(function, "func", function).__code__
    for constant in code.co_consts:
        names.update(constant if isinstance(constant, tuple) else [constant])
    return names | set(getargs(code).args[2:])
