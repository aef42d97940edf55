"""Times on the files that users bring, beside pandas' time to read them, in the same run."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import noisy_copies, parse, run_parts, show, timed, verdict

from deapclust._base.process_state import without_collection
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from deapclust.tables.table import feature_table


def wide_table(n_rows=500, n_columns=20_000):
    """Numbers with four decimals, 5% of them missing."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_rows, n_columns)).round(4)
    values[rng.random(values.shape) < 0.05] = np.nan
    return pd.DataFrame(values).add_prefix("g")


def with_words(table):
    """The same, after a column of ids and three of words."""
    rng = np.random.default_rng(1)
    words = {name: rng.choice(["north", "south", "east"], len(table)) for name in "abc"}
    ids = {"id": [f"s{row}" for row in range(len(table))]}
    return pd.concat([pd.DataFrame(ids | words), table], axis=1)


def mixed_table(n_rows, k=5):
    """Customers in k groups, with ids, numbers, words, dates and 3% gaps; and the groups."""
    rng = np.random.default_rng(0)
    truth = rng.integers(k, size=n_rows)
    numbers = rng.normal(size=(n_rows, 8)) + 3 * rng.normal(size=(k, 8))[truth]
    table = pd.DataFrame(numbers.round(3)).add_prefix("measure")
    table["visits"] = pd.array(rng.poisson(3 + 4 * truth), "Int64")
    for name in ("region", "plan", "channel"):
        group = np.where(rng.random(n_rows) < 0.3, rng.integers(k, size=n_rows), truth)
        table[name] = np.array([f"{name} {letter}" for letter in "ABCDEFGH"])[group]
    seconds = pd.to_timedelta(rng.integers(10**8, size=n_rows), "s")
    times = pd.Series(pd.Timestamp("2020-01-01") + seconds)
    table["joined"] = times.dt.strftime("%d/%m/%Y")
    table["last_seen"] = times.sample(frac=1, random_state=0).astype(str).to_numpy()
    table = table.mask(rng.random(table.shape) < 0.03)
    table.insert(0, "customer_id", [f"C{row:07}" for row in range(n_rows)])
    return table, truth


def pairs_of(ids, truth, n_pairs):
    first, second = np.random.default_rng(0).choice(len(ids), (2, n_pairs), replace=False)
    links = np.where(truth[first] == truth[second], "must", "cannot")
    return pd.DataFrame({"first": ids[first], "second": ids[second], "link": links})


def saved(table, name, **options):
    table.to_csv(folder / name, **{"index": False} | options)
    return folder / name


def reading_times(path, holds_labels=False, transpose=False):
    known = FileFormat(transpose=transpose)
    with without_collection():  # as the commands read
        ours = timed(read_table, str(path), holds_labels, known, Roles())[1]
    return {"deapclust": ours, "pandas": timed(pd.read_csv, path)[1]}


def command_seconds(*arguments):
    """Of the second run, so that the kernels are compiled."""
    # An install by pip has its bytecode. Without any, the imports take over a second longer.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-m", "deapclust", *arguments, "--out", folder / "out.csv"]
    subprocess.run(command, env=environment, capture_output=True, check=True)
    return timed(subprocess.run, command, env=environment, capture_output=True, check=True)[1]


def wide():
    table = wide_table()
    reading_times(saved(table.iloc[:50, :5], "warm.csv"))
    times = {
        "gaps left empty": reading_times(saved(table, "wide.csv")),
        "gaps as NA": reading_times(saved(table, "wide.csv", na_rep="NA")),
        "ids and words": reading_times(saved(with_words(table), "wide.csv")),
        "turned": reading_times(
            saved(table.T.add_prefix("s"), "wide.csv", index=True), transpose=True
        ),
    }
    show(pd.DataFrame(times).T)
    for name, seconds in times.items():
        verdict(f"{name}, times pandas'", seconds["deapclust"] / seconds["pandas"], high=2)
    seconds = timed(feature_table, with_words(table))[1]
    verdict("a DataFrame, seconds", seconds, high=times["ids and words"]["pandas"])


def labels():
    path = saved(pd.DataFrame(noisy_copies(1_000_000)[0]).add_prefix("run"), "labels.csv")
    verdict("combine, seconds", command_seconds("combine", path), high=3)
    show({"reading, seconds": reading_times(path, holds_labels=True)})


def mixed():
    for n_rows, most in ((20_000, 5), (200_000, 12)):
        path = saved(mixed_table(n_rows)[0], "mixed.csv")
        verdict(f"{n_rows:,} rows, seconds", command_seconds("cluster", path), high=most)
        show({"reading, seconds": reading_times(path)})


def every_k():
    path = saved(mixed_table(20_000)[0], "mixed.csv")
    with_it = command_seconds("cluster", path, "--all-k", folder / "all.csv")
    verdict("--all-k, over the run without it", with_it / command_seconds("cluster", path), high=2)


def pairs():
    table, truth = mixed_table(200_000)
    known = saved(pairs_of(table["customer_id"].to_numpy(), truth, 20_000), "pairs.csv")
    seconds = command_seconds("cluster", saved(table, "mixed.csv"), "--constraints", known)
    verdict("200,000 rows with 20,000 pairs, seconds", seconds, high=20)


if __name__ == "__main__":
    options = parse(__doc__, data=False, parts="")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = wide, labels, mixed, every_k, pairs
        run_parts({part.__name__: part for part in parts}, options.parts)
