"""The mixture-model consensus: EM over each base partition's confusion table.

Each row has a hidden class, and each base partition draws its label from a table for that class
(Dawid and Skene 1979; Topchy, Jain and Punch 2004).
"""

from dataclasses import dataclass

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust.ensembles.settings import SETTINGS
from deapclust.ensembles.shared_names import SharedNames
from deapclust.partitions.collapsing import thin
from deapclust.partitions.sparse_votes import SparseVotes
from deapclust.partitions.voting import expected_counts, favourites


@dataclass(frozen=True)
class LatentClasses:
    """A fitted model."""

    # The log of P(base cluster | class), times the member's weight.
    log_tables: Floats
    log_prior: Floats
    # The mean over the rows.
    log_likelihood: float

    def likeliest(self, votes: SparseVotes) -> Labels:
        """Each row's class."""
        rows, none_barred = np.arange(votes.n_rows), np.full(votes.n_rows, -1, np.int32)
        return favourites(votes, rows, self.log_tables, none_barred, self.log_prior)


def fit_latent_classes(
    votes: SparseVotes,
    counts: Ints,
    member_of: Ints,
    member_weights: Floats,
    start: Floats,
    name_of: Ints | None = None,
    steps: int = SETTINGS.em_steps,
    tolerance: float = SETTINGS.em_tolerance,
) -> LatentClasses:
    """Alternate between the rows' classes and the members' confusion tables.

    A member's likelihood is raised to its weight. A row's first odds are the sum of its votes'
    rows in `start`. With each base cluster's shared name in `name_of`, tables lean to their mean.
    """
    sample = votes, counts
    if votes.n_votes > (
        enough := max(SETTINGS.fitted_votes, SETTINGS.votes_per_cluster * len(member_of))
    ):
        rows, drawn = thin(counts, enough * votes.n_rows // votes.n_votes)
        sample = votes.of_rows(rows), drawn
    least_odds = np.full(start.shape[1], 1e-12)
    cells, sizes, _ = expected_counts(*sample, start, least_odds, in_logs=False)
    before = -np.inf
    for _ in range(steps):
        log_tables = np.log(_confusion_tables(cells, member_of, name_of))
        log_tables *= member_weights[member_of, None]
        log_prior = np.log((sizes + 1) / (sizes + 1).sum())
        cells, sizes, log_likelihood = expected_counts(*sample, log_tables, log_prior, in_logs=True)
        if abs(log_likelihood - before) < tolerance:
            break
        before = log_likelihood
    return LatentClasses(log_tables, log_prior, log_likelihood)


def fit_names(
    votes: SparseVotes, counts: Ints, member_of: Ints, gate: Floats, shared: SharedNames
) -> LatentClasses:
    """The model with a class for each shared name, starting from the plurality."""
    is_named = shared.of_cluster[:, None] == np.arange(len(shared.names))
    plurality, weights = is_named * gate[member_of, None], gate / gate[gate > 0].mean()
    return fit_latent_classes(votes, counts, member_of, weights, plurality, shared.of_cluster)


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
    tables: Floats = (cells + SETTINGS.prior_rows * prior) / (
        observed[member_of] + SETTINGS.prior_rows
    )
    return tables


def _sum_rows(values: Floats, groups: Ints, n_groups: int) -> Floats:
    places = groups[:, None] * values.shape[1] + np.arange(values.shape[1])
    return sum_by(places.ravel(), values.ravel(), n_groups * values.shape[1]).reshape(n_groups, -1)
