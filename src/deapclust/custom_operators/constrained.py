"""Repair and local search for an ensemble that has `rules`."""

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust.constraints.colouring import colour, swap_chains
from deapclust.constraints.rules import Rules
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import weighted_shares
from deapclust.objectives import Objective
from deapclust.partitions import align
from deapclust.partitions.voting import sum_over_votes

# Steps for each cannot-link, before a repair starts over from the fallback.
REPAIR_EFFORT = 2
# A repair's rounds of moving groups back toward where they were.
REPAIR_ROUNDS = 2
# Linked and free rows take at most this many turns in one local search.
MOST_TURNS = 8


def obey(
    genes: Labels, k: int, ensemble: Ensemble, rules: Rules, min_size: int, rng: np.random.Generator
) -> None:
    """Meet every constraint, in place. The rows that move are those with the least to lose."""
    worth = rules.by_group(_worth(genes, k, ensemble, rules))
    clusters = colour(rules.groups, worth, min_size, REPAIR_EFFORT, rng)
    if clusters is None:
        if rules.fallback is None:
            return
        clusters = rules.clusters_of_groups(align(rules.fallback, genes, k))
    for _ in range(REPAIR_ROUNDS):
        swap_chains(rules.groups, clusters, worth, min_size)
    genes[:] = clusters[rules.constraints.group_of]


def descend_within(
    genes: Labels, objective: Objective, rules: Rules, rng: np.random.Generator, passes: int
) -> None:
    """Free rows move one by one, as ever. Linked ones move in chains that keep every pair."""
    is_linked = rules.constraints.is_linked
    of_free_rows = objective.holding(is_linked)
    for _ in range(min(passes, MOST_TURNS)):
        held = genes[is_linked]
        of_free_rows.descend(genes, rng, passes)
        genes[is_linked] = held
        if not is_linked.any() or not _move_chains(genes, objective, rules, rng):
            return


def _move_chains(
    genes: Labels, objective: Objective, rules: Rules, rng: np.random.Generator
) -> bool:
    """Swap chains by their promise, and keep as many as the exact score bears out."""
    if objective.scores_left < 3:
        return False
    worth = rules.by_group(objective.promise(genes, rng))
    objective.work += objective.n_clusters
    clusters, group_of = rules.clusters_of_groups(genes), rules.constraints.group_of
    path, is_end = swap_chains(rules.groups, clusters, worth, objective.min_size)
    if not len(path):
        return False
    rows, before = rules.genes_in(path), objective.counted_score(genes)
    may_stop = np.zeros(len(rows), np.bool_)
    may_stop[np.cumsum(rules.groups.sizes[path])[is_end] - 1] = True
    targets = clusters[group_of[rows]]
    n_steps = objective.best_step(genes, rows, targets, may_stop) + 1
    moved = genes.copy()
    moved[rows[:n_steps]] = targets[:n_steps]
    if objective.scores_left < 1:
        return False
    is_better = objective.sign * (objective.counted_score(moved) - before) > 1e-12 * abs(before)
    if is_better:
        genes[:] = moved
    return is_better


def _worth(genes: Labels, k: int, ensemble: Ensemble, rules: Rules) -> Floats:
    """A row would rather stay. After that it follows the guide and its base clusters."""
    shares = weighted_shares(ensemble, genes, k, ensemble.reliability.cluster_weights)
    worth, rows = sum_over_votes(ensemble.sparse_votes, shares), np.arange(len(genes))
    worth /= np.maximum(worth.sum(axis=1, keepdims=True), 1e-300)
    if rules.guide is not None:
        worth[rows, align(rules.guide, genes, k)] += 0.5
    worth[rows, genes] += 2
    return worth * ensemble.counts[:, None]
