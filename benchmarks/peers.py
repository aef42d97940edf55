"""Other consensus tools, each as a function of (labels, k)."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

SALSO = """
arguments <- commandArgs(TRUE)
draws <- matrix(readBin(arguments[1], "integer", 1e9), nrow = as.integer(arguments[2]))
loss <- if (arguments[3] == "vi") salso::VI() else salso::binder()
set.seed(0)
took <- system.time(found <- salso::salso(draws, loss, maxNClusters = as.integer(arguments[4])))
cat(took[["elapsed"]], found)
"""


def with_deapclust(labels, k):
    import deapclust as dc

    return dc.consensus(labels, k).labels


def with_cchbgf(labels, k):
    from ccHBGF import find_consensus

    return find_consensus(labels, n_clusters=k, random_state=0)


def has_salso():
    probe = ["Rscript", "-e", "library(salso)"]
    return (
        bool(shutil.which("Rscript")) and subprocess.run(probe, capture_output=True).returncode == 0
    )


def salso(labels, loss, most_clusters=0):
    """Its labels, and the seconds of its own call, without starting R."""
    with tempfile.TemporaryDirectory() as folder:
        draws = Path(folder) / "draws"
        (labels + 1).astype(np.int32).tofile(draws)
        command = [
            "Rscript",
            "-e",
            SALSO.strip().replace("\n", "; "),
            draws,
            labels.shape[1],
            loss,
            most_clusters,
        ]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    seconds, *found = done.stdout.split()
    return np.array(found, int) - 1, float(seconds)
