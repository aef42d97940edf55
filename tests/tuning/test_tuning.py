import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from deapclust import InputError, consensus
from deapclust.search.problem import solve
from deapclust.tuning import tune
from deapclust.tuning.goal import Goal, Record, cost_front
from tests.helpers import features_for, planted

LABELS, TRUTH = planted(n=40, members=4, noise=0.4)
SMALL = {"population": (4, 60), "iterations": (2, 200)}
EARLY_STOP = {"stagnation": 20}  # or each run of the defaults takes all 200 iterations


def quick(algorithm="pso", data=LABELS, **options):
    options = {
        "task": "combine",
        "operators": "published",
        "trials": 11,
        "seeds": 3,
        "space": SMALL,
        "params": EARLY_STOP,
    } | options
    return tune(data, options.pop("k", 3), algorithm, **options)


def record(quality, cost, runs=4):
    return Record({}, np.full(runs, float(quality)), np.full(runs, float(cost)), runs == 4)


def test_the_goal():
    dear, good, poor = records = [record(0, 100), record(-0.004, 30), record(-0.02, 5)]
    assert Goal(0.005, None).winner(records) is good
    assert Goal(0, None).winner(records) is dear
    assert Goal(0.005, 20).winner(records) is poor
    assert cost_front([*records, record(-0.01, 50)]) == [poor, good, dear]
    lost = [
        Goal(0.005, None).has_lost(record(*r, runs=1), records)
        for r in [(-0.1, 1), (0, 90), (0, 9), (0.1, 900)]
    ]
    assert lost == [True, True, False, False]


@pytest.mark.parametrize("goal", [Goal(0), Goal(0, 200)])
def test_a_rounding_error_decides_no_race(goal):
    records = [record(0, 100)]
    assert not goal.has_lost(record(-1e-16, 9, runs=1), records)
    assert goal.has_lost(record(1e-16, 150, runs=1), records)


def test_noise_does_not_hide_a_better_standard():
    goal, costs = Goal(0.005), np.full(4, 9.0)
    noisy, unlucky = Record({}, np.array([0.04, -0.04] * 2), costs / 9), record(0.03, 9, runs=1)
    assert goal.may_raise_standard(unlucky, [noisy])
    assert not goal.may_raise_standard(record(0, 9, runs=1), [record(0, 1)])
    assert goal.is_gain(record(0.01, 9), noisy)
    assert not goal.is_gain(record(0.004, 9), noisy)


def test_finds_a_cheaper_setting_that_is_as_good():
    result = quick(seeds=8)
    assert result.study.trials[0].params == {"population": 50, "iterations": 200}
    assert result.improved
    assert result.cost_ratio < 0.3
    tuned, usual = (
        pd.DataFrame(
            (run.score, run.work)
            for run in (
                consensus(LABELS, 3, "pso", None, "published", params, random_state=seed)
                for seed in range(20)
            )
        ).mean()
        for params in (result.params, EARLY_STOP)
    )
    assert tuned[0] == pytest.approx(usual[0], rel=0.005)
    assert tuned[1] < usual[1] / 3


def test_all_trials_meet_the_same_instances_and_the_check_meets_fresh_ones(monkeypatch):
    calls = []
    monkeypatch.setattr(
        "deapclust.tuning.race.solve",
        lambda *a: calls.append((repr(a[1].params), *a[2:4])) or solve(*a),
    )
    result = quick(k=[2, 3], racing=False, trials=4, seeds=2)
    race, check = calls[: result.n_runs], calls[result.n_runs :]
    instances = {call[1:] for call in race}
    assert sorted(k for k, _ in instances) == [2, 2, 3, 3]
    assert len(race) == 4 * len(instances)
    assert len(check) == 8
    assert not instances & {call[1:] for call in check}


def test_racing_saves_runs():
    assert quick().n_runs < 0.8 * quick(racing=False).n_runs


def test_returns_the_defaults_when_nothing_beats_them():
    result = quick("ga", space={"iterations": [0, 1]}, trials=3)
    assert (result.improved, result.params) == (False, EARLY_STOP | {"iterations": 200})


def test_a_budget_is_kept():
    result = quick("ga", budget=300)
    assert result.trials.query("chosen")["cost"].item() <= 300
    with pytest.raises(InputError, match="no setting fits"):
        quick("ga", budget=1, trials=3)


def test_classes_steer_nothing_unless_asked():
    assert quick(trials=4, truth=TRUTH).trials.equals(quick(trials=4).trials)
    assert quick(trials=1, truth=TRUTH, objective="ari_to_truth").supervised


def test_tunes_every_parameter_or_the_algorithm_itself():
    everything = quick("bco", space={"all": None, "population": (2, 5)}, trials=5)
    assert set(everything.params) == {"population", "iterations", "limit", "move", *EARLY_STOP}
    mixed = quick(None, space={"algorithm": ["aco", "pso"], **SMALL}, trials=7)
    assert mixed.algorithm == "pso"
    kmeans = tune(features_for(TRUTH), 3, "acs", task="kmeans", trials=3, seeds=2)
    assert kmeans.params["iterations"] < 300


