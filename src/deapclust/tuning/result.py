"""What tuning returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import optuna
import pandas as pd
from scipy import stats

from deapclust._base.arrays import Floats
from deapclust.adapters.parameter_files import format_parameters
from deapclust.algorithms import Stop


class Gain(NamedTuple):
    """A setting against the defaults, on the same seeds.

    `quality_gain` is the share by which it scores better, and `low` to `high` its 95% interval.
    """

    quality_gain: float
    cost_ratio: float
    low: float
    high: float

    @classmethod
    def of(cls, lead: Floats, cost: Floats, usual_cost: Floats) -> "Gain":
        """From the lead in each run, by Student's t."""
        mean, margin = lead.mean(), stats.t.ppf(0.975, len(lead) - 1) * stats.sem(lead)
        return cls(*map(float, (mean, cost.sum() / usual_cost.sum(), mean - margin, mean + margin)))

    def __str__(self) -> str:
        return (
            f"quality {self.quality_gain:+z.2%} (95% interval {self.low:+z.2%} to "
            f"{self.high:+z.2%}) at {self.cost_ratio:.2f} times the defaults' cost"
        )


@dataclass(frozen=True, eq=False)
class TuningResult:
    """The chosen settings, and the evidence for them.

    Attributes
    ----------
    algorithm, params
        What to use. They are the defaults unless `improved`.
    stop : Stop or None
        The limits that they were tuned under. Use them together.
    improved : bool
        Whether the race's winner beat the defaults on fresh seeds.
    defaults : dict
        The algorithm's own value of each parameter.
    gain : Gain
        The `quality_gain` on those seeds, with its 95% interval from `low` to `high`, and the
        `cost_ratio`: its work over the defaults'. The result has the first and the last itself.
    held_out_gain : Gain or None
        The same on the held-out datasets, if there are any and the defaults were beaten.
    datasets : DataFrame
        The same on each dataset, and whether it was `held_out`.
    trials : DataFrame
        A row a trial: its parameters, runs, quality, cost, and whether it was `finished`,
        `on_front`, or `chosen`. Quality is relative to the defaults; cost is mean work.
    n_runs : int
        The searches that the race took.
    n_outdated : int
        Trials in the store from another version of the method. None was used.
    still_improving : bool
        Whether the largest budget won, so that a larger one may do better.
    study : optuna.Study
    """

    task: str
    algorithm: str
    params: dict[str, Any]
    stop: Stop | None
    objective: Any
    operators: str
    supervised: bool
    improved: bool
    gain: Gain
    held_out_gain: Gain | None
    still_improving: bool
    n_runs: int
    n_outdated: int
    defaults: dict[str, Any] = field(repr=False)
    datasets: pd.DataFrame = field(repr=False)
    trials: pd.DataFrame = field(repr=False)
    study: optuna.Study = field(repr=False)

    @property
    def quality_gain(self) -> float:
        """The share by which the race's winner scored better on fresh seeds."""
        return self.gain.quality_gain

    @property
    def cost_ratio(self) -> float:
        """Its work there, over the defaults'."""
        return self.gain.cost_ratio

    @property
    def notes(self) -> list[str]:
        """What a reader of the result should know."""
        notes = {
            "The largest budgets won, so a larger one may do better still.": self.still_improving,
            "The true classes steered this tuning: it is supervised.": self.supervised,
        }
        return [note for note, holds in notes.items() if holds]

    @property
    def front(self) -> pd.DataFrame:
        """The trials that no cheaper one matches in quality."""
        return self.trials[self.trials["on_front"]].sort_values("cost")

    def to_json(self) -> str:
        """The text of a params.json."""
        return format_parameters(
            self.task, self.algorithm, self.params, self.objective, self.operators, self.stop
        )

    def to_html(self) -> str:
        """A self-contained page: the winner, its settings, its gain and the trials."""
        from deapclust.reports.tuning import tuning_page  # matplotlib is slow to import

        return tuning_page(self)
