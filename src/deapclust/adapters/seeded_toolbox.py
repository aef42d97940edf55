"""A DEAP toolbox whose slots follow each other, and whose `map` is safe for random operators."""

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakSet

import numpy as np
from deap.base import Toolbox

from deapclust._base.randomness import Seed, draw_seed, make_rng, reseed, seeded
from deapclust.custom_operators import select_best
from deapclust.partitions.sequences import check_direction, clone

# A worker has copies of its own, by fork or by import, and a user's function may draw from them.
_toolboxes: WeakSet["SeededToolbox"] = WeakSet()


class Link(partial[Any]):
    """A slot as a keyword argument of another, under its own name. The toolbox keeps it current."""

    is_replaced = False


def delegate(*arguments: Any, **link: Link) -> Any:
    """The operator of a slot that only calls another."""
    (slot,) = link.values()
    return slot(*arguments)


class SeededToolbox(Toolbox):
    """A `deap.base.Toolbox` with a source of randomness that its `map` shares out.

    Whichever `map` is registered, each call that it makes gets a seed of its own, for `rng` and for
    DEAP's operators. So the results differ from each other, and are the same on any number of
    processes. `evaluate` is mapped as it is. A pickled toolbox has the built-in `map` again, since
    a pool cannot be pickled.

    It starts with a `refine` that does nothing and a `survive` that keeps the best, so `ga` needs
    only `evaluate`, `mate` and `mutate`.

    Parameters
    ----------
    random_state : int, numpy.random.Generator or None, default=0
        Seeds `rng`.

    Attributes
    ----------
    rng : numpy.random.Generator
        The one to give to operators.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import relabel_mutation
    >>> toolbox = dc.SeededToolbox(0)
    >>> toolbox.register("mutate", relabel_mutation, rng=toolbox.rng)
    >>> parent = dc.Individual([0] * 100, 2)
    >>> clones = [toolbox.clone(parent) for _ in range(3)]
    >>> len({tuple(child) for (child,) in toolbox.map(toolbox.mutate, clones)})
    3
    """

    def __init__(self, random_state: Seed = 0) -> None:
        super().__init__()
        self.rng = make_rng(random_state)
        self.register("clone", clone)
        self.register("refine", _unchanged)
        self.register("survive", select_best)
        _toolboxes.add(self)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        for alias, slot in list(vars(self).items()):
            if isinstance(slot, partial) and isinstance(slot.keywords.get(name), Link):
                link = Link(value)
                link.is_replaced = True
                self.register(alias, slot.func, *slot.args, **slot.keywords | {name: link})

    def __copy__(self) -> "SeededToolbox":
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_map": map}

    @property
    def map(self) -> Callable[..., Any]:
        """The registered `map`, with a seed for each call."""
        return partial(self._map_by, self._map)

    @map.setter
    def map(self, function: Callable[..., Any]) -> None:
        self._map = function

    def _map_by(
        self, map_: Callable[..., Any], function: Any, *iterables: Iterable[Any], **options: Any
    ) -> Any:
        if function is vars(self).get("evaluate"):
            objective = vars(self).get("objective")
            # An `evaluate` of the user's may turn the score round.
            if objective is not None and getattr(function, "func", None) == objective.evaluate:
                individuals: list[Any] = list(*iterables)
                iterables = (individuals,)
                for individual in individuals[:1]:
                    check_direction(individual, objective.new_fitness().weights)
            return map_(function, *iterables, **options)
        if type(function) is partial:
            # A slot may hold its own toolbox, and multiprocessing cannot pickle a cycle from there.
            function = partial(function.func, *function.args, **function.keywords)
        call = _SeededCall(function, self.rng, draw_seed(self.rng), _whereabouts())
        return map_(call, enumerate(zip(*iterables, strict=False)), **options)


@dataclass(frozen=True)
class _SeededCall:
    """`rng` is pickled together with `function`, so it is still the one that this draws from."""

    function: Callable[..., Any]
    rng: np.random.Generator
    seed: int
    home: tuple[int, int]

    def __call__(self, task: tuple[int, tuple[Any, ...]]) -> Any:
        place, arguments = task
        generators = [self.rng]
        if os.getpid() != self.home[0]:
            generators += [toolbox.rng for toolbox in _toolboxes]
        elif _whereabouts() != self.home:  # threads share their generators, and cannot reseed them
            return self.function(*arguments)

        states = [generator.bit_generator.state for generator in generators]
        try:
            for generator in generators:
                reseed(generator, np.random.default_rng([self.seed, place]))
            with seeded(np.random.default_rng([self.seed, place, 1])):
                return self.function(*arguments)
        finally:
            for generator, state in zip(generators, states, strict=True):
                generator.bit_generator.state = state


def _unchanged(individual: Any) -> tuple[Any]:
    return (individual,)


def _whereabouts() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()
