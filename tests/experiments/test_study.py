import json
import signal
import sqlite3
import subprocess
import sys
import time
import tomllib
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from deapclust import EvolutionaryKMeans, InputError
from deapclust.experiments import run_study
from deapclust.experiments.description import SHIPPED
from deapclust.experiments.store import Store, open_store
from tests.helpers import planted

STUDY = """
datasets = ["sklearn:wine", "data/a_&_b.csv"]
truth = "target"
algorithms = ["ga", "pso", "lwea"]
objectives = ["ari"]
operators = "published"
k = [2, 3]
runs = 2
stop = {iterations = 5}
"""
PLUGIN = """
import deapclust as dc

def fussy(population, toolbox, pause=0.0, **options):
    from late import wait
    wait(pause)
    if not pause and len(population[0]) == 150:
        raise RuntimeError("no iris")
    return dc.algorithms.ga(population, toolbox, **options)

dc.register_algorithm("fussy", fussy)
"""
SLOW = (
    STUDY.replace('"ga", "pso", "lwea"', '"fussy"')
    + 'plugins = "mine.py"\nparams.fussy.pause = 0.3'
)


@pytest.fixture(autouse=True)
def folder(cli, request):
    # These differ from a study whose figures are drawn only in their budgets and entrants.
    is_variant = request.node.name.endswith(
        ("work]", "iterations]", "operators]", "acs]", "yeast]")
    )
    if is_variant or request.function not in (test_writes_every_table, test_shipped_studies_run):
        request.getfixturevalue("blank_figures")
    Path("work/data").mkdir(parents=True)
    load_iris(as_frame=True).frame.to_csv("work/data/a_&_b.csv", index=False)
    Path("work/mine.py").write_text(PLUGIN)
    Path("work/late.py").write_text("from time import sleep as wait")


def study(text=STUDY, out="out", **options):
    Path("work/study.toml").write_text(text)
    return run_study("work/study.toml", out, **{"n_jobs": 1} | options)


def table(out="out"):
    return pd.read_csv(Path(out, "runs.csv")).drop(columns="seconds")


