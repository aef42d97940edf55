"""A plain DEAP loop, once registered, is seeded, obeys a Stop and leaves a curve."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from deap import algorithms, tools
from sklearn.metrics import adjusted_rand_score

import deapclust as dc
from deapclust.algorithms.registry import ALGORITHMS, KMEANS_ALGORITHMS
from deapclust.experiments import run_study
from deapclust.objectives import OBJECTIVES
from tests.algorithms.habits import converted, created
from tests.helpers import features_for, mean_over_members, planted

LABELS, TRUTH = planted(n=60, noise=0.5)


def wrapped(population, toolbox, generations=1000):
    return algorithms.eaSimple(population, toolbox, 0.5, 0.5, generations, verbose=False)


def by_hand(population, toolbox):
    """It never ends, and knows neither `toolbox.map` nor our class."""
    (best,) = converted(population[:1], "list")
    best.fitness.values = toolbox.evaluate(best)
    while True:
        (child,) = tools.mutUniformInt(toolbox.clone(best), 0, 2, 0.02)
        child.fitness.values = toolbox.evaluate(child)
        best = max(best, child, key=lambda one: one.fitness)


def with_own_map(population, toolbox):
    with ThreadPoolExecutor(2) as pool:
        toolbox.register("map", pool.map)
        toolbox.decorate("evaluate", tools.DeltaPenalty(lambda one: True, 0))
        return wrapped(population, toolbox)


def deaf(population, toolbox, **kwargs):
    """It takes every option, obeys none, and keeps a logbook without counts."""
    population, _ = wrapped(population, toolbox)
    logbook = tools.Logbook()
    logbook.record(best=1.0)
    return population, logbook


def by_score(population, toolbox, stop=None):
    """It goes round the toolbox's `evaluate`, and never ends."""
    best, score = list(population[0]), toolbox.objective.score(population[0].genes)
    while True:
        (genes,) = tools.mutUniformInt(list(best), 0, 2, 0.02)
        score, best = max((score, best), (toolbox.objective.score(np.array(genes)), genes))


LOOPS = {
    "bare": algorithms.eaMuPlusLambda,
    "comma": algorithms.eaMuCommaLambda,
    "partial": partial(algorithms.eaMuPlusLambda, mu=8, lambda_=8, cxpb=0.5, mutpb=0.5, ngen=999),
    "wrapped": wrapped,
    "by_hand": by_hand,
    "deaf": deaf,
    "by_score": by_score,
    "with_own_map": with_own_map,
}


@pytest.fixture(autouse=True)
def registered():
    with patch.dict(ALGORITHMS), patch.dict(KMEANS_ALGORITHMS):
        for name, loop in LOOPS.items():
            dc.register_algorithm(name, loop)
        yield


def search(name, objective="ari", params=(), **options):
    params = {"population": 8, **dict(params)}
    return dc.consensus(LABELS, 3, name, objective, "published", params, **options)


@pytest.mark.parametrize("name", LOOPS)
def test_each_limit_holds(name, capsys):
    result = search(name, stop=dc.Stop(iterations=7))
    best = result.logbook.select("best")
    assert result.logbook.select("gen") == list(range(8))
    assert best == sorted(best)
    assert best[0] < best[-1] == pytest.approx(result.score)
    assert search(name, params={"iterations": 7, "stagnation": 0}).logbook == result.logbook
    assert len(search(name, stop=dc.Stop(seconds=1e-9)).logbook) == 1
    for limit in (1, 37):
        spent = search(name, stop=dc.Stop(evaluations=limit))
        assert sum(spent.logbook.select("nevals")) == limit
        assert spent.work == limit
    stalled = search(name, stop=dc.Stop(stagnation=2)).logbook.select("best")
    assert stalled[-3] == stalled[-1]
    ended = search(name, stop=dc.Stop(iterations=9), callbacks=[lambda run: run.iteration == 2])
    assert len(ended.logbook) == 3
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", LOOPS)
def test_the_seed_alone_decides_and_the_global_state_is_kept(name):
    def logbook(outer, seed):
        with dc.seeded(outer):
            before = random.getstate()
            result = search(name, stop=dc.Stop(iterations=4), random_state=seed)
            assert random.getstate() == before
        return result.logbook

    assert logbook(1, 0) == logbook(2, 0) != logbook(1, 1)


def test_a_loop_with_its_own_end_runs_to_it_and_keeps_its_statistics():
    stats = tools.Statistics(len)
    stats.register("genes", max)
    loop = partial(algorithms.eaSimple, cxpb=0.0, mutpb=0.0, ngen=250, stats=stats)
    dc.register_algorithm("long", loop)
    logbook = search("long").logbook
    assert logbook.select("genes") == [60] * 251
    assert len(set(logbook.select("best"))) == 1


def test_a_loop_may_call_its_own_setting_iterations():
    dc.register_algorithm("twice", lambda pop, box, iterations=2: wrapped(pop, box, 2 * iterations))
    assert len(search("twice", params={"iterations": 3}).logbook) == 7


def test_an_argument_without_a_default_is_named():
    with pytest.raises(dc.InputError, match="'width' needs a default"):
        dc.register_algorithm("needy", lambda population, toolbox, width: None)


