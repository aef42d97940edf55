"""The time and size of a report on a long table, for the whole command with its defaults."""

import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
from common import noisy_copies, parse, timed, verdict
from sklearn.datasets import make_blobs


def customers(n_rows):
    """Five groups in numbers and a word. Random ids are the hardest to pack."""
    rng = np.random.default_rng(0)
    X, group = make_blobs(n_rows, n_features=10, centers=5, cluster_std=2, random_state=0)
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    table.insert(0, "id", [uuid.UUID(bytes=rng.bytes(16)) for _ in range(n_rows)])
    plan = np.where(rng.random(n_rows) < 0.8, group, rng.integers(5, size=n_rows))
    return table.assign(
        plan=np.array(list("abcde"))[plan],
        region=rng.choice(["north", "south", "east", "west"], n_rows),
        year=rng.integers(1950, 2005, n_rows),
    )


def measure(table, command, *options):
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-m", "deapclust", command, "data.csv", *options]
        words += ["--quiet", "--out", "labels.csv", "--report", "report.html"]
        for rows in (table.head(300), table):  # the first run compiles the kernels
            rows.to_csv(Path(folder, "data.csv"), index=False)
            before = os.times()
            _, seconds = timed(subprocess.run, words, cwd=folder, check=True)
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        page = Path(folder, "report.html").read_bytes()
    verdict(f"{command}, seconds", seconds, high=30)
    verdict(f"{command}, CPU seconds", cpu, high=30)
    verdict(f"{command}, MB", len(page) / 1e6, high=5)
    print(f"       every row is in the page: {b'Download all' in page}")


n_rows = parse(__doc__, data=False, rows=100_000).rows
measure(customers(n_rows), "cluster", "--describe", "region,year")
measure(pd.DataFrame(noisy_copies(n_rows)[0]).add_prefix("run"), "combine")
