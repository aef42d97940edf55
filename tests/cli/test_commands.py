import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deapclust import Stop, consensus
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.objectives import OBJECTIVES
from tests.helpers import features_for, planted, same_partition

LABELS, TRUTH = planted(n=60, members=5)
IDS = ["007", "=1+1", "@home", "-3", *(f"s{row}" for row in range(56))]


@pytest.fixture(autouse=True)
def files(cli):
    extra = {"sample": IDS, "class": TRUTH}
    pd.DataFrame(LABELS, columns=list("abcde")).assign(**extra).to_csv("labels.csv", index=False)
    features = pd.DataFrame(features_for(TRUTH, spread=0.3), columns=list("xyz"))
    features.assign(**extra).to_csv("features.csv", index=False)


def test_combine_gives_what_the_function_gives(cli):
    done = cli("combine", "labels.csv", "-k", 3, "--truth", "class", "--weight", "a=2")
    expected = consensus(LABELS, 3, truth=TRUTH, member_weights=[2, 1, 1, 1, 1])
    assert list(done.table) == ["sample", "cluster", "confidence"]
    assert done.table["cluster"].tolist() == expected.labels.tolist()
    assert done.table["confidence"].to_numpy() == pytest.approx(expected.confidence, abs=1e-4)
    assert "3 clusters in 60 rows, from 5 base partitions" in done.err
    assert f"ARI {expected.truth_ari:.3f} against" in done.err


def test_ids_stay_text_in_a_spreadsheet(cli):
    done = cli("combine", "labels.csv", "-k", 3)
    assert done.table["sample"][:4].tolist() == ["007", "'=1+1", "'@home", "-3"]


def test_cluster_uses_the_classes_only_to_score(cli):
    scored = cli("cluster", "features.csv", "-k", 3, "--truth", "class", "--out", "out.csv")
    blind = cli("cluster", "features.csv", "-k", 3, "--drop", "class", "--quiet")
    assert (scored.out, blind.err) == ("", "")
    assert Path("out.csv").read_text() == blind.out
    assert same_partition(blind.table["cluster"], TRUTH)


