"""Operators, k, pools and several objectives in a study; its forecast and its conclusions."""

import json
import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import deapclust as dc
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.experiments import compare, compare_runs, forecast_study, read_study, run_study
from deapclust.experiments.anytime import anytime, thinned
from deapclust.experiments.conclusions import conclusion
from deapclust.experiments.measures import Measure, hypervolumes
from deapclust.experiments.statistics import least_needed
from deapclust.experiments.tables import ResultTable
from deapclust.experiments.writing import _test_rows
from tests.helpers import features_for, mean_over_members, planted

LABELS, TRUTH = planted(n=45, members=12, noise=0.4)
STUDY = {"task": "combine", "datasets": "votes.npz", "objectives": "ari", "k": 3, "runs": 2}
STUDY |= {"operators": "published", "stop": {"work": 120}}
MINE = """
def flatten(individual, label=0):
    return ([label] * len(individual),)
"""


@pytest.fixture(autouse=True)
def files(cli, blank_figures):
    np.savez("votes.npz", members=LABELS, truth=TRUTH)
    Path("mine.py").write_text(MINE)


def study(**keys):
    with patch("deapclust.experiments.runner.write_outputs"):
        result = run_study(STUDY | keys, "out", n_jobs=1)
    assert list(result.failures["error"]) == []
    return result


def params_of(result):
    return dict(zip(result.runs["algorithm"], map(json.loads, result.runs["params"]), strict=True))


def test_operators_are_factors_and_an_edit_reruns_only_its_own():
    sweep = {"mutate": ["default", "none", "mine.flatten"], "mutate.label": [1, 2]}
    keys = {"algorithms": "ga", "sweep": {"ga": sweep}, "runs": 1}
    keys["variants"] = {"idle": {"algorithm": "ga", "mate": "none", "mutate": "none"}}
    result = study(**keys)
    assert list(params_of(result)) == [
        *("ga (mutate=default)", "ga (mutate=none)"),
        *(f"ga (mutate=mine.flatten, mutate.label={label})" for label in (1, 2)),
        "idle",
    ]
    assert result.runs["evaluations"].tolist() == [120] * 4 + [50]
    assert params_of(result)["idle"]["mate"] == "none"
    Path("mine.py").write_text(MINE.replace("[label]", "[label - 1]"))
    assert study(**keys).n_new == 2


def test_a_study_tunes_among_functions_and_keeps_the_winner():
    def climb(individual, objective, rng):
        return dc.custom_operators.full_local_search(individual, objective, rng)

    tuning = {"trials": 3, "seeds": 2, "space": {"refine": ["none", climb]}}
    keys = {"algorithms": "ga", "k": 5, "tuning": tuning, "stop": {"work": 300}}
    assert params_of(study(**keys))["ga"]["refine"].endswith(".climb")
    assert study(**keys).n_new == 0


def test_a_variant_that_cannot_meet_a_condition_runs_untuned():
    space = {"crossover": {"choices": [0.1], "when": {"mate": "default"}}}
    keys = {"variants": {"idle": {"algorithm": "ga", "mate": "none"}}, "runs": 1}
    keys["tuning"] = {"trials": 2, "seeds": 2, "space": space}
    assert forecast_study(STUDY | keys | {"algorithms": "ga"}).n_tuning_runs == (2 + 2) * 2
    with pytest.raises(dc.InputError, match="crossover is never tuned"):
        study(**keys)


def test_runs_hold_the_parameters_that_ran_and_the_evaluations_that_were_made():
    def wrapper(population, toolbox, **options):
        return dc.algorithms.ga(population, toolbox, crossover=0.3, **options)

    def deaf(population, toolbox, **kwargs):
        for one in population * 500:
            one.fitness.values = toolbox.evaluate(one)

    with patch.dict(ALGORITHMS):
        dc.register_algorithm("wrapper", wrapper)
        dc.register_algorithm("deaf", deaf)
        keys = {"operators": "memetic", "stop": {"evaluations": 20}}
        result = study(algorithms=["ga", "wrapper", "deaf"], **keys)
    usual = {"population": 4, "crossover": 0.8, "mutation": 1.0}
    assert params_of(result) == {
        "ga": usual,
        "wrapper": usual | {"crossover": 0.3},
        "deaf": {"population": 10},
    }
    assert set(result.runs["evaluations"]) == {20}
    assert read_study("out")["params"].equals(result.runs["params"])


