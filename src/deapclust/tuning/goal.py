"""What makes one setting better than another, and when a race is lost."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError
from deapclust.algorithms import Stop

# After one run, only a setting that costs this many times its limit is dropped for its cost.
FIRST_COST_MARGIN = 1.25
# Standard errors by which a setting must trail to be dropped for its quality.
EVIDENCE = 1.5
# A smaller saving than this is no reason to leave the defaults.
LEAST_SAVING = 0.05
# Qualities closer than this are equal: a partition under other names may round otherwise.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Record:
    """A setting's results on the first instances of the race, or on all of them.

    Quality is the share by which a score beats the defaults' mean at the same k.
    """

    point: dict[str, Any]
    quality: Floats
    cost: Floats
    complete: bool = True

    def leads(self, other: "Record") -> Floats:
        lead = self.quality - other.quality[: len(self.quality)]
        return np.where(abs(lead) < ROUNDING, 0, lead)

    def against(self, other: "Record") -> tuple[float, float, float]:
        """On our instances: the mean lead in quality, its standard error, and the cost ratio."""
        n, lead = len(self.quality), self.leads(other)
        # Our own few runs may look steadier than they are.
        deviation = max(lead.std(), other.quality.std()) if n < len(other.quality) else lead.std()
        return (
            float(lead.mean()),
            float(deviation / np.sqrt(n)),
            float(self.cost.sum() / other.cost[:n].sum()),
        )


@dataclass(frozen=True)
class Goal:
    """The cheapest within `tolerance` of the best; or, with a `budget`, the best within that.

    If all settings run at `equal_cost`, the best wins.
    """

    tolerance: float = 0.005
    budget: float | None = None
    equal_cost: bool = False

    @classmethod
    def under(cls, stop: Stop | None, tolerance: float, budget: float | None) -> "Goal":
        equal_cost = stop is not None and stop.limits_cost
        if equal_cost and budget is not None:
            raise InputError("the stop already limits each run's cost; drop `budget`")
        return cls(tolerance, budget, equal_cost)

    def __post_init__(self) -> None:
        tolerance: object = self.tolerance
        if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < 1):
            raise InputError(f"tolerance is a share, at least 0 and below 1, not {tolerance!r}")
        budget: object = self.budget
        if budget is not None and not (isinstance(budget, Real) and float(budget) > 0):
            raise InputError(f"budget must be above 0, not {budget!r}")

    @property
    def seeks_cheapest(self) -> bool:
        return self.budget is None and not self.equal_cost

    def best(self, records: Sequence[Record]) -> Record | None:
        """The highest quality among finished, affordable settings; the cheaper of equals."""
        finished = [record for record in records if record.complete and self.affords(record)]
        return max(
            finished, key=lambda r: (round(r.quality.mean(), 12), -r.cost.mean()), default=None
        )

    def winner(self, records: Sequence[Record]) -> Record | None:
        best = self.best(records)
        if best is None or not self.seeks_cheapest:
            return best
        good = (r for r in records if r.complete and self._shortfall(r, best) <= 0)
        return min(good, key=lambda record: record.cost.mean())

    def challenger(self, forecasts: Sequence[Record], records: Sequence[Record]) -> Record | None:
        """The forecast that would beat the winner by the most, if any would."""
        best, winner = self.best(records), self.winner(records)
        if best is None or winner is None:
            return self.best(forecasts)
        if self.seeks_cheapest:
            good = (each for each in forecasts if self._shortfall(each, best) <= 0)
            gains = {each: 1 - LEAST_SAVING - each.against(winner)[2] for each in good}
        else:
            leads = {each: each.against(best) for each in forecasts if self.affords(each)}
            gains = {each: lead - error for each, (lead, error, _) in leads.items()}
        return max((each for each in gains if gains[each] > 0), key=gains.__getitem__, default=None)

    def affords(self, record: Record) -> bool:
        return self.budget is None or record.cost.mean() <= self.budget

    def losses(self, records: Sequence[Record]) -> list[float]:
        """One number a setting, for the sampler: lowest for the winner."""
        best = self.best(records)
        return [self._loss(record, best) for record in records]

    def has_lost(self, runner: Record, records: Sequence[Record]) -> bool:
        """Whether the runs so far show that a setting will not win."""
        margin = FIRST_COST_MARGIN if len(runner.cost) == 1 else 1
        best, winner = self.best(records), self.winner(records)
        if best is None or winner is None:
            return False
        lead, error, cost_ratio = runner.against(best)
        if self.equal_cost:
            return len(runner.cost) > 1 and lead + EVIDENCE * error < 0
        if self.budget is not None:
            too_dear = cost_ratio * best.cost.mean() > self.budget * margin
            return too_dear or lead + EVIDENCE * error < 0 or (lead <= 0 and cost_ratio > margin)
        if lead + EVIDENCE * error < -self.tolerance:
            return True
        sets_a_new_standard = lead > max(error, self.tolerance / 2)
        return runner.against(winner)[2] > margin and not sets_a_new_standard

    def may_raise_standard(self, runner: Record, records: Sequence[Record]) -> bool:
        """Whether further runs may yet show that the best so far lies outside the tolerance."""
        if not self.seeks_cheapest or (best := self.best(records)) is None:
            return False
        lead, error, _ = runner.against(best)
        return lead + EVIDENCE * error > self.tolerance + ROUNDING

    def is_gain(self, tuned: Record, defaults: Record) -> bool:
        """Whether fresh runs bear out that `tuned` is better, or as good and cheaper."""
        lead, error, cost_ratio = tuned.against(defaults)
        if self.equal_cost:
            return lead > max(error, 1e-9)
        if not self.affords(defaults):
            return True
        allowed = self.tolerance if self.budget is None else 0
        # Defaults that trail by more than the tolerance in the race and again now are not kept.
        return lead > max(min(error, allowed or error), 1e-9) or (
            lead >= -allowed - ROUNDING and cost_ratio < 1 - LEAST_SAVING
        )

    def _shortfall(self, record: Record, best: Record) -> float:
        """How far it may lie outside the tolerance. The error guards against a lucky few seeds."""
        lead, error, _ = record.against(best)
        return error - lead - self.tolerance - ROUNDING

    def _loss(self, record: Record, best: Record | None) -> float:
        if not len(record.cost):
            return 1e9  # it could not run
        if best is None:
            return float(np.log(record.cost.mean()))
        lead, _, cost_ratio = record.against(best)
        if self.equal_cost:
            return -lead
        if self.budget is not None:
            over = np.log(cost_ratio * best.cost.mean() / self.budget)
            return float(1 + over if over > 0 else -lead)
        # Trailing by twice the tolerance weighs as much as seven times the cost.
        return float(np.log(cost_ratio) + 2 * max(0, -lead / max(self.tolerance, 1e-4) - 1))


def cost_front(records: Sequence[Record]) -> list[Record]:
    """The finished settings that no cheaper one matches in quality, cheapest first."""
    front: list[Record] = []
    finished = (record for record in records if record.complete)
    for record in sorted(finished, key=lambda r: (r.cost.mean(), -r.quality.mean())):
        if not front or record.quality.mean() > front[-1].quality.mean() + ROUNDING:
            front.append(record)
    return front
