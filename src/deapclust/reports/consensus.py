"""Plots of one consensus."""

from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.decomposition import PCA

from deapclust._base.arrays import Data
from deapclust._base.errors import InputError
from deapclust._base.threads import reproducibly
from deapclust.api.result import ConsensusResult
from deapclust.assessment.markers import measured_table
from deapclust.assessment.survival import Survival
from deapclust.reports.figures import (
    ACCENT,
    LEGEND_BESIDE,
    MUTED,
    WARM,
    axes,
    cluster_colour,
    colours,
    plain,
    plot_entries,
)
from deapclust.reports.shown import (
    consensus_matrix,
    in_turns,
    marker_values,
    placed_markers,
    shown_rows,
    vote_features,
)
from deapclust.tables.encoding import as_native
from deapclust.tables.matching import in_order_of

MAP_ROWS = 4000
MAX_CLUSTERS_NAMED = 30
MARKERS_PLOTTED = 20
MOST_CURVES, _MOST_TICKS = 12, 300


def _name_clusters(result: ConsensusResult, clusters: Iterable[int]) -> list[str]:
    """Such as "0 (cat)", if the base partitions share their labels; or else the bare numbers."""
    labels = dict(enumerate(result.cluster_names or ()))
    return [plain(f"{one} ({labels[one]})" if one in labels else one) for one in clusters]


@plot_entries
def plot_heatmap(result: ConsensusResult, ax: Axes | None = None) -> Axes:
    """Plot the consensus matrix of at most about 400 rows, cluster by cluster.

    A cell is the share of the repeats that join two rows, among those that saw both. From labels,
    it is the weighted share of the base partitions, and if their votes are sparse, neighbouring
    rows of a cluster are pooled. A cell with no vote is grey.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.reports.consensus import plot_heatmap
    >>> result = dc.consensus([[0, 1, 0]] * 5 + [[1, 0, 1]] * 5, 2)
    >>> plot_heatmap(result).get_xlabel()
    'cluster'
    """
    ax = axes(ax)
    rows, shares = consensus_matrix(result)
    voters = "repeats" if result.is_refitted else "base partitions"
    blues = mpl.colormaps["Blues"].with_extremes(bad="#d0d0d0")
    image = ax.imshow(shares, cmap=blues, vmin=0, vmax=1, interpolation="nearest")
    sizes = np.bincount(result.labels[rows])
    ends = np.cumsum(sizes) - 0.5
    for start, end in zip(ends - sizes, ends, strict=True):
        ax.plot([start, end, end, start, start], [start, start, end, end, start], c=WARM, lw=0.7)
    large = np.flatnonzero(sizes >= len(rows) / 40)
    centres = ends - sizes / 2
    _mark_clusters(ax, result, large, centres[large])
    ax.set_yticks(centres[large], _name_clusters(result, large))
    ax.set(ylabel="cluster")
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label=f"share of {voters} that join the two")
    return ax


