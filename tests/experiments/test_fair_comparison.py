"""Traces, outside entrants and measures, edits to a user's code, and tests against a control."""

import sys
import warnings
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from deap.algorithms import eaMuPlusLambda
from scipy import stats
from sklearn import metrics
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import deapclust as dc
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.experiments import compare_runs, read_study, run_study
from deapclust.experiments.anytime import TARGETS, anytime
from deapclust.objectives import OBJECTIVES, ContingencyObjective
from deapclust.tuning.tuner import tune_datasets
from tests.helpers import features_for, mean_over_members, plain_sse, planted

LABELS, TRUTH = planted(n=45, members=5, noise=0.4)
X = features_for(TRUTH, spread=2.5).round(3)
IDS = [f"s{row}" for row in range(45)]
KMEANS = {"task": "kmeans", "datasets": "x.csv", "truth": "kind", "scale": "none", "k": 3}
COMBINE = {"task": "combine", "datasets": "votes.csv", "objectives": "ari", "k": 3}
COMBINE |= {"operators": "published", "stop": {"work": 120}}


@pytest.fixture(autouse=True)
def files(cli):
    pd.DataFrame(X).add_prefix("x").assign(id=IDS, kind=TRUTH).to_csv("x.csv", index=False)
    pd.DataFrame(LABELS).add_prefix("run").to_csv("votes.csv", index=False)


@pytest.fixture
def study(monkeypatch):
    """Runs a study, but spares the time that its files take."""
    monkeypatch.setattr("deapclust.experiments.runner.write_outputs", lambda *_: None)

    def run(usual, **keys):
        result = run_study({"runs": 2} | usual | keys, "out", n_jobs=1)
        assert list(result.failures["error"]) == [] or keys.get("title") == "failing"
        return result

    return run


def test_a_study_writes_traces_figures_and_tested_tables():
    pd.DataFrame(LABELS[:30]).add_prefix("run").to_csv("fewer.csv", index=False)
    keys = {"algorithms": ["aco", "pso", "vote"], "runs": 6, "control": "pso", "alpha": 0.1}
    runs = run_study(
        COMBINE | keys | {"datasets": ["votes.csv", "fewer.csv"]}, "out", n_jobs=1
    ).runs
    traces = pd.read_csv("out/traces.csv")
    assert list(traces) == ["dataset", "algorithm", "k", "run", "evaluations", "work", "best"]
    each = traces.groupby(["dataset", "run", "algorithm"], sort=False)
    assert (each[["evaluations", "work", "best"]].diff().dropna() >= 0).all(axis=None)
    assert each.size().max() > 2
    searches = runs.query("algorithm != 'vote'")[["evaluations", "work", "performance"]]
    ends = each[["evaluations", "work", "best"]].last()
    assert ends.to_numpy() == pytest.approx(searches.to_numpy(float))
    for name in ("convergence-ari", "convergence-ari-datasets", "ecdf-ari"):
        assert Path(f"out/tables/{name}.pdf").read_bytes().startswith(b"%PDF")
    assert "Run-length ECDF" in Path("out/report.html").read_text()

    scores = runs.query("dataset == 'votes'").pivot_table("performance", "run", "algorithm")
    test = pd.read_csv("out/tables/performance-ari-tests.csv").iloc[0]
    assert test["p_value"] == pytest.approx(stats.mannwhitneyu(scores["aco"], scores["pso"]).pvalue)
    assert (test["algorithm"], test["verdict"]) == ("aco", "worse")
    cell = rf"votes & {scores['aco'].mean():.4f} $\pm$ {scores['aco'].std():.4f}$^{{-}}$"
    assert cell in Path("out/tables/performance-ari.tex").read_text()
    ranks = pd.read_csv("out/statistics.csv").query("measure == 'performance'")
    assert ranks[["control", "alpha"]].drop_duplicates().to_numpy().tolist() == [["pso", 0.1]]
    assert set(ranks["verdict"]) == {"too few datasets"}


def test_a_trace_says_what_a_search_with_less_work_finds():
    def search(work):
        runs = []
        stop, options = dc.Stop(work=work), {"operators": "published", "callbacks": runs.append}
        return dc.consensus(LABELS, 3, "ga", "ari", stop=stop, **options).score, runs[-1].trace

    trace = search(600)[1]
    assert len(trace) > 4
    for (_, _, before), (_, work, best) in pairwise(trace[1:]):
        assert [search(work - 1)[0], search(work)[0]] == pytest.approx([before, best])