def test_writes_every_table():
    result = study(STUDY + "stability = 2")
    runs = table()
    assert runs[["dataset", "k", "run", "algorithm"]].iloc[
        [0, 1, 3, 6, 12]
    ].to_numpy().tolist() == [
        ["wine", 2, 0, "ga"],
        ["wine", 2, 0, "pso"],
        ["wine", 2, 1, "ga"],
        ["wine", 3, 0, "ga"],
        ["a_&_b", 2, 0, "ga"],
    ]
    # Performance less robustness is the base partitions' own score, so a cell shares it.
    assert (runs["performance"] - runs["robustness"]).groupby(runs.index // 3).std().max() < 1e-12
    means = pd.read_csv("out/tables/performance-ari.csv", index_col=0)
    assert means.loc["wine", "pso"] == pytest.approx(
        runs.query("dataset == 'wine' and algorithm == 'pso'")["performance"].mean()
    )
    pair = result.resamples.query("dataset == 'wine' and algorithm == 'ga'")["performance"]
    assert pd.read_csv("out/tables/stability-ari.csv").loc[0, "ga"] == pytest.approx(
        abs(pair.diff().iloc[1]) / 2
    )
    assert r"a\_\&\_b &" in Path("out/tables/performance-ari.tex").read_text()
    assert "a_&amp;_b" in Path("out/report.html").read_text()
    assert "scikit-learn" in Path("out/provenance.json").read_text()


def test_scores_against_the_classes_are_scikit_learns():
    (run,) = study(
        'task = "kmeans"\ndatasets = ["sklearn:iris"]\n'
        'algorithms = "memetic"\nk = 4\nruns = 1\nscale = "none"'
    ).runs.itertuples()
    X, classes = load_iris(return_X_y=True)
    optimum = EvolutionaryKMeans(4).fit_predict(X)
    assert (run.truth_ari, run.truth_nmi) == pytest.approx(
        (adjusted_rand_score(classes, optimum), normalized_mutual_info_score(classes, optimum))
    )


def test_only_new_cells_run_and_changes_are_never_mixed_in():
    assert [study().n_new, study().n_new] == [24, 0]
    before = table()
    assert study(STUDY.replace('"ga"', '"aco", "ga"')).n_new == 8
    assert table().query("algorithm != 'aco'").reset_index(drop=True).equals(before)
    assert study(STUDY + "params.ga.mutation = 0.5").n_new == 8
    load_iris(as_frame=True).frame[1:].to_csv("work/data/a_&_b.csv", index=False)
    assert study(STUDY.replace('["ari"]', '["vi"]')).n_new == 24
    assert not Path("out/tables/performance-ari.csv").exists()
    assert study().n_new == 12


def test_variants_sweeps_and_tuning():
    text = STUDY.replace('"ga", "pso", "lwea"', '"ring", "ga"').replace("k = [2, 3]", 'k = "true"')
    more = 'variants.ring = {algorithm = "pso", neighbourhood = "ring"}\nsweep.ga.mutation = [0, 1]'
    runs = study(text + more).runs
    assert list(runs["algorithm"].unique()) == ["ring", "ga (mutation=0)", "ga (mutation=1)"]
    assert set(runs["k"]) == {3}
    tuned = STUDY.replace('"ga", "pso", "lwea"', '"pso"').replace(
        "stop = {iterations = 5}", "tuning = {trials = 3, seeds = 2}"
    )
    assert study(tuned.replace("[2, 3]", "2")).runs["params"].str.contains("population").all()


def test_a_failed_run_is_recorded_and_the_rest_go_on(cli):
    Path("work/study.toml").write_text(STUDY.replace("lwea", "fussy") + 'plugins = ["mine.py"]')
    done = cli("study", "work/study.toml", "--out", "out", "--jobs", 2)
    assert done.status == 1
    assert "4 runs failed" in done.err
    assert table()["error"].value_counts().to_dict() == {"RuntimeError: no iris": 4}
    assert "no iris" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs =", "rnus =", "unknown key 'rnus'"),
        ("runs = 2", 'runs = "two"', "runs cannot be 'two': expected `int`"),
        ('"pso"', '"pos"', "unknown algorithm 'pos'"),
        ('["ari"]', '["ira"]', "unknown objective"),
        ("a_&_b", "gone", "gone.csv: cannot be read"),
        ('"target"', '"kind"', "no column is named 'kind'"),
        ("[2, 3]", "[2, 900]", "distinct rows"),
        ("[2, 3]", '"2-3"', "k, unless"),
        ("runs = 2", "params.ga.mutation = 7", "from 0 to 1"),
        ("runs = 2", "params.bco.limit = 7", "bco"),
        ("runs = 2", 'plugins = ["none.py"]', "plugin none.py"),
        ("runs = 2", "params.pso.own_way = 0.99", "at most 1"),
        ("runs = 2", "variants.gaa.mutation = 1", "gaa"),
        ("stop = {iterations = 5}", "tuning.space = 5", "space must be"),
        ("runs = 2", "runs = ", "not valid TOML"),
        ("runs = 2", "tuning.space.population = [10, 150]", "{low = 10, high = 150} or {choices"),
        ("runs = 2", "tuning.space.population = {low = 10}", "`low`, `high`"),
    ],
)
def test_a_mistake_is_reported_before_any_work(cli, old, new, message):
    Path("work/study.toml").write_text(STUDY.replace(old, new))
    done = cli("study", "work/study.toml", "--out", "out")
    assert (done.status, Path("out").exists()) == (2, False)
    assert message in done.err


def count_stored():
    try:
        with closing(sqlite3.connect("file:out/study.sqlite?mode=ro", uri=True)) as connection:
            return connection.execute("SELECT count(*) FROM results").fetchone()[0]
    except sqlite3.OperationalError:  # it is not made yet
        return 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_resumes_after_a_signal(how):
    study(SLOW, "unbroken")
    command = [
        sys.executable,
        "-m",
        "deapclust",
        "study",
        "work/study.toml",
        "--out",
        "out",
        "--jobs",
        "1",
    ]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while count_stored() < 10:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(how)
    assert process.returncode in (-signal.SIGKILL, 130)
    assert 0 < study(SLOW).n_new <= 6
    assert table().equals(table("unbroken"))


def test_resumes_after_a_full_disk(cli, monkeypatch):
    study(out="unbroken")
    with monkeypatch.context() as patch:
        start = Store.__init__
        patch.setattr(
            Store,
            "__init__",
            lambda self, db: db.execute("PRAGMA max_page_count = 12") and start(self, db),
        )
        done = cli("study", "work/study.toml", "--out", "out", "--jobs", 1)
    assert done.status == 2
    assert "disk is full" in done.err
    assert study().n_new < 24
    assert table().equals(table("unbroken"))