@plot_entries
def plot_map(result: ConsensusResult, X: Data = None, ax: Axes | None = None) -> Axes:
    """Plot at most about 4,000 rows on two principal components. Doubtful rows are pale.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features), optional
        Numeric features. Without them, the rows are placed by their votes.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.reports.consensus import plot_map
    >>> result = dc.consensus([[0, 1, 0]] * 5 + [[1, 0, 1]] * 5, 2)
    >>> plot_map(result).get_xlabel()
    'first component'
    """
    ax = axes(ax)
    rows = shown_rows(result, MAP_ROWS)
    if X is None:
        features = vote_features(result, rows)
    else:
        X = as_native(in_order_of(result.index, X, "X"))
        features = X.iloc[rows].to_numpy() if isinstance(X, pd.DataFrame) else X[rows]
    points = np.zeros((len(rows), 2))
    n_components = min(2, min(features.shape) - 1) or 1
    with reproducibly(), np.errstate(all="ignore"):  # rows that are all alike have no variance
        points[:, :n_components] = PCA(n_components, random_state=0).fit_transform(features)
    if X is None or n_components < 2:  # rows with the same votes would hide each other
        points += np.random.default_rng(0).normal(0, 0.012 * (np.ptp(points) or 1), points.shape)

    labels = result.labels[rows]
    palette = colours(result.n_clusters)
    shades = palette[labels]
    shades[:, 3] = 0.1 + 0.9 * result.confidence[rows] ** 2
    order = np.random.default_rng(0).permutation(len(rows))  # no cluster always lies on top
    x, y = points[order].T
    ax.scatter(x, y, c=shades[order], s=np.clip(6000 / len(rows), 6, 36), linewidths=0)
    names = _name_clusters(result, range(result.n_clusters))
    for cluster, name in enumerate(names[:MAX_CLUSTERS_NAMED]):
        x, y = np.median(points[labels == cluster], axis=0)
        box = {"boxstyle": "round", "fc": "white", "ec": palette[cluster], "alpha": 0.85}
        ax.text(x, y, name, ha="center", va="center", bbox=box, fontsize=9)
    ax.set(xlabel="first component", ylabel="second component", xticks=[], yticks=[])
    return ax


@plot_entries
def plot_k_scan(result: ConsensusResult, ax: Axes | None = None) -> Axes:
    """Plot the evidence that decided k.

    That is the fit of each k; or, if the features have no clear clusters, the test against noise.

    Parameters
    ----------
    result : ConsensusResult
        A consensus whose k was chosen from a range, or by "auto".
    """
    scan = result.k_scan
    if scan is None or scan.table.empty:
        raise InputError('k was not scanned; pass a range or "auto" as n_clusters')
    ax = axes(ax)
    if result.n_clusters == 1 and result.structure is not None and len(result.structure.table):
        table = result.structure.table
        ax.plot(table["spread"], "o-", color=ACCENT, label="these data")
        ax.plot(table["limit"], "_--", color=WARM, label="clusters would lie under this")
        ax.set(ylabel="spread in the clusters, over that in noise")
    else:
        table, band = scan.table, {"linewidth": 8, "alpha": 0.35, "zorder": 0}
        ax.plot(table["fit"], ".-", color=ACCENT, label="fit (higher is better)")
        ax.axvline(scan.best_k, color=MUTED, label="chosen" if scan.k > 1 else "best", **band)
        for place, k in enumerate(scan.other_ks):
            ax.axvline(k, color=WARM, label=None if place else "also holds", **band)
        ax.set(ylabel="fit")
    _mark_ks(ax, table.index.tolist())
    ax.legend(**LEGEND_BESIDE)
    return ax


@plot_entries
def plot_cdf(result: ConsensusResult, ax: Axes | None = None) -> Axes:
    """Plot the consensus CDF of the repeats. A flat middle means that few pairs are ambiguous."""
    ax = axes(ax)
    shares = result.repeats.pair_shares(np.random.default_rng(result.seed))
    values, counts = np.unique(shares, return_counts=True)
    ax.ecdf(values, counts, color=ACCENT, linewidth=2)  # its own `compress` misplaces ties
    ax.set_xlabel("share of repeats in which a pair is together")
    ax.set(ylabel="share of pairs, cumulative", xlim=(-0.02, 1.02), ylim=(0, 1.02))
    return ax


