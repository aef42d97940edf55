"""The search chooses k."""

import pickle
from unittest.mock import patch

import numpy as np
import pytest
from deap import base, creator, tools
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

import deapclust as dc
from deapclust import algorithms
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.custom_operators import merge_mutation, split_mutation
from tests.helpers import planted, same_partition

X, TRUTH = make_blobs(60, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)
# No base partition has the four groups.
LABELS = np.column_stack([TRUTH % 2, TRUTH // 2, np.digitize(X.sum(axis=1), [0, 8, 10, 18])])
SHORT = {"iterations": 2}


def toolbox_for(ks=range(2, 7), objective="silhouette", operators="memetic", **more):
    return dc.make_toolbox(dc.Ensemble(LABELS), ks, objective, operators, X=X, **more)


def k_of(individual):
    k = len(set(individual))
    assert set(individual) == set(range(k))
    assert getattr(individual, "n_clusters", k) == k
    return k


@pytest.fixture
def rows_class():
    with patch.dict(vars(creator)):
        creator.create("AcrossFitness", base.Fitness, weights=(1.0,))
        creator.create("AcrossRows", list, fitness=creator.AcrossFitness)
        yield creator.AcrossRows


def test_a_population_has_every_k_and_each_is_scored_at_its_own():
    toolbox = toolbox_for()
    population = toolbox.population(10)
    assert sorted(map(k_of, population)) == [2, 2, 3, 3, 4, 4, 5, 5, 6, 6]
    for one in population:
        assert toolbox.evaluate(one) == pytest.approx((silhouette_score(X, one.labels),), 1e-6)


def test_davies_bouldin_counts_no_unused_label_as_an_empty_cluster():
    toolbox, at_four = (toolbox_for(ks, "davies_bouldin") for ks in (range(2, 9), 4))
    assert toolbox.evaluate(list(2 * TRUTH)) == at_four.evaluate(list(TRUTH))
    assert toolbox.evaluate([0] * 60) > (1e6,)


def test_a_split_refines_and_a_merge_coarsens(rng):
    ensemble = dc.Ensemble(LABELS).uncollapsed()
    individual = dc.Individual([0] * 60)
    for k in range(2, 61):  # far beyond what the base partitions tell apart
        before = list(individual)
        split_mutation(individual, ensemble, rng)
        assert k_of(individual) == k == len(set(zip(before, individual, strict=True)))
    assert k_of(split_mutation(individual, ensemble, rng)[0]) == 60
    for k in range(59, 0, -1):
        before = list(individual)
        merge_mutation(individual, ensemble, rng)
        assert k_of(individual) == k == len(set(zip(before, individual, strict=True))) - 1


def test_the_slots_step_along_the_range_and_stop_at_its_ends():
    toolbox = toolbox_for([2, 3, 6])
    one = toolbox.individual(TRUTH % 2)
    assert [k_of(toolbox.split(one)[0]) for _ in range(3)] == [3, 6, 6]
    assert [k_of(toolbox.merge(one)[0]) for _ in range(3)] == [3, 2, 2]
    assert {k_of(toolbox.mutate(one)[0]) for _ in range(40)} == {2, 3, 6}


def test_mutate_follows_a_registered_split():
    toolbox, calls = toolbox_for(), []
    toolbox.register("split", lambda one: calls.append(one) or (one,))
    one = toolbox.individual(TRUTH % 2)
    assert {k_of(toolbox.mutate(one)[0]) for _ in range(20)} == {2}
    assert calls


@pytest.mark.parametrize("operators", ["memetic", "published"])
def test_every_slot_keeps_the_range_and_the_constraints(operators):
    known = {"must_link": [(0, 1)], "cannot_link": [(2, 3), (3, 4)], "min_size": 3}
    toolbox = toolbox_for(range(3, 6), "calinski_harabasz", operators, **known)
    made = [*toolbox.population(6), toolbox.scout(), toolbox.construct(0.5)]
    for first, second in zip(made[:8], made[2:8], strict=False):
        made += toolbox.mate(first.clone(), second.clone())
        made += toolbox.relink(first.clone(), second)
        made += toolbox.perturb(first.clone(), 0.3)
        for slot in (toolbox.mutate, toolbox.improve, toolbox.split, toolbox.merge):
            made += slot(first.clone())
    assert set(map(k_of, made)) == {3, 4, 5}
    for one in made:
        assert one[0] == one[1]
        assert one[2] != one[3] != one[4]
        assert np.bincount(one.genes).min() >= 3


@pytest.mark.parametrize("name", ["ga", "pso", "bco", "cro", "grasp", "annealing"])
def test_an_algorithm_reaches_a_k_that_no_start_has(name):
    toolbox = toolbox_for(objective="calinski_harabasz")
    starts = [toolbox.individual(LABELS[:, place % 2]) for place in range(6)]
    best, search = tools.HallOfFame(1), getattr(algorithms, name)
    settings = {"mutation": 1.0} if name in ("ga", "pso", "cro") else {}
    search(starts, toolbox, stop=dc.Stop(iterations=12), halloffame=best, **settings)
    assert same_partition(best[0].labels, TRUTH)
    assert k_of(best[0]) == 4


@pytest.mark.parametrize("name", ["aco", "mptaco"])
def test_ants_refuse_a_range(name):
    toolbox = toolbox_for()
    with pytest.raises(dc.InputError, match="one k"):
        getattr(algorithms, name)(toolbox.population(4), toolbox)


def test_lists_from_creator_differ_in_k_too(rows_class):
    toolbox = pickle.loads(pickle.dumps(toolbox_for()))
    starts = [rows_class(LABELS[:, place % 2].tolist()) for place in range(4)]
    (best, *_), _ = algorithms.ga(starts, toolbox, mutation=1.0, stop=dc.Stop(iterations=10))
    assert type(best) is rows_class
    assert same_partition(best, TRUTH)


@pytest.mark.parametrize(
    ("ks", "message"),
    [([], "no value"), (range(3), "at least 1"), ("auto", "'auto'"), (range(2, 10**12), "fewer")],
)
def test_a_toolbox_refuses_a_bad_range(ks, message):
    with pytest.raises(dc.InputError, match=message):
        toolbox_for(ks)


@pytest.mark.parametrize("name", ["silhouette", "calinski_harabasz", "dunn", "davies_bouldin"])
def test_an_index_chooses_the_k_of_its_best_score(name):
    found = dc.consensus(LABELS, range(1, 7), objective=name, X=X, params=SHORT)
    assert same_partition(found.labels, TRUTH)
    assert found.ks == [2, 3, 4, 5, 6]
    assert found.score == found.k_scan.table[name][4]
    assert found.k_scan.table["fit"].idxmax() == 4
    assert found.notes[0].startswith(f"Chose k = 4 from 2 to 6, by '{name}'.")
    assert found.notes[0].endswith("rule out k = 1.")


def test_the_estimator_gives_what_asking_for_the_chosen_k_would():
    far = np.vstack([X, X[:9] + 900])  # the silhouette prefers this coarse level
    fits = [dc.EnsembleClustering(k, objective="silhouette", params=SHORT) for k in ([2, 5], 2)]
    chosen, asked = (model.fit(far).result_ for model in fits)
    assert chosen.labels.tolist() == asked.labels.tolist()
    assert (chosen.seed, chosen.work) == (asked.seed, asked.work)
    assert chosen.partitions[5].nunique() == 5


def test_votes_do_not_choose_among_base_partitions_made_for_each_k():
    found = dc.EnsembleClustering(range(2, 6), objective="ari").fit(X).result_
    assert "ari" not in found.k_scan.table
    assert "ari" in dc.consensus(planted()[0], range(2, 6), objective="ari").k_scan.table


def test_a_users_function_may_declare_that_it_compares():
    def nearly_five(labels):
        return -abs(len(set(labels)) - 5.0)

    nearly_five.compares_across_k = True
    found = dc.consensus(LABELS, range(2, 7), objective=nearly_five, params=SHORT)
    assert (found.n_clusters, found.score) == (5, 0)


def test_values_of_k_that_cannot_be_met_are_left_out():
    options = {"objective": "calinski_harabasz", "X": X, "params": SHORT}
    assert dc.consensus(LABELS, range(2, 9), min_size=20, **options).ks == [2, 3]
    assert dc.consensus(TRUTH, range(2, 9), **options).ks == [2, 3, 4]
    with pytest.raises(dc.InputError, match="ask for fewer"):
        dc.consensus(TRUTH, range(5, 9), **options)


def test_a_front_keeps_to_the_range_where_the_base_partitions_are_coarse():
    options = {"algorithm": "nsga2", "objective": ("connectivity", "sse"), "params": SHORT}
    options["base"] = KMeans(4, random_state=0)
    # The four groups would beat any coarser partition on both.
    assert dc.EnsembleClustering([2, 3, 9], **options).fit(X).result_.n_clusters == 3
    with pytest.raises(dc.InputError, match="ask for fewer"):
        dc.EnsembleClustering([8, 9], **options).fit(X)


def test_a_users_algorithm_keeps_its_own_k():
    def three_groups(population, toolbox):
        assert len(set(map(k_of, population))) > 1
        population[0][:] = np.minimum(TRUTH, 2) * 2
        return population[:1], tools.Logbook()

    with patch.dict(ALGORITHMS):
        dc.register_algorithm("three_groups", three_groups)
        found = dc.consensus(LABELS, range(2, 7), "three_groups", "silhouette", X=X)
    assert found.n_clusters == 3
    assert same_partition(found.labels, np.minimum(TRUTH, 2))
    assert found.score == pytest.approx(silhouette_score(X, found.labels), 1e-6)


@pytest.mark.parametrize("objectives", [("connectivity", "sse"), ("ari", "ari_spread", "sse")])
def test_a_front_spans_k(objectives):
    found = dc.consensus(LABELS, range(2, 7), "nsga2", objectives, X=X, params={"iterations": 5})
    ks = {k_of(point.labels) for point in found.front}
    assert len(ks) > 2
    assert set(found.ks) == ks <= set(range(2, 7))
    assert found.n_clusters == k_of(found.labels)
    assert any(same_partition(point.labels, found.labels) for point in found.front)
