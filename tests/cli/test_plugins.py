"""A user's code reaches every command: from a file, or from an installed package."""

import json
import sys
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from deap import creator

import deapclust as dc
from deapclust._base.entry_points import load_installed
from deapclust.algorithms.registry import ALGORITHMS, KMEANS_ALGORITHMS
from deapclust.experiments import run_study
from deapclust.objectives import OBJECTIVES
from tests.helpers import features_for, planted, same_partition

LABELS, TRUTH = planted(n=45, noise=0.1)
PLUGIN = """
import deapclust as dc
from my_steps import Seven, climb

dc.register_algorithm("climb", climb)
dc.register_algorithm("climb", climb, task="kmeans")
dc.register_objective(Seven)
"""
STEPS = '''
import deapclust as dc
from deap import creator

creator.create("Particle", dc.Individual)

def climb(population, toolbox, **options):
    """Climb by mutations."""
    from my_parts.rates import RATE
    population = [creator.Particle(one, fitness=one.fitness) for one in population]
    return dc.algorithms.ga(population, toolbox, mutation=RATE, **options)

class Seven(dc.Objective):
    name = "seven"

    def score(self, genes):
        return 7.0
'''
STUDY = """
task = "combine"
datasets = "labels.csv"
algorithms = "climb"
objectives = "seven"
k = 3
runs = 2
stop = {iterations = 1}
"""
OPTIONS = ["--plugin", "code/mine.py", "--algorithm", "climb", "-k", 3]


@pytest.fixture(autouse=True)
def files(cli):
    Path("code/my_parts").mkdir(parents=True)
    Path("code/mine.py").write_text(PLUGIN)
    Path("code/my_steps.py").write_text(STEPS)
    Path("code/my_parts/rates.py").write_text("RATE = 0.5")
    Path("study.toml").write_text(STUDY)
    pd.DataFrame(LABELS).add_prefix("run").to_csv("labels.csv", index=False)
    pd.DataFrame(features_for(TRUTH, spread=0.2)).add_prefix("x").to_csv("x.csv", index=False)
    with patch.dict(vars(creator)):
        yield


@pytest.mark.parametrize(
    ("command", "data"), [("combine", "labels.csv"), ("cluster", "x.csv"), ("kmeans", "x.csv")]
)
def test_a_file_reaches_a_search_and_is_then_forgotten(cli, command, data):
    before = list(sys.path)
    assert same_partition(cli(command, data, *OPTIONS).table["cluster"], TRUTH)
    assert "unknown algorithm 'climb'" in cli(command, data, *OPTIONS[2:]).err
    assert sys.path == before
    assert not {"my_steps", "my_parts.rates"} & sys.modules.keys()


def test_the_summary_gives_every_score_of_a_front(cli):
    objectives = ["--algorithm", "nsga3", "--objective", "ari,vi,seven", "--iterations", 1]
    assert ", 7) to (" in cli("combine", "labels.csv", "-k", 3, *OPTIONS[:2], *objectives).err


def test_a_file_reaches_the_listing_and_the_tuner(cli):
    assert "Climb by mutations." in cli("algorithms", *OPTIONS[:2]).out
    tuning = ["--task", "combine", "--trials", 2, "--seeds", 2, "--space", "population=2:3"]
    assert json.loads(cli("tune", "labels.csv", *OPTIONS, *tuning).out)["algorithm"] == "climb"


def test_a_studys_workers_get_the_files_beside_a_plugin_and_an_edit_reruns_it(cli):
    for score, jobs in (("7.0", 2), ("8.0", 1)):
        Path("code/my_steps.py").write_text(STEPS.replace("7.0", score))
        done = cli(
            "study", "study.toml", "--out", "out", "--jobs", jobs, *OPTIONS[:2], *OPTIONS[:2]
        )
        assert done.status == 0, done.err
        assert pd.read_csv("out/runs.csv")["performance"].tolist() == [float(score)] * 2


@pytest.mark.parametrize(
    ("source", "message"), [(None, "FileNotFoundError"), ("import absent", "No module named")]
)
def test_a_broken_file_is_named(cli, source, message):
    if source:
        Path("bad.py").write_text(source)
    done = cli("combine", "labels.csv", "--plugin", "bad.py")
    assert done.status == 2
    assert "the plugin bad.py failed" in done.err
    assert message in done.err


DOORS = {
    "algorithm": lambda cli: len(dc.consensus(LABELS, 3, "climb").sizes) == 3,
    "objective": lambda cli: dc.make_toolbox(dc.Ensemble(LABELS), 3, "seven").objective.name,
    "listing": lambda cli: "Climb by" in cli("algorithms").out,
    "study": lambda cli: set(run_study("study.toml", "out", n_jobs=1).runs["performance"]) == {7},
}


@pytest.mark.parametrize("door", DOORS)
def test_an_installed_package_reaches_every_door_despite_a_broken_one(cli, door, monkeypatch):
    Path("code/mine-1.dist-info").mkdir()
    Path("code/mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    entries = "[deapclust.plugins]\nbroken = absent:register\nmine = mine\n"
    Path("code/mine-1.dist-info/entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(Path("code").resolve())
    load_installed.cache_clear()
    try:
        with (
            patch.dict(ALGORITHMS),
            patch.dict(KMEANS_ALGORITHMS),
            patch.dict(OBJECTIVES),
            pytest.warns(UserWarning, match="plugin broken failed"),
        ):
            assert DOORS[door](cli)
    finally:
        load_installed.cache_clear()
        for name in ("mine", "my_steps", "my_parts", "my_parts.rates"):
            sys.modules.pop(name, None)
