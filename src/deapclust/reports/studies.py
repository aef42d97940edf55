"""Plots that compare algorithms."""

import math
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from deapclust.reports.figures import ACCENT, LEGEND_BESIDE, axes, colours, plain

CURVES_SIZE = 7.5, 3.8
_WORK, _GAP = "work, in evaluations", "gap to the best"


def plot_critical_difference(ranks: pd.Series, critical_difference: float, ax: Axes) -> Axes:
    """Plot mean ranks on a line, with a bar under each group that does not differ."""
    import scikit_posthocs  # type: ignore[import-untyped]  # slow, as it imports seaborn

    ax = axes(ax)
    values = ranks.to_numpy()
    alike = np.abs(values[:, None] - values) < critical_difference
    # Algorithms go by position, because two shortened names may be the same.
    artists = scikit_posthocs.critical_difference_diagram(
        pd.Series(values),
        pd.DataFrame(alike, dtype=float),  # read as p-values
        ax=ax,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        label_props={"fontsize": 9},
        marker_props={"s": 12, "clip_on": False},
        elbow_props={"color": "#3c454e", "linewidth": 0.8, "clip_on": False},
        crossbar_props={"color": ACCENT, "linewidth": 3, "marker": "o", "clip_on": False},
        text_h_margin=0.03 * len(ranks),
    )
    for label in artists["labels"]:
        position = int(label.get_text())
        label.set_text(f" {plain(ranks.index[position])} ({values[position]:.2f}) ")
    ax.set(xlim=(1, len(ranks)), xticks=range(1, len(ranks) + 1))
    ax.set_title(f"mean rank; critical difference {critical_difference:.2f}", fontsize=9)
    ax.spines["top"].set_visible(True)
    return ax


def plot_convergence(curves: pd.DataFrame, ax: Axes) -> Axes:
    """Plot `Anytime.convergence`: each algorithm's median gap, in a band between the quartiles."""
    ax = _bands(curves, _styles(curves), None, axes(ax))
    ax.set(xlabel=_WORK, ylabel=_GAP)
    ax.legend(**LEGEND_BESIDE)
    return ax


def plot_ecdf(shares: pd.DataFrame, ax: Axes) -> Axes:
    """Plot `Anytime.ecdf`: the share of pairs of run and target that are reached, against work."""
    ax, styles = axes(ax), _styles(shares)
    for name, curve in shares.groupby("algorithm", sort=False):
        ax.step(curve["work"], curve["share"], where="post", **styles[name])
    _against_work(ax)
    ax.set(xlabel=_WORK, ylabel="share of targets reached", ylim=(-0.02, 1.02))
    ax.legend(**LEGEND_BESIDE)
    return ax


def convergence_panels(by_dataset: Mapping[str, pd.DataFrame], score: str | None) -> Figure:
    """A panel for each of `Anytime.by_dataset`. `score` names what they hold, unless it is gaps."""
    n_columns = min(len(by_dataset), 3)
    n_rows = math.ceil(len(by_dataset) / n_columns)
    figure = Figure(figsize=(3 * n_columns + 2.2, 2.3 * n_rows + 0.6), layout="constrained")
    styles = _styles(pd.concat(by_dataset.values()))
    for place, (name, curves) in enumerate(by_dataset.items(), 1):
        ax = _bands(curves, styles, score, axes(figure.add_subplot(n_rows, n_columns, place)))
        ax.set_title(plain(name), fontsize=10)
    lines = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(handles=lines, frameon=False, fontsize=8, loc="outside right center")
    figure.supxlabel(_WORK, fontsize=10)
    figure.supylabel(plain(score) if score else _GAP, fontsize=10)
    return figure


def _styles(curves: pd.DataFrame) -> dict[Any, dict[str, Any]]:
    """Dashes tell lines apart where they overlap, and in grey print."""
    names = curves["algorithm"].unique()
    return {
        name: {"color": colour, "linestyle": dashes, "label": plain(name, 48).lstrip("_")}
        for name, colour, dashes in zip(names, colours(len(names)), cycle(["-", "--", "-.", ":"]))
    }


def _bands(curves: pd.DataFrame, styles: dict[Any, Any], score: str | None, ax: Axes) -> Axes:
    for name, curve in curves.groupby("algorithm", sort=False):
        work, style = curve["work"], styles[name]
        end: dict[str, Any] = {"marker": "o", "markersize": 4, "markevery": [-1], "clip_on": False}
        ax.step(work, curve["median"], where="post", **end, **style)
        band = {"color": style["color"], "alpha": 0.15, "linewidth": 0, "step": "post"}
        ax.fill_between(work, curve["low"], curve["high"], **band)
    _against_work(ax)
    if score is None:
        ax.set_yscale("symlog", linthresh=1e-3, linscale=0.5)
        ax.set_ylim(-1e-4, 1.2)
        ax.set_yticks([0, 0.001, 0.01, 0.1, 1], ["0", "0.001", "0.01", "0.1", "1"])
    return ax


def _against_work(ax: Axes) -> None:
    ax.set_xscale("log")
    low, high = np.log10(ax.get_xlim())
    ax.xaxis.set_major_locator(LogLocator(subs=(1,) if high - low > 2 else (1, 3)))
    ax.xaxis.set_major_formatter("{x:,.7g}")
    ax.minorticks_off()
