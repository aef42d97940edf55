"""Upgrading a study store from format 1, which had neither versions nor descriptions."""

import csv
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_WORDS = ("dataset", "scale", "algorithm", "objective", "operators", "params")


def upgrade_format_1(connection: sqlite3.Connection, folder: Path) -> None:
    """Move the table `jobs` into the tables of format 2, as the work of method version 1.

    Its keys are hashes, so only the study's CSV files say what a run was. One that they do not
    list has no description until a study plans it again.
    """
    is_record = "key IN ('files', 'versions')"
    connection.execute(f"INSERT INTO records SELECT key, value FROM jobs WHERE {is_record}")
    connection.execute(
        f"INSERT INTO results SELECT key, 1, value, error FROM jobs WHERE NOT {is_record}"
    )
    connection.execute("DROP TABLE jobs")

    keys_of: dict[str, list[str]] = defaultdict(list)
    finished = []
    query = "SELECT key, value, error FROM results WHERE typeof(value) = 'text'"
    for key, value, error in connection.execute(query).fetchall():
        if error:
            keys_of[error].append(key)
        elif "performance" in (measures := json.loads(value)):
            keys_of[_signature(measures)].append(key)
            finished.append(key)
    listed = {
        keys_of[signature].pop(): json.dumps(description)
        for signature, description in _listed_runs(folder)
        if keys_of[signature]
    }
    unlisted = {key: "{}" for key in finished if key not in listed}
    connection.executemany("INSERT INTO runs VALUES (?, ?)", (listed | unlisted).items())


def _listed_runs(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, resampled in (("runs.csv", False), ("resamples.csv", True)):
        # A file that is gone or was edited costs descriptions, never results.
        with (
            suppress(OSError, ValueError, KeyError, TypeError, csv.Error),
            (folder / name).open(encoding="utf-8-sig", newline="") as file,
        ):
            for row in csv.DictReader(file):
                description = {word: row[word] for word in _WORDS} | {
                    "supervised": row["supervised"].lower() == "true",
                    "k": int(row["k"]),
                    "run": int(row["run"]),
                    "resampled": resampled,
                }
                yield row["error"] or _signature(row), description


def _signature(run: dict[str, Any]) -> str:
    """No two runs have the same score and take the same time to the nanosecond."""
    return f"{float(run['seconds']):.9f} {float(run['performance']):.9g}"
