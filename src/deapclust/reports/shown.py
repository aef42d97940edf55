"""Which rows, markers and votes a picture shows, when it cannot show all."""

from collections import deque
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.preprocessing import normalize

from deapclust._base.arrays import Data, Floats, Ints, Labels
from deapclust.api.result import ConsensusResult
from deapclust.assessment.markers import rank_markers
from deapclust.partitions.sparse_votes import owners, take_members
from deapclust.tables.table import Table

MATRIX_ROWS = 400
MAX_VOTES_PER_ROW = 100
MAX_MAP_MEMBERS, MAX_MAP_LABELS = 1000, 100
# If a smaller share of pairs has a base partition in common, the matrix pools its cells.
MIN_COVERAGE = 0.9
PAIRS_PER_POOLED_CELL = 8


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


def placed_markers(labels: Labels, table: Table, top: int) -> pd.DataFrame:
    """Those that name each cluster, with each feature's name as text."""
    found = rank_markers(labels, table, top, to_name=True)
    names = found["feature"].tolist()
    return found.assign(
        feature=[f"column {one}" if isinstance(one, int) else str(one) for one in names]
    )


def in_turns(markers: pd.DataFrame, most: int) -> pd.DataFrame:
    """Each cluster in turn gives its next strongest, so that none crowds the others out."""
    keys = list(zip(markers["place"], markers["value"], strict=True))
    waiting = deque(iter(rows) for rows in markers.groupby("cluster").indices.values())
    taken: dict[tuple[int, str], int] = {}
    while waiting and len(taken) < most:
        rows = waiting.popleft()
        row = next((row for row in rows if keys[row] not in taken), None)
        if row is not None:
            taken[keys[row]] = row
            waiting.append(rows)
    return markers.iloc[list(taken.values())]


def marker_values(markers: pd.DataFrame, table: Table, rows: Ints) -> pd.DataFrame:
    """A column of numbers for each marker. A word's is 1 in the rows that have it, or else 0."""
    places = markers["place"].to_numpy()
    if issparse(table.data):
        cells = pd.DataFrame(table.data[:, places][rows].toarray())
    else:
        cells = table.data.iloc[:, places].iloc[rows]
    names, columns = [], []
    for marker, (_, column) in zip(markers.itertuples(), cells.items(), strict=True):
        if marker.kind == "word":
            names.append(f"{marker.feature}: {marker.value}")
            columns.append(np.where(column.isna(), np.nan, column == marker.value))
        else:
            names.append(marker.feature)
            columns.append(column.to_numpy(np.float64))
    return pd.DataFrame(np.column_stack(columns), columns=names)


def consensus_matrix(result: ConsensusResult) -> tuple[Ints, Floats]:
    """Some rows, cluster by cluster, and how often each two of them are together."""
    if not result.is_refitted:
        rows = shown_rows(result, MATRIX_ROWS)
        return rows, _co_association(*_heaviest_votes(result, rows), result.labels[rows])
    rows = shown_rows(result, MATRIX_ROWS, result.repeats.rows)
    votes = result.repeats.labels[np.searchsorted(result.repeats.rows, rows)].T
    return rows, _co_association(votes, np.ones(len(votes)), result.labels[rows])


def _co_association(votes_by_voter: Any, weights: Floats, labels: Data) -> Floats:
    together, observed = np.zeros((2, len(labels), len(labels)))
    for votes, weight in zip(votes_by_voter, weights, strict=True):
        voted = np.flatnonzero(votes >= 0)
        pairs = np.ix_(voted, voted)
        together[pairs] += weight * (votes[voted, None] == votes[voted])
        observed[pairs] += weight
    coverage = max(float(np.mean(observed > 0)), 1 / len(labels))
    if coverage < MIN_COVERAGE:
        pool_size = np.ceil(np.sqrt(PAIRS_PER_POOLED_CELL / coverage))
        pools = (np.arange(len(labels)) - np.searchsorted(labels, labels)) // pool_size
        same_pool = (labels[:, None] == labels) & (pools[:, None] == pools)
        together = same_pool @ together @ same_pool
        observed = same_pool @ observed @ same_pool
    return np.divide(together, observed, out=np.full_like(observed, np.nan), where=observed > 0)


def vote_features(result: ConsensusResult, rows: Ints) -> Any:
    """Numbers that say how each row was voted on, and not who voted on it."""
    votes, weights = _heaviest_votes(result, rows)
    shared = result.ensemble.shared_names
    if shared is None:
        return np.hstack([_centred_one_hot(member) for member in votes[:MAX_MAP_MEMBERS]])
    members, voted = np.nonzero(votes >= 0)
    support = np.zeros((len(rows), len(shared.names) + 1))  # the last is for unshared labels
    np.add.at(support, (voted, shared.of_cluster[votes[members, voted]]), weights[members])
    return normalize(support, norm="l1")


def _centred_one_hot(votes: Labels) -> Floats:
    """A column for each of a member's commonest labels. A row with no vote is at their mean."""
    voted = votes >= 0
    labels, counts = np.unique(votes[voted], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MAX_MAP_LABELS]
    centred = (votes[:, None] == labels[commonest]) - counts[commonest] / voted.sum()
    return np.where(voted[:, None], centred, 0)


def _heaviest_votes(result: ConsensusResult, rows: Ints) -> tuple[Any, Floats]:
    """The votes (members by rows) and weights of the members that weigh most."""
    ensemble = result.ensemble
    weights = result.member_weights[ensemble.columns]
    n_members = min(round(MAX_VOTES_PER_ROW / ensemble.density), np.count_nonzero(weights))
    members = np.sort(np.argsort(-weights, kind="stable")[:n_members])
    votes = ensemble.sparse_votes.of_rows(ensemble.row_of[rows])
    votes, offsets = take_members(votes, ensemble.offsets, members)
    table = votes.to_table(owners(offsets), len(members))
    shifts = ensemble.offsets[members] - offsets[:-1]
    return np.where(table < 0, -1, table + shifts).T, weights[members]
