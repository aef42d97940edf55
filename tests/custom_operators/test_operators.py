from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

from deapclust import Ensemble, Individual, InputError
from deapclust import custom_operators as ops
from deapclust.custom_operators.linkage import average_linkage
from deapclust.custom_operators.regrouping import merge_down
from deapclust.custom_operators.spectral import spectral_cut
from deapclust.objectives import make_objective
from tests.helpers import ALL_OBJECTIVES, features_for, planted, same_partition, seeds


def test_published_start_copies_aligned_members_or_draws_at_random(rng):
    labels, _ = planted(n=3000, members=3, noise=0)
    objective = make_objective("ari", Ensemble(labels).uncollapsed(), 3)
    for individual in ops.published_population(3, objective, rng):
        kept = sum(np.bincount(individual.genes[labels[:, 0] == c]).max() for c in range(3))
        assert kept / 3000 == pytest.approx(3 / 4 + 1 / 4 / 3, abs=0.03)


def test_memetic_start_leads_with_good_partitions(rng):
    labels, truth = planted(n=4000, k=6, members=12, noise=0.3)
    population = ops.memetic_population(8, make_objective("ari", Ensemble(labels), 6), rng)
    assert [len(set(individual)) for individual in population] == [6] * 8
    assert min(adjusted_rand_score(truth, one.labels) for one in population[:3]) > 0.9


@given(seeds)
def test_linkage_equals_scipys_on_the_uncollapsed_rows(seed):
    ensemble = Ensemble(planted(n=40, members=6, noise=0.3, seed=seed)[0])
    weights = np.random.default_rng(seed).random(ensemble.n_base_clusters)
    votes = ensemble.votes[ensemble.row_of]
    similarity = ((votes[:, None] == votes[None]) * weights[votes]).sum(axis=2)
    distances = (6 - similarity) * (votes[:, None] != votes[None]).any(axis=2)
    expected = cut_tree(linkage(squareform(distances, checks=False), "average"), 3)[:, 0]
    assert same_partition(average_linkage(ensemble, 3, weights)[ensemble.row_of], expected)


def test_spectral_cut_finds_the_graphs_parts(rng):
    _, truth = planted(n=200, k=4)
    ensemble = Ensemble(truth[:, None] * 3 + rng.integers(3, size=(200, 5)))
    assert same_partition(spectral_cut(ensemble, 4, rng)[ensemble.row_of], truth)


@given(seeds)
def test_two_point_crossover_swaps_one_stretch(seed):
    parents = Individual([0] * 12, 2), Individual([1] * 12, 2)
    first, second = ops.two_point_crossover(*parents, np.random.default_rng(seed))
    assert (first.genes + second.genes == 1).all()
    assert np.abs(np.diff([0, *first, 0])).sum() == 2


def test_aligned_crossover_of_one_partition_under_two_names_changes_nothing(rng):
    ensemble = Ensemble(planted()[0])
    genes = rng.integers(3, size=len(ensemble))
    children = ops.aligned_crossover(
        Individual(genes, 3), Individual((genes + 1) % 3, 3), ensemble, rng
    )
    assert children[0] == children[1] == Individual(genes, 3)


def test_aligned_crossover_takes_base_clusters_whole(rng):
    groups = np.arange(200) % 20
    ensemble = Ensemble(groups).uncollapsed()
    mother = np.arange(200) // 100
    father = np.where(np.arange(200) < 40, 1, mother)
    child, _ = ops.aligned_crossover(Individual(mother, 2), Individual(father, 2), ensemble, rng)
    assert np.array_equal(child.genes[:20], child.genes[20:40])
    assert 0 < child.genes[:20].sum() < 20


@given(seeds)
def test_published_mutation_changes_one_gene(seed):
    (mutant,) = ops.relabel_mutation(Individual([1] * 9, 3), np.random.default_rng(seed))
    assert sorted(mutant) in ([0] + [1] * 8, [1] * 8 + [2])