def test_curves_of_a_worked_example():
    traces = [[(1, 1, 20.0), (5, 10, 10.0), (9, 100, 10.0)], [(1, 10, 15.0), (9, 100, 10.5)]]
    runs = pd.DataFrame({"algorithm": ["a", "b"], "trace": traces, "work": 100, "maximise": False})
    found = anytime(runs.assign(dataset="d", k=2), ["dataset"])
    gaps = found.convergence.groupby("algorithm")["median"].unique()
    assert (gaps["a"].tolist(), gaps["b"].tolist()) == ([1, 0], [0.5, 0.05])
    shares = found.ecdf.groupby("algorithm")["share"].unique()
    assert shares["a"].tolist() == [0, 1]
    assert shares["b"].tolist() == [0, 1 / 16, (TARGETS >= 0.05).mean()]
    assert found.by_dataset["d"]["median"].unique().tolist() == [20, 10, 15, 10.5]


def test_an_infinite_penalty_spoils_neither_the_curves_nor_the_tests():
    traces = [[(1, 1, np.inf), (2, 2, 20.0), (9, 100, 20.0)], [(1, 1, 15.0), (9, 100, 10.0)]]
    runs = pd.DataFrame({"algorithm": ["a", "b"], "trace": traces, "work": 100, "maximise": False})
    found = anytime(runs.assign(dataset="d", k=2), ["dataset"])
    assert found.ecdf.groupby("algorithm")["share"].last().tolist() == [0, 1]
    scores = np.array([[np.inf, np.inf], *[[row + 1, 0] for row in range(6)]])
    assert compare_runs(scores, False).loc[1].tolist() == [2 / 2**6, 2 / 2**6, "better"]


ESTIMATORS = {
    "ward": {"class": "sklearn.cluster.AgglomerativeClustering"},
    "dbscan": {"class": "sklearn.cluster.DBSCAN", "eps": 2.5, "min_samples": 2},
}


@pytest.mark.parametrize("task", [{}, {"task": "cluster", "objectives": "davies_bouldin"}])
def test_an_estimators_labels_are_scored_as_given(study, task):
    result = study(KMEANS | task, estimators=ESTIMATORS, runs=1)
    models = AgglomerativeClustering(3), DBSCAN(2.5, min_samples=2)
    for run, model in zip(result.runs.itertuples(), models, strict=True):
        labels = model.fit_predict(X)
        expected = metrics.davies_bouldin_score(X, labels) if task else plain_sse(X, labels)
        assert run.performance == pytest.approx(expected)
        assert run.truth_ari == pytest.approx(metrics.adjusted_rand_score(TRUTH, labels))
        assert run.clusters == len(set(labels))
    assert -1 in labels
    assert run.clusters != 3


def test_one_cluster_does_not_win_by_an_index_that_it_has_none_of(study):
    keys = {"task": "cluster", "objectives": "davies_bouldin", "base": "published", "runs": 1}
    estimators = {"all": ESTIMATORS["dbscan"] | {"eps": 99}}
    runs = study(KMEANS | keys, title="failing", estimators=estimators).runs
    assert runs["error"].tolist() == ["InputError: davies_bouldin cannot score 1 cluster"]


def test_an_estimator_is_seeded_by_run_and_can_be_swept(study):
    means = {"class": "sklearn.cluster.KMeans", "init": "random", "n_init": 1}
    keys = {"estimators": {"km": means}, "sweep": {"km": {"max_iter": [1, 50]}}, "runs": 4, "k": 6}
    runs = study(KMEANS, **keys).runs
    assert runs.groupby("algorithm")["performance"].nunique()["km (max_iter=1)"] == 4
    Path("out/study.sqlite").unlink()
    assert study(KMEANS, **keys).runs["performance"].equals(runs["performance"])


