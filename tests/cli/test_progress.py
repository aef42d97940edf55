import sys
from subprocess import Popen

import numba
import psutil
import pytest
from sklearn.datasets import load_wine

import deapclust as dc
from deapclust.api.result import ConsensusResult
from deapclust.cli import first_run
from deapclust.cli.progress import Progress


def test_the_command_names_each_stage_once_and_in_order(cli, monkeypatch):
    stages = []
    monkeypatch.setattr(Progress, "show", lambda _, stage, *rest: stages.append(stage))
    assert cli("cluster", "sklearn:wine", "--save", "m").status == 0
    first = ["Scaling", "Reducing", "Testing against noise", "Choosing k", "Base partitions"]
    changes = [now for now, before in zip(stages, ["", *stages], strict=False) if now != before]
    assert changes[:5] == first
    assert changes[-4:] == ["Search", "Repeats", "Markers", "Placing the rows"]


def test_assign_counts_what_it_reads_and_places(cli, monkeypatch):
    load_wine(as_frame=True).data.to_csv("wine.csv", index=False)
    cli("cluster", "wine.csv", "-k", 3, "--save", "m")
    steps = []
    monkeypatch.setattr(Progress, "show", lambda _, *step: steps.append(step))
    assert cli("assign", "m", "wine.csv").status == 0
    assert (steps[0], steps[-1]) == (("Reading, MB", 1, 1), ("Placing the rows", 1, 1))


def test_a_trials_runs_are_counted_beside_the_bar(cli, monkeypatch):
    steps = []
    monkeypatch.setattr(Progress, "show_within", lambda _, *step: steps.append(step))
    assert cli("tune", "sklearn:iris", "-k", 3, "--trials", 2, "--seeds", 2).status == 0
    assert {("Base partitions", 30, 30), ("Runs", 2, 2)} <= set(steps)


def test_a_listener_hears_only_its_own_fit():
    X, heard = load_wine().data, []
    model = dc.EnsembleClustering(3).fit(X, on_progress=lambda *step: heard.append(step))
    assert ("Base partitions", 30, 30) in heard
    n_heard = len(heard)
    assert len(model.fit(X).confidence_) == len(X)
    assert len(heard) == n_heard


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_the_report_and_the_model_are_written_before_every_k(cli, monkeypatch, tmp_path, error):
    solve = ConsensusResult.partitions_at

    def stopped(result, ks):
        if len(ks) == 13:
            raise error
        return solve(result, ks)

    monkeypatch.setattr(ConsensusResult, "partitions_at", stopped)
    outputs = ["--report", "r.html", "--save", "m", "--all-k", "all.csv"]
    assert cli("cluster", "sklearn:iris", "-k", "2-14", *outputs).status != 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "r.html"]


@pytest.mark.parametrize(("n_jobs", "statuses"), [(2, [0]), (1, [])])
def test_a_compile_starts_one_search_on_a_spare_core(monkeypatch, n_jobs, statuses):
    started = []

    def start(*arguments, **options):
        started.append(Popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(first_run, "Popen", start)
    with first_run.compiling_ahead(n_jobs):
        assert not started
        assert [numba.njit(lambda: 1)(), numba.njit(lambda: 2)()] == [1, 2]
        assert [helper.wait() for helper in started] == statuses


def test_that_search_ends_with_the_command(monkeypatch):
    monkeypatch.setattr(
        first_run, "_COMBINE", [sys.executable, "-c", "import time; time.sleep(99)"]
    )
    before = set(psutil.Process().children())
    with first_run.compiling_ahead(2):
        numba.njit(lambda: 1)()
        (helper,) = set(psutil.Process().children()) - before
    assert not helper.is_running()
