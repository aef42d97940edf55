"""A million answers, from a file to a file, beside crowd-kit's Dawid-Skene."""

import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from common import show, timed, verdict

N_ITEMS, N_RATERS, ANSWERS_AN_ITEM, RUNS = 200_000, 5000, 5, 3
LABELS = np.array(["cat", "dog", "fox", "owl"])
OURS = """
from deapclust.cli.main import main
assert main(["combine", "answers.csv", "--out", "labels.csv"]) == 0
"""
CROWD_KIT = """
import pandas as pd
from crowdkit.aggregation.classification import DawidSkene
labels = DawidSkene().fit_predict(pd.read_csv("answers.csv"))
labels.rename("label").to_csv("labels.csv")
"""


def write_answers(path):
    """Raters of varied skill, and classes of unequal size. Returns each item's true label."""
    rng = np.random.default_rng(0)
    truth, skill = rng.choice(4, N_ITEMS, p=[0.55, 0.25, 0.15, 0.05]), rng.beta(5, 2, N_RATERS)
    steps = rng.integers(1, N_RATERS // ANSWERS_AN_ITEM, (N_ITEMS, ANSWERS_AN_ITEM))
    raters = (rng.integers(N_RATERS, size=(N_ITEMS, 1)) + steps.cumsum(axis=1)).ravel() % N_RATERS
    items = np.repeat(np.arange(N_ITEMS), ANSWERS_AN_ITEM)
    knows = rng.random(len(items)) < skill[raters]
    answers = np.where(knows, truth[items], rng.integers(4, size=len(items)))
    tasks = np.char.mod("item%06d", np.arange(N_ITEMS))
    table = {
        "task": tasks[items],
        "worker": np.char.mod("rater%d", raters),
        "label": LABELS[answers],
    }
    pd.DataFrame(table).sample(frac=1, random_state=0).to_csv(path, index=False)
    return pd.Series(LABELS[truth], tasks)


def measure(script, folder, truth):
    """A whole process, with its imports."""
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    command = [sys.executable, "-c", script + peak]
    done, seconds = timed(subprocess.run, command, cwd=folder, capture_output=True, check=True)
    labels = pd.read_csv(folder / "labels.csv", index_col="task")["label"]
    right = np.mean(labels[truth.index] == truth)
    return {"seconds": seconds, "GB": int(done.stdout) * 1024 / 1e9, "right": right}


def million_answers():
    scripts = {"deapclust": OURS} | ({"crowd-kit": CROWD_KIT} if find_spec("crowdkit") else {})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        truth = write_answers(folder / "answers.csv")
        runs = pd.DataFrame(
            {"tool": tool} | measure(script, folder, truth)
            for tool, script in scripts.items()
            for _ in range(RUNS if tool == "deapclust" else 1)
        )
    table = runs.groupby("tool").median()
    show(table, 4)
    ours = table.loc["deapclust"]
    verdict("a million answers, seconds", ours["seconds"], high=8)
    verdict("a million answers, GB", ours["GB"], high=0.7)
    if "crowd-kit" in scripts:
        share = ours["seconds"] / table.loc["crowd-kit", "seconds"]
        verdict("a million answers, share of crowd-kit's time", share, high=0.5)
