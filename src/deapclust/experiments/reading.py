"""Reading back every run that a study's folder holds."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from deapclust._base.errors import InputError
from deapclust.experiments.store import FILE_NAME, Store, connect
from deapclust.experiments.tables import runs_table


def read_study(folder: str | Path) -> pd.DataFrame:
    """Every stored run, whatever settings or version of the method made it.

    Parameters
    ----------
    folder : path
        A study's output folder. Nothing in it changes.

    Returns
    -------
    DataFrame
        A row a run, the oldest version first. It has the columns of runs.csv; `resampled`, true
        for the runs behind stability; `version`, that of the method; and `current`, true for the
        runs of the study as it was last run, and false for those of earlier settings or code.
    """
    if not Path(folder, FILE_NAME).is_file():
        raise InputError(f"{folder} is not the output folder of a study: it has no {FILE_NAME}")
    with scratch_store(folder) as store:
        return runs_table(store.runs())


@contextmanager
def scratch_store(folder: str | Path | None) -> Iterator[Store]:
    """A copy of the folder's store, since opening one may upgrade it; or else an empty store."""
    with TemporaryDirectory() as scratch:
        path = Path(folder or scratch, FILE_NAME)
        try:
            if path.is_file():
                _copy(path, Path(scratch))
            with connect(Path(scratch, FILE_NAME), path.parent) as store:
                yield store
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path} cannot be read: {error}") from error


def _copy(path: Path, folder: Path) -> None:
    """Through SQLite if that leaves no trace, since a running study may be half way in a commit."""
    with path.open("rb") as file:  # SQLite would write beside such a file even to read it
        has_write_ahead_log = file.read(19)[18:] == b"\x02"
    if not has_write_ahead_log:
        with (
            suppress(sqlite3.OperationalError),  # a killed commit must be undone, in the copy
            closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as store,
            closing(sqlite3.connect(folder / FILE_NAME)) as copy,
        ):
            store.backup(copy)
            return
    for part in sorted(path.parent.glob(f"{FILE_NAME}*")):
        shutil.copyfile(part, folder / part.name)
