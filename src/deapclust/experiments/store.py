"""The SQLite file that keeps every finished job of a study, under its key."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from deapclust.errors import InputError

FORMAT = 1
FILE_NAME = "study.sqlite"
_APPLICATION = int.from_bytes(b"dclu")


def digest(*parts: Any) -> str:
    """The key of whatever `parts` decide."""
    return sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


class Store:
    """Results are JSON text, base partitions are bytes. A failure holds only its error."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def put(self, key: str, value: Any, error: str | None = None) -> None:
        stored = value if isinstance(value, bytes) else json.dumps(value)
        self._connection.execute(
            "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", (key, stored, error)
        )

    def get(self, key: str) -> tuple[Any, str | None]:
        """A job's result and its error; both None if it has not run."""
        query = "SELECT value, error FROM jobs WHERE key = ?"
        value, error = self._connection.execute(query, (key,)).fetchone() or ("null", None)
        return value if isinstance(value, bytes) else json.loads(value), error

    def succeeded(self) -> set[str]:
        return {
            key for (key,) in self._connection.execute("SELECT key FROM jobs WHERE error IS NULL")
        }


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    path = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made: {error.strerror}") from error
    try:
        with closing(sqlite3.connect(path, isolation_level=None, timeout=30)) as connection:
            _prepare(connection, path)
            yield Store(connection)
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: {error}. Finished runs are kept; mend that and run the same command"
        ) from error


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    def ask(query: str) -> Any:
        return connection.execute(query).fetchone()[0]

    if not ask("SELECT count(*) FROM sqlite_master"):
        connection.executescript(
            f"""BEGIN IMMEDIATE;
            CREATE TABLE IF NOT EXISTS jobs (key TEXT PRIMARY KEY, value, error TEXT);
            PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT};
            COMMIT;"""
        )
    if (ask("PRAGMA application_id"), ask("PRAGMA user_version")) != (_APPLICATION, FORMAT):
        raise InputError(
            f"{path} was made by another program or a newer deapclust; use another --out"
        )
    # Each insert then survives a killed process, without waiting for the disk.
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
