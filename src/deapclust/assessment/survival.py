"""Survival in each cluster: Kaplan-Meier curves and the log-rank test."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from deapclust._base.arrays import Data, Labels
from deapclust.assessment.markers import clustered_rows


@dataclass(frozen=True, eq=False)
class Survival:
    """Of the rows that have a cluster, a time and an event.

    Attributes
    ----------
    p, statistic : float
        The log-rank test's p-value and chi-squared. NaN if there is nothing to compare.
    clusters : DataFrame
        Each cluster's `rows`, `events` and `median` time; NaN if its curve stays above a half.
    curves : DataFrame
        For each `cluster` and `time`: the rows `at_risk`, the `events`, the rows `censored`, and
        the Kaplan-Meier estimate of `survival` past that time.
    """

    p: float
    statistic: float
    clusters: pd.DataFrame = field(repr=False)
    curves: pd.DataFrame = field(repr=False)

    def at_risk(self, times: Data) -> pd.DataFrame:
        """How many rows of each cluster were still followed at each of these times."""
        curves = self.curves
        leaving = curves["events"] + curves["censored"]
        counts = {time: leaving.where(curves["time"] >= time, 0) for time in times}
        return pd.DataFrame(counts).groupby(curves["cluster"]).sum()


def compare_survival(labels: Labels, follow_up: pd.DataFrame) -> Survival:
    """`follow_up` is as `read_follow_up` gives it."""
    rows = clustered_rows(labels, len(follow_up))[0]
    known = follow_up.set_axis(["time", "event"], axis=1).assign(cluster=labels).iloc[rows].dropna()
    curves = known.groupby(["cluster", "time"])["event"].agg(rows="size", events="sum").astype(int)
    clusters = curves.groupby("cluster").sum()
    curves.insert(0, "at_risk", curves["rows"][::-1].groupby("cluster").cumsum())
    curves["censored"] = curves.pop("rows") - curves["events"]
    curves = curves.reset_index().assign(survival=_kaplan_meier(known))
    clusters["median"] = (
        curves[curves["survival"].round(12) <= 0.5].groupby("cluster")["time"].min()
    )
    return Survival(*_log_rank(known), clusters, curves)


def _kaplan_meier(known: pd.DataFrame) -> list[float]:
    """At each distinct time of each cluster, in order."""
    from statsmodels.duration.survfunc import SurvfuncRight  # slow to import

    shares: list[float] = []
    for _, own in known.groupby("cluster"):
        curve = SurvfuncRight(own["time"], own["event"])
        steps = np.searchsorted(curve.surv_times, np.unique(own["time"]), side="right")
        shares += np.append(1, curve.surv_prob)[steps].tolist()
    return shares


def _log_rank(known: pd.DataFrame) -> tuple[float, float]:
    from scipy.stats import chi2
    from statsmodels.duration.survfunc import survdiff

    # A cluster that was lost before the first event tells nothing, and has no variance.
    known = known[known["time"] >= known["time"][known["event"] == 1].min()]
    if (freedom := known["cluster"].nunique() - 1) > 0:
        with suppress(np.linalg.LinAlgError):  # as when all have the event at once
            statistic = float(survdiff(known["time"], known["event"], known["cluster"])[0])
            return float(chi2.sf(statistic, freedom)), statistic  # its own p ends at 1e-16
    return np.nan, np.nan
