"""What a release stored opens whole, and is never mixed with newer work."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import optuna
import pandas as pd
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from deapclust import InputError
from deapclust.experiments import read_study, run_study
from deapclust.search.tasks import ClusterTask, KMeansTask

RELEASED = Path(__file__).with_name("0.1.0")
STUDY = ["study", "study.toml", "--out", "results", "--jobs", 1]
TUNE = ["-k", 3, "--trials", 3, "--seeds", 2]
RENAMED = {"ari": "truth_ari", "nmi": "truth_nmi"}
TUNINGS = {
    "tuning": ["blobs.csv", "--truth", "class"],
    "tuning-votes": ["votes.csv", "--task", "combine"],
}


@pytest.fixture(autouse=True)
def released_copy(cli, blank_figures):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)


def written_runs(folder):
    files = [folder / "runs.csv", folder / "resamples.csv"]
    tables = [pd.read_csv(f, keep_default_na=False, float_precision="round_trip") for f in files]
    return pd.concat(tables, ignore_index=True).rename(columns=RENAMED)


def assert_same_runs(stored, written):
    stored = stored[written.columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(stored, written, check_dtype=False, check_exact=True)


def test_an_old_study_is_read_whole_and_left_as_it_was():
    before = {path: path.read_bytes() for path in Path("results").iterdir()}
    runs = read_study("results")
    assert_same_runs(runs, written_runs(RELEASED / "results"))
    assert runs["version"].tolist() == [1] * 12
    assert runs["current"].all()
    assert runs["resampled"].tolist() == [False] * 8 + [True] * 4
    assert {path: path.read_bytes() for path in Path("results").iterdir()} == before


def test_the_same_study_reruns_what_changed_and_keeps_the_old_runs(cli):
    done = cli(*STUDY)
    assert done.status == 0
    assert "12 runs, 12 new" in done.err
    assert "earlier version of the method made 12 stored runs" in done.err

    runs = read_study("results")
    assert_same_runs(runs[runs["version"] == 1], written_runs(RELEASED / "results"))
    new = runs[runs["version"] == ClusterTask.version]
    assert_same_runs(new, written_runs(Path("results")))
    assert new.equals(runs[runs["current"]])
    assert set(new["seconds"]).isdisjoint(runs.loc[runs["version"] == 1, "seconds"])
    again = cli(*STUDY).err
    assert "12 runs, 0 new" in again
    assert "earlier version" not in again


@pytest.mark.usefixtures("kmeans_unchanged")
@pytest.mark.parametrize(
    ("study", "folder"), [("study.toml", "results"), ("kmeans.toml", "kmeans")]
)
def test_old_runs_outlive_their_csv_files(study, folder):
    written = read_study(folder)
    Path(folder, "runs.csv").unlink()
    Path(folder, "resamples.csv").write_text("edited\n1\n")
    assert sorted(read_study(folder)["performance"]) == sorted(written["performance"])
    run_study(study, folder, n_jobs=1)
    old = read_study(folder).query("version == 1")
    assert sorted(old["performance"]) == sorted(written["performance"])
    if folder == "kmeans":  # its runs are still the study's own, so they get their names back
        assert_same_runs(old, written.drop(columns="params"))  # now with the defaults too


@pytest.fixture
def kmeans_unchanged(monkeypatch):
    """As if the k-means task still had the version under which these runs were stored."""
    monkeypatch.setattr(KMeansTask, "version", 1)


def test_old_kmeans_runs_are_rerun():
    result = run_study("kmeans.toml", "kmeans", n_jobs=1)
    assert (result.n_new, result.n_outdated) == (2, 2)


@pytest.mark.usefixtures("kmeans_unchanged")
def test_a_method_that_did_not_change_is_not_rerun():
    result = run_study("kmeans.toml", "kmeans", n_jobs=1)
    assert (result.n_new, result.n_outdated) == (0, 0)
    now, then = (pd.read_csv(folder / "kmeans/runs.csv") for folder in (Path(), RELEASED))
    assert now.drop(columns="params").equals(then.rename(columns=RENAMED).drop(columns="params"))


def test_an_upgrade_that_fails_leaves_the_store_as_it_was(cli, monkeypatch):
    def fail(_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr("deapclust.experiments.migration._listed_runs", fail)
    assert "disk is full" in cli(*STUDY).err
    dumps = []
    shutil.copy(RELEASED / "results/study.sqlite", "original.sqlite")
    for path in ("results/study.sqlite", "original.sqlite"):
        with closing(sqlite3.connect(path)) as connection:
            dumps.append([*connection.iterdump(), *connection.execute("PRAGMA user_version")])
    assert dumps[0] == dumps[1]


def test_a_folder_without_a_store_is_refused():
    with pytest.raises(InputError, match=r"has no study\.sqlite"):
        read_study("tuning")
    Path("tuning/study.sqlite").write_text("not a database, though it has the name of one")
    with pytest.raises(InputError, match="cannot be read"):
        read_study("tuning")


def trials_by_study(store):
    storage = JournalStorage(JournalFileBackend(f"{store}/journal.log"))
    names = optuna.get_all_study_names(storage)
    return {name: optuna.load_study(study_name=name, storage=storage).trials for name in names}


@pytest.mark.parametrize("store", TUNINGS)
def test_the_same_tuning_runs_again_beside_the_old_trials(cli, store):
    old, command = trials_by_study(store)["deapclust"], ["tune", *TUNINGS[store], *TUNE]
    done = cli(*command, "--store", store)
    assert done.status == 0
    assert "earlier version of the method made 3 stored trials" in done.err
    assert cli(*command, "--store", store).out == done.out == cli(*command, "--store", "new").out

    studies = trials_by_study(store)
    assert studies.pop("deapclust") == old
    (new,), afresh = studies.values(), trials_by_study("new")["deapclust"]
    assert [t.user_attrs["result"] for t in new] == [t.user_attrs["result"] for t in afresh]


@pytest.mark.parametrize("options", [["tuning"], ["tuning-kmeans", "--task", "kmeans"]])
def test_old_trials_are_never_used_for_data_that_now_read_differently(cli, options):
    command = ["tune", *TUNINGS["tuning"], *TUNE, "--store", *options]
    assert "seed was 0, and is now 1" in cli(*command, "--seed", 1).err
    blobs, old = pd.read_csv("blobs.csv"), trials_by_study(options[0])["deapclust"]
    blobs[1:].to_csv("blobs.csv", index=False)
    assert "earlier version of the method made 3 stored trials" in cli(*command).err
    assert trials_by_study(options[0])["deapclust"] == old
    blobs[2:].to_csv("blobs.csv", index=False)
    assert "the data differ" in cli(*command).err


@pytest.mark.usefixtures("kmeans_unchanged")
def test_tuning_of_a_method_that_did_not_change_goes_on(cli):
    old = trials_by_study("tuning-kmeans")["deapclust"]
    options = ["--task", "kmeans", "--store", "tuning-kmeans", "--trials", 4]
    assert "earlier version" not in cli("tune", *TUNINGS["tuning"], *TUNE, *options).err
    (trials,) = trials_by_study("tuning-kmeans").values()
    assert (trials[:3], len(trials)) == (old, 4)


def test_an_old_parameter_file_is_used(cli):
    done = cli("cluster", "blobs.csv", "--truth", "class", "-k", 3, "--params", "params.json")
    assert set(done.table["cluster"]) == {0, 1, 2}