def test_a_stopped_loop_gives_the_front_of_all_that_it_evaluated():
    result = search("bare", ("ari", "ari_spread"), stop=dc.Stop(iterations=5))
    scores = np.array([point.scores for point in result.front])
    assert len(scores) > 1
    assert (np.diff(scores, axis=0) < 0).all()
    assert scores[0, 0] == pytest.approx(result.logbook[-1]["best"])


def test_a_loop_solves_kmeans():
    dc.register_algorithm("plus", algorithms.eaMuPlusLambda, task="kmeans")
    model = dc.EvolutionaryKMeans(5, algorithm="plus", stop=dc.Stop(iterations=3))
    model.fit(features_for(TRUTH))
    assert model.logbook_.select("best")[3:] == [pytest.approx(model.inertia_)]


def test_a_study_of_a_loop_repeats(cli):
    np.savetxt("labels.csv", LABELS, "%d", ",", header=",".join("abcdefgh"), comments="")
    study = {"task": "combine", "datasets": "labels.csv", "k": 3, "runs": 2, "algorithms": "mine"}
    study |= {"operators": "published", "stop": {"iterations": 3}}

    def runs(out, stats):  # as in two processes, the statistics are not one object
        with patch.dict(ALGORITHMS):
            dc.register_algorithm("mine", partial(algorithms.eaMuPlusLambda, stats=stats))
            return run_study(study, out, n_jobs=1).runs

    first, second = map(runs, "ab", [tools.Statistics(), tools.Statistics()])
    assert first["performance"].tolist() == second["performance"].tolist()
    assert first["iterations"].tolist() == [3, 3]


def restarts(population, toolbox, **options):
    while True:
        dc.algorithms.ga(toolbox.population(5), toolbox, stop=dc.Stop(iterations=2))


def twice(population, toolbox, **options):
    dc.algorithms.annealing(population, toolbox, **options | {"stop": dc.Stop(evaluations=30)})
    return dc.algorithms.ga(toolbox.population(8), toolbox, **options)


def thorough(population, toolbox, **options):
    """Each of its evaluations asks for three of ours."""
    ours = toolbox.evaluate
    toolbox.register("evaluate", lambda one: max(ours(one) for _ in range(3)))
    return dc.algorithms.ga(population, toolbox, **options)


def on_a_copy(population, toolbox):
    return wrapped(population, deepcopy(toolbox))


def on_copied_parts(population, toolbox):
    evaluate, objective = deepcopy([toolbox.evaluate, toolbox.objective])
    for one in population * 50:
        one.fitness.values = max(evaluate(one), objective.evaluate(one))


@pytest.mark.parametrize(
    ("loop", "slack"),
    [(restarts, 0), (twice, 0), (thorough, 16), (on_a_copy, 0), (on_copied_parts, 0)],
)
@pytest.mark.parametrize("limit", ["evaluations", "work"])
def test_the_runs_inside_a_loop_share_one_budget(loop, slack, limit, monkeypatch):
    calls, score = [], OBJECTIVES["ari"].counted_score
    monkeypatch.setattr(OBJECTIVES["ari"], "counted_score", lambda *a: calls.append(1) or score(*a))
    dc.register_algorithm("mine", loop)
    result = search("mine", stop=dc.Stop(**{limit: 100}))
    assert 100 <= result.work <= 100 + slack
    assert sum(result.logbook.select("nevals")) == result.work == len(calls) - 1  # and the check
    assert result.logbook[-1]["best"] == pytest.approx(result.score)


def test_a_loop_that_scores_elsewhere_cannot_enter_at_equal_work():
    def elsewhere(population, toolbox):
        return wrapped(population, dc.make_toolbox(toolbox.ensemble, 3, "ari", "published"), 2)

    dc.register_algorithm("mine", elsewhere)
    with pytest.raises(dc.InputError, match="work cannot be limited"):
        search("mine", stop=dc.Stop(work=10))


def test_individuals_that_come_back_unscored_are_paid_for():
    dc.register_algorithm("mine", lambda _, toolbox: (toolbox.population(500), None))
    assert search("mine", stop=dc.Stop(evaluations=20)).work == 20


def plain_ga(population, toolbox):
    return dc.algorithms.ga(population, toolbox)


def passing_on(function):
    return lambda population, toolbox, **options: function(population, toolbox, **options)


class CalledObject:
    def __call__(self, population, toolbox, search=dc.algorithms.ga):
        return search(population=population, toolbox=toolbox)


def importing_late(population, toolbox):
    from deapclust.algorithms import ga

    return ga(population, toolbox)


@pytest.mark.parametrize("stop", [None, dc.Stop(work=400)])
@pytest.mark.parametrize(
    ("name", "wrapper"),
    [
        ("ga", plain_ga),
        ("ga", dc.algorithms.ga),
        ("ga", lambda population, toolbox: plain_ga(population, toolbox)),
        ("ga", CalledObject()),
        ("ga", importing_late),
        *((name, passing_on(ALGORITHMS[name].function)) for name in ("ga", "cro1", "bco", "nsga2")),
    ],
)
def test_a_wrapper_that_changes_nothing_is_the_algorithm_itself(name, wrapper, stop):
    dc.register_algorithm("mine", wrapper)
    mine, ours = (dc.consensus(LABELS, 5, each, stop=stop) for each in ("mine", name))
    assert (mine.logbook, mine.work, mine.score) == (ours.logbook, ours.work, ours.score)