def test_given_labels_may_split_equal_rows_and_an_edit_reruns_only_theirs(study):
    given = pd.DataFrame({"try0": np.arange(45) % 4, "try1": np.where(np.arange(45), TRUTH, 7)})
    keys = {
        "algorithms": "vote",
        "labels": {"r": {"file": "{dataset}-{k}.csv", "column": "try{run}"}},
    }
    given.to_csv("votes-3.csv", index=False)
    expected = [mean_over_members(metrics.adjusted_rand_score, LABELS, given[c]) for c in given]
    runs = study(COMBINE, **keys).runs.query("algorithm == 'r'")
    assert runs["performance"].tolist() == pytest.approx(expected)
    given.assign(try1=TRUTH).to_csv("votes-3.csv", index=False)
    assert study(COMBINE, **keys).n_new == 1


def test_given_labels_are_matched_by_id(study):
    pd.DataFrame({"id": IDS, "cluster": TRUTH, "confidence": 0.5})[::-1].to_csv(
        "r.csv", index=False
    )
    assert study(KMEANS, labels={"r": {"file": "r.csv"}}).runs["truth_ari"].min() == pytest.approx(
        1
    )


@pytest.mark.parametrize("index", [True, False])
def test_labels_that_pandas_wrote_under_the_name_0(study, index):
    pd.Series(TRUTH).to_csv("r.csv", index=index)
    with pytest.raises(dc.InputError, match="set header = true"):
        study(KMEANS, labels={"r": {"file": "r.csv"}})
    runs = study(KMEANS, labels={"r": {"file": Path("r.csv"), "header": True}}).runs
    assert runs["truth_ari"].min() == pytest.approx(1)


def test_a_function_can_build_a_pipeline_and_its_warning_shows_once(study):
    def reduced(n_clusters, n_components):
        return make_pipeline(PCA(n_components), AgglomerativeClustering(n_clusters))

    class Loud(AgglomerativeClustering):
        def fit_predict(self, X):
            warnings.warn("a default will change", FutureWarning, stacklevel=1)
            return super().fit_predict(X)

    estimators = {"pca": {"class": reduced, "n_components": 1}, "loud": {"class": Loud}}
    with pytest.warns(FutureWarning) as caught:
        runs = study(KMEANS, estimators=estimators).runs
    assert len(caught) == 1
    assert runs["performance"][0] == pytest.approx(plain_sse(X, reduced(3, 1).fit_predict(X)))


def test_an_entrant_whose_work_is_not_counted_does_not_win_by_it(study):
    tables = study(KMEANS, algorithms="kmeans", estimators={"ward": ESTIMATORS["ward"]}).tables
    shown = {table.measure: list(table.means.dropna(axis=1)) for table in tables}
    assert shown["work"] == shown["evaluations"] == ["kmeans"]
    assert shown["seconds"] == ["kmeans", "ward"]


def test_a_measure_is_added_and_edited_without_searching_again(study):
    keys = {"estimators": {"ward": ESTIMATORS["ward"]}, "algorithms": "kmeans", "runs": 1}
    study(KMEANS, **keys)
    labels = AgglomerativeClustering(3).fit_predict(X)
    keys["measures"] = {
        "width": {"function": "sklearn.metrics.silhouette_score", "metric": "cityblock"},
        "pure": {"function": "sklearn.metrics.homogeneity_score"},
        "size": {"function": "own.size", "maximise": False},
    }
    for name in ("max", "min"):
        Path("own.py").write_text(
            f"import numpy\nsize = lambda labels: {name}(numpy.bincount(labels))"
        )
        result = study(KMEANS, **keys)
        assert result.n_new == 0
        assert result.runs.loc[1, ["width", "pure", "size"]].tolist() == pytest.approx(
            [
                metrics.silhouette_score(X, labels, metric="cityblock"),
                metrics.homogeneity_score(TRUTH, labels),
                getattr(np.bincount(labels), name)(),
            ]
        )
    assert [(t.measure, t.maximise) for t in result.tables][-2:] == [
        ("pure", True),
        ("size", False),
    ]
    assert read_study("out")["size"].equals(result.runs["size"])


