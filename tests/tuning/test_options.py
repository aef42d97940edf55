"""Optuna's own objects, workers, limits and several datasets."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna import pruners, samplers

import deapclust as dc
from deapclust.adapters.parameter_files import read_parameters
from deapclust.search.problem import solve
from deapclust.tuning import tune
from tests.helpers import planted

LABELS, TRUTH = planted(n=40, members=4, noise=0.4)
OTHER, OTHER_TRUTH = planted(n=30, k=4, members=5, noise=0.3, seed=1)
pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
SPACE = {"population": (2, 12), "mutation": (0.0, 1.0)}


def quick(data=LABELS, k=3, algorithm="ga", **options):
    usual = {"task": "combine", "operators": "published", "trials": 8, "seeds": 3, "space": SPACE}
    return tune(data, k, algorithm, **usual | {"params": {"iterations": 3}} | options)


@pytest.fixture
def searches(monkeypatch):
    """The method, the number of rows, k and the result of each search."""
    made = []

    def noting(problem, method, k, *rest):
        made.append((method, problem.ensemble.n_samples, k, solve(problem, method, k, *rest)))
        return made[-1][-1]

    monkeypatch.setattr("deapclust.tuning.race.solve", noting)
    return made


def test_a_grid_sampler_visits_its_whole_grid():
    grid = {"population": [3, 5], "mutation": [0.25, 0.75]}
    trials = quick(sampler=samplers.GridSampler(grid, seed=0), trials=7).trials[3:]
    assert sorted(zip(trials["population"], trials["mutation"], strict=True)) == [
        (population, mutation) for population in (3, 5) for mutation in (0.25, 0.75)
    ]


def test_a_seeded_sampler_resumes_in_a_storage_object_without_repeating_itself():
    storage = optuna.storages.InMemoryStorage()
    quick(sampler=samplers.RandomSampler(1), store=storage, trials=5)
    resumed = quick(sampler=samplers.RandomSampler(1), store=storage)
    assert resumed.trials.equals(quick(sampler=samplers.RandomSampler(1)).trials)
    assert not resumed.trials.equals(quick(sampler=samplers.RandomSampler(2)).trials)
    assert len(optuna.load_study(study_name="deapclust", storage=storage).trials) == 8


@pytest.mark.parametrize("kind", [samplers.QMCSampler, samplers.NSGAIISampler, samplers.TPESampler])
def test_other_samplers_propose_new_settings(kind):
    assert not quick(sampler=kind(seed=0)).trials.duplicated([*SPACE]).any()


@pytest.mark.parametrize(
    "pruner",
    [
        partial(pruners.WilcoxonPruner, p_threshold=0.3),
        partial(pruners.MedianPruner, n_startup_trials=1),
        partial(pruners.SuccessiveHalvingPruner, min_resource=1),
        partial(pruners.HyperbandPruner, 1, 4),
    ],
)
def test_a_pruner_drops_poor_settings(pruner):
    trials = quick(pruner=pruner(), seeds=5, trials=10).trials
    dropped, finished = trials.query("not finished"), trials.query("finished")
    assert len(dropped)
    assert dropped["quality"].mean() < finished["quality"].mean()


def test_a_pruner_replaces_the_races_own_rule():
    assert not quick().trials["finished"].all()
    assert quick(pruner=pruners.NopPruner()).trials["finished"].all()
    assert quick(pruner=pruners.ThresholdPruner(lower=9)).trials["runs"].tolist() == [3] + [1] * 7


def test_workers_change_nothing():
    one, two = quick(), quick(n_jobs=2)
    assert two.trials.equals(one.trials)
    assert (two.quality_gain, two.to_json()) == (one.quality_gain, one.to_json())


def test_a_timeout_ends_the_trials_and_a_store_goes_on(tmp_path):
    assert len(quick(timeout=1e-9, store=tmp_path).trials) == 1
    assert quick(timeout=600, store=tmp_path).trials.equals(quick().trials)


def test_under_a_stop_all_spend_alike_and_the_best_wins(searches, tmp_path):
    stop = dc.Stop(work=150)
    result = quick(stop=stop, params=None, space="paper", store=tmp_path, racing=False)
    assert {found.work for *_, found in searches} == {150}
    assert list(result.params) == ["population"]
    assert result.improved
    assert result.trials["chosen"].idxmax() == result.trials["quality"].idxmax()

    (tmp_path / "params.json").write_text(result.to_json())
    assert dc.consensus(LABELS, 3, **read_parameters(tmp_path / "params.json")).work == 150
    with pytest.raises(dc.InputError, match="work was 150, and is now 99"):
        quick(stop=dc.Stop(work=99), params=None, space="paper", store=tmp_path, racing=False)


def test_one_setting_is_raced_over_every_dataset(searches):
    result = quick({"a": LABELS, "b": OTHER}, {"a": [2, 3], "b": 4}, seeds=2)
    met = {}
    for method, n_rows, k, _ in searches[: result.n_runs]:
        met.setdefault(repr(method.params), []).append((n_rows, k))
    whole = max(met.values(), key=len)
    assert sorted(whole) == sorted([(40, 2), (40, 3), (30, 4)] * 2)
    assert all(each == whole[: len(each)] for each in met.values())
    assert all({n_rows for n_rows, _ in each} == {30, 40} for each in met.values())
    assert result.n_runs < 6 * len(met)
    assert list(result.datasets.index) == ["a", "b"]
    gain = np.average(result.datasets["quality_gain"], weights=[2, 1])
    assert gain == pytest.approx(result.quality_gain)


def test_a_list_of_datasets_takes_a_list_of_classes_and_a_list_of_rows_is_one_dataset():
    both = quick([LABELS, OTHER], truth=[TRUTH, OTHER_TRUTH], objective="ari_to_truth", trials=1)
    assert list(both.datasets.index) == ["0", "1"]
    assert quick(LABELS.tolist(), trials=2).trials.equals(quick(trials=2).trials)


def test_iterations_that_gain_nothing_are_cut_from_the_curves():
    options = {"params": {"population": 10}, "tolerance": 0, "racing": False}
    *_, cut = quick(space={"iterations": (1, 200)}, trials=3, **options).trials.itertuples()
    assert cut.on_front
    assert cut.quality == pytest.approx(0, abs=1e-12)
    sooner = quick(space={"iterations": [int(0.75 * cut.iterations)]}, trials=2, **options)
    assert sooner.trials["quality"].iloc[1] < -1e-9


def test_ranges_and_choices_can_be_spelt_out():
    space = {"population": {"low": 2, "high": 12, "log": True}, "mutation": {"choices": [0.1, 1]}}
    assert quick(space=space, trials=2).study.trials[1].distributions == {
        "population": optuna.distributions.IntDistribution(2, 12, log=True),
        "mutation": optuna.distributions.CategoricalDistribution([0.1, 1]),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "tpe"}, "optuna.samplers"),
        ({"pruner": pruners.NopPruner}, "optuna.pruners"),
        ({"pruner": pruners.NopPruner(), "racing": False}, "cannot go with a pruner"),
        ({"sampler": samplers.GridSampler({"population": [3]})}, "mutation, is not found"),
        ({"space": {"algorithm": 3}}, "a list of names"),
        ({"k": "true"}, "not 'true'"),
        ({"n_jobs": 0}, "n_jobs must"),
        ({"timeout": -1}, "timeout must"),
        ({"stop": 5}, "stop must"),
        ({"stop": dc.Stop(work=9), "budget": 9}, "drop `budget`"),
        ({"data": {"a": LABELS, "b": OTHER}, "k": {"a": 3}}, "each dataset: 'a', 'b'"),
        ({"data": [LABELS, OTHER], "truth": TRUTH, "objective": "ari_to_truth"}, "each dataset"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(dc.InputError, match=message):
        quick(**options)


@pytest.mark.parametrize("listed", ["aco", ["aco"], {"choices": ["aco"]}])
def test_algorithms_are_listed_as_other_choices_are(listed):
    trials = quick(space={"algorithm": listed}, trials=3, budget=np.int64(10**6)).trials
    assert set(trials["algorithm"]) == {"ga", "aco"}


def test_the_command_tunes_across_files_under_a_stop(cli):
    for name, labels, truth in (("a", LABELS, TRUTH), ("b", OTHER, OTHER_TRUTH)):
        pd.DataFrame(labels).add_prefix("run").assign(kind=truth).to_csv(f"{name}.csv", index=False)
    command = "tune a.csv b.csv -k true --task combine --operators published --trials 3 --seeds 2"
    assert "needs the true classes" in cli(*command.split()).err
    done = cli(*command.split(), "--truth", "kind", "--work", 60, "--store", "s", "--out", "p.json")
    assert done.status == 0, done.err
    assert '"k":[[3],[4]]' in Path("s/journal.log").read_text()
    stored = json.loads(Path("p.json").read_text())
    assert (stored["format"], stored["stop"]) == (2, {"work": 60})
    given = cli("combine", "a.csv", "--truth", "kind", "-k", 3, "--params", "p.json").table
    expected = dc.consensus(LABELS, 3, **read_parameters("p.json"))
    assert given["cluster"].tolist() == expected.labels.tolist()
