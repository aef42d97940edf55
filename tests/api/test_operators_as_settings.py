"""A parameter named as a slot replaces that operator."""

import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import tools

import deapclust as dc
from deapclust import custom_operators as ops
from tests.helpers import features_for, planted

LABELS, TRUTH = planted(n=60, noise=0.5)
STOP = dc.Stop(iterations=4)


def search(params, algorithm="ga", operators="memetic", stop=STOP, **options):
    return dc.consensus(LABELS, 5, algorithm, "ari", operators, params, stop=stop, **options)


@pytest.mark.parametrize(
    ("algorithm", "operators", "params"),
    [
        ("ga", "memetic", {"mate": "aligned_crossover", "mutate": ops.regroup_mutation}),
        ("ga", "memetic", {"refine": "full_local_search", "survive": "select_distinct_best"}),
        ("ga", "published", {"mate": "two_point_crossover", "mutate": "default"}),
        ("pso", "published", {"relink": "path_relinking", "improve": "one_pass_local_search"}),
        ("bco", "memetic", {"perturb": "shake_mutation"}),
    ],
)
def test_naming_the_operator_that_is_there_changes_nothing(algorithm, operators, params):
    named, usual = search(params, algorithm, operators), search({}, algorithm, operators)
    assert (named.logbook, named.work) == (usual.logbook, usual.work)


def test_none_switches_an_operator_off():
    idle = search({"mate": "none", "mutate": "none"}, operators="published")
    assert idle.logbook.select("nevals")[1:] == [0] * 4
    unrefined = search({"refine": "none", "mutate": "none", "mate": "none"})
    assert unrefined.logbook[0]["mean"] < search({}).logbook[0]["mean"]


def test_an_operator_gets_the_data_and_the_arguments_that_it_names():
    seen = []

    def flatten(individual, ensemble, rng, n_clusters, label):
        seen.append((len(ensemble), type(rng), n_clusters, label))
        return ([label] * len(individual),)  # a new list, with four empty clusters

    sizes = []
    options = {"callbacks": lambda run: sizes.extend(len(set(one)) for one in run.population)}
    params = {"mutate": flatten, "mutate.label": 2, "survive": lambda some, k: some[-k:]}
    result = search(params, operators="published", **options)
    assert set(seen) == {(60, np.random.Generator, 5, 2)}
    assert set(sizes) == {5}
    assert pickle.loads(pickle.dumps(result)).score == result.score


@pytest.mark.parametrize("k", [4, 6])
def test_an_operator_cannot_change_a_fixed_k(k):
    def resize(individual):
        individual[:], individual.n_clusters = np.arange(60) % k, k
        return (individual,)

    sizes = []
    search(
        {"mutate": resize, "survive": lambda some, k: some[-k:]},
        operators="published",
        callbacks=lambda run: sizes.extend(map(max, run.population)),
    )
    assert set(sizes) == {4}


def test_deaps_own_operators_follow_the_seed():
    def logbook(outer, seed):
        random.seed(outer)
        params = {"mate": tools.cxUniform, "mate.indpb": 0.5}
        return search(params, operators="published", random_state=seed).logbook

    assert logbook(1, 0) == logbook(2, 0) != logbook(1, 1)


def test_an_operator_pays_for_the_scores_that_it_asks_for():
    calls = []

    def greedy(individual, objective):
        for _ in range(40):
            calls.append(objective.score(individual.genes))
        return (individual,)

    result = search({"mutate": greedy, "population": 5}, "ga", "published", dc.Stop(work=100))
    assert result.work == 100
    assert 40 < len(calls) < 100


def test_kmeans_takes_operators_and_refuses_a_label_out_of_range():
    def fit(**params):
        model = dc.EvolutionaryKMeans(5, algorithm="gka", params=params, stop=STOP, random_state=0)
        return model.fit(features_for(TRUTH)).inertia_

    assert fit(lloyd="lloyd_steps") == fit() < fit(lloyd="none")
    with pytest.raises(dc.InputError, match="labels from 0 to n_clusters - 1"):
        fit(lloyd=lambda one, steps: ([5] * len(one),))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"relink": "path_relinking"}, "unknown parameter 'relink'; .* mate, mutate, survive"),
        ({"evaluate": "math.sqrt"}, "unknown parameter 'evaluate'"),
        ({"mate": "uniform"}, "'uniform' is no operator"),
        ({"mate": 3}, "3 is no operator"),
        ({"survive": "none"}, "is no operator"),
        ({"mate": "deap.tools.cxUniform"}, "missing a required argument: 'indpb'"),
        ({"mate": "deap.tools.cxOnePoint", "mate.indpb": 1}, "unexpected keyword"),
        ({"mate.indpb": 1}, "name one for mate"),
        ({"mutation.rate": 1}, "mutation"),
        ({"mate": "matching_crossover"}, "'problem'"),
        ({"mutate": lambda one: one}, "must return a tuple of 1"),
    ],
)
def test_a_mistake_is_named(params, message):
    with pytest.raises(dc.InputError, match=message):
        search(params)


def test_a_command_takes_an_operator_from_a_plugin(cli):
    pd.DataFrame(LABELS).add_prefix("run").to_csv("labels.csv", index=False)
    Path("mine.py").write_text(
        "def cross(first, second, word):\n    print(word)\n    return first, second"
    )
    options = ["--plugin", "mine.py", "--param", "mate=mine.cross", "--param", "mate.word=hello"]
    done = cli("combine", "labels.csv", "-k", 3, "--iterations", 3, "--out", "out.csv", *options)
    assert (done.status, set(done.out.split())) == (0, {"hello"})


def test_a_child_of_another_length_is_refused():
    with pytest.raises(dc.InputError, match="one for each gene"):
        dc.consensus(LABELS, 3, "ga", params={"mutate": lambda individual: ([1],)})
