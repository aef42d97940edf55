"""What the tuner may vary, from the algorithms' own declarations."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from deapclust._base.errors import InputError, choose, naming
from deapclust.search.method import Method
from deapclust.search.slots import DEFAULT, Operator, check_slots, slots_of, takes

PAPER_PARAMETERS = ("population", "iterations")
# Names that stand for several parameters.
GROUPS = ("paper", "all")
# How many shorter runs of a setting are read from its curves, evenly on a log scale.
SHORTER_RUNS = 24

Point = dict[str, Any]


class Space:
    """Points are dicts of Optuna parameters. With several algorithms, their names are prefixed.

    `wanted` is `tune`'s `space`. The first of `methods` is the yardstick. A point holds only the
    parameters whose conditions are met.
    """

    def __init__(self, wanted: Any, methods: Sequence[Method]) -> None:
        wanted = as_table(wanted)
        wanted.pop("algorithm", None)
        self.methods = {method.name: method for method in methods}
        self.first = first = methods[0]
        self.algorithms = list(self.methods)
        self.fixed = {name: first.settings.get(name, each) for name, each in first.params.items()}
        self._conditions = {name: _conditions(name, entry) for name, entry in wanted.items()}
        self.ranges = {each.name: self._ranges(wanted or {"paper": None}, each) for each in methods}
        if len(self.algorithms) == 1 and not self.ranges[self.first.name]:
            raise InputError("there is no parameter left to tune")
        # The names that some point holds.
        self.reached = {
            name
            for each in methods
            for name in self.ranges[each.name]
            if self._may_count(name, each)
        }
        for point in self._with_each_operator():
            check_slots(self.method(point).slots)

    def _ranges(self, space: Mapping[str, Any], method: Method) -> dict[str, BaseDistribution]:
        """Each comes after those that its condition reads."""
        names = names_to_tune(space, method)
        order = TopologicalSorter(dict.fromkeys(names, ()))
        for name in names:
            order.add(name, *self._conditions.get(name, ()), *name.split(".")[:-1])
        try:
            names = [name for name in order.static_order() if name in names]
        except CycleError as error:
            raise InputError(f"the conditions form a circle: {', '.join(error.args[1])}") from error
        return {name: _distribution(name, method, space.get(name)) for name in names}

    def _may_count(self, name: str, method: Method) -> bool:
        ranges, usual = self.ranges[method.name], _usual(method)

        def can_meet(other: str, met: BaseDistribution) -> bool:
            if other not in ranges:
                return holds(met, usual.get(other, ""))
            pairs = (ranges[other], met), (met, ranges[other])
            return any(holds(one, value) for one, its in pairs for value in _corners(its))

        slot, _, argument = name.partition(".")
        operators = _corners(ranges[slot]) if slot in ranges else [usual[slot]]
        if argument and not any(takes(operator, argument) for operator in operators):
            return False
        return all(can_meet(*condition) for condition in self._conditions.get(name, {}).items())

    def point(self, algorithm: str, pick: Callable[[str, BaseDistribution, Any], Any]) -> Point:
        """`pick` gets the key, the range and the default of each parameter that counts."""
        usual, ranges = _usual(self.methods[algorithm]), self.ranges[algorithm]
        known = {name: value for name, value in usual.items() if name not in ranges}
        point: Point = {"algorithm": algorithm} if len(self.algorithms) > 1 else {}
        for name, values in ranges.items():
            slot, _, argument = name.partition(".")
            conditions = self._conditions.get(name, {}).items()
            if not all(other in known and holds(met, known[other]) for other, met in conditions):
                continue
            if argument and not takes(known.get(slot), argument):
                continue
            default = known[slot].arguments()[argument].default if argument else usual[name]
            if not isinstance(default, int | float | str):  # an argument may have none
                default = _ends(values)[0]
            key = self._key(algorithm, name)
            point[key] = pick(key, values, default)
            known[name] = _as_chosen(values, point[key])
        return point

    def distributions(self, point: Point) -> dict[str, BaseDistribution]:
        algorithm = self.algorithm(point)
        ranges = {self._key(algorithm, name): each for name, each in self.ranges[algorithm].items()}
        ranges = {"algorithm": CategoricalDistribution(self.algorithms), **ranges}
        return {key: values for key, values in ranges.items() if key in point}

    def algorithm(self, point: Mapping[str, Any]) -> str:
        return str(point.get("algorithm", self.first.name))

    def params(self, point: Mapping[str, Any]) -> dict[str, Any]:
        algorithm = self.algorithm(point)
        return {
            name: _as_chosen(values, point[key])
            for name, values in self.ranges[algorithm].items()
            if (key := self._key(algorithm, name)) in point
        }

    def method(self, point: Mapping[str, Any]) -> Method:
        return self.methods[self.algorithm(point)].with_params(self.params(point))

    @property
    def users_code(self) -> list[Any]:
        methods = [*self.methods.values(), *map(self.method, self._with_each_operator())]
        return [code for method in methods for code in method.users_code]

    def landmarks(self) -> list[Point]:
        """The first trials: the defaults; each algorithm's largest and least budget; operators."""
        points = [self._at_budget(self.algorithms[0], None)]
        points += [self._at_budget(a, end) for end in ("high", "low") for a in self.algorithms]
        points += self._with_each_operator()
        return [point for place, point in enumerate(points) if point not in points[:place]]

    @property
    def largest(self) -> Point | None:
        """The landmark that shows what quality can be had, if the budget is tuned at all."""
        varies = any(name in each for each in self.ranges.values() for name in PAPER_PARAMETERS)
        return next(iter(self.landmarks()[1:]), None) if varies else None

    def with_fewer_iterations(
        self, point: Mapping[str, Any], below: int
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Numbers of iterations that the space holds, each with its point, the fewest first."""
        algorithm = self.algorithm(point)
        values: Any = self.ranges[algorithm].get("iterations")
        if self._key(algorithm, "iterations") not in point:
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
            self._key(algorithm, name): f"{values!r}{self._conditions.get(name) or ''}"
            for algorithm, ranges in self.ranges.items()
            for name, values in ranges.items()
        }

    def _with_each_operator(self) -> list[Point]:
        return [
            self._at_budget(algorithm, "usual", {self._key(algorithm, name): choice})
            for algorithm, ranges in self.ranges.items()
            for name, values in ranges.items()
            for choice in getattr(values, "choices", ())
            if isinstance(choice, Operator)
        ]

    def _at_budget(self, algorithm: str, end: str | None, given: Point | None = None) -> Point:
        """At the defaults; with an `end`, as near to them as the space allows."""
        budget_keys = [self._key(algorithm, name) for name in PAPER_PARAMETERS]

        def pick(key: str, values: BaseDistribution, default: Any) -> Any:
            if given and key in given:
                return given[key]
            if end in ("low", "high") and key in budget_keys:
                return _ends(values)[end == "high"]
            if end and not holds(values, default):
                return min(_ends(values), key=lambda other: _gap(other, default))
            return default

        return self.point(algorithm, pick)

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


def check_names(space: Mapping[str, Any], methods: Sequence[Method]) -> None:
    """Each name must be free to tune in some method, and each condition must read a parameter."""
    known = dict.fromkeys([*GROUPS, *(name for method in methods for name in _names(method))])
    for name, entry in space.items():
        if name == "algorithm":
            continue
        choose("parameter", name.split(".")[0], known)
        if not any(is_free(name, method) for method in methods):
            raise InputError(f"{name} is both fixed and to be tuned; choose one")
        for other in _conditions(name, entry).keys() - space.keys():
            choose(f"parameter in the condition of {name}:", other, {"algorithm": None} | known)


def check_all_are_reached(spaces: Sequence[Space]) -> None:
    """Refuse a name that no trial would ever set."""
    for name in (name for space in spaces for ranges in space.ranges.values() for name in ranges):
        if not any(name in space.reached for space in spaces):
            raise InputError(f"{name} is never tuned: no setting meets its condition, or takes it")


def is_free(name: str, method: Method) -> bool:
    return name in GROUPS or (name.split(".")[0] in _names(method) and name not in method.params)


def _usual(method: Method) -> dict[str, Any]:
    """Each setting's value, unless it is tuned."""
    slots = dict.fromkeys(slots_of(method.algorithm), Operator.of("", DEFAULT))
    return {"algorithm": method.name, **slots, **method.defaults, **method.params}


def _names(method: Method) -> list[str]:
    return [*method.algorithm.parameters, *slots_of(method.algorithm)]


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
    return [name for name in dict.fromkeys(names) if name not in GROUPS and is_free(name, method)]


def holds(values: BaseDistribution, value: Any) -> bool:
    if isinstance(values, CategoricalDistribution):
        return value in values.choices
    low, high = _ends(values)
    return not isinstance(value, str) and bool(low <= value <= high)


def _ends(values: Any) -> tuple[Any, Any]:
    if isinstance(values, CategoricalDistribution):
        choices: Any = values.choices
        return min(choices, key=_order), max(choices, key=_order)
    return values.low, values.high


def _corners(values: Any) -> Sequence[Any]:
    return getattr(values, "choices", None) or _ends(values)


def _order(value: Any) -> tuple[bool, Any]:
    return isinstance(value, str), value


def _gap(first: Any, second: Any) -> float:
    return 0 if isinstance(first, str) or isinstance(second, str) else float(abs(first - second))


def _as_chosen(values: Any, value: Any) -> Any:
    """A stored point holds only an operator's name; the choice itself carries its function."""
    choices = getattr(values, "choices", ())
    return choices[choices.index(value)] if value in choices else value


def _values(name: str, entry: Any) -> tuple[Any, bool | None]:
    """The list or the (low, high) that an entry stands for, and whether the scale is log."""
    if not isinstance(entry, Mapping):
        return entry, None
    keys = set(entry) - {"when"}
    if keys == {"choices"} and isinstance(entry["choices"], list | tuple):
        return list(entry["choices"]), None
    if keys - {"log"} == {"low", "high"} and isinstance(entry.get("log", False), bool):
        return (entry["low"], entry["high"]), entry.get("log")
    if not keys and entry:
        return None, None
    raise InputError(
        f"give {name} `choices`, or `low`, `high` and perhaps `log`; not {dict(entry)}"
    )


def _conditions(name: str, entry: Any) -> dict[str, BaseDistribution]:
    """For each parameter under the entry's `when`, the values at which the entry counts."""
    when = entry.get("when", {}) if isinstance(entry, Mapping) else {}
    if not isinstance(when, Mapping) or (when and name in GROUPS):
        raise InputError(
            f"`when` gives one parameter a table such as {{mate = [...]}}, not {when!r}"
        )
    conditions: dict[str, BaseDistribution] = {}
    for other, given in when.items():
        values, _ = _values(other, given)
        values = values if isinstance(values, list | tuple) else [values]
        with naming(f"the condition of {name}"):
            named = [Operator.of(other, each) if callable(each) else each for each in values]
            conditions[other] = _among(other, type(values)(named), False, False)
    return conditions


def _distribution(name: str, method: Method, entry: Any) -> BaseDistribution:
    (values, log), parameter = _values(name, entry), method.algorithm.parameters.get(name)
    if values is None and parameter and parameter.choices:
        values = list(parameter.choices)
    elif values is None and parameter and parameter.tuning:
        (low, high), default = parameter.tuning, method.defaults[name]
        values = (min(low, default), max(high, default))
    elif values is None:
        raise InputError(f"{name} declares no tuning range; give it a low and a high, or choices")
    if not isinstance(values, Sequence) or isinstance(values, str):
        raise InputError(f"give {name} a range or a list of values, not {values!r}")
    if parameter:
        form = tuple if isinstance(values, tuple) and not parameter.choices else list
        checked = form(parameter.checked(name, value) for value in values)
        return _among(name, checked, parameter.is_whole, log)
    if "." not in name:
        return _among(name, [Operator.of(name, value) for value in values], False, log)
    # An argument declares nothing. From 0 to 1 it is surely a share.
    is_whole = all(isinstance(value, int) for value in values) and tuple(values) != (0, 1)
    return _among(name, values, is_whole, log)


def _among(name: str, values: Sequence[Any], is_whole: bool, log: bool | None) -> BaseDistribution:
    """A tuple is a range, and a list holds choices."""
    if not isinstance(values, tuple):
        if not values or not all(isinstance(value, int | float | str) for value in values):
            raise InputError(f"the choices of {name} must be numbers or words, not {values!r}")
        if len({getattr(value, "function", value) for value in values}) > len(set(values)):
            raise InputError(f"two choices of {name} have the same name: {values!r}")
        return CategoricalDistribution(values)
    if [isinstance(end, int | float) for end in values] != [True] * 2 or values[0] > values[1]:
        raise InputError(f"the range of {name} must be (low, high), not {values!r}")
    low, high = values
    if log and low <= 0:
        raise InputError(f"a log scale for {name} needs a range above 0, not {values!r}")
    log = low > 0 and high >= 10 * low if log is None else log
    return (IntDistribution if is_whole else FloatDistribution)(low, high, log=log)
