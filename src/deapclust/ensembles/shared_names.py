"""Telling whether the columns of a label table mean the same thing by the same label."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints, Mask, Matrix, sum_by
from deapclust._base.compiling import kernel
from deapclust.ensembles.settings import SETTINGS
from deapclust.partitions.collapsing import thin
from deapclust.partitions.sparse_votes import SparseVotes, owners
from deapclust.tables.encoding import number_labels


@dataclass(frozen=True)
class SharedNames:
    """The labels that the columns have in common."""

    # Each label that two columns gave to one row.
    names: tuple[Hashable, ...]
    # For each base cluster, its label's place in `names`, or -1.
    of_cluster: Ints

    def restricted_to(self, clusters: Mask) -> "SharedNames":
        return replace(self, of_cluster=self.of_cluster[clusters])


def find_shared_names(
    votes: SparseVotes, counts: Ints, sizes: Ints, labels: Sequence[Sequence[Hashable]]
) -> SharedNames | None:
    """The common labels, if the members plainly give like rows the same one.

    `labels` holds each member's, in the order of its base clusters.
    """
    distinct = list(dict.fromkeys(chain(*labels)))
    name_of = number_labels(list(chain(*labels))).astype(np.int64)
    n_clusters = np.array([len(own) for own in labels])
    member_of = owners(np.cumsum([0, *n_clusters]))
    if len(name_of) * np.count_nonzero(np.bincount(name_of) > 1) > SETTINGS.most_name_cells:
        return None
    if _are_numbers(distinct) and _differ_in_k(sizes, member_of, name_of):
        return None
    rows, drawn = thin(counts, SETTINGS.sample_votes * int(counts.sum()) // int(sizes.sum()) + 1)
    sample = votes.of_rows(np.repeat(rows, drawn))
    incidence = _incidence(sample, _without_copies(sample, member_of, name_of)[member_of])
    are_words = not any(isinstance(label, int) for label in distinct)
    if not _names_agree(incidence, n_clusters, name_of, are_words):
        return None
    is_common = _is_repeated_in_a_row(votes, name_of)
    names = tuple(compress(distinct, is_common))
    return SharedNames(names, np.where(is_common, np.cumsum(is_common) - 1, -1)[name_of])


def _are_numbers(names: Sequence[Hashable]) -> bool:
    """Whether the labels only count: 0, 1, 2; or c1, c2, c3; or A, B, C."""
    return len({re.sub(r"-?\d+|\b[A-Za-z]$", "", str(name)) for name in names}) == 1


def _differ_in_k(sizes: Ints, member_of: Ints, name_of: Ints) -> bool:
    """Whether many members lack a label. A rater with few rows may just not have met it."""
    n_votes, shares = sum_by(member_of, sizes), sum_by(name_of, sizes) / sizes.sum()
    least_share = SETTINGS.lacking_votes / n_votes
    n_due = len(shares) - np.searchsorted(np.sort(shares), least_share)
    n_given = sum_by(member_of, (shares[name_of] >= least_share[member_of]).astype(np.int64))
    return bool(n_votes[n_given < n_due].sum() > SETTINGS.most_lacking * n_votes.sum())


def _without_copies(sample: SparseVotes, member_of: Ints, name_of: Ints) -> Mask:
    """A member shares its names with its copies anyway, so they count only if there is no other."""
    marks = np.sin(sample.rows + 1) * np.cos(name_of[sample.clusters])
    contents = sum_by(member_of[sample.clusters], marks, member_of[-1] + 1)
    distinct = np.unique(contents, return_index=True)[1]
    return np.isin(np.arange(len(contents)), distinct) | (len(distinct) < 2)


def _names_agree(incidence: Matrix, n_clusters: Ints, name_of: Ints, are_words: bool) -> bool:
    """Compare each base cluster's excess of other votes for its own name with that for any."""
    if not incidence.nnz:
        return False
    sizes = incidence.sum(axis=0)
    totals = sum_by(name_of, sizes)
    member_of = np.repeat(np.arange(len(n_clusters)), n_clusters)
    others_votes = sizes.sum() - sum_by(member_of, sizes)[member_of]
    expected = sizes * (totals[name_of] - sizes) / others_votes
    beside = _votes_beside(incidence, name_of)
    own_excess = beside[np.arange(len(name_of)), name_of] - expected
    best_excess = np.maximum(_best_excess(beside, sizes, totals / totals.sum()), own_excess)
    return bool(
        own_excess.sum() > SETTINGS.name_deviations * _chance_deviation(incidence, totals)
        and _is_uncontradicted(own_excess, best_excess, sizes)
        and _is_no_coincidence(own_excess, best_excess, are_words)
    )


