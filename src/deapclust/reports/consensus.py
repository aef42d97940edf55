"""Plots of one consensus."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from deapclust._base.arrays import Floats, Ints
from deapclust._base.errors import InputError
from deapclust._base.threads import reproducibly
from deapclust.assessment.markers import indicators, profile
from deapclust.assessment.result import ConsensusResult
from deapclust.reports.figures import ACCENT, MUTED, WARM, axes, colours, plain

HEATMAP_ROWS = 400
MAP_ROWS = 4000
MOST_MEMBERS = 100
MOST_LABELLED = 30


def shown_rows(result: ConsensusResult, most: int) -> Ints:
    """An even spread of each cluster's rows, from its surest to its least sure."""
    order = np.lexsort((-result.confidence, result.labels))
    clusters = np.split(order[result.labels[order] >= 0], np.cumsum(result.sizes)[:-1])
    share = min(1, most / result.sizes.sum())
    sizes = [max(min(len(rows), 3), round(share * len(rows))) for rows in clusters]
    return np.concatenate(
        [
            rows[np.linspace(0, len(rows) - 1, size).round().astype(int)]
            for rows, size in zip(clusters, sizes, strict=True)
        ]
    )


def co_association(result: ConsensusResult, rows: Ints) -> Floats:
    """For each two of `rows`: the weighted share of base partitions that join them."""
    together, both = np.zeros((2, len(rows), len(rows)))
    for votes, weight in zip(*_weightiest_votes(result, rows), strict=True):
        seen = (votes >= 0) & (votes >= 0)[:, None]
        together += weight * (seen & (votes == votes[:, None]))
        both += weight * seen
    return np.divide(together, both, out=np.full_like(both, np.nan), where=both > 0)


def plot_heatmap(result: ConsensusResult, ax: Any = None) -> Any:
    """The consensus matrix of at most about 400 rows, cluster by cluster."""
    ax, rows = axes(ax), shown_rows(result, HEATMAP_ROWS)
    image = ax.imshow(
        co_association(result, rows), cmap="Blues", vmin=0, vmax=1, interpolation="nearest"
    )
    sizes = np.bincount(result.labels[rows])
    ends = np.cumsum(sizes) - 0.5
    for end, size in zip(ends, sizes, strict=True):
        corners = end - size * np.array([[0, 0, 1, 1, 0], [0, 1, 1, 0, 0]])
        ax.plot(*corners, color=WARM, linewidth=0.7)
    named = np.flatnonzero(sizes >= len(rows) / 40)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks((ends - sizes / 2)[named], named)
    ax.set(xlabel="cluster", ylabel="cluster")
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="share of base partitions that join the two")
    return ax


def plot_map(result: ConsensusResult, X: Any = None, ax: Any = None) -> Any:
    """The rows on two principal components of X, or of their votes. Doubtful rows are pale."""
    ax, rows = axes(ax), shown_rows(result, MAP_ROWS)
    labels, palette = result.labels[rows], colours(result.n_clusters)
    points = (
        indicators(pd.DataFrame(_weightiest_votes(result, rows)[0].T).astype("category")).to_numpy()
        if X is None
        else (X.iloc[rows].to_numpy() if isinstance(X, pd.DataFrame) else X[rows])
    )
    place = np.zeros((len(rows), 2))
    n_components = min(2, *(side - 1 for side in points.shape)) or 1
    with reproducibly(), np.errstate(all="ignore"):  # rows that are all alike have no variance
        place[:, :n_components] = PCA(n_components, random_state=0).fit_transform(points)
    if X is None or n_components < 2:  # rows with the same votes would hide each other
        place += np.random.default_rng(0).normal(0, 0.012 * (np.ptp(place) or 1), place.shape)
    shades = palette[labels]
    shades[:, 3] = 0.1 + 0.9 * result.confidence[rows] ** 2
    mixed = np.random.default_rng(0).permutation(len(rows))
    ax.scatter(*place[mixed].T, c=shades[mixed], s=np.clip(6000 / len(rows), 6, 36), linewidths=0)
    for cluster in range(min(result.n_clusters, MOST_LABELLED)):
        tag = {
            "boxstyle": "round",
            "facecolor": "white",
            "edgecolor": palette[cluster],
            "alpha": 0.85,
        }
        ax.text(
            *np.median(place[labels == cluster], axis=0),
            str(cluster),
            ha="center",
            va="center",
            bbox=tag,
            fontsize=9,
        )
    ax.set(xlabel="first component", ylabel="second component", xticks=[], yticks=[])
    return ax


