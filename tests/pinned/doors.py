"""Seeded runs through every door, to show that a refactoring changes no result.

Run `python -m tests.pinned.doors before`, make the change, and run it with `after`.
"""

import json
import sys
import tempfile
from contextlib import chdir
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import deapclust as dc
from deapclust import algorithms
from deapclust.cli.main import main
from deapclust.experiments import BASELINES, baseline, run_study
from deapclust.tuning import tune
from tests.helpers import ALL_OBJECTIVES, planted

BEFORE = Path(__file__).with_name("before.json")
CONSENSUS_ALGORITHMS = [
    *("ga", "pso", "aco", "bco", "cro", "cro1", "cro2", "cro3"),
    *("mptaco", "cro_pso", "annealing", "grasp", "nsga2"),
]
KMEANS_ALGORITHMS = ["memetic", "mptaco", "acodpt", "acs", "gka", "kmeans"]
SHORT = {"population": 6, "iterations": 4}

LABELS, TRUTH = planted(n=90, k=5, members=7, noise=0.45, missing=0.05)
X = np.random.default_rng(0).normal(size=(90, 4)) + 2.5 * np.eye(4)[TRUTH % 4]
WIDE_NOISE = np.random.default_rng(1).normal(size=(90, 60))
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(
    sample=[f"s{row}" for row in range(90)], kind=np.array(["x", "y", "z"])[TRUTH % 3]
)


def digest(labels):
    return sha256(np.asarray(labels, np.int64).tobytes()).hexdigest()[:12]


def of_result(result):
    return [digest(result.labels), result.score, result.work, result.confidence.mean()]


def by_consensus(*arguments, labels=LABELS, **options):
    return of_result(dc.consensus(labels, *arguments, **options))


def by_estimator(data, *arguments, **options):
    model = dc.EnsembleClustering(*arguments, **options).fit(data)
    return [*of_result(model.result_), digest(model.predict(data))]


def by_members():
    tables = (FRAME, np.tile(X, 15) + WIDE_NOISE)
    return [digest(dc.EnsembleClustering(4).fit(one).base_partitions_) for one in tables]


def by_kmeans(algorithm):
    model = dc.EvolutionaryKMeans(7, algorithm=algorithm, stop=dc.Stop(iterations=12)).fit(X)
    return [digest(model.labels_), model.inertia_, model.work_]


def by_toolbox():
    toolbox = dc.make_toolbox(dc.Ensemble(LABELS), 5, "nmi", "published", random_state=3)
    population, logbook = algorithms.ga(toolbox.population(8), toolbox, stop=dc.Stop(iterations=5))
    return [digest(population[0].labels), *logbook.select("mean")]


def by_tuner(task):
    data = LABELS if task == "combine" else FRAME
    trials = tune(data, 5, task=task, space={"population": (2, 6)}, trials=4, seeds=2).trials
    return [*trials["population"], *trials["quality"], *trials["cost"]]


def by_command(*words):
    assert main([*words, "--out", "out.csv", "--quiet"]) == 0
    rows = pd.read_csv("out.csv")
    return [",".join(rows), digest(rows["cluster"]), rows["confidence"].mean()]


def by_study(task, dataset, names, **more):
    study = {"task": task, "datasets": dataset, "algorithms": names, "k": 4, "runs": 2, **more}
    runs = run_study(study, f"study-{task}", n_jobs=1).runs
    return [*runs["performance"], *runs["work"]]


DOORS = {
    **{
        f"consensus {name} {operators}": partial(by_consensus, 6, name, None, operators, SHORT)
        for name in CONSENSUS_ALGORITHMS
        for operators in ("memetic", "published")
    },
    **{
        f"consensus {name}": partial(by_consensus, 5, objective=name, X=X, truth=TRUTH)
        for name in ALL_OBJECTIVES
    },
    "consensus auto": by_consensus,
    "consensus long": partial(by_consensus, 6, labels=planted(12_000, 6, 10, 0.5)[0]),
    "consensus wide": partial(by_consensus, 4, labels=planted(40, 3, 250, 0.7)[0]),
    **{
        f"baseline {name}": lambda name=name: [digest(baseline(LABELS, 5, name))]
        for name in BASELINES
    },
    "base partitions": by_members,
    "estimator array": partial(by_estimator, X, 5),
    "estimator frame": partial(by_estimator, FRAME, "auto", scale="minmax"),
    "estimator sparse": partial(
        by_estimator, csr_array(np.maximum(np.tile(X, 15) + WIDE_NOISE, 0)), 4
    ),
    "estimator published": partial(by_estimator, X, 4, base="published", objective="sse"),
    **{f"kmeans {name}": partial(by_kmeans, name) for name in KMEANS_ALGORITHMS},
    "toolbox": by_toolbox,
    **{f"tune {task}": partial(by_tuner, task) for task in ("cluster", "combine", "kmeans")},
    "command cluster": partial(by_command, "cluster", "features.csv"),
    "command combine": partial(by_command, "combine", "labels.csv", "-k", "3-6"),
    "command kmeans": partial(by_command, "kmeans", "features.csv", "-k", "6"),
    "study cluster": partial(by_study, "cluster", "features.csv", ["ga", "lwea"]),
    "study combine": partial(
        by_study, "combine", "labels.csv", ["pso"], tuning={"trials": 3, "seeds": 2}
    ),
    "study kmeans": partial(by_study, "kmeans", "features.csv", ["memetic", "kmeans"]),
}


def go_through(door):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        FRAME.to_csv("features.csv", index=False)
        pd.DataFrame(LABELS).add_prefix("run").to_csv("labels.csv", index=False)
        return [value if isinstance(value, str) else float(value) for value in DOORS[door]()]


def approximately(recorded):
    return [
        value if isinstance(value, str) else pytest.approx(value, rel=1e-6, abs=1e-9)
        for value in recorded
    ]


def changed_doors():
    before = json.loads(BEFORE.read_text())
    return [door for door in DOORS if go_through(door) != approximately(before[door])]


if __name__ == "__main__":
    if sys.argv[1:] == ["before"]:
        BEFORE.write_text(json.dumps({door: go_through(door) for door in DOORS}))
    elif sys.argv[1:] != ["after"]:
        sys.exit(__doc__)
    elif changed := changed_doors():
        sys.exit(f"These changed: {', '.join(changed)}")
