"""Each extension point takes one piece of code and one line in a registry."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deapclust as dc
from deapclust.algorithms import Algorithm, Run, vary
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.experiments import read_study, run_study
from deapclust.experiments.measures import MEASURES, Measure
from deapclust.generation.clusterers import CLUSTERERS, NearestAnchor
from deapclust.io.files import READERS
from deapclust.objectives import OBJECTIVES
from deapclust.objectives.contingency import ContingencyObjective
from tests.helpers import features_for, planted, same_partition

LABELS, TRUTH = planted(n=60, noise=0.1)
X = features_for(TRUTH, spread=0.3)
STUDY = {"task": "combine", "datasets": "labels.csv", "k": 3, "runs": 2}


@pytest.fixture(autouse=True)
def labels_file(cli):
    pd.DataFrame(LABELS).add_prefix("run").to_csv("labels.csv", index=False)


def test_an_algorithm_reaches_every_door(cli, monkeypatch):
    kicks_seen = []

    def climb(population, toolbox, kicks=2, **options):
        """Mutate the best individual again and again."""
        kicks_seen.append(kicks)
        run = Run(toolbox, **options)
        run.begin(population)
        while run.continues():
            run.record(run.develop([vary(toolbox.mutate, toolbox.clone(run.best))]))
        return run.population, run.logbook

    monkeypatch.setitem(ALGORITHMS, "climb", Algorithm(climb))

    assert "Mutate the best" in cli("algorithms").out
    done = cli("combine", "labels.csv", "-k", 3, "--algorithm", "climb", "--param", "kicks=5")
    assert same_partition(done.table["cluster"], TRUTH)
    assert kicks_seen == [5]
    options = ["--task", "combine", "--algorithm", "climb", "--trials", 2, "--seeds", 2]
    assert json.loads(cli("tune", "labels.csv", "-k", 3, *options).out)["algorithm"] == "climb"
    runs = run_study(STUDY | {"algorithms": "climb"}, "study", n_jobs=1).runs
    assert (runs["evaluations"] > 0).all()


def test_an_objective_reaches_every_door(cli, monkeypatch):
    class Jaccard(ContingencyObjective):
        name = "jaccard"

        @staticmethod
        def term(joint, consensus, base, whole, rows):
            return joint / (consensus + base - joint)

    monkeypatch.setitem(OBJECTIVES, "jaccard", Jaccard)

    together = [np.triu(column[:, None] == column, 1) for column in (TRUTH, *LABELS.T)]
    expected = np.mean(
        [(together[0] & each).sum() / (together[0] | each).sum() for each in together[1:]]
    )
    assert (
        f"{expected:.6g} (jaccard"
        in cli("combine", "labels.csv", "-k", 3, "--objective", "jaccard", "-v").err
    )
    study = STUDY | {"algorithms": "ga", "objectives": "jaccard"}
    assert run_study(study, "study", n_jobs=1).runs["performance"].tolist() == pytest.approx(
        [expected] * 2
    )


def test_a_file_format_reaches_the_commands(cli, monkeypatch):
    def read_lines(data, known):
        return pd.DataFrame(map(json.loads, data.splitlines()))

    monkeypatch.setitem(READERS, ".jsonl", ("JSON lines", read_lines))

    pd.read_csv("labels.csv").to_json("labels.jsonl", orient="records", lines=True)
    assert cli("combine", "labels.jsonl").out == cli("combine", "labels.csv").out
    Path("labels.jsonl").write_text("{")
    assert "cannot be read as JSON lines" in cli("combine", "labels.jsonl").err


def test_a_base_clusterer_can_be_named_in_a_recipe(monkeypatch):
    def fit_slices(X, n_clusters, rng, profile):
        ranks = X[:, 1].argsort().argsort()
        return NearestAnchor(X, ranks * n_clusters // len(X))

    monkeypatch.setitem(CLUSTERERS, "slices", fit_slices)

    model = dc.EnsembleClustering(3, base=dc.Recipe(["slices"], repeats=2)).fit(X)
    assert list(model.base_partitions_) == ["slices 1", "slices 2"]
    assert same_partition(model.predict(X), TRUTH)


def test_a_measure_gets_a_column_a_table_and_a_place_in_the_report(monkeypatch):
    largest = Measure(
        "Rows in the largest cluster.", False, lambda run: float(np.bincount(run.labels).max())
    )
    monkeypatch.setitem(MEASURES, "largest", largest)

    result = run_study(STUDY | {"algorithms": ["ga", "eac"]}, "study", n_jobs=1)
    assert pd.read_csv("study/runs.csv")["largest"].tolist() == [20] * 4
    assert read_study("study")["largest"].tolist() == [20] * 4
    assert "largest" in [table.measure for table in result.tables]
    assert "Rows in the largest cluster." in Path("study/report.html").read_text()
