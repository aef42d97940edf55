"""Plots that compare algorithms."""

from typing import Any

import numpy as np
import pandas as pd

from deapclust.reports.figures import ACCENT, LEGEND_BESIDE, axes, colours, plain


def diagram_size(ranks: pd.Series) -> tuple[float, float]:
    """Size a critical-difference diagram.

    Parameters
    ----------
    ranks : Series
        Each algorithm's mean rank.

    Returns
    -------
    tuple of float
        The width and the height, in inches.
    """
    return 7.5, 1.2 + 0.14 * len(ranks)


def plot_critical_difference(ranks: pd.Series, critical_difference: float, ax: Any = None) -> Any:
    """Plot mean ranks on a line, with a bar under each group that does not differ.

    Parameters
    ----------
    ranks : Series
        Each algorithm's mean rank, as in `Comparison.mean_ranks`.
    critical_difference : float
        Ranks this far apart differ significantly.
    ax : matplotlib Axes, optional
        Where to draw. By default, a new pyplot figure.

    Returns
    -------
    matplotlib Axes
        The axes drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> from deapclust.reports.studies import plot_critical_difference
    >>> ranks = pd.Series({"ga": 1.2, "pso": 1.9, "aco": 2.9})
    >>> plot_critical_difference(ranks, 1.05).get_title()
    'mean rank; critical difference 1.05'
    """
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


def plot_curves(curves: pd.DataFrame, ax: Any = None) -> Any:
    """Plot each algorithm's progress by iteration.

    Parameters
    ----------
    curves : DataFrame
        A row an iteration and a column an algorithm, as in `StudyResult.curves`.
    ax : matplotlib Axes, optional
        Where to draw. By default, a new pyplot figure.

    Returns
    -------
    matplotlib Axes
        The axes drawn on.
    """
    ax = axes(ax)
    for (name, curve), colour in zip(curves.items(), colours(curves.shape[1]), strict=True):
        ax.plot(curve.index, curve, color=colour, label=plain(name).lstrip("_"))
    ax.set_xscale("symlog", linthresh=1)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_xlim(left=0)
    ax.set(xlabel="iteration", ylabel="from the worst start (0) to the best end (1)")
    ax.legend(**LEGEND_BESIDE)
    return ax
