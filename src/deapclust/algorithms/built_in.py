"""Declaring one of our own algorithms. Its docstring is completed from the declaration."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import signature
from textwrap import fill
from typing import Any, TypeVar, cast

from deapclust._base.docstrings import shared_entries
from deapclust.algorithms.parameters import Algorithm, Needs, Parameter
from deapclust.algorithms.run import Outcome, Population, watch_over

Search = TypeVar("Search", bound=Callable[..., Outcome])

_ENTRIES = """
Parameters
----------
population : list of Individual
    The first population, as from `toolbox.population(n)`.
toolbox : deap.base.Toolbox
    From {maker}.
{settings}
**options
    `stop`, `halloffame`, `stats`, `callbacks`, `rng` and `checkpoint`, as for `Run`.

Returns
-------
population : list of Individual
    {last}
logbook : deap.tools.Logbook
    One record for each iteration, from 0, of the first objective.

Examples
--------
>>> import deapclust as dc
>>> from deapclust.algorithms import {name}
>>> {data}
>>> toolbox = dc.{call}
>>> _, logbook = {name}(toolbox.population(6), toolbox, stop=dc.Stop(iterations=5))
>>> round(logbook[-1]["best"], 3)
{best}
"""

# The words that depend on the kind of problem.
ON_LABELS = {
    "maker": "`make_toolbox`",
    "data": "labels = [[0, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]",
    "call": 'make_toolbox(dc.Ensemble(labels), 2, "ari")',
    "best": "0.747",
    "last": "The last population.",
}
ON_SEVERAL = ON_LABELS | {
    "maker": "`make_toolbox`, with two objectives or more",
    "call": 'make_toolbox(dc.Ensemble(labels), 2, ("ari", "ari_spread"))',
    "last": "The last population; `custom_operators.pareto_front` gives its front.",
}
ON_POINTS = ON_LABELS | {
    "maker": "`make_kmeans_toolbox`",
    "data": "X = [[0.0], [1.0], [10.0], [11.0]]",
    "call": 'make_kmeans_toolbox(X, 2, "published")',
    "best": "1.0",
}

_declarations: dict[Callable[..., Outcome], tuple[Needs, dict[str, Parameter]]] = {}


def built_in(
    words: dict[str, str], needs: Needs, /, **declared: Parameter
) -> Callable[[Search], Search]:
    """Declare a function's needs and parameters, as for `Algorithm`, and document them."""

    def declare(function: Search) -> Search:
        parameters = Algorithm(function, needs, **declared).parameters
        names = list(signature(function).parameters)[2:]
        own = {name: parameters[name] for name in names if name in declared}

        @wraps(function)
        def search(population: Population, toolbox: Any, **keywords: Any) -> Outcome:
            if watch := watch_over(toolbox):
                keywords = watch.settle(own, keywords)
            return function(population, toolbox, **keywords)

        # A toolbox copies a function's attributes, and a pool could not pickle `__wrapped__`.
        vars(search)["__signature__"] = signature(vars(search).pop("__wrapped__"))
        _declarations[search] = needs, declared
        settings = "\n".join(_entry(name, parameter) for name, parameter in own.items())
        entries = _ENTRIES.format(name=function.__name__, settings=settings, **words)
        return cast(Search, shared_entries(entries)(search))

    return declare


def as_declared(function: Callable[..., Outcome]) -> Algorithm:
    """A built-in function, or a partial of one with other defaults.

    >>> from deapclust.algorithms import cro2
    >>> as_declared(cro2).parameters["depredation_period"].default
    5
    """
    needs, declared = _declarations[function.func if isinstance(function, partial) else function]
    return Algorithm(function, needs, **declared)


def _entry(name: str, parameter: Parameter) -> str:
    default, meaning = parameter.default, parameter.meaning
    sentence = f"{meaning[0].upper()}{meaning[1:]}: {parameter.valid_values}."
    text = fill(sentence, 96, initial_indent="    ", subsequent_indent="    ")
    return f"{name} : {type(default).__name__}, default={default!r}\n{text}"
