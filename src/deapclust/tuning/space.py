"""What the tuner may vary, from the algorithms' own declarations."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from deapclust._base.errors import InputError, choose
from deapclust.algorithms import Parameter
from deapclust.search.method import Method

PAPER_PARAMETERS = ("population", "iterations")
# Names that stand for several parameters.
GROUPS = ("paper", "all")
# How many shorter runs of a setting are read from its curves, evenly on a log scale.
SHORTER_RUNS = 24


class Space:
    """Points are dicts of Optuna parameters. With several algorithms, their names are prefixed.

    `wanted` is `tune`'s `space`. The first of `methods` is the yardstick.
    """

    def __init__(self, wanted: Any, methods: Sequence[Method]) -> None:
        wanted = as_table(wanted)
        wanted.pop("algorithm", None)
        self.methods, self.first = {method.name: method for method in methods}, methods[0]
        self.algorithms = list(self.methods)
        self.fixed = self.first.algorithm.checked(self.first.params, self.first.defaults)
        declared = (name for method in methods for name in method.algorithm.parameters)
        known = dict.fromkeys([*GROUPS, *declared])
        for name in wanted:
            choose("parameter", name, known)
            if name in self.fixed:
                raise InputError(f"{name} is both fixed and to be tuned; choose one")
        self.ranges = {each.name: _ranges(wanted or {"paper": None}, each) for each in methods}
        if len(self.algorithms) == 1 and not self.ranges[self.first.name]:
            raise InputError("there is no parameter left to tune")

    def distributions(self, algorithm: str) -> dict[str, BaseDistribution]:
        ranges = {
            self._key(algorithm, name): value for name, value in self.ranges[algorithm].items()
        }
        if len(self.algorithms) > 1:
            return {"algorithm": CategoricalDistribution(self.algorithms), **ranges}
        return ranges

    def algorithm(self, point: Mapping[str, Any]) -> str:
        return str(point.get("algorithm", self.first.name))

    def params(self, point: Mapping[str, Any]) -> dict[str, Any]:
        algorithm = self.algorithm(point)
        return {name: point[self._key(algorithm, name)] for name in self.ranges[algorithm]}

    def method(self, point: Mapping[str, Any]) -> Method:
        return self.methods[self.algorithm(point)].with_params(self.params(point))

    def landmarks(self) -> list[dict[str, Any]]:
        """The first trials: the defaults; then each algorithm's largest budget, and its least."""
        points = [self._at_budget(self.algorithms[0], None)]
        points += [self._at_budget(a, end) for end in ("high", "low") for a in self.algorithms]
        return [point for place, point in enumerate(points) if point not in points[:place]]

    def with_fewer_iterations(
        self, point: Mapping[str, Any], below: int
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Numbers of iterations that the space holds, each with its point, the fewest first."""
        algorithm = self.algorithm(point)
        values: Any = self.ranges[algorithm].get("iterations")
        if values is None:
            return
        if isinstance(values, CategoricalDistribution):
            fewer: Any = values.choices
        else:
            ends = values.low + 1, max(values.low, min(values.high, below)) + 1
            fewer = np.geomspace(*ends, SHORTER_RUNS).round().astype(int) - 1
        for iterations in sorted({int(each) for each in fewer if each < below}):
            yield iterations, {**point, self._key(algorithm, "iterations"): iterations}

    def describe(self) -> dict[str, str]:
        return {
            self._key(a, n): repr(r) for a, ranges in self.ranges.items() for n, r in ranges.items()
        }

    def _at_budget(self, algorithm: str, end: str | None) -> dict[str, Any]:
        defaults = self.methods[algorithm].defaults
        point: dict[str, Any] = {"algorithm": algorithm} if len(self.algorithms) > 1 else {}
        for name, values in self.ranges[algorithm].items():
            value = defaults[name]
            if end and name in PAPER_PARAMETERS:
                value = _ends(values)[end == "high"]
            elif end and not holds(values, value):
                value = min(_ends(values), key=lambda other: _gap(other, value))
            point[self._key(algorithm, name)] = value
        return point

    def _key(self, algorithm: str, name: str) -> str:
        return f"{algorithm}.{name}" if len(self.algorithms) > 1 else name


def as_table(space: Any) -> dict[str, Any]:
    """`tune`'s `space`, by name. None stands for a parameter's declared range."""
    space = [space] if isinstance(space, str) else space
    if not isinstance(space, Collection) or not all(isinstance(name, str) for name in space):
        raise InputError(f"space must be a name, a list of names or a dict, not {space!r}")
    table = dict(space) if isinstance(space, Mapping) else dict.fromkeys(space)
    return table or {"paper": None}


def listed_algorithms(space: Any) -> list[str]:
    """Those that `tune`'s `space` chooses among."""
    listed = as_table(space).get("algorithm") or []
    listed = listed.get("choices") if isinstance(listed, Mapping) else listed
    listed = [listed] if isinstance(listed, str) else listed
    if not isinstance(listed, Collection):
        raise InputError(f"give algorithm a list of names, not {space['algorithm']!r}")
    return list(listed)


def names_to_tune(space: Mapping[str, Any], method: Method) -> list[str]:
    """The method's parameters that the space covers, without those that are held fixed."""
    declared, names = method.algorithm.parameters, list(space)
    if "paper" in space:
        names[:0] = PAPER_PARAMETERS
    if "all" in space:
        # A switch makes one variant another; the algorithm's name chooses that.
        names[:0] = (n for n, p in declared.items() if p.tuning or (p.choices and not p.is_whole))
    if method.stop and "iterations" not in space:  # the stop says how long a run is
        names = [name for name in names if name != "iterations"]
    return [name for name in dict.fromkeys(names) if name in declared and name not in method.params]


def _ranges(space: Mapping[str, Any], method: Method) -> dict[str, BaseDistribution]:
    declared = method.algorithm.parameters
    return {
        name: _distribution(name, declared[name], method.defaults[name], space.get(name))
        for name in names_to_tune(space, method)
    }


def holds(values: BaseDistribution, value: Any) -> bool:
    if isinstance(values, CategoricalDistribution):
        return value in values.choices
    low, high = _ends(values)
    return bool(low <= value <= high)


def _ends(values: Any) -> tuple[Any, Any]:
    if isinstance(values, CategoricalDistribution):
        choices: Any = values.choices
        return min(choices), max(choices)
    return values.low, values.high


def _gap(first: Any, second: Any) -> float:
    return 0 if isinstance(first, str) else float(abs(first - second))


def _from_table(name: str, table: Mapping[str, Any]) -> tuple[Any, bool | None]:
    """The list or the (low, high) that a table stands for, and whether the scale is log."""
    if set(table) == {"choices"} and isinstance(table["choices"], list | tuple):
        return list(table["choices"]), None
    if set(table) - {"log"} == {"low", "high"} and isinstance(table.get("log", False), bool):
        return (table["low"], table["high"]), table.get("log")
    raise InputError(
        f"give {name} `choices`, or `low`, `high` and perhaps `log`; not {dict(table)}"
    )


def _distribution(name: str, parameter: Parameter, default: Any, values: Any) -> BaseDistribution:
    log = None
    if isinstance(values, Mapping):
        values, log = _from_table(name, values)
    if values is None and parameter.choices:
        values = list(parameter.choices)
    elif values is None:
        if parameter.tuning is None:
            raise InputError(f"{name} declares no tuning range; give it a low and a high")
        values = (min(parameter.tuning[0], default), max(parameter.tuning[1], default))
    if not isinstance(values, Sequence) or isinstance(values, str) or not values:
        raise InputError(f"give {name} a range or a list of values, not {values!r}")
    checked = [parameter.checked(name, value) for value in values]
    if not isinstance(values, tuple) or parameter.choices:
        return CategoricalDistribution(checked)
    if len(checked) != 2 or checked[0] > checked[1]:
        raise InputError(f"the range of {name} must be (low, high), not {values!r}")
    low, high = checked
    if log and low <= 0:
        raise InputError(f"a log scale for {name} needs a range above 0, not {values!r}")
    log = low > 0 and high >= 10 * low if log is None else log
    kind = IntDistribution if parameter.is_whole else FloatDistribution
    return kind(low, high, log=log)
