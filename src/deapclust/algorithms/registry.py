"""The algorithms by name."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from inspect import getargs, isfunction, ismodule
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
    calls = _calls(function, [each for each in registry.values() if not each.is_users])
    if len(calls) == 1:
        wrapped, keywords = calls.popitem()
        own = keywords - {"population"} | parameters.keys()  # that keyword is the individuals
        inherited = {key: each for key, each in wrapped.parameters.items() if key not in own}
        # A pilot must be free to set the parameters.
        is_plain = len(inherited) == len(wrapped.parameters)
        needs = wrapped.needs if is_plain else replace(wrapped.needs, matures_founders=False)
    algorithm = Algorithm(function, needs, **inherited, **parameters)
    algorithm.is_users, algorithm.inherited = True, frozenset(inherited)
    registry[name] = algorithm


def _calls(function: Any, ours: list[Algorithm], depth: int = 4) -> dict[Algorithm, set[Any]]:
    """Our algorithms that a function is or leads to, with the keywords that it may set for each."""
    calls: dict[Algorithm, set[Any]] = {each: set() for each in ours if each.function is function}
    if depth and not calls:
        named, keywords = _contents(function)
        for helper in filter(callable, named):
            for algorithm, theirs in _calls(helper, ours, depth - 1).items():
                calls.setdefault(algorithm, set()).update(keywords, theirs)
    return calls


def _contents(function: Any) -> tuple[list[Any], set[Any]]:
    """The objects that a callable holds or names, and the keywords that it takes or spells out."""
    if isinstance(function, partial):
        return [function.func, *function.keywords.values()], set(function.keywords)
    if not isfunction(function):  # a method, or an object that is called
        return [getattr(function, "__func__", type(function).__call__)], set()
    code, scope = function.__code__, sys.modules | function.__globals__
    named = [*map(scope.get, code.co_names), *(function.__defaults__ or ())]
    with suppress(ValueError):  # a cell that is empty
        named += [cell.cell_contents for cell in function.__closure__ or ()]
    for _ in range(2):  # as in dc.algorithms.ga
        named += [
            vars(each).get(name) for each in {*filter(ismodule, named)} for name in code.co_names
        ]
    words = (each if isinstance(each, tuple) else [each] for each in code.co_consts)
    return named, set(getargs(code).args).union(*words)
