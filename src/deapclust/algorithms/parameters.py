"""How an algorithm declares its parameters, once, for Python, the commands and the tuner."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from inspect import Signature, signature
from numbers import Integral, Real
from typing import Any

from deapclust._base.errors import InputError, choose
from deapclust.algorithms.budget import BUDGET_PARAMETERS, NO_LIMIT
from deapclust.algorithms.run import PAPER_STOP, Outcome, Population


@dataclass(frozen=True)
class Parameter:
    """A setting of an algorithm.

    Parameters
    ----------
    meaning : str
        A few words for help and error messages.
    low, high : float
        The valid range of a number, ends included.
    default : optional
        By default, the one in the algorithm's signature. An int asks for whole numbers.
    memetic : optional
        The default under the memetic operators, where it differs.
    tuning : (float, float), optional
        The range that the tuner searches. Without one, only choices are tuned.
    choices : tuple
        The valid values, if it is not a number.
    rival : str, optional
        Another chance, with which this one may sum to at most 1.
    """

    meaning: str
    low: float = -math.inf
    high: float = math.inf
    default: Any = None
    memetic: Any = None
    tuning: tuple[float, float] | None = None
    choices: tuple[Any, ...] = ()
    rival: str | None = None

    def default_under(self, operators: str) -> Any:
        return self.memetic if operators == "memetic" and self.memetic is not None else self.default

    @property
    def is_whole(self) -> bool:
        return isinstance(self.default, int)

    def checked(self, name: str, value: Any) -> Any:
        if self.choices:
            if isinstance(value, str | Real) and value in self.choices:
                return self.choices[self.choices.index(value)]
        elif isinstance(value, Integral if self.is_whole else Real) and not isinstance(value, bool):
            number: Any = value
            if self.low <= number <= self.high and abs(number) < 2**63:
                return int(number) if self.is_whole else float(number)
        raise InputError(f"{name} ({self.meaning}) must be {self.valid_values}, not {value!r}")

    @property
    def valid_values(self) -> str:
        if self.choices:
            return " or ".join(map(str, self.choices))
        kind = "a whole number" if self.is_whole else "a number"
        if self.high < math.inf:
            return f"{kind} from {self.low:,} to {self.high:,}"
        return f"{kind} of at least {self.low:,}" if self.low > -math.inf else kind


def chance(
    that: str, memetic: float | None = None, tuning: tuple[float, float] | None = None
) -> Parameter:
    return Parameter(f"chance that {that}", 0, 1, memetic=memetic, tuning=tuning)


def switch(that: str, memetic: bool | None = None) -> Parameter:
    return Parameter(f"whether {that}", memetic=memetic, choices=(False, True))


def population_size(
    meaning: str, default: int = 50, memetic: int | None = 10, least: int = 1
) -> Parameter:
    return Parameter(meaning, least, 100_000, default, memetic, tuning=(10, 150))


def iteration_limit(default: int, memetic: int | None = None) -> Parameter:
    return Parameter("most iterations", 0, default=default, memetic=memetic, tuning=(10, 200))


def stagnation_limit(default: int, memetic: int | None = None) -> Parameter:
    return Parameter(
        "iterations without a gain that end the search; 0 for no limit",
        0,
        default=default,
        memetic=memetic,
    )


@dataclass(frozen=True)
class Needs:
    """What an algorithm needs of its problem, so that no caller has to know its name."""

    # The defaults. With more than one, it takes any number from two.
    objectives: tuple[str, ...] = ("information",)
    kmeans_operators: str = "memetic"
    # Makes its first k-means population, in place of that operator set's own.
    kmeans_start: Callable[..., Population] | None = None
    # With no `stop`, the rows x clusters x features that all its k-means evaluations may take.
    effort: float | None = None
    # Whether its first iterations each mature one founder, whose agreement can then end it.
    matures_founders: bool = False
    # Whether it holds tables of rows by clusters, which limits their product.
    row_tables: bool = False
    # The toolbox's slots that it calls, besides `COMMON_SLOTS`.
    slots: tuple[str, ...] = ()


COMMON_SLOTS = ("clone", "refine", "evaluate", "map")

# For the arguments that DEAP's own loops leave without a default.
_OF_DEAP = {
    "mu": Parameter("individuals that survive", 1, 100_000, 50, memetic=10),
    "lambda_": Parameter("children an iteration", 1, 100_000, 100, memetic=20),
    "cxpb": Parameter("chance of a crossover", 0, 1, 0.5, tuning=(0.2, 0.5)),
    "mutpb": Parameter("chance of a mutation", 0, 1, 0.2, memetic=0.5, tuning=(0.05, 0.5)),
    "ngen": Parameter("most generations", 0, default=NO_LIMIT),
}


class Algorithm:
    """A function `(population, toolbox, ...) -> (population, logbook)` with its parameters.

    A number or switch that has a default in the function's signature is a parameter even if it
    is not declared. Every algorithm has `population`, `iterations` and `stagnation`. Declare one of
    those to change its defaults.

    A function that takes no `stop` is a plain DEAP loop. If it has an end of its own, the limits
    are lifted by default.
    """

    def __init__(
        self, function: Callable[..., Outcome], needs: Needs | None = None, /, **declared: Parameter
    ) -> None:
        self.function, self.needs = function, needs or Needs()
        # Set when it is registered from outside: the parameters of a built-in that it calls.
        self.is_users, self.inherited = False, frozenset[str]()
        defaults = {
            name: given.default
            for name, given in list(signature(function).parameters.items())[2:]
            if given.kind not in (given.VAR_KEYWORD, given.VAR_POSITIONAL)
        }
        required = [name for name, default in defaults.items() if default is Signature.empty]
        self.parameters = {
            "population": population_size("individuals in the population"),
            "iterations": iteration_limit(NO_LIMIT),
            "stagnation": stagnation_limit(0),
        }
        if self.takes("stop") or "ngen" in required:
            self.parameters["iterations"] = iteration_limit(PAPER_STOP.iterations or 0, memetic=200)
            self.parameters["stagnation"] = stagnation_limit(0, memetic=8)
        for name, default in defaults.items():
            if name == "verbose":  # DEAP's loops would print among a command's results
                self.parameters[name] = replace(switch("it prints"), default=False)
            elif isinstance(default, int | float):
                undeclared = (
                    switch("it is on") if isinstance(default, bool) else Parameter("a setting")
                )
                self.parameters[name] = replace(undeclared, default=default)
            elif name in required and name in _OF_DEAP:
                self.parameters[name] = _OF_DEAP[name]
        for name, parameter in declared.items():
            if parameter.default is None:
                default = choose("argument", name, defaults)
                if name in required and name in _OF_DEAP:
                    default = _OF_DEAP[name].default
                parameter = replace(parameter, default=default)
            self.parameters[name] = parameter
        for name in set(required) - {"stop", "halloffame", "callbacks"}:
            if name not in self.parameters or self.parameters[name].default is Signature.empty:
                raise InputError(f"the algorithm's argument {name!r} needs a default")
        # A plain loop may have a setting of its own under the name of a limit.
        own = () if self.takes("stop") else defaults
        self.budget_parameters = [name for name in BUDGET_PARAMETERS if name not in own]

    @property
    def is_own_loop(self) -> bool:
        """Whether it is a user's, and no wrapper of one of ours."""
        return self.is_users and not self.inherited

    def defaults(self, operators: str) -> dict[str, Any]:
        return {
            name: declared.default_under(operators) for name, declared in self.parameters.items()
        }

    def checked(self, params: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
        """`params`, if each is valid alone and beside the others' values."""
        given = {
            name: choose("parameter", name, self.parameters).checked(name, value)
            for name, value in params.items()
        }
        values = {**defaults, **given}
        for name, parameter in self.parameters.items():
            if (
                parameter.rival in values
                and (total := values[parameter.rival] + values[name]) > 1 + 1e-9
            ):
                raise InputError(f"{parameter.rival} + {name} must be at most 1, not {total:g}")
        return given

    def takes(self, option: str) -> bool:
        arguments = signature(self.function).parameters
        return option in arguments or any(a.kind is a.VAR_KEYWORD for a in arguments.values())
