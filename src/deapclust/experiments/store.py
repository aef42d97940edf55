"""The SQLite file that keeps every finished job of a study, under its key and method version."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from deapclust._base.errors import InputError
from deapclust.experiments.migration import upgrade_format_1

FORMAT = 2
FILE_NAME = "study.sqlite"
_APPLICATION = int.from_bytes(b"dclu")
_TABLES = (
    "results (key TEXT, version INTEGER, value, error TEXT, PRIMARY KEY (key, version))",
    "runs (key TEXT PRIMARY KEY, description TEXT)",
    "records (name TEXT PRIMARY KEY, value TEXT)",
)


def digest(*parts: Any) -> str:
    """The key of whatever `parts` decide."""
    return sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


class Store:
    """Results are JSON text, base partitions are bytes. A failure holds only its error."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def put(self, key: str, version: int, value: Any, error: str | None = None) -> None:
        stored = value if isinstance(value, bytes) else json.dumps(value)
        self._connection.execute(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", (key, version, stored, error)
        )

    def get(self, key: str, version: int) -> tuple[Any, str | None]:
        """A job's result and its error; both None if that version has not run it."""
        query = "SELECT value, error FROM results WHERE key = ? AND version = ?"
        value, error = self._connection.execute(query, (key, version)).fetchone() or ("null", None)
        return value if isinstance(value, bytes) else json.loads(value), error

    def succeeded(self) -> set[tuple[str, int]]:
        return set(self._connection.execute("SELECT key, version FROM results WHERE error IS NULL"))

    def describe_runs(self, descriptions: Iterable[tuple[str, dict[str, Any]]]) -> None:
        """Keep what each key stands for, so that a run can be read without its study file."""
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            self._connection.executemany(
                "INSERT OR REPLACE INTO runs VALUES (?, ?)",
                ((key, json.dumps(description)) for key, description in descriptions),
            )

    def runs(self) -> Iterator[dict[str, Any]]:
        """Every run's description, measures, error and version."""
        query = """SELECT description, value, error, version FROM runs JOIN results USING (key)
            ORDER BY version, runs.rowid"""
        for description, value, error, version in self._connection.execute(query):
            measures = json.loads(value) or {}
            yield json.loads(description) | measures | {"error": error or "", "version": version}

    def count_runs_before(self, version: int) -> int:
        query = "SELECT count(*) FROM runs JOIN results USING (key) WHERE version < ?"
        return int(self._connection.execute(query, (version,)).fetchone()[0])

    def read_record(self, name: str) -> list[Any]:
        """A list that belongs to the whole store, such as that of the files written."""
        query = "SELECT value FROM records WHERE name = ?"
        (value,) = self._connection.execute(query, (name,)).fetchone() or ("[]",)
        return list(json.loads(value))

    def write_record(self, name: str, entries: list[Any]) -> None:
        self._connection.execute(
            "INSERT OR REPLACE INTO records VALUES (?, ?)", (name, json.dumps(entries))
        )


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    path = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made: {error.strerror}") from error
    try:
        with connect(path, folder) as store:
            yield store
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: {error}. Finished runs are kept; mend that and run the same command"
        ) from error


@contextmanager
def connect(path: Path, folder: Path) -> Iterator[Store]:
    """Open the database at `path`, in today's format. `folder` holds its study's files."""
    with closing(sqlite3.connect(path, isolation_level=None, timeout=30)) as connection:
        with connection:  # one transaction, so that a killed upgrade leaves the old format whole
            connection.execute("BEGIN IMMEDIATE")
            _bring_to_format(connection, folder)
        # Each insert then survives a killed process, without waiting for the disk.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        yield Store(connection)


def _bring_to_format(connection: sqlite3.Connection, folder: Path) -> None:
    def ask(query: str) -> Any:
        return connection.execute(query).fetchone()[0]

    is_new = not ask("SELECT count(*) FROM sqlite_master")
    found = ask("PRAGMA user_version")
    if not is_new and (ask("PRAGMA application_id") != _APPLICATION or found > FORMAT):
        raise InputError(
            f"{folder / FILE_NAME} was made by another program or a newer deapclust; "
            "use another folder"
        )
    if is_new or found < FORMAT:
        for table in _TABLES:
            connection.execute(f"CREATE TABLE {table}")
        if not is_new:
            upgrade_format_1(connection, folder)
        connection.execute(f"PRAGMA application_id = {_APPLICATION}")
        connection.execute(f"PRAGMA user_version = {FORMAT}")