@kernel
def _is_repeated_in_a_row(votes: SparseVotes, name_of: Ints) -> Mask:
    """For each name, whether two members gave it to one row."""
    last_row = np.full(name_of.max() + 1, -1)
    is_repeated = np.zeros(len(last_row), np.bool_)
    for row in range(len(votes.starts) - 1):
        for place in range(votes.starts[row], votes.starts[row + 1]):
            name = name_of[votes.clusters[place]]
            is_repeated[name] |= last_row[name] == row
            last_row[name] = row
    return is_repeated


def _incidence(sample: SparseVotes, is_counted: Mask) -> Any:
    """The (rows, base clusters) incidence matrix of the rows that have two votes or more."""
    counted = sample.renumbered(np.where(is_counted, np.arange(len(is_counted)), -1))
    return counted.of_rows(np.flatnonzero(counted.lengths > 1)).incidence(len(is_counted))


def _votes_beside(incidence: Matrix, name_of: Ints) -> Any:
    """For each (base cluster, name): over its rows, that name's share of the other votes."""
    clusters = np.arange(len(name_of))
    naming = csr_array((np.ones(len(name_of)), (clusters, name_of)))
    n_others = np.maximum(incidence.sum(axis=1) - 1, 1)
    shares = csr_array(incidence / n_others[:, None])
    own_votes = csr_array((shares.sum(axis=0), (clusters, name_of)))
    return csr_array(shares.T @ (incidence @ naming) - own_votes)


def _best_excess(beside: Matrix, sizes: Floats, frequencies: Floats) -> Floats:
    """For each base cluster, the most by which any name beside it exceeds its usual count."""
    cells, best = beside.tocoo(), np.zeros(len(sizes))
    np.maximum.at(best, cells.row, cells.data - sizes[cells.row] * frequencies[cells.col])
    return best


def _chance_deviation(incidence: Matrix, totals: Floats) -> float:
    """The standard deviation of the total excess if votes were drawn at random."""
    match = float(((totals / totals.sum()) ** 2).sum())
    n_votes = incidence.sum(axis=1)
    n_votes = n_votes[n_votes > 1]
    return float(np.sqrt(2 * match * (1 - match) * (n_votes / (n_votes - 1)).sum()))


def _is_uncontradicted(own_excess: Floats, best_excess: Floats, sizes: Floats) -> bool:
    """Whether few base clusters go with another name than their own, beyond sampling error."""
    contradiction = np.maximum(best_excess - own_excess - 2 * np.sqrt(sizes), 0)
    return bool(contradiction.sum() <= SETTINGS.most_contradiction * own_excess.sum())


def _is_no_coincidence(own_excess: Floats, best_excess: Floats, are_words: bool) -> bool:
    """A few columns may number their clusters alike by luck; they do not word them alike.

    Where sampling error may hide contradictions, the names must match in far more clusters.
    """
    is_best_match = own_excess.sum() >= (1 - SETTINGS.most_contradiction) * best_excess.sum()
    if is_best_match and are_words:
        return True
    deviations = SETTINGS.name_deviations if is_best_match else 2 * SETTINGS.name_deviations
    return bool(own_excess.sum() >= deviations * np.sqrt((own_excess**2).sum()))
