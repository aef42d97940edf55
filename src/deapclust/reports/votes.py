"""What pictures take from the votes: the consensus matrix, and features for a map."""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.api.result import ConsensusResult
from deapclust.partitions.sparse_votes import owners, take_members
from deapclust.reports.sampling import shown_rows

MATRIX_ROWS = 400
MAX_VOTES_PER_ROW = 100
MAX_MAP_MEMBERS, MAX_MAP_LABELS = 1000, 100
# If a smaller share of pairs has a base partition in common, the matrix pools its cells.
MIN_COVERAGE = 0.9
PAIRS_PER_POOLED_CELL = 8


def consensus_matrix(result: ConsensusResult) -> tuple[Ints, Floats]:
    """Some rows, cluster by cluster, and how often each two of them are together."""
    if not result.is_refitted:
        rows = shown_rows(result, MATRIX_ROWS)
        return rows, _co_association(*_heaviest_votes(result, rows), result.labels[rows])
    rows = shown_rows(result, MATRIX_ROWS, result.repeats.rows)
    votes = result.repeats.labels[np.searchsorted(result.repeats.rows, rows)].T
    return rows, _co_association(votes, np.ones(len(votes)), result.labels[rows])


def _co_association(votes_by_voter: Any, weights: Floats, labels: Any) -> Floats:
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