@pytest.mark.parametrize(
    "space", ["some", ["limit"], {"population": (9, 2)}, {"population": (0, 5)}, ["stagnation"]]
)
def test_a_bad_space_is_refused(space):
    with pytest.raises(InputError):
        quick(space=space, params=None)


@pytest.mark.parametrize("url", [False, True])
def test_a_split_run_equals_an_unbroken_one(tmp_path, url):
    store = f"sqlite:///{tmp_path}/tuning.db" if url else tmp_path
    verbosity = optuna.logging.get_verbosity()
    quick(trials=5, store=store)
    resumed, unbroken = quick(store=store), quick()
    assert len(resumed.study.trials) == 11
    assert resumed.trials.equals(unbroken.trials)
    assert resumed.to_json() == unbroken.to_json()
    assert optuna.logging.get_verbosity() == verbosity


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": LABELS[::-1]}, "the data differ"),
        ({"k": 2}, r"k was \[3\], and is now \[2\]"),
        ({"tolerance": 0.1}, "tolerance was"),
    ],
)
def test_a_store_for_something_else_is_refused(tmp_path, change, message):
    quick(trials=1, store=tmp_path)
    with pytest.raises(InputError, match=message):
        quick(store=tmp_path, **change)


COMMAND = "tune labels.csv -k 3 --task combine --algorithm pso --operators published --trials 14"
COMMAND += " --param stagnation=20"


def start(*more):
    command = [sys.executable, "-m", "deapclust", *COMMAND.split(), *more]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


@pytest.fixture
def labels_file(cli):
    pd.DataFrame(LABELS, columns=list("abcd")).to_csv("labels.csv", index=False)


@pytest.mark.usefixtures("labels_file")
def test_a_killed_run_resumes_to_the_same_file_which_other_commands_read(cli):
    journal = Path("store/journal.log")
    with start("--store", "store") as worker:
        while not (journal.exists() and journal.read_text().count('"slot"') > 1):
            assert worker.poll() is None
            time.sleep(0.005)
        worker.send_signal(signal.SIGKILL)
    resumed = cli(
        *COMMAND.split(), "--store", "store", "--out", "params.json", "--plot", "tuning.png"
    )
    assert "14 trials" in resumed.err
    assert Path("params.json").read_text() == cli(*COMMAND.split()).out
    assert Path("tuning.png").read_bytes().startswith(b"\x89PNG")

    chosen = json.loads(Path("params.json").read_text())
    expected = consensus(LABELS, 4, "pso", None, "published", chosen["params"])
    assert (
        cli("combine", "labels.csv", "-k", 4, "--params", "params.json").table["cluster"].tolist()
        == expected.labels.tolist()
    )
    assert "was tuned for" in cli("kmeans", "sklearn:iris", "-k", 3, "--params", "params.json").err


@pytest.mark.usefixtures("labels_file")
def test_workers_share_a_store():
    for worker in [start("--store", "store") for _ in range(2)]:
        assert json.loads(worker.communicate()[0])["algorithm"] == "pso"
    storage = optuna.storages.JournalStorage(
        optuna.storages.journal.JournalFileBackend("store/journal.log")
    )
    slots = sorted(
        trial.user_attrs["slot"]
        for trial in optuna.load_study(study_name=None, storage=storage).trials
    )
    assert slots in (list(range(14)), list(range(15)))  # both may start the last trial at once


def test_every_algorithm_must_be_able_to_run_on_one_objective():
    with pytest.raises(InputError, match="pso: unknown parameter 'crossover'"):
        quick("ga", space={"algorithm": ["pso"]}, params={"crossover": np.float32(0.5)})
    with pytest.raises(InputError, match="default objective"):
        quick("ga", space={"algorithm": ["nsga2"]})


def test_a_store_notices_an_edited_objective(tmp_path):
    options = {
        "trials": 1,
        "store": tmp_path,
        "space": ["population"],
        "params": {"iterations": np.int64(1)},
    }
    for _ in range(2):
        quick("ga", objective=lambda labels: float(labels.sum()), **options)
    with pytest.raises(InputError, match="another version"):
        quick("ga", objective=lambda labels: float(labels.max()), **options)


@pytest.mark.usefixtures("labels_file")
def test_the_output_may_lie_in_the_store_but_not_on_its_journal(cli):
    command = [*COMMAND.split(), "--trials", 1, "--store", "s", "--out"]
    assert [cli(*command, out).status for out in ("s/params.json", "s/journal.log")] == [0, 2]


@pytest.mark.parametrize("source", [np.random.default_rng, np.random.RandomState])
def test_it_takes_the_seeds_that_the_estimators_take(source):
    first, again, other = (quick(trials=3, random_state=source(seed)).trials for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert len(quick(trials=3, random_state=None).trials) == 3


def test_sparse_features_are_tuned_as_dense_ones_are(tmp_path):
    X = np.maximum(features_for(TRUTH), 0)
    dense = quick(data=X, task="cluster", trials=3)
    sparse = quick(data=csr_matrix(X), task="cluster", trials=3, store=tmp_path)
    pd.testing.assert_frame_equal(sparse.trials, dense.trials)
    with pytest.raises(InputError, match="the data differ"):
        quick(data=csr_matrix(2 * X), task="cluster", trials=3, store=tmp_path)
