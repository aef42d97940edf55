"""Operators as settings: the parameter `mate` fills that slot, and `mate.indpb` is its argument."""

from collections.abc import Mapping
from functools import partial
from inspect import Parameter, signature
from typing import Any

from deapclust import custom_operators
from deapclust._base.errors import InputError, naming
from deapclust.adapters.seeded_toolbox import Link, SeededToolbox
from deapclust.algorithms import Algorithm
from deapclust.algorithms.registry import REGISTRIES
from deapclust.partitions import Individual
from deapclust.partitions.sequences import genes_of, with_genes
from deapclust.plugins.loading import find_code

DEFAULT, NONE = "default", "none"
# How many arguments an algorithm passes to a slot, where that is not one individual.
_ARGUMENTS = {"scout": 0, "march": 3} | dict.fromkeys(
    ["mate", "perturb", "relink", "align", "lloyd", "survive", "select", "swarm"], 2
)
_NOT_VARYING = ("survive", "select", "swarm", "construct", "scout", "votes", "march")
_DATA = ("rng", "objective", "problem", "ensemble", "n_clusters")


class Operator(str):
    """An operator's name, as tables and files show it. It carries the function to the workers."""

    function: Any

    @classmethod
    def of(cls, slot: str, value: Any) -> "Operator":
        if isinstance(value, Operator):
            return value
        operator = cls(_name(value) if callable(value) else value)
        with naming(slot):
            operator.function = value if callable(value) else _find(slot, value)
        return operator

    def arguments(self) -> Mapping[str, Parameter]:
        try:
            return signature(self.function).parameters if self.function else {}
        except ValueError as error:
            raise InputError(f"{self} has no signature; call it from a Python function") from error


def slots_of(algorithm: Algorithm) -> list[str]:
    """Those that may be set. A user's loop declares none, and may call any."""
    every = (each for registry in REGISTRIES.values() for each in registry.values())
    slots = algorithm.needs.slots or (slot for each in every for slot in each.needs.slots)
    return list(dict.fromkeys([*slots, "refine"]))


def takes(operator: Operator | None, argument: str) -> bool:
    return operator is not None and argument in operator.arguments()


def check_slots(slots: Mapping[str, Any]) -> None:
    """Refuse, before any search, an operator that could not be called."""
    for slot, operator in slots.items():
        if isinstance(operator, Operator) and operator.function:
            offered = dict.fromkeys([*_DATA, "evaluate", "repair", "improve", "mutate", "votes"])
            _keywords(slot, slots, offered)


def fill_slots(toolbox: SeededToolbox, slots: Mapping[str, Any]) -> None:
    """Register each operator, with the data and the other slots that its arguments name."""
    for slot, operator in slots.items():
        if not (isinstance(operator, Operator) and operator.function):
            continue
        objective = toolbox.objective
        if operator in custom_operators.__all__:  # these count their own work
            objective = objective.unwatched
        offered: dict[str, Any] = {
            name: Link(each) for name, each in vars(toolbox).items() if isinstance(each, partial)
        }
        offered.pop(slot, None)
        offered |= {"rng": toolbox.rng, "objective": objective, "n_clusters": objective.n_clusters}
        if hasattr(objective, "ensemble"):
            offered["ensemble"] = objective.ensemble
        else:
            offered["problem"] = objective
        function = operator.function
        if slot not in _NOT_VARYING:
            n_varied = 1 + (slot == "mate")
            function = partial(_vary_in_place, function, n_varied, objective, toolbox.repair)
        toolbox.register(slot, function, **_keywords(slot, slots, offered))


def _keywords(slot: str, slots: Mapping[str, Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    operator, n_passed = slots[slot], _ARGUMENTS.get(slot, 1)
    keywords = {
        name: offered[name] for name in [*operator.arguments()][n_passed:] if name in offered
    }
    for name, value in slots.items():
        if name.startswith(f"{slot}."):
            keywords[name.partition(".")[2]] = value
    try:
        signature(operator.function).bind(*range(n_passed), **keywords)
    except TypeError as error:
        raise InputError(
            f"{slot} = {operator}: {error}. The algorithm passes it {n_passed}; "
            f"set any other argument as {slot}.NAME"
        ) from error
    return keywords


def _vary_in_place(
    operator: Any, n: int, objective: Any, repair: Any, /, *arguments: Any, **keywords: Any
) -> tuple[Any, ...]:
    """DEAP's operators may return new individuals, leave an old fitness, or empty a cluster."""
    parents = arguments[:n]
    before = [genes_of(parent).tobytes() for parent in parents]
    children = operator(*arguments, **keywords)
    if not isinstance(children, tuple | list) or len(children) != n:
        raise InputError(f"{_name(operator)} must return a tuple of {n}, as DEAP's operators do")
    after = [genes_of(child).copy() for child in children]
    for parent, old, new in zip(parents, before, after, strict=True):
        # Only the votes can place the rows of a cluster too many.
        most = len(parent) if hasattr(objective, "ensemble") else objective.n_clusters
        if len(new) != len(parent) or not 0 <= new.min() <= new.max() < most:
            raise InputError(
                f"{_name(operator)} must give labels from 0 to n_clusters - 1, one for each gene"
            )
        if new.tobytes() != old:
            with_genes(parent, new)
        if not parent.fitness.valid:
            if isinstance(parent, Individual):  # only the repair may settle on another k
                parent.n_clusters = objective.n_clusters
            repair(parent)
    return parents


def _find(slot: str, name: object) -> Any:
    if name == DEFAULT:
        return None
    if name == NONE and slot not in _NOT_VARYING:
        return _keep_both if slot == "mate" else _keep_first
    if name in custom_operators.__all__:
        return getattr(custom_operators, str(name))
    if isinstance(name, str) and "." in name:
        return find_code(name)
    raise InputError(
        f'{name!r} is no operator; give a name from deapclust.custom_operators, "module.function", '
        f'"{DEFAULT}", or "{NONE}" for one that varies individuals'
    )


def _keep_both(first: Any, second: Any) -> tuple[Any, Any]:
    return first, second


def _keep_first(individual: Any, *_: Any) -> tuple[Any]:
    return (individual,)


def _name(function: Any) -> str:
    if isinstance(function, partial):
        keywords = ", ".join(f"{name}={value}" for name, value in function.keywords.items())
        return f"{_name(function.func)}({keywords})"
    name = getattr(function, "__name__", type(function).__name__)
    is_ours = getattr(custom_operators, name, None) is function
    return name if is_ours else f"{function.__module__}.{name}"
