"""Tables by name: a file, `sklearn:wine` or `openml:vowel`."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from deapclust._base.errors import InputError, choose
from deapclust.io.files import read_file
from deapclust.io.formats.base import Cells, Columns, FileFormat
from deapclust.io.layouts import find_sheet
from deapclust.io.sheets import Sheet, typed_sheet
from deapclust.io.turning import Turn, turn_frame

SKLEARN_DATASETS = {name: f"load_{name}" for name in ("breast_cancer", "digits", "iris", "wine")}
CLASS_COLUMN = "class"


def is_named_dataset(source: str) -> bool:
    return source.startswith(("sklearn:", "openml:"))


def load_sheet(
    source: str, known: FileFormat, expected: Collection[str] = (), drop: Collection[str] = ()
) -> Sheet:
    """Read `source`. A named dataset has its true classes in the column "class"."""
    if is_named_dataset(source):
        return _load_named(*source.split(":", 1))
    content = read_file(source, known)
    if isinstance(content, Cells):
        return find_sheet(content, known, expected, drop)
    columns = content if isinstance(content, Columns) else Columns(content)
    turn = turn_frame(columns.frame, drop) if known.transpose else Turn(columns.frame)
    return replace(
        typed_sheet(turn.table),
        notes=[*columns.notes, *turn.notes],
        dropped=turn.dropped,
        features=columns.features,
    )


def _load_named(origin: str, name: str) -> Sheet:
    from sklearn import datasets  # slow to import, and `combine` has no other use for it

    bunch: Any
    if origin == "sklearn":
        bunch = getattr(datasets, choose("dataset", name, SKLEARN_DATASETS))(as_frame=True)
    else:
        which = {"data_id": int(name)} if name.isdecimal() else {"name": name}
        try:
            bunch = datasets.fetch_openml(**which, as_frame=True)
        except (OSError, ValueError) as error:
            raise InputError(f"could not be fetched from OpenML: {error}") from error
    frame = bunch.data.copy()
    if bunch.target is not None and bunch.target.ndim == 1:
        frame[CLASS_COLUMN] = bunch.target
    return typed_sheet(frame)
