"""Which rows a picture shows, when it cannot show all."""

import numpy as np

from deapclust._base.arrays import Ints, Labels
from deapclust.api.result import ConsensusResult


def even_rows(labels: Labels, order: Ints, n_rows: int, least: int = 3) -> Ints:
    """About `n_rows` rows, cluster by cluster, spread evenly along `order`.

    A small cluster still gets `least`, if it has them. Rows with no cluster are left out.
    """
    order = order[labels[order] >= 0]
    order = order[np.argsort(labels[order], kind="stable")]
    share = min(1, n_rows / len(order))
    picked = []
    for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        size = max(min(len(rows), least), round(share * len(rows)))
        picked.append(rows[np.linspace(0, len(rows) - 1, size).round().astype(int)])
    return np.concatenate(picked)


def shown_rows(result: ConsensusResult, n_rows: int, among: Ints | None = None) -> Ints:
    """An even spread of each cluster's rows, or of those `among` some, from the surest down."""
    order = np.argsort(-result.confidence, kind="stable")
    order = order if among is None else order[np.isin(order, among)]
    return even_rows(result.labels, order, n_rows)
