import pytest
from sklearn.datasets import load_wine

import deapclust as dc
from deapclust.api.result import ConsensusResult
from deapclust.cli.progress import Progress


def test_the_command_names_each_stage_once_and_in_order(cli, monkeypatch):
    stages = []
    monkeypatch.setattr(Progress, "show", lambda _, stage, *rest: stages.append(stage))
    assert cli("cluster", "sklearn:wine", "--save", "m").status == 0
    first = ["Scaling", "Reducing", "Testing against noise", "Choosing k", "Base partitions"]
    changes = [now for now, before in zip(stages, ["", *stages], strict=False) if now != before]
    assert changes[:5] == first
    assert changes[-4:] == ["Search", "Repeats", "Markers", "Placing the rows"]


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