@plot_entries
def plot_profiles(result: ConsensusResult, data: Data, ax: Axes | None = None) -> Axes:
    """Plot how far each cluster's mean lies from the overall one, in up to 20 markers.

    The clusters take turns to give their next strongest, so a tiny one cannot crowd the rest out.

    Parameters
    ----------
    data : DataFrame or array-like of shape (n_samples, n_columns)
        Numbers or words that describe the rows.
    """
    ax = axes(ax)
    table = measured_table(data, index=result.index)
    markers = in_turns(placed_markers(result.labels, table, MARKERS_PLOTTED), MARKERS_PLOTTED)
    if markers.empty:
        ax.set(title="no column sets a cluster apart", xticks=[], yticks=[])
        return ax
    rows = np.flatnonzero(result.labels >= 0)
    values = marker_values(markers, table, rows)
    scores = (values - values.mean()) / values.std()
    shifts = scores.groupby(result.labels[rows]).mean().iloc[:MAX_CLUSTERS_NAMED]
    image = ax.imshow(shifts.T, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto")
    ax.set_yticks(range(len(markers)), [plain(name, 36) for name in values], fontsize=8)
    _mark_clusters(ax, result, range(len(shifts)), range(len(shifts)))
    ax.figure.colorbar(image, ax=ax, extend="both", label="standard deviations from the mean")
    return ax


@plot_entries
def plot_survival(survival: Survival, label: str = "time", ax: Axes | None = None) -> Axes:
    """Plot the first 12 clusters' Kaplan-Meier curves, with the numbers at risk under them.

    Parameters
    ----------
    survival : Survival
        From `result.survival`.
    label : str
        The name of the time axis.
    """
    ax, times = axes(ax), follow_up_times(survival)
    at_risk, curves = survival.at_risk(times).head(MOST_CURVES), survival.curves.groupby("cluster")

    def write(text: object, time: float, line: int, shift: int = 0, **look: Any) -> None:
        """On a line under the axis."""
        place: Any = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
        ax.annotate(str(text), (time, 0), (shift, -46 - 14 * line), fontsize=9, **place | look)

    write("Number at risk", 0, 0)
    for line, (cluster, counts) in enumerate(at_risk.iterrows(), 1):
        curve, colour = curves.get_group(cluster), cluster_colour(cluster)
        x, y = np.append(0, curve["time"]), np.append(1, curve["survival"])
        ax.step(x, y, where="post", color=colour)
        if len(censored := curve[curve["censored"] > 0]) <= _MOST_TICKS:
            ax.plot(censored["time"], censored["survival"], "|", color=colour, markersize=5)
        badge = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour, "lw": 1.5}
        write(cluster, 0, line, -34, ha="center", bbox=badge)
        for time, count in counts.items():
            write(f"{count:,}", time, line, ha="center")
    ax.set(xlabel=plain(label), ylabel="share without the event", xticks=times, ylim=(0, 1.03))
    ax.set_xlim(left=0)
    return ax


def follow_up_times(survival: Survival) -> list[float]:
    """A few round times, at which to count the rows at risk."""
    last = max(survival.curves["time"], default=0)
    times = np.round(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, last or 1), 12)
    return [float(time) for time in times if 0 <= time <= last]


@plot_entries
def plot_convergence(result: ConsensusResult, ax: Axes | None = None) -> Axes:
    """Plot the best and the mean score at each iteration of the search."""
    ax = axes(ax)
    log = pd.DataFrame(list(result.logbook))
    for column, colour in (("best", ACCENT), ("mean", MUTED)):
        if column in log:
            scores = log[column].map("{:.10g}".format).astype(float)  # without rounding noise
            ax.plot(scores, color=colour, marker=".", label=column)
    ax.locator_params("x", integer=True)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set(xlabel="iteration", ylabel=plain(result.objective))
    ax.legend(frameon=False, fontsize=8)
    return ax


def _mark_ks(ax: Axes, ks: list[int]) -> None:
    ax.set_xlabel("number of clusters, k")
    if ks and ks[-1] > 8 * ks[0]:
        ax.set_xscale("log")
        marks = [k for k in (2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200) if ks[0] <= k <= ks[-1]]
        ax.set_xticks(marks, [str(k) for k in marks])
        ax.minorticks_off()
    else:
        ax.locator_params("x", integer=True)


def _mark_clusters(ax: Axes, result: ConsensusResult, clusters: Any, positions: Any) -> None:
    slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if result.cluster_names else {}
    ax.set_xticks(positions, _name_clusters(result, clusters), **slant)
    ax.set_xlabel("cluster")
