"""The report on one consensus, for a reader who does not know the method."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust.assessment.markers import Profile, profile
from deapclust.assessment.result import ConsensusResult
from deapclust.assessment.verdict import STABLE, SURE
from deapclust.reports import consensus as plots
from deapclust.reports.page import render_page
from deapclust.reports.tables import cell_text

_ROWS_LISTED = 100


def consensus_page(
    result: ConsensusResult,
    data: Any = None,
    X: Any = None,
    ids: Any = None,
    title: str = "Consensus",
    command: str | None = None,
    annotations: pd.DataFrame | None = None,
    names: Any = None,
) -> str:
    """Report on a consensus: its clusters, how far to trust them, and what sets them apart.

    Parameters
    ----------
    result : ConsensusResult
        The consensus.
    data : DataFrame or array-like of shape (n_samples, n_columns), optional
        The table in the user's own terms, to say what distinguishes each cluster.
    X : array-like of shape (n_samples, n_features), optional
        Numeric features to draw the map from. Without them it is drawn from the votes.
    ids : array-like of shape (n_samples,), optional
        The rows' names. Without them, rows are numbered from 1.
    title : str, default="Consensus"
        The page's heading.
    command : str, optional
        How to reproduce the result.
    annotations : DataFrame, optional
        Columns that describe the rows but were not clustered, in the rows' order.
    names : array-like of shape (n_columns,), optional
        The columns' names, if `data` is a sparse matrix.

    Returns
    -------
    str
        One self-contained HTML page.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.reports.consensus_page import consensus_page
    >>> result = dc.consensus([[0, 1, 0]] * 5 + [[1, 0, 1]] * 5, 2)
    >>> "The 10 samples fall into 2 clusters" in consensus_page(result)
    True
    """
    if issparse(data):
        data = None
    if annotations is not None:
        known = [] if data is None else [pd.DataFrame(data).reset_index(drop=True)]
        data = pd.concat([*known, annotations.reset_index(drop=True)], axis=1)
    clusters = result.clusters().drop(columns="label", errors="ignore").head(_ROWS_LISTED)
    clusters.insert(0, "cluster", plots.name_clusters(result, clusters.index))
    members = result.members().sort_values("weight", ascending=False, kind="stable")
    described = profile(result, data) if data is not None and result.n_clusters > 1 else None
    return render_page(
        "consensus.html",
        title=title,
        command=command,
        result=result,
        data=data,
        X=X,
        plots=plots,
        STABLE=STABLE,
        SURE=SURE,
        clusters=clusters,
        members=members.head(_ROWS_LISTED).reset_index(),
        least_certain=_least_certain(result, ids),
        profile=described,
        markers=_markers(clusters["cluster"], described) if described else None,
    )


def _markers(names: pd.Series, described: Profile) -> pd.DataFrame:
    def contrast(cluster: int, column: str) -> str:
        digits = ".0%" if column in described.shares else ".3g"
        inside = cell_text(described.inside.loc[cluster, column], digits)
        outside = cell_text(described.outside.loc[cluster, column], digits)
        return f"{column}: {inside} against {outside}"

    rows = []
    for cluster, name in enumerate(names):
        contrasts = [contrast(cluster, column) for column in described.strongest(cluster)]
        rows.append((name, "; ".join(contrasts)))
    return pd.DataFrame(rows, columns=["cluster", "its mean or share, against the other clusters'"])


def _least_certain(result: ConsensusResult, ids: Any) -> pd.DataFrame:
    rows = np.argsort(result.confidence, kind="stable")[:25]
    names = {"row": rows + 1} if ids is None else {"sample": np.asarray(ids)[rows].astype(str)}
    table = pd.DataFrame(names)
    table["cluster"] = plots.name_clusters(result, result.labels[rows])
    table["confidence"] = result.confidence[rows]
    table["runner-up"] = plots.name_clusters(result, result.runner_up[rows])
    return table
