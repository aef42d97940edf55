"""Telling whether the columns of a label table mean the same thing by the same label."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints, Labels, Mask, sum_by
from deapclust._base.compiling import kernel
from deapclust.partitions.encoding import number_labels

# The test reads an even spread of rows that holds about this many votes.
SAMPLE_VOTES = 50_000
# Evidence counts from this many standard deviations.
SIGNIFICANT = 3.0
# Agreement with other names may reach this share of the agreement with the same name.
MOST_CONTRADICTION = 0.15


@dataclass(frozen=True)
class SharedNames:
    """The labels that the columns have in common.

    Attributes
    ----------
    names : tuple
        Each label that two columns gave to one row.
    of_cluster : ndarray
        For each base cluster, its label's place in `names`, or -1.
    """

    names: tuple[Hashable, ...]
    of_cluster: Ints

    def restricted_to(self, clusters: Mask) -> "SharedNames":
        return replace(self, of_cluster=self.of_cluster[clusters])


def find_shared_names(
    codes: Labels, labels: Sequence[Sequence[Hashable]], n_votes: Ints, usable: Mask
) -> SharedNames | None:
    """The common labels, if the usable columns plainly give like rows the same one.

    `labels[column][code]` is the label that a code stands for.
    """
    distinct = list(dict.fromkeys(chain(*labels)))
    name_of = number_labels(list(chain(*labels))).astype(np.int64)
    n_clusters = np.array([len(own) for own in labels])
    offsets = np.cumsum([0, *n_clusters])
    # One label for every row, or another for each, is no evidence even about names.
    is_trivial = (n_votes == len(codes)) & ((n_clusters == 1) | (n_clusters == n_votes))
    usable = usable & ~is_trivial
    sample = codes[:: max(1, n_votes.sum() // SAMPLE_VOTES)]

    independent = _without_copies(sample, labels, usable)
    are_words = not any(isinstance(label, int) for label in chain(*compress(labels, usable)))
    if not _names_agree(_incidence(sample, offsets, independent), n_clusters, name_of, are_words):
        return None
    is_common = _is_repeated_in_a_row(codes, offsets, usable, name_of)
    names = tuple(compress(distinct, is_common))
    return SharedNames(names, np.where(is_common, np.cumsum(is_common) - 1, -1)[name_of])


def _without_copies(sample: Labels, labels: Sequence[Sequence[Hashable]], usable: Mask) -> Mask:
    """A column shares its names with its copies anyway, so they count only if there is no other."""
    columns = np.flatnonzero(usable).tolist()
    distinct = {(sample[:, column].tobytes(), *labels[column]): column for column in columns}
    if len(distinct) < 2:
        return usable
    return np.isin(np.arange(len(usable)), list(distinct.values()))


def _names_agree(incidence: Any, n_clusters: Ints, name_of: Ints, are_words: bool) -> bool:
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
        own_excess.sum() > SIGNIFICANT * _chance_deviation(incidence, totals)
        and _is_uncontradicted(own_excess, best_excess, sizes)
        and _is_no_coincidence(own_excess, best_excess, are_words)
    )


@kernel
def _is_repeated_in_a_row(codes: Labels, offsets: Ints, usable: Mask, name_of: Ints) -> Mask:
    """For each name, whether two usable columns gave it to one row."""
    last_row = np.full(name_of.max() + 1, -1)
    is_repeated = np.zeros(len(last_row), np.bool_)
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            if usable[column] and codes[row, column] >= 0:
                name = name_of[offsets[column] + codes[row, column]]
                is_repeated[name] |= last_row[name] == row
                last_row[name] = row
    return is_repeated


def _incidence(sample: Labels, offsets: Ints, usable: Mask) -> Any:
    """The (rows, base clusters) incidence matrix of the rows that have two votes or more."""
    voted = (sample >= 0) & usable
    voted[voted.sum(axis=1) < 2] = False
    rows, columns = np.nonzero(voted)
    places = (rows, sample[rows, columns] + offsets[columns])
    return csr_array((np.ones(len(rows)), places), shape=(len(sample), offsets[-1]))


def _votes_beside(incidence: Any, name_of: Ints) -> Any:
    """For each (base cluster, name): over its rows, that name's share of the other votes."""
    clusters = np.arange(len(name_of))
    naming = csr_array((np.ones(len(name_of)), (clusters, name_of)))
    n_others = np.maximum(incidence.sum(axis=1) - 1, 1)
    shares = csr_array(incidence / n_others[:, None])
    own_votes = csr_array((shares.sum(axis=0), (clusters, name_of)))
    return csr_array(shares.T @ (incidence @ naming) - own_votes)


def _best_excess(beside: Any, sizes: Floats, frequencies: Floats) -> Floats:
    """For each base cluster, the most by which any name beside it exceeds its usual count."""
    cells, best = beside.tocoo(), np.zeros(len(sizes))
    np.maximum.at(best, cells.row, cells.data - sizes[cells.row] * frequencies[cells.col])
    return best


def _chance_deviation(incidence: Any, totals: Floats) -> float:
    """The standard deviation of the total excess if votes were drawn at random."""
    match = float(((totals / totals.sum()) ** 2).sum())
    n_votes = incidence.sum(axis=1)
    n_votes = n_votes[n_votes > 1]
    return float(np.sqrt(2 * match * (1 - match) * (n_votes / (n_votes - 1)).sum()))


def _is_uncontradicted(own_excess: Floats, best_excess: Floats, sizes: Floats) -> bool:
    """Whether few base clusters go with another name than their own, beyond sampling error."""
    contradiction = np.maximum(best_excess - own_excess - 2 * np.sqrt(sizes), 0)
    return bool(contradiction.sum() <= MOST_CONTRADICTION * own_excess.sum())


def _is_no_coincidence(own_excess: Floats, best_excess: Floats, are_words: bool) -> bool:
    """A few columns may number their clusters alike by luck; they do not word them alike.

    Where sampling error may hide contradictions, the names must match in far more clusters.
    """
    is_best_match = own_excess.sum() >= (1 - MOST_CONTRADICTION) * best_excess.sum()
    if is_best_match and are_words:
        return True
    deviations = SIGNIFICANT if is_best_match else 2 * SIGNIFICANT
    return bool(own_excess.sum() >= deviations * np.sqrt((own_excess**2).sum()))
