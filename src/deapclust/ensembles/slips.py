"""What kind of ensemble it is, judged by where the members slip from a rough partition."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust._base.compiling import kernel
from deapclust.ensembles.latent_classes import LatentClasses, fit_latent_classes
from deapclust.ensembles.settings import SETTINGS
from deapclust.partitions.collapsing import thin
from deapclust.partitions.sparse_votes import SparseVotes, owners, take_members
from deapclust.partitions.voting import tally


def judge_slips(
    votes: SparseVotes,
    counts: Ints,
    offsets: Ints,
    sizes: Ints,
    weights: Floats,
    typical: int,
    model: LatentClasses | None,
) -> tuple[float, float]:
    """How far the slips are shared, and how far the groups are unequal; each from 0 to 1.

    Without a `model`, the rough partition is grown from the member `typical`.
    """
    members = np.flatnonzero(weights)
    votes_a_row = sizes[weights[owners(offsets)] > 0].sum() / counts.sum()
    n_votes = max(SETTINGS.rough_votes, SETTINGS.rows_per_member * len(members))
    n_classes = int(offsets[typical + 1] - offsets[typical])
    n_rows = max(round(n_votes / votes_a_row), SETTINGS.rows_per_class * n_classes)
    rows, counts = thin(counts, n_rows)
    sample = votes.of_rows(rows)
    votes, offsets = take_members(sample, offsets, members)
    if model:
        classes = model.likeliest(sample)
    elif offsets[-1] * n_classes > SETTINGS.rough_cells:
        return 1.0, 1.0
    else:
        start = int(np.searchsorted(members, typical))
        model = _grow_classes(votes, counts, offsets, weights[members], start)
        classes = model.likeliest(votes)
    correlation = slip_correlation(votes, counts, offsets, classes)
    size_variance = np.log(sum_by(classes, counts, len(model.log_prior)) + 1).var()
    return (
        float(np.interp(correlation, SETTINGS.slip_correlations, [0, 1])),
        float(np.interp(size_variance, SETTINGS.size_variances, [0, 1])),
    )


def _grow_classes(
    votes: SparseVotes, counts: Ints, offsets: Ints, weights: Floats, member: int
) -> LatentClasses:
    member_of, first, stop = owners(offsets), int(offsets[member]), int(offsets[member + 1])
    table = tally(votes, counts, votes.labels_between(first, stop), (len(member_of), stop - first))
    start = table * (weights[member_of] / np.maximum(table.sum(axis=1), 1))[:, None]
    powers = weights / weights.mean()
    return fit_latent_classes(votes, counts, member_of, powers, start, steps=SETTINGS.rough_steps)


def slip_correlation(votes: SparseVotes, counts: Ints, offsets: Ints, classes: Labels) -> float:
    """The mean correlation between two members' co-memberships, inside the classes.

    It is near 0 if the members are independent given the classes, and 1 if they are all alike.
    """
    member_of, n_classes = owners(offsets), int(classes.max()) + 1
    table = tally(votes, counts, classes, (int(offsets[-1]), n_classes))
    observed = np.add.reduceat(table, offsets[:-1])
    shares = table / np.maximum(observed, 1)[member_of]
    by_chance = np.add.reduceat(shares**2, offsets[:-1])
    by_chance += (1 - by_chance) / np.maximum(observed - 1, 1)  # no row is paired with itself
    centres = shares - by_chance[member_of] / 2

    rows, drawn = thin(counts, SETTINGS.paired_rows)
    order = np.argsort(classes[rows], kind="stable")
    rows, drawn = rows[order], drawn[order]
    sizes = sum_by(classes[rows], drawn)
    covariance, variances = _sum_over_pairs(
        votes.of_rows(rows), drawn, classes[rows], sizes, member_of, centres
    )
    most = np.sqrt(variances).sum() ** 2 - variances.sum()
    return float(covariance / most) if most > 1e-9 else 0.0


@kernel
def _sum_over_pairs(
    votes: SparseVotes,
    counts: Ints,
    classes: Labels,
    sizes: Floats,
    member_of: Ints,
    centres: Floats,
) -> tuple[float, Floats]:
    """The sum of the members' covariances, and each one's variance. Rows are in order of class."""
    covariance, variances = 0.0, np.zeros(member_of[-1] + 1)
    vote_of = np.empty(len(variances), np.int64)
    for row, group in enumerate(classes):
        vote_of[:] = -1
        for place in range(votes.starts[row], votes.starts[row + 1]):
            vote_of[member_of[votes.clusters[place]]] = votes.clusters[place]
        other = row
        while other < len(classes) and classes[other] == group:
            partners = counts[other] if other > row else (counts[row] - 1) / 2
            weight = counts[row] * partners / sizes[group]
            total = squares = 0.0
            for place in range(votes.starts[other], votes.starts[other + 1]):
                theirs = votes.clusters[place]
                ours = vote_of[member_of[theirs]]
                if ours >= 0:
                    together = (ours == theirs) - centres[ours, group] - centres[theirs, group]
                    total += together
                    squares += together * together
                    variances[member_of[theirs]] += weight * together * together
            covariance += weight * (total * total - squares)
            other += 1
    return covariance, variances