@pytest.mark.parametrize("name", ["memetic", "mptaco", "kmeans"])
def test_so_is_a_wrapper_in_kmeans(name):
    dc.register_algorithm("mine", passing_on(KMEANS_ALGORITHMS[name].function), task="kmeans")
    options = {"stop": dc.Stop(work=300), "random_state": 0}
    models = (dc.EvolutionaryKMeans(5, algorithm=each, **options) for each in ("mine", name))
    mine, ours = (model.fit(features_for(TRUTH)).logbook_ for model in models)
    assert mine == ours


def test_a_wrapper_has_the_parameters_that_it_does_not_set():
    def mine(population, toolbox, **options):
        return dc.algorithms.ga(population, toolbox, mutation=0.3, **options)

    dc.register_algorithm("mine", mine)
    ours = search("ga", params={"crossover": 0.2, "mutation": 0.3, "iterations": 5})
    assert search("mine", params={"crossover": 0.2, "iterations": 5}).logbook == ours.logbook
    with pytest.raises(dc.InputError, match="unknown parameter 'mutation'"):
        search("mine", params={"mutation": 1})


def test_a_namesake_of_one_of_ours_is_no_wrapper():
    theirs = SimpleNamespace(ga=wrapped)
    dc.register_algorithm("mine", lambda population, toolbox: theirs.ga(population, toolbox))
    with pytest.raises(dc.InputError, match="unknown parameter 'crossover'"):
        search("mine", params={"crossover": 0.2})


def test_a_loop_must_return_its_population_and_a_logbook():
    dc.register_algorithm("mine", lambda population, toolbox: population)
    with pytest.raises(dc.InputError, match=r"must return \(population, logbook\)"):
        search("mine")


def test_the_wrong_way_is_refused_though_only_genes_are_scored():
    def wrong(population, toolbox):
        population = converted(population, "list", scale=-1)
        for one in population:
            one.fitness.values = (toolbox.objective.score(np.array(one)),)
        return population, None

    dc.register_algorithm("wrong", wrong)
    with pytest.raises(dc.InputError, match="the objective is minimised"):
        dc.consensus(LABELS, 3, "wrong", "davies_bouldin", X=features_for(TRUTH))


@pytest.mark.parametrize("search", [dc.algorithms.ga, wrapped, None])
def test_a_fitness_that_points_the_wrong_way_is_refused(search):
    def wrong(population, toolbox):
        population = converted(population, "list", scale=-1)
        return search(population, toolbox) if search else toolbox.evaluate(population[0])

    options, message = {"X": features_for(TRUTH)}, r"minimised; .* weights=\(-1.0,\)"
    dc.register_algorithm("wrong", wrong)
    with pytest.raises(dc.InputError, match=message):
        dc.consensus(LABELS, 3, "wrong", "davies_bouldin", **options)
    if search:  # outside a registered loop too
        toolbox = dc.make_toolbox(dc.Ensemble(LABELS), 3, "davies_bouldin", **options)
        with pytest.raises(dc.InputError, match=message):
            wrong(toolbox.population(4), toolbox)


def test_labels_that_split_equal_rows_are_reported_as_found():
    labels, found = np.repeat(LABELS[:20], 3, axis=0), np.tile([0, 1, 2, 1, 1, 0], 10)

    def mine(population, toolbox):
        one = created("list")(found)
        one.fitness.values = toolbox.evaluate(one)
        return [one], None

    dc.register_algorithm("mine", mine)
    result = dc.consensus(labels, 3, "mine", "ari")
    assert adjusted_rand_score(result.labels, found) == 1
    assert result.score == pytest.approx(mean_over_members(adjusted_rand_score, labels, found))


def test_a_name_of_the_users_can_be_registered_again(monkeypatch):
    for generations in (1, 3):
        dc.register_algorithm("mine", partial(wrapped, generations=generations))
    assert len(search("mine").logbook) == 4
    monkeypatch.setitem(OBJECTIVES, "level", dc.Objective)
    with pytest.raises(dc.InputError, match="exists"):
        dc.register_objective(type("Level", (dc.Objective,), {"name": "level"}))
    del OBJECTIVES["level"]
    for level in (1.0, 2.0):
        members = {"name": "level", "score": lambda self, genes, level=level: level}
        dc.register_objective(type("Level", (dc.Objective,), members))
    assert search("ga", "level", {"iterations": 0}).score == 2


def test_a_watched_toolbox_can_go_to_a_pool():
    def mine(population, toolbox):
        toolbox.register("evolve", dc.algorithms.ga, stop=dc.Stop(iterations=1))
        twin = pickle.loads(pickle.dumps(toolbox))
        return twin.evolve(population, twin)

    dc.register_algorithm("mine", mine)
    assert len(search("mine").sizes) == 3
