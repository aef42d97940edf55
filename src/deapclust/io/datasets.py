"""Tables by name: a file, `sklearn:wine` or `openml:vowel`."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd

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
    source: str,
    known: FileFormat,
    expected: Collection[str] = (),
    drop: Collection[str] = (),
    truth: str | None = None,
) -> Sheet:
    """Read `source`. A named dataset has its true classes in `truth`, or else in "class"."""
    if is_named_dataset(source):
        origin, _, name = source.partition(":")
        return typed_sheet(_load_bundled(name) if origin == "sklearn" else _fetch(name, truth))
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
        feature_names=columns.feature_names,
    )


def _load_bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets  # slow to import, and `combine` has no other use for it

    return _with_classes(
        getattr(datasets, choose("dataset", name, SKLEARN_DATASETS))(as_frame=True)
    )


def _fetch(name: str, truth: str | None) -> pd.DataFrame:
    """By name or id. scikit-learn leaves out the columns that OpenML marks as ids or to ignore."""
    from sklearn import datasets

    which = {"data_id": int(name)} if name.isdecimal() else {"name": name}
    try:
        if truth is None or truth == CLASS_COLUMN:
            return _with_classes(datasets.fetch_openml(**which, as_frame=True))
        # As a plain column, since scikit-learn refuses a target that has gaps.
        bunch = datasets.fetch_openml(**which, target_column=None, as_frame=True)
    except (OSError, ValueError) as error:
        raise InputError(f"could not be fetched from OpenML: {error}") from error
    targets = (bunch.details.get("default_target_attribute") or "").split(",")
    others = [target for target in targets if target.lower() != truth.lower()]
    frame: pd.DataFrame = bunch.data.drop(columns=others, errors="ignore")
    return frame


def _with_classes(bunch: Any) -> pd.DataFrame:
    frame: pd.DataFrame = bunch.data.copy()
    if bunch.target is not None and bunch.target.ndim == 1:
        frame[CLASS_COLUMN] = bunch.target
    return frame