def test_nothing_waits_to_be_written_once_a_store_is_closed(tmp_path, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with suppress(InputError), open_store(tmp_path) as store:
        monkeypatch.setattr(store, "_write", fail)
        store.put("key", 1, 0.5)
    monkeypatch.setattr(store, "_write", lambda *_: pytest.fail("wrote after closing"))
    store.commit()  # as a late timer would


def test_a_newer_store_is_refused(cli):
    study()
    with closing(sqlite3.connect("out/study.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "newer deapclust" in cli("study", "work/study.toml", "--out", "out").err


def test_dask_survives_a_killed_worker_and_needs_no_shared_files():
    from distributed import LocalCluster

    study(SLOW, "unbroken")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        killed = []

        def sabotage(stage, done, total):
            Path("work/mine.py").unlink(missing_ok=True)
            Path("work/late.py").unlink(missing_ok=True)
            Path("work/data/a_&_b.csv").unlink(missing_ok=True)
            if (stage, done) == ("Runs", 2):
                killed.append(next(iter(cluster.workers.values())).process.process)
                killed[0].kill()

        study(SLOW, dask=cluster.scheduler_address, on_progress=sabotage)
    assert killed
    assert table().equals(table("unbroken"))


@pytest.mark.parametrize("name", sorted(path.stem for path in SHIPPED.glob("*.toml")))
def test_shipped_studies_run(name, request):
    changes = {"runs": 1, "stability": 0, "k": 2, "stop": {"iterations": 1}, "params": {}}
    if name == "pools":
        request.getfixturevalue("blank_figures")  # they would have 15 panels
        Path("data/pools").mkdir(parents=True)
        members, truth = planted(n=40, members=12)
        for entry in tomllib.loads((SHIPPED / "pools.toml").read_text())["datasets"]:
            np.savez(Path("data", entry["source"]), members=members, truth=truth)
    elif "quick" not in name:  # a folder stands in for OpenML
        load_iris(as_frame=True).frame.rename(columns={"target": "class"}).to_csv(
            "glass.csv", index=False
        )
        changes |= {"datasets": ["openml:glass"], "tuning": None}
    data = "data" if name == "pools" else "."
    result = run_study(name, "out", n_jobs=1, data=data, changes=changes)
    assert result.runs["performance"].notna().all()


def test_the_classes_do_not_change_an_unsupervised_run():
    before = study().runs
    load_iris(as_frame=True).frame.assign(target=lambda f: f.index % 3).to_csv(
        "work/data/a_&_b.csv", index=False
    )
    after = study().runs
    assert after["performance"].equals(before["performance"])
    assert not after["truth_ari"].equals(before["truth_ari"])


def test_an_edited_plugin_is_run_again_even_if_it_only_wraps_ours():
    plugin = "import deapclust as dc\nfrom functools import partial\n"
    plugin += "dc.register_algorithm('mine', partial(dc.algorithms.pso, neighbourhood={!r}))"
    for shape in ("star", "ring"):
        Path("work/mine.py").write_text(plugin.format(shape))
        assert (
            study(STUDY.replace('"ga", "pso", "lwea"', '"mine"') + 'plugins = "mine.py"').n_new == 8
        )


@pytest.mark.parametrize("name", ["report.html", "runs.csv", "tables/truth_ari-ari.csv"])
def test_a_file_that_the_study_did_not_write_is_never_replaced(name):
    Path("out/tables").mkdir(parents=True)
    Path("out", name).write_text("mine")
    with pytest.raises(InputError, match="was not written by this study"):
        study()
    assert Path("out", name).read_text() == "mine"


def test_tuning_under_a_stop_compares_at_equal_work():
    text = STUDY.replace("{iterations = 5}", "{work = 300}").replace("[2, 3]", "3")
    space = "space.population = {low = 4, high = 30}"
    runs = study(text + f"[tuning]\ntrials = 4\nseeds = 2\n{space}").runs.query("work > 0")
    assert runs["work"].between(300, 310).all()
    for params in map(json.loads, runs["params"]):
        assert "iterations" not in params
        assert params["population"] in {*range(4, 31), 50}
