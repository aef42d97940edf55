"""The report on one consensus, for a reader who does not know the method."""

from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import counted
from deapclust.assessment.choosing_k import STABLE
from deapclust.assessment.markers import Profile, profile
from deapclust.assessment.result import ConsensusResult
from deapclust.reports import consensus as plots
from deapclust.reports.page import Page, cell_text

DOUBTFUL = 0.5
_ROWS_LISTED = 100


def consensus_page(
    result: ConsensusResult,
    data: Any = None,
    X: Any = None,
    ids: Any = None,
    title: str = "Consensus",
    command: str | None = None,
) -> str:
    """One self-contained HTML page.

    Args:
        data: the table in the user's own terms, to say what distinguishes each cluster.
        X: numeric features to draw the map from; without them it is drawn from the votes.
        ids: the rows' names.
        command: how to reproduce the result.
    """
    page = Page(title)
    _answer(page, result)
    if result.n_clusters > 1:
        page.heading("How clearly the clusters stand apart")
        sampled = " An even sample of the rows is shown." * (
            len(result.labels) > plots.HEATMAP_ROWS
        )
        about = (
            "Each row and each column is a sample. Dark squares on a white ground are clear "
            f"clusters; colour outside the squares shows clusters that blend.{sampled}"
        )
        page.plot(plots.plot_heatmap, result, about=about, width=6.4, height=5.2)
    if result.k_scan and not result.k_scan.table.empty:
        _k_scan(page, result, result.k_scan.table)
    page.heading("A map of the samples")
    about = (
        f"The two main directions of the {'votes' if X is None else 'features'}. Pale points have "
        "low confidence. Clusters that overlap here may still differ in other directions."
    )
    page.plot(plots.plot_map, result, X, about=about, width=6.4, height=4.8)
    if data is not None and result.n_clusters > 1:
        _profiles(page, result, data)
    _details(page, result, ids)
    if command:
        page.heading("To reproduce this")
        page.code(command)
    return page.html()


def _answer(page: Page, result: ConsensusResult) -> None:
    n_samples, clusters = counted(len(result.labels), "sample"), result.clusters()
    if result.n_clusters == 1 and result.k_scan:
        page.lead(f"The {n_samples} show no clear clusters.")
    else:
        n_stable = int((clusters["stability"] >= STABLE).sum())
        page.lead(
            f"The {n_samples} fall into {counted(result.n_clusters, 'cluster')}, of which "
            f"{n_stable} {'is' if n_stable == 1 else 'are'} stable. "
            f"{(result.confidence >= DOUBTFUL).mean():.0%} of the samples have a confident place."
        )
        page.table(clusters.reset_index().head(_ROWS_LISTED), digits=".2f")
        page.text(
            "The data were clustered in many ways, called base partitions, and these were merged. "
            "Confidence, from 0 to 1, is how well they agree on a sample's place; doubt a sample "
            f"below {DOUBTFUL}. Stability is how fully a cluster comes back when the analysis is "
            f"repeated on resampled data; doubt a cluster below {STABLE}."
        )
    if result.supervised:
        page.warning("Supervised: the search saw the true classes.")
    if result.truth_ari is not None:
        page.text(
            f"ARI with the known classes: {result.truth_ari:.2f} (1 is the same, 0 is chance)."
        )
    page.bullets(result.notes)


def _k_scan(page: Page, result: ConsensusResult, table: pd.DataFrame) -> None:
    page.heading("How many clusters")
    about = "A good k is stable under resampling, and leaves few pairs of samples ambiguous (PAC)."
    page.plot(plots.plot_k_scan, result, about=about, width=8, height=3.4)
    with page.folded("The figures, and the consensus CDF"):
        page.table(table.dropna(axis=1, how="all").reset_index(), digits=".3f")
        about = "The flatter a curve's middle, the fewer pairs are ambiguous."
        page.plot(plots.plot_cdf, result, about=about, width=7, height=3.4)


def _profiles(page: Page, result: ConsensusResult, data: Any) -> None:
    page.heading("What distinguishes each cluster")
    found = profile(result, data)
    clusters = range(min(result.n_clusters, _ROWS_LISTED))
    page.table(
        pd.DataFrame(
            {
                "cluster": clusters,
                "its mean or share, against the other clusters'": [
                    _markers(found, c) for c in clusters
                ],
            }
        )
    )
    height = 1.2 + 0.2 * min(20, found.shifts.shape[1])
    page.plot(
        plots.plot_profiles,
        result,
        data,
        about="Red is above the mean, and blue below.",
        width=7,
        height=max(height, 3),
    )


def _markers(found: Profile, cluster: int) -> str:
    def show(means: pd.DataFrame, name: str) -> str:
        value = means.loc[cluster, name]
        return f"{value:.0%}" if name in found.shares else cell_text(value, ".3g")

    return "; ".join(
        f"{name}: {show(found.inside, name)} against {show(found.outside, name)}"
        for name in found.strongest(cluster)
    )


def _details(page: Page, result: ConsensusResult, ids: Any) -> None:
    page.heading("Details")
    rows = np.argsort(result.confidence, kind="stable")[:25]
    with page.folded("The least certain samples"):
        names = {"row": rows + 1} if ids is None else {"sample": np.asarray(ids)[rows].astype(str)}
        places = {
            "cluster": result.labels[rows],
            "confidence": result.confidence[rows],
            "runner-up": result.runner_up[rows],
        }
        page.table(pd.DataFrame(names | places), digits=".2f")
    with page.folded("The base partitions, from the weightiest down"):
        members = result.members().sort_values("weight", ascending=False, kind="stable")
        page.table(members.head(_ROWS_LISTED).reset_index(), digits=".3f")
    page.text(
        f"The consensus scores {result.score:.4g} on the objective {result.objective}, which is "
        f"{result.robustness:+.3g} against the mean base partition (robustness). It differs from a "
        f"base partition on {result.novelty:.0%} of the samples on average (novelty)."
    )
    about = "The search for the consensus. A level end means that it had stopped improving."
    page.plot(plots.plot_convergence, result, about=about, height=2.8)