def test_a_supervised_result_says_so(cli):
    done = cli(
        "cluster", "sklearn:iris", "-k", 3, "--objective", "ari_to_truth", "--base", "published"
    )
    assert "ARI 1.000 against the true classes; supervised" in done.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("combine nowhere.csv -k 3", "nowhere.csv: cannot be read"),
        ("combine . -k 3", "cannot be read"),
        ("combine features.csv -k 3", "deapclust cluster"),
        ("combine labels.csv -k 0", "at least 1"),
        ("combine labels.csv -k three", "-k"),
        ("combine labels.csv -k 500", "labels.csv: 500 clusters"),
        ("combine labels.csv -k 3 --truth kind", "no column is named 'kind'"),
        ("combine labels.csv -k 3 --objective sse", "needs the features"),
        ("combine labels.csv -k 3 --objective ari_to_truth", "--truth"),
        ("combine labels.csv -k 3 --param size=3", "choose from population"),
        ("combine labels.csv -k 3 --param population", "NAME=VALUE"),
        ("combine labels.csv -k 3 --weight z=2", "'z'"),
        ("combine labels.csv -k 3 --seconds -1", "above 0"),
        ("combine labels.csv -k 3 --encoding klingon", "--encoding"),
        ("combine labels.csv -k 3 --out ./labels.csv", "is an input"),
        ("combine labels.csv -k 3 --out no/such.csv", "does not exist"),
        ("combine labels.csv -k 3 --out out.ods", "name it out.csv"),
        ("combine labels.csv -k 3 --out out.csv.gz", "name it out.csv\n"),
        ("combine labels.csv -k 3 --report out.pdf", "name it out.html"),
        ("tune features.csv -k 3", "name it out.json"),
        ("combine labels.csv -k 2:5", "a range such as 2-10"),
        ("combine labels.csv -k 3 --params population=30", "--param population=30"),
        ("cluster cells.rds -k 3", ".rds files are not read"),
        ("cluster sklearn:wines -k 3", "choose from"),
        ("cluster features.csv -k 3 --seed -1", "seed"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(cli, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    name, *rest = command.split()
    done = cli(name, "--out", "out.csv", *rest)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "search",
    [
        *(f"--algorithm {name}" for name in ALGORITHMS),
        *(f"--objective {name}" for name in OBJECTIVES),
        "--algorithm nsga2 --objective sse,ari",
    ],
)
def test_every_search_is_summarised_when_base_partitions_are_finer_than_k(cli, search):
    done = cli(*f"cluster features.csv -k 2 --truth class --iterations 1 -v {search}".split())
    assert (done.status, done.table["cluster"].nunique()) == (0, 2)
    assert "Robustness" in done.err


def test_a_turned_table_is_questioned():
    assert "transpose it" in " ".join(consensus(LABELS.T, 2).notes)
    assert "transpose it" not in " ".join(consensus(LABELS, 2).notes)
    few_samples, _ = planted(n=12, members=40, noise=0.1)
    assert "transpose it" not in " ".join(consensus(few_samples, 3).notes)


def test_a_noise_label_that_no_cell_holds_is_pointed_out(cli):
    assert "No cell holds 'Noise'" in cli("combine", "labels.csv", "-k", 3, "--noise", "Noise").err
    assert "No cell holds" not in cli("combine", "labels.csv", "-k", 3, "--noise", "2").err


def test_dates_count_as_times_and_subject_numbers_as_ids(cli):
    days = 100 * TRUTH + np.arange(60) % 5
    subjects = np.random.default_rng(0).permutation(9000)[:60]
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    pd.DataFrame({"subject": subjects, "seen": dates}).to_csv("dates.csv", index=False)
    done = cli("kmeans", "dates.csv", "-k", 3)
    assert done.table["subject"].tolist() == subjects.tolist()
    assert same_partition(done.table["cluster"], TRUTH)
    assert "Used 1 feature: 'seen'" in done.err
    with Path("dates.csv").open("a") as file:
        file.write("9001,soon\n")
    assert "'soon' among dates" in cli("kmeans", "dates.csv", "-k", 3).err


def test_a_failed_write_leaves_the_old_file(cli, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    done = cli("combine", "labels.csv", "-k", 3, "--out", "out.csv")
    assert (done.status, Path("out.csv").read_text()) == (2, "old")
    assert len(list(Path().iterdir())) == 3


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)


def test_help_imports_nothing_heavy():
    imported = python("-X", "importtime", "-m", "deapclust", "--help").stderr
    assert b"deapclust.cli" in imported
    assert b"numpy" not in imported


def test_the_same_bytes_on_any_number_of_threads(cli):
    command = ["cluster", "sklearn:wine", "-k", "4"]
    single = python("-m", "deapclust", *command, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    assert single.stdout.decode() == cli(*command).out
    assert b"Compiling" not in python("-m", "deapclust", *command).stderr


@pytest.mark.parametrize(
    ("limits", "stop"),
    [
        ({"iterations": 50}, Stop(iterations=50, stagnation=8)),
        ({"stagnation": 3}, Stop(iterations=200, stagnation=3)),
        ({"iterations": 30, "stagnation": 0}, Stop(iterations=30)),
    ],
)
def test_a_limit_means_the_same_as_an_option_and_as_a_parameter(cli, monkeypatch, limits, stop):
    seen = set()
    monkeypatch.setattr("deapclust.cli.progress.Progress.search", lambda _, run: seen.add(run.stop))
    pd.DataFrame(LABELS).add_prefix("run").to_csv("votes.csv", index=False)
    for spelling in ("--{}={}", "--param={}={}"):
        options = [spelling.format(*limit) for limit in limits.items()]
        assert cli("combine", "votes.csv", "-k", 3, *options).status == 0
    consensus(LABELS, 3, params=limits, callbacks=lambda run: seen.add(run.stop))
    assert seen == {stop}


@pytest.mark.parametrize("command", ["combine", "cluster"])
def test_the_main_commands_do_not_import_scikit_learn(tmp_path, command):
    table = pd.DataFrame(planted(30)[0]).add_prefix("run")
    table.mask(np.eye(*table.shape) > 0).to_csv(tmp_path / "table.csv", index=False)
    program = (
        "import sys; from deapclust.cli.main import main;"
        f"sys.exit(main(['{command}', 'table.csv']) or 'sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0
