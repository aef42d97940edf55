"""Putting an ensemble under constraints, and learning the partition that its pairs point to."""

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust._base.limits import check_row_table
from deapclust._base.threads import reproducibly
from deapclust.constraints.constraints import Constraints
from deapclust.constraints.feasibility import meet_constraints
from deapclust.constraints.rules import Rules
from deapclust.custom_operators.initialisation import memetic_population
from deapclust.custom_operators.local_search import full_local_search
from deapclust.custom_operators.regrouping import merge_down, open_spares, regroup_mutation
from deapclust.custom_operators.repair import keep_largest
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.propagation import PairModel
from deapclust.ensembles.sampling import enough_rows, sample_rows
from deapclust.ensembles.support import extend_by_votes
from deapclust.objectives import Objective
from deapclust.objectives.information import Information
from deapclust.partitions.individual import spread

# A consensus is regrouped this many times with the pairs in mind.
REGROUPINGS = 8
# It is found on about this many rows, with this many starts and mutations.
START_ROWS, STARTS, MUTATIONS = 10_000, 4, 80
# More pairs than this teach little more.
MOST_PAIRS = 20_000
# The score's worth in nats of evidence. One pair gives up to 5, so it can settle a close choice
# between two partitions, but cannot join two clusters that the ensemble keeps well apart.
SCORE_WORTH = 40.0


def constrain(
    ensemble: Ensemble, constraints: Constraints, n_clusters: int, rng: np.random.Generator
) -> Ensemble:
    """The ensemble with a gene for each row, and with `rules` that the operators obey."""
    bound = ensemble.with_a_gene_for(constraints.is_linked)
    rows, guide = np.flatnonzero(bound.row_of >= 0), None
    of_genes = constraints.of_rows(rows)
    of_genes.check_counts(n_clusters)
    check_row_table(len(bound), n_clusters)
    if constraints.has_pairs and 1 < n_clusters <= ensemble.n_distinct_rows:
        genes = learn_guide(ensemble, constraints, n_clusters, rng)
        guide = spread(genes, ensemble.row_of[rows]).clip(0)
    fallback = meet_constraints(of_genes, n_clusters, guide, rng)[of_genes.group_of]
    bound.rules = Rules(of_genes, bound.counts, guide, fallback)
    return bound


def learn_guide(
    ensemble: Ensemble, constraints: Constraints, n_clusters: int, rng: np.random.Generator
) -> Labels:
    """Of a few consensuses, as they are and as the pairs pull them, the likeliest."""
    pairs = ensemble.row_of[np.concatenate([constraints.must_link, constraints.cannot_link])]
    used = rng.permutation(np.flatnonzero((pairs >= 0).all(axis=1)))[:MOST_PAIRS]
    model = PairModel(ensemble, pairs[used], used < len(constraints.must_link))
    objective = Information(ensemble, n_clusters).unpenalised()

    def as_it_is(genes: Labels) -> tuple[Labels, float]:
        return genes, model.surprise(genes, n_clusters)

    def cost(candidate: tuple[Labels, float]) -> float:
        genes, loss = candidate
        return loss - SCORE_WORTH * objective.score(genes)

    def merge_gains(genes: Labels) -> Floats:
        return SCORE_WORTH * objective.merge_deltas(genes) + model.merge_evidence(genes)

    def regrouped(genes: Labels) -> Labels:
        genes = genes.copy()
        open_spares(genes, n_clusters, objective, rng)
        merge_down(genes, n_clusters, merge_gains, 1.0)
        return genes

    with reproducibly():
        free = _free_consensus(ensemble, n_clusters, rng)
        member = keep_largest(ensemble.member_labels(model.best_member()), n_clusters, ensemble)
        regrouping = min((as_it_is(regrouped(free)) for _ in range(REGROUPINGS)), key=cost)
        starts = [as_it_is(free), as_it_is(member), regrouping]
        pulled = [model.fit(genes, n_clusters) for genes, _ in starts]
    return min(starts + pulled, key=cost)[0]


def _free_consensus(ensemble: Ensemble, k: int, rng: np.random.Generator) -> Labels:
    """What an iterated local search finds without the constraints."""
    rows, sample = sample_rows(ensemble, max(START_ROWS, 50 * k, enough_rows(ensemble)), rng)
    objective = Information(sample, k)
    best = objective.individual(quick_consensus(objective, rng, STARTS))
    best_score = objective.score(best.genes)
    for _ in range(MUTATIONS):
        (mutant,) = regroup_mutation(best.clone(), objective, rng)
        full_local_search(mutant, objective, rng)
        if (score := objective.score(mutant.genes)) > best_score:
            best, best_score = mutant, score
    return extend_by_votes(ensemble, rows, best.genes, k)


def quick_consensus(objective: Objective, rng: np.random.Generator, n_starts: int = 2) -> Labels:
    """The genes of the best of a few improved starts."""
    starts = [
        full_local_search(start, objective, rng)[0].genes
        for start in memetic_population(n_starts, objective, rng)
    ]
    return max(starts, key=lambda genes: objective.sign * objective.score(genes))