def plot_k_scan(result: ConsensusResult, ax: Any = None) -> Any:
    """Stability, PAC and the fit for each k that was tried."""
    ax, table = axes(ax), _scan(result).table
    lines = {
        "fit": ("fit (higher is better)", "black", ":"),
        "stability": ("stability (higher is better)", ACCENT, "-"),
        "weakest_cluster": ("stability of the weakest cluster", ACCENT, "--"),
        "pac": ("PAC (lower is better)", WARM, "-"),
    }
    for column, (label, colour, style) in lines.items():
        ax.plot(table.index, table[column], color=colour, linestyle=style, marker=".", label=label)
    ax.axvline(result.n_clusters, color=MUTED, linewidth=8, alpha=0.35, label="chosen", zorder=0)
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.set(xlabel="number of clusters, k")
    ax.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def plot_cdf(result: ConsensusResult, ax: Any = None) -> Any:
    """The consensus CDF for each k. A flat middle means few ambiguous pairs."""
    ax, cdf = axes(ax), _scan(result).cdf
    cdf = cdf[sorted(sorted(cdf, key=lambda k: abs(k - result.n_clusters))[:10])]
    for (k, curve), colour in zip(cdf.items(), colours(cdf.shape[1]), strict=True):
        width = 2.5 if k == result.n_clusters else 1
        ax.step(curve.index, curve, where="post", color=colour, linewidth=width, label=f"k = {k}")
    ax.set(
        xlabel="share of resamples in which a pair is together", ylabel="share of pairs, cumulative"
    )
    ax.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def plot_profiles(result: ConsensusResult, data: Any, ax: Any = None) -> Any:
    """How far each cluster's mean lies from the overall one, in the most telling columns."""
    ax, shifts = axes(ax), profile(result, data).shifts.iloc[:MOST_LABELLED]
    strength = shifts.abs()
    leading = [
        *dict.fromkeys(
            [*strength.idxmax(axis=1), *strength.max().sort_values(ascending=False).index]
        )
    ]
    shifts = shifts[leading[:20]].T
    image = ax.imshow(shifts, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto")
    ax.set_yticks(range(len(shifts)), [plain(name, 36) for name in shifts.index], fontsize=8)
    ax.set(xlabel="cluster", xticks=range(shifts.shape[1]))
    ax.figure.colorbar(image, ax=ax, extend="both", label="standard deviations from the mean")
    return ax


def plot_convergence(result: ConsensusResult, ax: Any = None) -> Any:
    """The best and the mean score at each iteration of the search."""
    ax, log = axes(ax), pd.DataFrame(list(result.logbook))
    for column, colour in (("best", ACCENT), ("mean", MUTED)):
        if column in log:
            ax.plot(log[column], color=colour, marker=".", label=column)
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set(xlabel="iteration", ylabel=plain(result.objective))
    ax.legend(frameon=False, fontsize=8)
    return ax


def _weightiest_votes(result: ConsensusResult, rows: Ints) -> tuple[Any, Floats]:
    ensemble = result.ensemble
    weights = result.member_weights[ensemble.columns]
    members = np.argsort(-weights, kind="stable")[: min(MOST_MEMBERS, np.count_nonzero(weights))]
    return ensemble.votes[np.ix_(ensemble.row_of[rows], members)].T, weights[members]


def _scan(result: ConsensusResult) -> Any:
    if result.k_scan is None or result.k_scan.table.empty:
        raise InputError('k was not scanned; pass a range or "auto" as n_clusters')
    return result.k_scan
