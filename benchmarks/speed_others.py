"""Times of the other features at a usual size and ten times it, as commands and in Python.

`still` is the longest that the progress bar shows one stage and count, and `at` is what it shows.
"""

import os
import re
import subprocess
import sys
import tempfile
import termios
import time
import warnings
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from common import noisy_copies, parse, run_parts, show, timed, verdict
from scipy.io import mmwrite
from scipy.sparse import csr_array
from speed_files import mixed_table

import deapclust as dc
from deapclust.experiments import run_study
from deapclust.tuning import tune

STUDY = 'datasets = ["numbers.csv"]\nalgorithms = ["ga", "pso", "lwea"]\nk = 5\nruns = 3\n'


def command(line):
    """Its standard error is a terminal, so that the bar is drawn as a user sees it."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 200))
    changes = [(time.perf_counter(), "imports")]
    words = [sys.executable, "-m", "deapclust", *line.split()]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # how a terminal ends
            while text := os.read(ours, 1 << 16).decode(errors="ignore"):
                bars = re.findall(r"\r(\w[\w ,']*): .*?([\d/]+) \[.*?(, [A-Z].*?)?\]", text)
                if bars and " ".join(bars[-1]) != changes[-1][1]:
                    changes.append((time.perf_counter(), " ".join(bars[-1])))
    os.close(ours)
    assert process.returncode == 0, line
    spans = np.diff([when for when, _ in changes], append=time.perf_counter())
    return {"command": spans.sum(), "still": spans.max(), "at": changes[spans.argmax()][1].strip()}


def numbers(n_rows, n_columns=20, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(5, n_columns))[np.arange(n_rows) % 5]
    return pd.DataFrame(centres + rng.normal(size=centres.shape)).round(4).add_prefix("x")


def labels(n_rows):
    table = pd.DataFrame(noisy_copies(n_rows, k=7, seed=1)[0]).add_prefix("run")
    table.to_csv("labels.csv", index=False)
    yield "combine", "combine labels.csv", lambda: dc.consensus(table)
    yield "combine --report", "combine labels.csv --report report.html", None


def kmeans(n_rows):
    (table := numbers(n_rows)).to_csv("numbers.csv", index=False)
    yield "kmeans", "kmeans numbers.csv -k 8", lambda: dc.EvolutionaryKMeans(8).fit(table)


def assign(n_rows):
    dc.EnsembleClustering(5).fit(numbers(2000)).save("saved.model")
    (table := numbers(n_rows)).to_csv("numbers.csv", index=False)
    table.to_parquet("numbers.parquet")
    yield "assign", "assign saved.model numbers.csv", lambda: dc.load("saved.model").assign(table)
    yield "assign, Parquet", "assign saved.model numbers.parquet", None
    table[: n_rows // 10].to_excel("numbers.xlsx", index=False)
    yield "assign, xlsx of a tenth", "assign saved.model numbers.xlsx", None


def experiments(n_rows):
    (table := numbers(n_rows)).to_csv("numbers.csv", index=False)
    Path("study.toml").write_text(STUDY)
    yield "tune", "tune numbers.csv -k 5", lambda: tune(table, 5)
    yield (
        "study",
        f"study study.toml --out a{n_rows}",
        lambda: run_study("study.toml", f"b{n_rows}"),
    )


def several(n_rows):
    tables = {name: numbers(n_rows, 500, seed) for seed, name in enumerate("abc")}
    for name, table in tables.items():
        table.rename("s{}".format).to_csv(f"{name}.csv", index_label="id")
    yield "three tables", "cluster a.csv b.csv c.csv", lambda: dc.EnsembleClustering().fit(tables)


def explain(n_rows):
    table, truth = mixed_table(n_rows)
    months, died = np.random.default_rng(0).exponential(10 + truth).round(2), table.index % 3 > 0
    table.assign(months=months, died=died).to_csv("mixed.csv", index=False)
    model, line = dc.EnsembleClustering(5).fit(table), "cluster mixed.csv -k 5"
    yield "confidence_", None, lambda: model.confidence_
    described = f"{line} --describe plan,visits --survival months,died"
    yield "survival", described, lambda: model.result_.survival(months, died)
    yield "--report", f"{described} --report report.html", None


def cells(n_rows, n_genes=2000):
    rng = np.random.default_rng(0)
    rates = rng.lognormal(-3, 1, (8, n_genes))
    counts = csr_array(rng.poisson(rates[rng.integers(8, size=n_rows)]).astype(np.float32))
    AnnData(counts).write_h5ad("cells.h5ad")
    mmwrite("cells.mtx", counts)
    model = dc.EnsembleClustering(8).fit(counts)
    line = "cluster cells.h5ad -k 8 --markers markers.csv"
    yield "markers, h5ad", line, lambda: model.markers(counts)
    model.save("cells.model")
    yield "assign, mtx", "assign cells.model cells.mtx", None


def measure(part, usual):
    times = {}
    for n_rows in (usual, 10 * usual):
        for name, line, call in part(n_rows):
            as_command = command(line) if line else {}
            times[name, n_rows] = as_command | ({"Python": timed(call)[1]} if call else {})
    show(table := pd.DataFrame.from_dict(times, orient="index").sort_index(), 2)
    verdict("the bar stands still, seconds", table["still"].max(), high=5)


if __name__ == "__main__":
    options = parse(__doc__, data=False, parts="")
    sizes = {labels: 100_000, kmeans: 10_000, assign: 100_000, experiments: 500}
    sizes |= {several: 500, explain: 10_000, cells: 10_000}
    warnings.simplefilter("ignore", dc.StrangeRowsWarning)
    os.environ["PYTHONDONTWRITEBYTECODE"] = ""  # an install by pip has its bytecode
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        parts = {part.__name__: partial(measure, part, size) for part, size in sizes.items()}
        run_parts(parts, options.parts)
