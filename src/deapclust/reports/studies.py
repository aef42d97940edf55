"""Plots that compare algorithms."""

from typing import Any

import numpy as np
import pandas as pd

from deapclust.reports.figures import ACCENT, axes, colours, plain


def cliques(ranks: pd.Series, critical_difference: float) -> list[tuple[float, float]]:
    """The longest stretches of ranks within which no two differ significantly."""
    values, found = np.sort(ranks.to_numpy()), [(0.0, 0.0)]
    for place, low in enumerate(values[:-1]):
        within = values[place:][values[place:] - low < critical_difference]
        if len(within) > 1 and within[-1] > found[-1][1]:
            found.append((float(low), float(within[-1])))
    return found[1:]


def plot_critical_difference(ranks: pd.Series, critical_difference: float, ax: Any = None) -> Any:
    """Mean ranks on a line, with a bar under each group that does not differ."""
    ax, ranks, k = axes(ax), ranks.sort_values(kind="stable"), len(ranks)
    bars = cliques(ranks, critical_difference)
    top = 0.4 * len(bars) + 0.9
    for place, (name, rank) in enumerate(ranks.items()):
        left = place < k / 2
        depth, edge = top + (place if left else k - 1 - place), 0.9 if left else k + 0.1
        ax.plot(
            [rank, rank, edge], [0, depth, depth], color="#56616c", linewidth=0.8, clip_on=False
        )
        label = f"{plain(name)} ({rank:.2f}) " if left else f" ({rank:.2f}) {plain(name)}"
        ax.text(edge, depth, label, ha="right" if left else "left", va="center", fontsize=9)
    for place, (low, high) in enumerate(bars, 1):
        ax.plot(
            [low - 0.03, high + 0.03], [0.4 * place] * 2, color=ACCENT, linewidth=3, clip_on=False
        )
    ax.set(xlim=(1, k), ylim=(top + k / 2 - 0.3, 0), xticks=range(1, k + 1), yticks=[])
    ax.set_title(f"mean rank; critical difference {critical_difference:.2f}", fontsize=9)
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    return ax


def plot_curves(curves: pd.DataFrame, ax: Any = None) -> Any:
    """Progress by iteration; a column an algorithm."""
    ax = axes(ax)
    for (name, curve), colour in zip(curves.items(), colours(curves.shape[1]), strict=True):
        ax.plot(curve.index, curve, color=colour, label=plain(name).lstrip("_"))
    ax.set_xscale("symlog", linthresh=1)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(
        xlabel="iteration", ylabel="from the worst start (0) to the best end (1)", xlim=(0, None)
    )
    ax.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