def test_a_measure_that_fails_costs_no_run(study):
    keys = {"algorithms": "kmeans", "measures": {"bad": {"function": lambda labels: 1 / 0}}}
    runs = study(KMEANS, title="failing", **keys).runs
    assert set(runs["error"]) == {"the measure bad: ZeroDivisionError: division by zero"}
    assert runs["performance"].notna().all()
    assert study(KMEANS, algorithms="kmeans").n_new == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"estimators": {"a": {"class": "sklearn.cluster.Kmeans"}}}, "no attribute 'Kmeans'"),
        ({"estimators": {"a": {"class": "sklearn.svm.SVC"}}}, "fit_predict"),
        ({"estimators": {"a": {"eps": 1}}}, "needs class ="),
        ({"estimators": {"a": ESTIMATORS["dbscan"] | {"esp": 1}}}, "'esp'"),
        ({"estimators": {"a": ESTIMATORS["dbscan"] | {"eps": -1}}}, "'eps' parameter"),
        (COMBINE | {"estimators": ESTIMATORS}, "needs features"),
        ({"labels": {"a": {"file": "gone.csv"}}}, "gone.csv: cannot be read"),
        ({"labels": {"a": {"file": "votes.csv"}}}, "with `column`"),
        ({"labels": {"a": {"file": "short.csv"}}}, "has 3 labels, but x has 45 rows"),
        ({"measures": {"ari": {"function": "math.sqrt"}}}, "runs.csv does not have"),
        ({"measures": {"m": {"function": lambda y: 0}}}, "a measure is given any of"),
        ({"tuning": {"space": "crossover"}}, "unknown parameter 'crossover'"),
        ({"tuning": {"space": {"algorithm": 3}}}, "take `algorithm` out"),
        ({"tuning": {"space": "beta"}, "params": {"mptaco": {"beta": 2}}}, "both fixed"),
        ({"tuning": {}, "stop": {"work": 9}, "params": {"mptaco": {"population": 2}}}, "left to"),
        ({"measures": {"m": {"function": lambda *args: 0}}}, "argument named `labels`"),
        ({"estimators": {"a": {"class": lambda: 0}}}, "0 has no `fit_predict`"),
        ({"estimators": {"a": {"class": "os.path.join"}}}, "is no class"),
        ({"labels": {"a": {"column": "x"}}}, "lacks the key `file`"),
        ({"control": "gka"}, "unknown control 'gka'"),
        ({"alpha": 5}, "alpha must"),
    ],
)
def test_a_mistake_is_reported_before_any_work(study, keys, message):
    Path("short.csv").write_text("cluster\n0\n1\n1\n")
    with pytest.raises(dc.InputError, match=message):
        study(KMEANS, algorithms="mptaco", **keys)
    assert not Path("out").exists()


PLUGIN = """
import deapclust as dc
import early

def first(population, toolbox, **options):
    from late.rates import RATE
    return dc.algorithms.ga(population, toolbox, mutation=RATE, crossover=early.rate(), **options)

dc.register_algorithm("first", first)
"""
SECOND = """
SHAPE = "ring"
def second(population, toolbox, **options):
    return dc.algorithms.pso(population, toolbox, neighbourhood=SHAPE, **options)

dc.register_algorithm("second", second)
"""


def test_an_edit_to_an_algorithms_files_reruns_it_and_a_comment_does_not(study):
    Path("late").mkdir()
    sources = {
        "mine.py": PLUGIN,
        "early.py": "RATE = 0.5\ndef rate():\n    return RATE",
        "late/rates.py": "from .deeper import RATE",
        "late/deeper.py": "RATE = 0.5",
    }

    def after(name="mine.py", old="", new="", algorithms=("first",)):
        sources[name] = sources[name].replace(old, new, 1)
        for path, source in sources.items():
            Path(path).write_text(source)
        keys = {"plugins": "mine.py", "algorithms": list(algorithms), "stop": {"work": 300}}
        result = study(COMBINE, **keys)
        return result.n_new, result.runs.query("algorithm == 'first'")["performance"].tolist()

    _, scores = after()
    for name in sources:
        assert after(name, "", "# a comment\n\n") == (0, scores)
    both = ["first", "second"]
    assert after("mine.py", "dc.register", SECOND + "dc.register", both) == (4, scores)
    assert after("mine.py", "ring", "star", both) == (4, scores)
    assert after("early.py", "return RATE", "return 1 * RATE") == (2, scores)  # the same seeds
    for name in ("early.py", "late/deeper.py"):
        before, (n_new, scores) = scores, after(name, "0.5", "0.9")
        assert (n_new, scores != before) == (2, True)
    assert not {"early", "late", "late.deeper"} & sys.modules.keys()


