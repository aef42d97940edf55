"""How an algorithm declares its parameters, once, for Python and the command line."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from inspect import signature
from numbers import Integral, Real
from typing import Any

from deapclust.algorithms.run import PAPER_STOP, Outcome
from deapclust.algorithms.stopping import Stop
from deapclust.errors import InputError, choose


@dataclass(frozen=True)
class Parameter:
    """A number that a user may set.

    Args:
        meaning: a few words for help and error messages.
        low, high: the valid range, ends included.
        default: by default, the one in the algorithm's signature. An int asks for whole numbers.
        memetic: the default under the memetic operators, where it differs.
    """

    meaning: str
    low: float
    high: float = math.inf
    default: Any = None
    memetic: Any = None

    def default_under(self, operators: str) -> Any:
        return self.memetic if operators == "memetic" and self.memetic is not None else self.default

    def checked(self, name: str, value: Any) -> Any:
        whole = isinstance(self.default, int)
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and self.low <= value <= self.high and math.isfinite(value)):
            raise InputError(f"{name} ({self.meaning}) must be {self.valid_values}, not {value!r}")
        return int(value) if whole else float(value)

    @property
    def valid_values(self) -> str:
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        if self.high == math.inf:
            return f"{kind} of at least {self.low:,}"
        return f"{kind} from {self.low:,} to {self.high:,}"


POPULATION = Parameter("individuals in the population", 1, 100_000, default=50, memetic=10)
ITERATIONS = Parameter("most iterations", 0, default=PAPER_STOP.iterations, memetic=30)
STAGNATION = Parameter(
    "iterations without a gain that end the search", 1, default=PAPER_STOP.stagnation, memetic=4
)


class Algorithm:
    """A function `(population, toolbox, ...) -> (population, logbook)` with its parameters.

    Every algorithm also has `population`, `iterations` and `stagnation`, which the caller
    turns into a first population and a Stop. Declare one of them to change its defaults.
    """

    def __init__(self, function: Callable[..., Outcome], **parameters: Parameter) -> None:
        self.function = function
        arguments = signature(function).parameters
        self.parameters = {
            "population": POPULATION,
            "iterations": ITERATIONS,
            "stagnation": STAGNATION,
        }
        for name, parameter in parameters.items():
            if parameter.default is None:
                parameter = replace(parameter, default=arguments[name].default)
            self.parameters[name] = parameter

    def configure(
        self, operators: str, params: Mapping[str, Any] | None, stop: Stop | None
    ) -> tuple[int, Stop, dict[str, Any]]:
        """Check `params`. Returns the population's size, the limits and the own parameters.

        A `stop` replaces the default limits. Limits given in `params` hold either way.
        """
        if not isinstance(params, Mapping | None):
            raise InputError(f"params must be a dict such as {{'population': 30}}, not {params!r}")
        if not isinstance(stop, Stop | None):
            raise InputError(f"stop must be a Stop such as Stop(seconds=10), not {stop!r}")
        given = {
            name: choose("parameter", name, self.parameters).checked(name, value)
            for name, value in (params or {}).items()
        }
        values = {name: p.default_under(operators) for name, p in self.parameters.items()} | given
        limits = {name: values.pop(name) for name in ("iterations", "stagnation")}
        if stop is None:
            stop = Stop(**limits)
        for name in limits.keys() & given.keys():
            if getattr(stop, name) is None or given[name] < getattr(stop, name):
                stop = replace(stop, **{name: given[name]})
        return values.pop("population"), stop, values
