"""Optuna's journal file, made to survive a write that stopped half way."""

import json
import os
from pathlib import Path

from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock

_RECORD_START = b'{"op_code"'
# A lock is held for milliseconds, so an older one was left by a killed worker.
_STALE_LOCK_SECONDS = 3


def open_journal(path: Path) -> JournalFileBackend:
    path.touch()
    lock = _MendingLock(path)
    lock.acquire()
    try:
        _cut_torn_end(path)
    finally:
        lock.release()
    return JournalFileBackend(str(path), lock)


class _MendingLock(JournalFileOpenLock):
    """Whoever holds it finds a whole last line, even if another worker has just torn one."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path), grace_period=_STALE_LOCK_SECONDS)
        self._path = path

    def acquire(self) -> bool:
        super().acquire()
        try:
            if not _ends_with_whole_line(self._path):
                _cut_torn_end(self._path)
        except BaseException:
            self.release()
            raise
        return True


def _ends_with_whole_line(path: Path) -> bool:
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        return file.read() in (b"", b"\n")


def _cut_torn_end(path: Path) -> None:
    """Cut from the first broken line, since a plain Optuna may have written on after it."""
    content = path.read_bytes()
    if not _RECORD_START.startswith(content[: len(_RECORD_START)]):
        raise ValueError(f"{path} is not a journal of Optuna's")
    lines = content.splitlines(keepends=True)
    broken = next((at for at, line in enumerate(lines) if not _is_whole(line)), None)
    if broken is None:
        return
    if any(b'"result"' in line for line in lines[broken + 1 :]):
        raise ValueError(f"line {broken + 1} of {path} is damaged, and finished trials follow it")
    os.truncate(path, sum(map(len, lines[:broken])))


def _is_whole(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return line.endswith(b"\n")
