from itertools import count

import numpy as np
import pytest
from deap import tools

from deapclust import Ensemble, InputError, Stop, consensus, make_toolbox
from deapclust.algorithms import Run, ga
from tests.algorithms.cases import CASES
from tests.helpers import planted

LABELS, _ = planted(noise=0.5)


def published_log(**options):
    return consensus(LABELS, 3, operators="published", **options).logbook


def test_stops_by_iterations():
    assert published_log(stop=Stop(iterations=7)).select("gen") == list(range(8))
    assert len(published_log(params={"iterations": 3})) == 4
    assert len(published_log(params={"iterations": 3}, stop=Stop(seconds=999))) == 4


def test_stops_by_stagnation():
    best = published_log(stop=Stop(stagnation=3)).select("best")
    assert best[-5] < best[-4] == best[-1]


@pytest.mark.parametrize("limit", [1, 20, 333])
def test_stops_at_the_exact_number_of_evaluations(limit):
    toolbox = make_toolbox(Ensemble(LABELS), 3, operators="published")
    calls, evaluate = [], toolbox.evaluate
    toolbox.register("evaluate", lambda one: calls.append(1) or evaluate(one))
    _, logbook = ga(toolbox.population(n=50), toolbox, stop=Stop(evaluations=limit))
    assert len(calls) == sum(logbook.select("nevals")) == limit


def test_an_evaluation_limit_ends_even_if_nothing_changes():
    assert consensus(LABELS, 1, stop=Stop(evaluations=10**9)).sizes.tolist() == [120]


def test_stops_by_seconds(monkeypatch):
    now = [0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    stop = Stop(seconds=2.5)
    for _ in range(2):  # a Stop keeps no clock between runs
        assert len(published_log(stop=stop, callbacks=[lambda run: now.insert(0, now[0] + 1)])) == 3


def test_callbacks_see_every_iteration_and_can_end_the_run():
    seen, ticks = [], count(1)
    callbacks = [
        lambda run: run.iteration == 4,
        lambda run: seen.append(run.best.fitness.values[0]),
        lambda run: next(ticks),  # only True stops
    ]
    assert published_log(callbacks=callbacks).select("best") == seen
    assert len(seen) == 5


def test_takes_deaps_hall_of_fame_and_statistics():
    toolbox = make_toolbox(Ensemble(LABELS), 3, "vi", "published")
    fame, stats = tools.HallOfFame(3), tools.Statistics(lambda one: one.fitness.values[0])
    stats.register("min", np.min)
    population, logbook = ga(toolbox.population(n=20), toolbox, halloffame=fame, stats=stats)
    assert isinstance(logbook, tools.Logbook)
    assert len(population) == 20
    assert len({one.key() for one in fame}) == 3
    assert logbook.select("min") == pytest.approx(logbook.select("best"))
    assert fame[0].fitness.values[0] == pytest.approx(logbook[-1]["best"])


@pytest.mark.parametrize("operators", ["memetic", "published"])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_rng_governs_the_operators_too(case, operators):
    def logbook(toolbox_seed, rng):
        toolbox, start = (
            case.toolbox(operators, toolbox_seed),
            case.toolbox(operators).population(4),
        )
        options = {"stop": Stop(iterations=6), "rng": rng, **case.settings(operators)}
        return case.algorithm.function(start, toolbox, **options)[1]

    assert logbook(1, np.random.default_rng(7)) == logbook(2, np.random.default_rng(7))
    assert logbook(1, 7) == logbook(3, 7)


def test_another_rng_gives_the_operators_other_draws():
    def next_draw(rng):
        toolbox = make_toolbox(Ensemble(LABELS), 3)
        Run(toolbox, rng=rng)
        return toolbox.rng.random()

    assert next_draw(1) == next_draw(1) != next_draw(2)
    assert next_draw(None) == np.random.default_rng(0).random()


def test_the_published_ga_runs_no_local_search(monkeypatch):
    monkeypatch.setattr("deapclust.objectives.information.Information.descend", None)
    best = published_log().select("best")
    assert best[-1] > best[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": {"populaton": 5}}, "choose from population, iterations, stagnation, crossover"),
        ({"params": {"population": 2.5}}, "whole number from 1"),
        ({"params": {"mutation": 2}}, "from 0 to 1, not 2"),
        ({"params": 30}, "must be a dict"),
        ({"stop": 30}, "must be a Stop"),
        ({"algorithm": "gaa"}, "choose from"),
        ({"operators": "paper"}, "memetic, published"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_settings_say_what_is_valid(options, message):
    with pytest.raises(InputError, match=message):
        consensus(LABELS, 3, **options)


@pytest.mark.parametrize("limits", [{}, {"seconds": 0}, {"iterations": -1}, {"evaluations": 1.5}])
def test_bad_limits_are_refused(limits):
    with pytest.raises(InputError):
        Stop(**limits)
