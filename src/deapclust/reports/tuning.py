"""Plots of a tuning run, from `TuningResult.trials`, and its page."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestRegressor

from deapclust.reports.figures import (
    ACCENT,
    MUTED,
    WARM,
    axes,
    new_figure,
    plain,
    plot_entries,
    render,
)
from deapclust.reports.page import render_page
from deapclust.reports.wording import value_text

_OUTCOMES = ["runs", "quality", "cost", "finished", "on_front", "chosen"]
_QUALITY = "quality against the defaults (%)"


@plot_entries
def plot_history(trials: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot the cost of each trial in turn; or its quality, if all cost much the same."""
    shown = trials["cost"] if _costs_differ(trials) else 100 * trials["quality"]
    ax = _scatter(trials, trials.index.to_series(), shown, axes(ax))
    ax.set(xlabel="trial", ylabel=_QUALITY, title="History")
    if _costs_differ(trials):
        ax.set(ylabel="cost (work a run)", yscale="log")
    ax.legend(frameon=False, fontsize=8)
    return ax


@plot_entries
def plot_front(trials: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot quality against cost, and join the trials that no cheaper one matches."""
    ax = _scatter(trials, trials["cost"], 100 * trials["quality"], axes(ax))
    front = trials[trials["on_front"]].sort_values("cost")
    ax.step(front["cost"], 100 * front["quality"], where="post", color=ACCENT, linewidth=1)
    ax.set(xlabel="cost (work a run)", ylabel=_QUALITY, xscale="log", title="Quality against cost")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    return ax


def importance(trials: pd.DataFrame) -> pd.DataFrame:
    """Each parameter's share in a random forest's account of the trials' quality and cost."""
    costed = trials.dropna(subset="cost")
    settings = costed.drop(columns=_OUTCOMES).rank(method="dense")
    # A value of its own for "not set" would take the credit from the parameter that decides that.
    settings = settings.fillna(settings.median()).fillna(0)
    targets = {"quality": costed["quality"].round(9), "cost": np.log(costed["cost"])}
    targets["cost"] *= _costs_differ(trials)
    forest = RandomForestRegressor(50, random_state=0)
    shares = {name: forest.fit(settings, y).feature_importances_ for name, y in targets.items()}
    return pd.DataFrame(shares, settings.columns)


@plot_entries
def plot_importance(trials: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot how much each parameter matters for quality, and for cost."""
    ax = axes(ax)
    shares = importance(trials).sort_values("quality")
    places = np.arange(len(shares))
    ax.barh(places + 0.2, shares["quality"], 0.4, color=ACCENT, label="for quality")
    ax.barh(places - 0.2, shares["cost"], 0.4, color=MUTED, label="for cost")
    ax.set_yticks(places, [plain(name) for name in shares.index])
    ax.set(xlabel="share of the variation explained", title="Importance")
    ax.legend(frameon=False, fontsize=8)
    return ax


def overview(trials: pd.DataFrame) -> Figure:
    """The three plots side by side."""
    figure, panels = new_figure(3)
    for plot, ax in zip((plot_history, plot_front, plot_importance), panels, strict=True):
        plot(trials, ax)
    return figure


def tuning_page(result: Any) -> str:
    """One self-contained HTML page about a `TuningResult`."""
    trials = result.trials.sort_values(["chosen", "finished", "quality"], ascending=False)
    return render_page(
        "tuning.html",
        title=f"Tuning {result.algorithm}",
        result=result,
        trials=trials,
        varied=trials.drop(columns=_OUTCOMES),
        overview=render(overview(result.trials)),
        value_text=value_text,
    )


def _costs_differ(trials: pd.DataFrame) -> bool:
    """Under a limit on work they do not, but for how far past it a run ends."""
    return bool(trials["cost"].max() > 1.1 * trials["cost"].min())


def _scatter(trials: pd.DataFrame, x: pd.Series, y: pd.Series, ax: Axes) -> Axes:
    def mark(rows: Any, label: str, **style: Any) -> None:
        ax.scatter(x[rows], y[rows], label=label, **style)

    mark(~trials["finished"], "dropped early", color=MUTED, marker="x", s=18)
    mark(trials["finished"], "finished", color=ACCENT, s=22)
    mark(trials.index == 0, "defaults", edgecolor="black", facecolor="none", marker="s", s=90)
    mark(trials["chosen"], "chosen", color=WARM, marker="*", s=130)
    return ax
