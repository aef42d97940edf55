"""First populations."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.limits import check_full_table
from deapclust.custom_operators import documented
from deapclust.custom_operators.linkage import average_linkage
from deapclust.custom_operators.repair import keep_largest, repair
from deapclust.custom_operators.spectral import spectral_cut
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.sampling import enough_rows, sample_rows
from deapclust.ensembles.support import extend_by_votes, place_by_votes
from deapclust.objectives import Objective
from deapclust.partitions import Individual, align
from deapclust.partitions.sparse_votes import SparseVotes

# Linkage holds a square matrix of this many rows.
START_ROWS = 1500
# A spectral cut costs the cube of k, so it is made up to this many clusters.
MOST_SPECTRAL = 300
# More random seeds than this leave many clusters without one. A member is then the better start,
# and better than a second linkage.
MOST_SEEDS = 100


@documented.start
def published_population(
    n: int, objective: Objective, rng: np.random.Generator
) -> list[Individual]:
    """The paper's start: each gene copies an aligned base partition or is random, all alike."""
    k = objective.n_clusters
    members = aligned_members(objective.ensemble, k)
    return [feasible_individual(mix_members(members, k, rng), objective, rng) for _ in range(n)]


def mix_members(members: Labels, n_clusters: int, rng: np.random.Generator) -> Labels:
    n_rows, n_members = members.shape
    source = rng.integers(n_members + 1, size=n_rows)
    copied = members[np.arange(n_rows), source % n_members]
    at_random = (source == n_members) | (copied < 0)
    return np.where(at_random, rng.integers(n_clusters, size=n_rows, dtype=np.int32), copied)


def aligned_members(ensemble: Ensemble, n_clusters: int) -> Labels:
    """All members' labels, (rows, members), renamed after the one with nearest to k clusters."""
    check_full_table(len(ensemble), ensemble.n_members)
    nearest = int(np.abs(ensemble.n_clusters_of_members - n_clusters).argmin())
    reference = keep_largest(ensemble.member_labels(nearest), n_clusters, ensemble)
    return np.column_stack(
        [
            align(ensemble.member_labels(member), reference, n_clusters, ensemble.counts)
            for member in range(ensemble.n_members)
        ]
    )


@documented.start
def memetic_population(n: int, objective: Objective, rng: np.random.Generator) -> list[Individual]:
    """A few good partitions, by shared names, linkage and a spectral cut; then random ones.

    A validity index brings starts of its own, from the features. The best of them come first, and
    fill at most half of the places.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import memetic_population
    >>> labels = [[0, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]
    >>> toolbox = dc.make_toolbox(dc.Ensemble(labels), 2)
    >>> population = memetic_population(4, toolbox.objective, toolbox.rng)
    >>> population[0] == toolbox.individual([0, 0, 0, 1, 1, 1])
    True
    """
    own = objective.propose_starts(rng)
    own.sort(key=lambda genes: -objective.sign * objective.counted_score(genes))
    starts = chain(own[: (n + 1) // 2], _starts(objective.ensemble, objective.n_clusters, rng))
    return [feasible_individual(genes, objective, rng) for genes in islice(starts, n)]


def random_start(
    ensemble: Ensemble, n_clusters: int, rng: np.random.Generator, sharpness: float = 2.0
) -> Labels:
    """Grow k clusters from k random rows, each likely to be unlike the earlier ones."""
    weights, uniform = ensemble.reliability.cluster_weights.copy(), rng.random(n_clusters)
    genes = _draw_seeds(ensemble.sparse_votes, ensemble.counts, weights, uniform, float(sharpness))
    place_by_votes(ensemble, genes, n_clusters)
    return genes


@kernel
def _draw_seeds(
    votes: SparseVotes, counts: Ints, weights: Floats, uniform: Floats, sharpness: float
) -> Labels:
    """A row's distance is the weight of its base clusters that hold no seed. `weights` is spent."""
    genes, distances = np.full(len(counts), -1, np.int32), np.zeros(len(counts))
    ends = np.empty(len(counts))
    for cluster, draw in enumerate(uniform):
        farthest, total = 1e-300, 0.0
        for row in range(len(counts)):
            distance = 0.0
            for place in range(votes.starts[row], votes.starts[row + 1]):
                distance += weights[votes.clusters[place]]
            distances[row], farthest = distance, max(farthest, distance)
        for row in range(len(counts)):
            base = distances[row] / farthest + 1e-3
            odds = base * base if sharpness == 2 else base**sharpness  # a power is slow
            total += (genes[row] < 0) * counts[row] * odds
            ends[row] = total
        seed = 0
        while ends[seed] <= draw * total and seed < len(ends) - 1:
            seed += 1
        genes[seed] = cluster
        for place in range(votes.starts[seed], votes.starts[seed + 1]):
            weights[votes.clusters[place]] = 0
    return genes


def _starts(ensemble: Ensemble, n_clusters: int, rng: np.random.Generator) -> Iterator[Labels]:
    def on_sample(cut: Callable[[Ensemble], Labels], size: int = START_ROWS) -> Labels:
        rows, sample = sample_rows(ensemble, size, rng)
        return extend_by_votes(ensemble, rows, cut(sample), n_clusters)

    if ensemble.rules and ensemble.rules.guide is not None:
        yield keep_largest(ensemble.rules.guide, n_clusters, ensemble)
    if ensemble.likeliest_names is not None:
        yield keep_largest(ensemble.likeliest_names, n_clusters, ensemble)
    if n_clusters <= MOST_SEEDS:
        yield on_sample(lambda s: average_linkage(s, n_clusters, s.reliability.cluster_trust))
    if 2 * n_clusters <= START_ROWS:
        yield on_sample(lambda s: average_linkage(s, n_clusters, s.reliability.cluster_weights))
    if n_clusters <= MOST_SPECTRAL:
        size = max(START_ROWS, enough_rows(ensemble))
        yield on_sample(lambda s: spectral_cut(s, n_clusters, rng), size)
    while True:
        if n_clusters <= MOST_SEEDS:
            yield random_start(ensemble, n_clusters, rng)
        else:
            member = ensemble.member_labels(ensemble.draw_member(rng))
            yield keep_largest(member, n_clusters, ensemble)


def feasible_individual(
    genes: Labels, objective: Objective, rng: np.random.Generator
) -> Individual:
    return repair(objective.individual(genes), objective.ensemble, rng, objective.min_size)[0]
