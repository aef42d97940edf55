import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from deapclust.experiments import read_study, run_study
from deapclust.experiments.store import FILE_NAME, open_store

STUDY = {
    "datasets": ["sklearn:iris"],
    "task": "kmeans",
    "algorithms": ["kmeans"],
    "k": 3,
    "runs": 3,
}
# Each leaves the file without its results, which are then only in the log beside it.
KILLED_WRITERS = {
    "wal": """
rows = db.execute("SELECT * FROM results").fetchall()
db.executescript("DELETE FROM results; PRAGMA journal_mode = WAL")
db.executemany("INSERT INTO results VALUES (?, ?, ?, ?)", rows)
""",
    "journal": """
db.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM results")
db.execute("INSERT INTO records VALUES ('filler', zeroblob(1000000))")
""",
}


def ask(folder, query):
    with closing(sqlite3.connect(folder / FILE_NAME)) as connection:
        return connection.execute(query).fetchone()[0]


@pytest.mark.parametrize("log", KILLED_WRITERS)
def test_a_store_with_a_leftover_log_opens_whole(tmp_path, log):
    run_study(STUDY, tmp_path, n_jobs=1)
    runs = read_study(tmp_path)
    opening = "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None)"
    program = f"{opening}{KILLED_WRITERS[log]}os._exit(0)"
    subprocess.run([sys.executable, "-c", program, tmp_path / FILE_NAME], check=True)
    before = {path: path.read_bytes() for path in tmp_path.glob("study.*")}
    assert before[tmp_path / f"{FILE_NAME}-{log}"]

    assert read_study(tmp_path).equals(runs)
    assert {path: path.read_bytes() for path in tmp_path.glob("study.*")} == before
    assert run_study(STUDY, tmp_path, n_jobs=1).n_new == 0
    assert [path.name for path in tmp_path.glob("study.*")] == [FILE_NAME]
    assert ask(tmp_path, "PRAGMA journal_mode") == "delete"


def test_a_result_reaches_the_disk_though_no_other_follows(tmp_path):
    with open_store(tmp_path) as store:
        store.put("a", 1, {})
        store.put("b", 1, {})
        deadline = time.monotonic() + 60
        while ask(tmp_path, "SELECT count(*) FROM results") < 2:
            assert time.monotonic() < deadline
            time.sleep(0.02)


def test_quick_results_share_a_commit(tmp_path, monkeypatch):
    monkeypatch.setattr("deapclust.experiments.store.SECONDS_BETWEEN_COMMITS", 60)
    monkeypatch.setattr("threading.Timer.start", lambda _: None)
    with open_store(tmp_path) as store:
        for number in range(5):
            store.put(str(number), 1, number)
        assert store.get("4", 1) == (4, None)
        assert ask(tmp_path, "SELECT count(*) FROM results") == 1
    assert ask(tmp_path, "SELECT count(*) FROM results") == 5