def test_a_variant_takes_a_tuned_file():
    tuned = {"format": 2, "algorithm": "pso", "operators": "memetic", "stop": {"iterations": 2}}
    Path("params.json").write_text(json.dumps(tuned | {"params": {"population": 3}}))
    variants = {"tuned": {"params": "params.json"}}
    run = study(variants=variants, stop={}).runs.iloc[0]
    assert (run["operators"], run["iterations"]) == ("memetic", 2)
    assert json.loads(run["params"])["population"] == 3
    assert study(variants=variants, stop={"iterations": 4}).runs["iterations"].tolist() == [4, 4]


def test_each_run_draws_its_own_members_and_its_entrants_share_them():
    draws = []

    def noting(population, toolbox):
        draws.append(toolbox.ensemble.names)
        return [toolbox.individual(TRUTH)], None

    with patch.dict(ALGORITHMS):
        dc.register_algorithm("noting", noting)
        keys = {"datasets": [{"source": "votes.npz", "members": 4}], "runs": 3}
        result = study(**keys, algorithms=["noting", "vote"])
    assert [len(names) for names in set(draws)] == [4] * 3
    expected = [mean_over_members(adjusted_rand_score, LABELS[:, names], TRUTH) for names in draws]
    runs = result.runs
    assert sorted(runs["performance"][::2]) == pytest.approx(sorted(expected))
    # Performance less robustness is the base partitions' own score.
    assert (runs["performance"] - runs["robustness"]).groupby(runs["run"]).std().max() < 1e-12
    assert set(result.tables[0].tests["test"]) == {"Wilcoxon"}
    assert study(**keys | {"runs": 4}, algorithms="vote").n_new == 1


@pytest.mark.parametrize("task", ["combine", "cluster"])
def test_k_is_chosen_for_each_run_without_the_classes(task):
    members, truth = planted(n=80, k=4, noise=0.05)
    np.savez("four.npz", members=members, X=features_for(truth), truth=truth % 2)
    keys = {"task": task, "datasets": "four.npz", "operators": "memetic", "runs": 1}
    keys |= {"algorithms": ["ga", "lwea"]}
    assert study(**keys, k="auto").runs["k"].tolist() == [4, 4]
    assert study(**keys, k=4).n_new == 0


def test_hypervolumes_of_a_worked_example():
    fronts = [[[0, 10], [2, 0]], [[1, 5]], [[2, 10]], [[0, 0]]]
    expected = np.array([0.11 + 0.11 - 0.01, 0.6**2, 1.21, 0.01]) / 1.21
    assert hypervolumes([np.array(front, float) for front in fronts]) == pytest.approx(expected)
    assert hypervolumes([np.array([[0.3, 1]]), np.array([[0.1 + 0.2, 1]])]) == [1, 1]


def test_several_objectives_are_compared_by_their_fronts():
    keys = {"objectives": [["ari", "ari_spread"]], "operators": "memetic", "stop": {"work": 900}}
    result = study(**keys, algorithms=["nsga2", "ga", "lwea"])
    assert (result.tables[0].measure, result.tables[0].group) == ("hypervolume", "ari+ari_spread")
    sizes = result.fronts.groupby(["algorithm", "run"]).size().groupby("algorithm").min()
    assert sizes["nsga2"] > sizes["ga"] == sizes["lwea"] == 1
    each = result.fronts.groupby(["run", "algorithm"], sort=False)[["ari", "ari_spread"]]
    expected = hypervolumes([front.to_numpy() * [1, -1] for _, front in each])
    assert result.runs["hypervolume"].tolist() == pytest.approx(expected)
    assert read_study("out")["hypervolume"].tolist() == pytest.approx(expected)
    assert result.tables[0].ranks.index[0] == "nsga2"


def test_the_luck_of_a_draw_is_no_part_of_a_hypervolume():
    keys = {"datasets": [{"source": "votes.npz", "members": 4}], "algorithms": ["ga", "lwea"]}
    result = study(**keys, objectives=[["ari", "ari_spread"]], runs=3)
    expected = [
        hypervolumes([point[None] * [1, -1] for point in run[["ari", "ari_spread"]].to_numpy()])
        for _, run in result.fronts.groupby("run")
    ]
    assert result.runs["hypervolume"].tolist() == pytest.approx(np.ravel(expected))
    assert read_study("out")["hypervolume"].equals(result.runs["hypervolume"])