def test_running_an_objective_and_an_algorithm_does_not_count_as_an_edit(study, monkeypatch):
    class Jaccard(ContingencyObjective):
        name = "jaccard"

        @staticmethod
        def term(joint, consensus, base, whole, rows):
            return joint / (consensus + base - joint)

    monkeypatch.setitem(OBJECTIVES, "jaccard", Jaccard)
    with patch.dict(ALGORITHMS):
        dc.register_algorithm("plus", eaMuPlusLambda)
        keys = {"algorithms": "plus", "objectives": "jaccard", "operators": "memetic"}
        assert [study(COMBINE, **keys).n_new for _ in range(2)] == [2, 0]


def test_a_limit_in_an_imported_module_is_not_taken_for_a_counter(study, edited):
    source = "LIMIT = {}\ndef f(labels):\n    return LIMIT if 1 <= LIMIT <= len(labels) else 0"
    for limit in (2, 3):
        measure = {"function": edited("own", source.format(limit)).f}
        assert set(study(KMEANS, algorithms="kmeans", measures={"m": measure}).runs["m"]) == {limit}


@pytest.mark.usefixtures("study")
def test_workers_do_not_keep_a_module_that_was_reloaded(edited):
    for number in (1, 2):
        measure = {"function": edited("own", f"def f(labels): return {number}").f}
        keys = {"algorithms": "kmeans", "runs": 3, "measures": {"m": measure}}
        assert set(run_study(KMEANS | keys, "out", n_jobs=2).runs["m"]) == {number}


@pytest.mark.usefixtures("study")
def test_a_study_can_tune_one_setting_across_its_datasets():
    pd.DataFrame(LABELS[:30]).add_prefix("run").to_csv("fewer.csv", index=False)
    keys = {"datasets": ["votes.csv", "fewer.csv"], "algorithms": "ga", "runs": 1}
    tuning = {"trials": 5, "seeds": 2, "across_datasets": True}
    totals = {}
    result = run_study(
        COMBINE | keys | {"tuning": tuning},
        "out",
        n_jobs=1,
        on_progress=lambda stage, _, total: totals.update({stage: total}),
    )
    assert (totals, result.runs["params"].nunique()) == ({"Tuning": 1, "Runs": 2}, 1)


def test_a_limit_that_equals_its_default_is_another_setting_under_a_stop(study):
    keys = {"algorithms": "ga", "runs": 1, "stop": {"iterations": 210}}
    free = study(COMBINE, **keys, params={"ga": {"population": 2}})
    held = study(COMBINE, **keys, params={"ga": {"population": 2, "iterations": 200}})
    assert [each.runs["iterations"].item() for each in (free, held)] == [210, 200]


def test_read_study_tells_the_current_runs_from_those_of_earlier_settings(study):
    study(COMBINE, algorithms="ga")
    keys = {"algorithms": ["ga", "twin"], "variants": {"twin": {"algorithm": "ga"}}}
    study(COMBINE, **keys, stop={"work": 60})
    runs = read_study("out").groupby(["current", "algorithm"])["work"].agg(list)
    assert runs.to_dict() == {
        (False, "ga"): [120, 120],
        (True, "ga"): [60, 60],
        (True, "twin"): [60, 60],
    }


def test_each_algorithm_is_tuned_in_the_parameters_that_it_has(study, monkeypatch):
    def tune(datasets, plan, seed):
        varied.update({name: set(ranges) for name, ranges in plan.space.ranges.items()})
        return tune_datasets(datasets, plan, seed)

    def n_new(algorithms, **space):
        keys = {"algorithms": algorithms, "runs": 1, "params": {"bco": {"population": 5}}}
        return study(COMBINE, **keys, tuning={"trials": 2, "seeds": 2, "space": space}).n_new

    varied = {}
    monkeypatch.setattr("deapclust.experiments.jobs.tune_datasets", tune)
    space = {"population": {"low": 4, "high": 8}, "crossover": {"choices": [0.5, 1]}}
    assert n_new(["ga", "bco"], **space) == 2
    assert n_new(["ga", "bco", "aco"], **space, beta={"low": 1, "high": 3}) == 1
    assert varied == {"ga": {"population", "crossover"}, "aco": {"population", "beta"}}
