"""When a search ends."""

from dataclasses import dataclass
from numbers import Real

from deapclust._base.errors import InputError, whole_number


@dataclass(frozen=True, kw_only=True)
class Stop:
    """Limits on a search, which ends at the first that it reaches. None is no limit.

    Args:
        iterations: generations after the first population.
        stagnation: iterations in a row without a better score.
        evaluations: calls of `toolbox.evaluate`. Moves tried by a local search do not count.
        seconds: wall time. The result then depends on the machine.
    """

    iterations: int | None = None
    stagnation: int | None = None
    evaluations: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if all(limit is None for limit in vars(self).values()):
            raise InputError(f"a Stop needs at least one of {', '.join(vars(self))}")
        for name, least in (("iterations", 0), ("stagnation", 1), ("evaluations", 1)):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), least)
        seconds: object = self.seconds
        if seconds is not None and not (isinstance(seconds, Real) and float(seconds) > 0):
            raise InputError(f"seconds must be a number above 0, not {seconds!r}")
