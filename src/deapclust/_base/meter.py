"""Counting what a search spends on its objective."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any


@dataclass
class Meter:
    """The evaluations and the work so far, and the limits of the run in progress.

    A user's `score` counts each of its calls as an evaluation. Otherwise only a Run counts them.
    """

    evaluations: int = 0
    work: int = 0
    max_evaluations: float = math.inf
    max_work: float = math.inf
    work_an_evaluation: int = 1
    # Spent on making the first population. The next Run counts it as its own.
    setup_work: int = 0
    # Whether a Run is making evaluations that it has counted already.
    is_prepaid: bool = False

    def charge(self, n_evaluations: int) -> None:
        self.evaluations += n_evaluations
        self.work += n_evaluations * self.work_an_evaluation

    @contextmanager
    def already_charged(self, n_evaluations: int) -> Iterator[None]:
        """For evaluations that were counted beforehand, since a pool's workers count on copies."""
        evaluations, work = self.evaluations, self.work
        was_prepaid, self.is_prepaid = self.is_prepaid, True
        try:
            yield
        finally:
            self.is_prepaid = was_prepaid
        self.evaluations = max(evaluations, self.evaluations - n_evaluations)
        self.work = max(work, self.work - n_evaluations * self.work_an_evaluation)

    def lift_limits(self) -> None:
        self.max_evaluations = self.max_work = math.inf


class Metered:
    """What has a meter."""

    meter: Meter

    @property
    def work(self) -> int:
        """The evaluations so far, or their worth."""
        return self.meter.work

    @work.setter
    def work(self, work: int) -> None:
        self.meter.work = work


def counting_calls(score: Any) -> Any:
    """Make an objective's `score` count each of its calls as an evaluation."""

    @wraps(score)
    def counted(self: Any, genes: Any) -> Any:
        if type(self).score is counted:  # and not reached through `super`
            self.meter.evaluations += 1
            self.meter.work += 1
        return score.__get__(self)(genes)

    vars(counted)["counts_calls"] = True
    return counted