def test_a_column_of_classes_for_the_tables_leaves_an_archive_its_own():
    assert study(algorithms="vote", truth="class").runs["truth_ari"].min() > 0.5


def test_a_condition_may_read_a_slot_that_only_some_algorithms_have():
    space = {"mutation": {"choices": [0.5], "when": {"mate": "default"}}}
    keys = {"algorithms": ["ga", "pso"], "tuning": {"trials": 2, "seeds": 2, "space": space}}
    assert forecast_study(STUDY | keys).n_tuning_runs == (2 + 2) * 2  # those of ga alone


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"variants": {"v": {"algorithm": "ga", "relink": "none"}}}, "unknown parameter 'relink'"),
        ({"params": {"ga": {"mate": "mine.gone"}}}, "no attribute 'gone'"),
        ({"params": {"ga": {"mate": "builtins.dict"}}}, "has no signature"),
        ({"params": {"ga": {"mate": "deap.tools.cxUniform"}}}, "argument: 'indpb'"),
        ({"sweep": {"ga": {"mate": ["none"], "mate.x": [1]}}}, "no operator in the sweep takes"),
        ({"tuning": {"space": {"mate": ["deap.tools.cxUniform"]}}}, "argument: 'indpb'"),
        ({"variants": {"v": {"params": "gone.json"}}}, "gone.json: cannot be read"),
        ({"variants": {"v": {"params": {"population": 3}}}}, "params names a file"),
        ({"datasets": [{"source": "votes.npz", "members": 13}]}, "only 12 clusterings"),
        ({"datasets": [{"source": "votes.npz", "members": 0}]}, "members must be"),
        ({"task": "cluster", "datasets": [{"source": "sklearn:iris", "members": 2}]}, "combine"),
        ({"task": "cluster"}, "unknown array 'X'; choose from members, truth"),
        ({"datasets": [{"source": "votes.npz", "truth": "class"}]}, "unknown array 'class'"),
        ({"datasets": [{"source": "votes.npz", "drop": ["0"]}]}, "has no columns"),
        ({"datasets": "gone.npz"}, "cannot be read"),
        ({"task": "kmeans", "k": "auto"}, "cannot choose k"),
        ({"objectives": [["ari", "sse"]]}, "sse needs features"),
    ],
)
def test_a_mistake_is_reported_before_any_work(keys, message):
    with pytest.raises(dc.InputError, match=message):
        study(algorithms="ga", **keys)
    assert not Path("out").exists()


def test_a_dry_run_counts_what_is_new_and_writes_nothing(cli, monkeypatch):
    Path("study.toml").write_text(
        'task = "combine"\ndatasets = "votes.npz"\nalgorithms = ["ga", "vote"]\nk = [2, 3]'
    )
    assert re.match(
        r"40 runs, 40 new\n +Time +about \d", cli("study", "study.toml", "--dry-run").out
    )
    assert sorted(path.name for path in Path().iterdir()) == ["mine.py", "study.toml", "votes.npz"]
    assert "--out" in cli("study", "study.toml").err

    study(algorithms="ga")
    stored, clock = Path("out/study.sqlite").read_bytes(), [0]

    def slow(population, toolbox):
        monkeypatch.setattr("time.perf_counter", lambda now=clock[0] + 3: now)
        clock[0] += 3
        return population, None

    monkeypatch.setattr("time.perf_counter", lambda: 0)
    with patch.dict(ALGORITHMS):
        dc.register_algorithm("slow", slow)
        with patch("deapclust.experiments.entrants.fingerprint", return_value=""):
            keys = STUDY | {"algorithms": ["ga", "slow"], "runs": 10}
            forecast = forecast_study(keys, "out", n_jobs=2)
    assert (forecast.n_runs, forecast.n_new, forecast.seconds) == (20, 18, 10 * 3 / 2)
    assert Path("out/study.sqlite").read_bytes() == stored