@given(seeds)
def test_merge_split_opens_a_base_cluster_and_merges_two_clusters(seed):
    groups = np.arange(120) % 12
    before = groups // 3
    ensemble, rng = Ensemble(groups).uncollapsed(), np.random.default_rng(seed)
    (mutant,) = ops.merge_split_mutation(Individual(before, 4), ensemble, rng)
    assert sorted(np.bincount(mutant.genes)) in ([10, 30, 30, 50], [10, 20, 30, 60])


@given(seeds)
def test_repair_leaves_exactly_k_clusters(seed):
    rng = np.random.default_rng(seed)
    ensemble = Ensemble(planted(n=30)[0]).uncollapsed()
    genes = rng.integers(rng.integers(1, 9), size=30)
    (repaired,) = ops.repair(Individual(genes, 4), ensemble, rng, min_size=3)
    sizes = np.bincount(repaired.genes)
    assert (len(sizes), sizes.min() >= 3) == (4, True)
    if genes.max() < 4:
        needed = np.maximum(3 - np.bincount(genes, minlength=4), 0).sum()
        assert (repaired.genes != genes).sum() == needed


@pytest.mark.parametrize("name", ALL_OBJECTIVES)
def test_local_searches_improve_and_invalidate(name, rng):
    labels, truth = planted(noise=0.4)
    objective = make_objective(name, Ensemble(labels), 3, features_for(truth), truth)
    start = objective.individual(rng.integers(3, size=len(objective.ensemble)))
    start.fitness.values = objective.evaluate(start)
    (once,) = ops.one_pass_local_search(deepcopy(start), objective, rng)
    (fully,) = ops.full_local_search(deepcopy(once), objective, rng)
    scores = [objective.sign * objective.score(one.genes) for one in (start, once, fully)]
    assert scores[0] < scores[1] <= scores[2]
    assert not once.fitness.valid


def test_an_operator_refuses_another_ensembles_individual(rng):
    with pytest.raises(InputError, match="do not fit"):
        ops.merge_split_mutation(Individual([0, 1, 2], 3), Ensemble(planted()[0]), rng)


def test_selections(rng):
    population = [Individual(genes, 2) for genes in ([0, 1, 1], [0, 0, 1], [1, 1, 0], [0, 1, 0])]
    for individual, value in zip(population, [1, 3, 3, 2], strict=True):
        individual.fitness.values = (value,)

    def values(chosen):
        return [one.fitness.values[0] for one in chosen]

    assert values(ops.select_best(population, 3)) == [3, 3, 2]
    assert values(ops.select_distinct_best(population, 4)) == [3, 2, 1]
    assert np.mean(values(ops.select_tournament(population, 500, rng))) == pytest.approx(
        2.86, abs=0.06
    )


@pytest.mark.parametrize("name", ["information", "ari", "vi"])
def test_merging_down_rejoins_the_pieces_of_each_cluster(name, rng):
    labels, truth = planted(n=300, k=4, members=8, noise=0.1)
    objective = make_objective(name, Ensemble(labels).uncollapsed(), 4)
    genes = (3 * truth + rng.integers(3, size=300)).astype(np.int32)
    merge_down(genes, 4, objective.merge_deltas, objective.sign)
    assert same_partition(genes, truth)


def test_regrouping_finds_the_cheapest_two_clusters_to_keep_merged(rng):
    labels, _ = planted(n=300, k=4, members=8, noise=0)
    objective = make_objective("ari", Ensemble(labels), 3)
    sizes = objective.ensemble.counts
    worst = np.argsort(-sizes).argsort().clip(1) - 1  # the two largest share a cluster
    best = np.argsort(sizes).argsort().clip(1) - 1
    children = [
        ops.regroup_mutation(objective.individual(worst), objective, rng)[0] for _ in range(9)
    ]
    assert objective.individual(best) in children
