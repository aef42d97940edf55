"""How good each algorithm's result is after any amount of work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats

# A trace keeps the last gain in each of this many steps of work to a power of ten.
STEPS_A_DECADE = 32
# The gaps that a run may reach, four to a power of ten.
TARGETS = 10 ** -(np.arange(1, 17) / 4)
_CURVE_POINTS = 120
_QUARTILES = {"low": 0.25, "median": 0.5, "high": 0.75}

Trace = list[tuple[int, int, float]]


def thinned(gains: Trace, end: tuple[int, int, float], maximise: bool) -> Trace:
    """A run's trace: its first score, its gains and its end, as (evaluations, work, best).

    No gain counts for more than the end, which may be a front's compromise or have been repaired.
    """
    steps = {int(STEPS_A_DECADE * np.log10(max(gain[1], 1))): gain for gain in gains}
    rows = {gain[:2]: gain[2] for gain in [*gains[:1], *steps.values(), end]}
    worse = min if maximise else max
    return [(*spent, worse(best, end[2])) for spent, best in rows.items()]


@dataclass(frozen=True, eq=False)
class Anytime:
    """One objective's runs against work.

    A gap is 1 at the worst first score that any run had on a problem, and 0 at the best end.

    Attributes
    ----------
    convergence : DataFrame
        By `algorithm` and `work`, the gap's quartiles over runs: `low`, `median` and `high`.
    ecdf : DataFrame
        By `algorithm` and `work`, the `share` of pairs of run and target that are reached.
    by_dataset : dict of DataFrame
        As `convergence`, for each dataset.
    shows_scores : bool
        Whether those hold the scores themselves, as they do if each dataset has one k.
    """

    convergence: pd.DataFrame
    ecdf: pd.DataFrame
    by_dataset: dict[str, pd.DataFrame]
    shows_scores: bool


def anytime(runs: pd.DataFrame, problem: Sequence[str]) -> Anytime | None:
    """`problem` names the columns in which runs agree if their scores can be compared."""
    runs = runs[runs["trace"].notna()].reset_index(drop=True)
    if runs.empty:
        return None
    traces = [np.array(trace) for trace in runs["trace"]]
    ends = min(trace[0, 1] for trace in traces), max(trace[-1, 1] for trace in traces)
    works = np.unique(np.geomspace(max(ends[0], 1), max(ends[1], 1), _CURVE_POINTS).round())
    scores = np.array([_best_within(works, trace) for trace in traces])

    sign = 1 if runs["maximise"].any() else -1
    bounds = [_first_and_end(sign * trace[:, 2]) for trace in traces]
    signed = pd.DataFrame(bounds, columns=["first", "end"])
    problems = signed.groupby([runs[column] for column in problem])
    best = problems["end"].transform("max").to_numpy()[:, None]
    span = best - problems["first"].transform("min").to_numpy()[:, None]
    gaps = (best - sign * scores) / np.where(span > 1e-9 * abs(best), span, np.inf)

    shows_scores = bool((runs.groupby("dataset")["k"].nunique() == 1).all())
    shares = (gaps[..., None] <= TARGETS).mean(axis=-1)
    ecdf = pd.DataFrame(shares, columns=pd.Index(works, name="work"))
    return Anytime(
        _quartiles(gaps, runs, works),
        ecdf.groupby(runs["algorithm"], sort=False).mean().stack().reset_index(name="share"),
        {
            str(name): _quartiles(scores if shows_scores else gaps, own, works)
            for name, own in runs.groupby("dataset", sort=False)
        },
        shows_scores,
    )


def _first_and_end(scores: Floats) -> tuple[float, float]:
    """An infinite penalty would put every other score at a gap of 0."""
    finite = scores[np.isfinite(scores)]
    return (finite[0], finite[-1]) if len(finite) else (np.nan, np.nan)


def _best_within(works: Floats, trace: Floats) -> Any:
    """NaN before the run's first finite score. After its end, that holds."""
    scores = np.where(np.isfinite(trace[:, 2]), trace[:, 2], np.nan)
    return np.append(np.nan, scores)[np.searchsorted(trace[:, 1], works, side="right")]


def _quartiles(values: Floats, runs: pd.DataFrame, works: Floats) -> pd.DataFrame:
    """From where half of an algorithm's runs have a score, to where the longest ends."""
    curves = []
    for name, own in runs.groupby("algorithm", sort=False):
        end = np.searchsorted(works, own["work"].max()) + 1
        known = pd.DataFrame(values[own.index, :end], columns=pd.Index(works[:end], name="work"))
        known = known.loc[:, known.notna().mean() >= 0.5]
        quartiles = {column: known.quantile(share) for column, share in _QUARTILES.items()}
        curves.append(pd.DataFrame({"algorithm": name, **quartiles}).reset_index())
    return pd.concat(curves, ignore_index=True)
