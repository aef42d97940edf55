"""The SQLite file that keeps every finished job of a study, under its key and method version."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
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
_PUT = "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)"
# A commit waits for the disk, so results that come faster than this share one.
SECONDS_BETWEEN_COMMITS = 0.25


def digest(*parts: Any) -> str:
    """The key of whatever `parts` decide."""
    return sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def seed_of(*parts: Any) -> int:
    """The seed of whatever `parts` decide. A lone part is a key already."""
    return int((digest(*parts) if len(parts) > 1 else parts[0])[:15], 16)


class Store:
    """Results are JSON text, base partitions are bytes. A failure holds only its error."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.RLock()
        self._waiting: dict[tuple[str, int], tuple[Any, str | None]] = {}
        self._next_commit = 0.0

    def put(self, key: str, version: int, value: Any, error: str | None = None) -> None:
        """Store a result now; or, straight after another, within SECONDS_BETWEEN_COMMITS."""
        stored = value if isinstance(value, bytes) else json.dumps(value)
        with self._lock:
            is_first = not self._waiting
            self._waiting[key, version] = stored, error
            delay = self._next_commit - time.monotonic()
            if delay <= 0:
                self.commit()
            elif is_first:  # the next result may be hours away
                threading.Timer(delay, self.try_commit).start()

    def commit(self) -> None:
        with self._lock:
            rows = [(*job, *outcome) for job, outcome in self._waiting.items()]
            if not rows:
                return
            try:
                self._write(_PUT, rows)
            except sqlite3.OperationalError:  # a disk that is nearly full may still take some
                for row in rows:
                    self._write(_PUT, [row])
            self._waiting.clear()
            self._next_commit = time.monotonic() + SECONDS_BETWEEN_COMMITS

    def try_commit(self) -> None:
        """If it fails the results stay waiting, and the next `commit` reports why."""
        with suppress(sqlite3.Error):
            self.commit()

    def finish(self) -> None:
        """Commit what can be, and drop the rest: a timer must not write to a closing connection."""
        with self._lock:
            self.try_commit()
            self._waiting.clear()

    def get(self, key: str, version: int) -> tuple[Any, str | None]:
        """A job's result and its error; both None if that version has not run it."""
        query = "SELECT value, error FROM results WHERE key = ? AND version = ?"
        with self._lock:
            found = self._waiting.get((key, version))
            found = found or self._connection.execute(query, (key, version)).fetchone()
        value, error = found or ("null", None)
        return value if isinstance(value, bytes) else _loaded(value), error

    def succeeded(self) -> set[tuple[str, int]]:
        return set(self._read("SELECT key, version FROM results WHERE error IS NULL"))

    def describe_runs(self, runs: Iterable[tuple[str, dict[str, Any]]], version: int) -> None:
        """Keep what each key stands for, so that a run can be read without its study file.

        These become the current runs. Twins, such as a variant at its defaults, share a key.
        """
        described: dict[str, dict[str, Any]] = {}
        for key, description in runs:
            if key in described:
                described[key].setdefault("twins", []).append(description)
            else:
                described[key] = dict(description)
        rows = ((key, json.dumps(description)) for key, description in described.items())
        self._write("INSERT OR REPLACE INTO runs VALUES (?, ?)", rows)
        self.write_record("current", [[key, version] for key in described])

    def runs(self) -> Iterator[dict[str, Any]]:
        """Every run's description, measures, error and version, and whether it is current."""
        current = {(key, version) for key, version in self.read_record("current")}
        query = """SELECT key, version, description, value, error FROM runs JOIN results USING (key)
            ORDER BY version, runs.rowid"""
        for key, version, text, value, error in self._read(query):
            first = json.loads(text)
            # An upgraded store has no such record, and describes only its last study's runs.
            is_current = (key, version) in current if current else bool(first)
            outcome = {"error": error, "version": version, "current": is_current}
            for description in (first, *first.pop("twins", ())):
                yield description | (_loaded(value) or {}) | outcome

    def count_runs_before(self, version: int) -> int:
        query = "SELECT count(*) FROM runs JOIN results USING (key) WHERE version < ?"
        return int(self._read(query, version)[0][0])

    def read_record(self, name: str) -> list[Any]:
        """A list that belongs to the whole store, such as that of the files written."""
        found = self._read("SELECT value FROM records WHERE name = ?", name)
        return list(json.loads(found[0][0])) if found else []

    def write_record(self, name: str, entries: list[Any]) -> None:
        self._write("INSERT OR REPLACE INTO records VALUES (?, ?)", [(name, json.dumps(entries))])

    def _read(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            self.commit()
            return self._connection.execute(query, values).fetchall()

    def _write(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            self._connection.executemany(statement, rows)


def _loaded(text: str) -> Any:
    """Runs of 0.2.0 and before hold their agreement with the classes under an objective's name."""
    value = json.loads(text)
    if isinstance(value, dict) and "performance" in value:
        value |= {f"truth_{name}": value.pop(name) for name in ("ari", "nmi") if name in value}
    return value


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
    connection = sqlite3.connect(path, isolation_level=None, timeout=30, check_same_thread=False)
    with closing(connection):
        with connection:  # one transaction, so that a killed upgrade leaves the old format whole
            connection.execute("BEGIN IMMEDIATE")
            _bring_to_format(connection, folder)
        # Earlier stores have a write-ahead log. That needs shared memory, which hosts on a network
        # disk do not have. This folds the log into the file.
        connection.executescript("PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL;")
        store = Store(connection)
        try:
            yield store
            store.commit()
        finally:
            store.finish()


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
