"""The mixture-model consensus: EM over each base partition's confusion table.

Each row has a hidden class, and each base partition draws its label from a table for that class
(Dawid and Skene 1979; Topchy, Jain and Punch 2004).
"""

from dataclasses import dataclass

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust.partitions.voting import expected_counts, favourites

MOST_STEPS = 100
# EM ends when a step raises the mean log-likelihood of a row by less than this.
TOLERANCE = 1e-4
# The tables are fitted to an even spread of rows that holds about this many votes.
FITTED_VOTES = 500_000
# Each class of a confusion table starts with this many pseudo-counts, so that a column that
# labels few rows is taken to be a usual one.
PRIOR_ROWS = 3.0


@dataclass(frozen=True)
class LatentClasses:
    """Each row's likeliest class, and the mean log-likelihood of a row."""

    labels: Labels
    log_likelihood: float


def fit_latent_classes(
    votes: Labels,
    counts: Ints,
    member_of: Ints,
    member_weights: Floats,
    start: Floats,
    name_of: Ints | None = None,
) -> LatentClasses:
    """Alternate between the rows' classes and the members' confusion tables.

    Parameters
    ----------
    votes : ndarray
        As in an Ensemble.
    counts : ndarray
        As in an Ensemble.
    member_of : ndarray
        As in an Ensemble.
    member_weights : ndarray
        The power to which each member's likelihood is raised.
    start : ndarray of shape (base clusters, classes)
        A row's first odds are the sum of its votes' entries.
    name_of : ndarray, optional
        The shared name of each base cluster, or -1. Tables then lean to their mean.

    Returns
    -------
    LatentClasses
        The rows' classes, and their likelihood.
    """
    stride = max(1, np.count_nonzero(votes >= 0) // FITTED_VOTES)
    sample = np.ascontiguousarray(votes[::stride]), np.ascontiguousarray(counts[::stride])
    least_odds = np.full(start.shape[1], 1e-12)
    cells, sizes, _ = expected_counts(*sample, start, least_odds, in_logs=False)
    before = -np.inf
    for _ in range(MOST_STEPS):
        log_tables = np.log(_confusion_tables(cells, member_of, name_of))
        log_tables *= member_weights[member_of, None]
        log_prior = np.log((sizes + 1) / (sizes + 1).sum())
        cells, sizes, log_likelihood = expected_counts(*sample, log_tables, log_prior, in_logs=True)
        if abs(log_likelihood - before) < TOLERANCE:
            break
        before = log_likelihood
    none_barred = np.full(len(votes), -1, np.int32)
    labels = favourites(votes, np.arange(len(votes)), log_tables, none_barred, log_prior)
    return LatentClasses(labels, log_likelihood)


def _confusion_tables(cells: Floats, member_of: Ints, name_of: Ints | None) -> Floats:
    """P(base cluster | class), from the expected counts and the prior's pseudo-counts."""
    sizes = cells.sum(axis=1) + 1
    shares = sizes / sum_by(member_of, sizes)[member_of]
    prior = np.repeat(shares[:, None], cells.shape[1], axis=1)
    if name_of is not None:
        is_named = name_of >= 0
        pooled = _sum_rows(cells[is_named], name_of[is_named], cells.shape[1]) + 1 / cells.shape[1]
        prior[is_named] = (pooled / pooled.sum(axis=0))[name_of[is_named]]
    observed = _sum_rows(cells, member_of, member_of[-1] + 1)
    tables: Floats = (cells + PRIOR_ROWS * prior) / (observed[member_of] + PRIOR_ROWS)
    return tables


def _sum_rows(values: Floats, groups: Ints, n_groups: int) -> Floats:
    return np.column_stack([sum_by(groups, column, n_groups) for column in values.T])