def test_a_result_that_was_repaired_keeps_its_curve_and_spares_the_others():
    assert thinned([(1, 1, 0.7), (5, 5, 0.9)], (9, 9, 0.6), True) == [
        *[(1, 1, 0.6), (5, 5, 0.6), (9, 9, 0.6)]
    ]
    traces = [[(1, 1, 20.0), (9, 100, 10.0)]] * 2 + [[(9, 100, 10.0)]]
    runs = pd.DataFrame({"algorithm": "a", "trace": traces, "work": 100, "maximise": False})
    curve = anytime(runs.assign(dataset="d", k=2), ["dataset"]).convergence
    assert curve[["work", "median"]].iloc[[0, -1]].to_numpy().tolist() == [[1, 1], [100, 0]]


@pytest.mark.parametrize(("paired", "n_tests"), [(True, 1), (True, 6), (False, 1), (False, 3)])
def test_too_few_is_said_exactly_where_a_clean_sweep_could_not_count(paired, n_tests):
    def sweep(n):
        return pd.DataFrame(np.arange(n)[:, None] + 100 * np.arange(n_tests + 1))

    n = least_needed(n_tests, 0.05, paired)
    assert set(compare_runs(sweep(n), paired=paired)["verdict"]) == {"better"}
    fewer = compare_runs(sweep(n - 1), paired=paired)
    assert set(fewer["verdict"]) == {"too few runs"}
    assert fewer["p_holm"].min() >= 0.05
    if paired and n_tests == 1:
        assert set(compare(sweep(n - 1)).against_control["verdict"]) == {"too few datasets"}


def test_too_few_runs_is_said_first_and_both_ranks_are_printed(cli):
    text = 'task = "combine"\ndatasets = "votes.npz"\nalgorithms = ["ga", "vote"]\nk = 3\nruns = 3'
    Path("study.toml").write_text(text + '\nobjectives = "ari"\nstop.work = 50')
    said = " ".join(cli("study", "study.toml", "--out", "out", "--jobs", 1).err.split())
    assert said.startswith("Too few runs: with 3, no test can show a difference")
    assert "It takes 4 runs, or 6 datasets" in said
    assert re.search(
        "By the objective 'ari', .* Mean ranks: .* true classes, .* Mean ranks: ", said
    )
    assert "too few runs" in Path("out/tables/performance-ari.tex").read_text()
    page = Path("out/report.html").read_text().replace("&#39;", "")
    assert re.search(r'</h1>\s*<p class="lead">By the objective ari, .* too few runs', page)
    assert re.findall("(?:<h3>|<summary>)By (.*?)<", page) == [
        *("the objective ari", "agreement with the true classes", "novelty", "seconds")
    ]
    assert not re.search(r"no difference|Friedman|Nemenyi|\bsame\b", page)


def test_costs_are_tested_only_if_the_study_left_them_free():
    np.savez("fewer.npz", members=LABELS[:30])
    keys = {"datasets": ["votes.npz", "fewer.npz"], "algorithms": ["ga", "pso"], "runs": 1}
    for stop, expected in (
        ({"work": 60}, set()),
        ({"iterations": 1}, {"work", "evaluations", "seconds"}),
    ):
        tables = study(**keys, stop=stop).tables
        assert {t.measure for t in tables if t.declared.is_cost and t.comparison} == expected


@pytest.mark.parametrize(
    ("n_datasets", "expected"),
    [
        (1, "b is better than a; c is worse than a."),
        (3, "b is better than a on 1 of 3 datasets; c is worse than a on 3 of 3 datasets."),
        (9, "over 9 datasets, b is better than a; c is worse than a."),
    ],
)
def test_one_test_answers_over_the_datasets_if_they_suffice(n_datasets, expected):
    means = pd.DataFrame([{"a": 2, "b": 3, "c": 1}] * n_datasets)
    within = {"b": ["better"] + ["no difference"] * (n_datasets - 1), "c": "worse"}
    tests = pd.DataFrame(within).melt(var_name="algorithm", value_name="verdict")
    about = "vi", "performance", Measure("", True), False, True
    table = ResultTable(*about, means, None, tests, "a", 0.05, True)
    if n_datasets == 9:
        rows = _test_rows(table).set_index("algorithm")
        assert rows["p_holm"].dropna().to_dict() == {"b": 4 / 2**9, "c": 4 / 2**9}
    assert conclusion(table) == f"By the objective 'vi', b ranks first; {expected}"
