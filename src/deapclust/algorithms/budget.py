"""How long a search may run. Every rule about that is here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from deapclust._base.errors import InputError, whole_number

BUDGET_PARAMETERS = ("population", "iterations", "stagnation")
# The default of `iterations` for a loop that has an end of its own.
NO_LIMIT = 1_000_000
# Where the objective cannot steer the mutation, a gain is rarer, so the search waits longer.
BLIND_STAGNATION = 30
# However large the data, a k-means search affords this many evaluations.
MIN_EVALUATIONS = 20


@dataclass(frozen=True, kw_only=True)
class Stop:
    """Limits on a search, which ends at the first that it reaches. None is no limit.

    Parameters
    ----------
    iterations : int, optional
        Generations after the first population.
    stagnation : int, optional
        Iterations in a row without a better score.
    evaluations : int, optional
        Calls of `toolbox.evaluate`. With an objective of your own, every call of it counts,
        those of a local search or a relinking too. A compiled one's moves count only as `work`.
    work : int, optional
        Evaluations or their worth: a pass of a local search counts k, and a relinking 2. It is
        the limit under which to compare algorithms. A compiled local search that has begun is
        finished, so a run may end a little past it.
    seconds : float, optional
        Wall time. The result then depends on the machine.

    Examples
    --------
    >>> from deapclust import Stop
    >>> Stop(iterations=50, seconds=10)
    Stop(iterations=50, stagnation=None, evaluations=None, work=None, seconds=10)
    """

    iterations: int | None = None
    stagnation: int | None = None
    evaluations: int | None = None
    work: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if not self.limits:
            raise InputError(f"a Stop needs at least one of {', '.join(vars(self))}")
        for name, least in (("iterations", 0), ("stagnation", 1), ("evaluations", 1), ("work", 1)):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), least)
        seconds: object = self.seconds
        if seconds is not None and not (isinstance(seconds, Real) and float(seconds) > 0):
            raise InputError(f"seconds must be a number above 0, not {seconds!r}")

    @property
    def limits(self) -> dict[str, Any]:
        """Those that are set, by name."""
        return {name: limit for name, limit in vars(self).items() if limit is not None}

    @property
    def limits_cost(self) -> bool:
        """Whether it gives every algorithm and setting the same amount to spend."""
        return bool(self.evaluations or self.work or self.seconds)


@dataclass(frozen=True)
class Budget:
    """A population's size, its limits, and whether the user left both unset."""

    population: int
    stop: Stop
    is_default: bool

    def shortened(self) -> "Budget":
        """For a problem on which most starts already end alike."""
        return replace(
            self, population=min(self.population, 4), stop=Stop(iterations=20, stagnation=2)
        )

    def within(self, effort: float, shape: tuple[int, int], k: int) -> "Budget":
        """With no more k-means evaluations than `effort` pays for."""
        n_rows, n_features = shape
        cost = n_rows * k * (n_features + 4)
        evaluations = max(MIN_EVALUATIONS, int(effort / cost))
        return replace(self, stop=replace(self.stop, evaluations=evaluations))


def settle_budget(
    defaults: Mapping[str, Any], given: Mapping[str, Any], stop: Stop | None
) -> Budget:
    """A `stop` replaces the default limits. Limits among the `given` parameters hold either way."""
    if not isinstance(stop, Stop | None):
        raise InputError(f"stop must be a Stop such as Stop(seconds=10), not {stop!r}")
    values = {**defaults, **given}
    is_default = stop is None and given.keys().isdisjoint(BUDGET_PARAMETERS)
    limits = {
        "iterations": values.get("iterations", NO_LIMIT),
        "stagnation": values.get("stagnation") or None,
    }
    stop = stop or Stop(**limits)
    for name in limits.keys() & given.keys():
        both = [limit for limit in (limits[name], getattr(stop, name)) if limit is not None]
        stop = replace(stop, **{name: min(both, default=None)})
    return Budget(values["population"], stop, is_default)


def with_blind_mutation(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults for an objective that cannot steer the mutation."""
    if not defaults.get("stagnation"):
        return dict(defaults)
    return {**defaults, "stagnation": max(defaults["stagnation"], BLIND_STAGNATION)}
