"""Tables by name: a file, `sklearn:wine` or `openml:vowel`."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from deapclust._base.errors import InputError, choose
from deapclust.io.files import read_file
from deapclust.io.formats.base import Cells, Columns, FileFormat, check_size
from deapclust.io.layouts import find_sheet
from deapclust.io.sheets import Sheet, typed_sheet
from deapclust.io.turning import Selection, Turn, turn_frame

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
    chosen: Collection[str] = (),
) -> Sheet:
    """Read `source`. `drop` and `chosen` may name columns that are samples."""
    if is_named_dataset(source):
        origin, _, name = source.partition(":")
        return _load_bundled(name) if origin == "sklearn" else _fetch(name, truth)
    content = read_file(source, known)
    if isinstance(content, Cells):
        return find_sheet(content, known, expected, Selection(drop, chosen))
    columns = content if isinstance(content, Columns) else Columns(content)
    check_size(*columns.frame.shape)
    turn = Turn(columns.frame)
    if known.transpose and not columns.features:
        turn = turn_frame(columns.frame, Selection(drop, chosen))
    return replace(
        typed_sheet(turn.table),
        notes=[*columns.notes, *turn.notes],
        met=turn.met,
        drops_row_names=turn.drops_header,
        features=columns.features,
        feature_names=columns.feature_names,
    )


def _load_bundled(name: str) -> Sheet:
    from sklearn import datasets  # slow to import, and `combine` has no other use for it

    return _with_classes(
        getattr(datasets, choose("dataset", name, SKLEARN_DATASETS))(as_frame=True)
    )


def _fetch(name: str, truth: str | None) -> Sheet:
    """By name or id. scikit-learn leaves out the columns that OpenML marks as ids or to ignore."""
    from sklearn import datasets

    which = {"data_id": int(name)} if name.isdecimal() else {"name": name}
    try:
        if truth is None:
            return _with_classes(datasets.fetch_openml(**which, as_frame=True))
        # As a plain column, since scikit-learn refuses a target that has gaps.
        bunch = datasets.fetch_openml(**which, target_column=None, as_frame=True)
    except (OSError, ValueError) as error:
        raise InputError(f"could not be fetched from OpenML: {error}") from error
    targets = (bunch.details.get("default_target_attribute") or "").split(",")
    if truth == CLASS_COLUMN and truth not in bunch.data and len(targets) == 1:
        return typed_sheet(bunch.data.rename(columns={targets[0]: truth}))
    others = [target for target in targets if target.lower() != truth.lower()]
    return typed_sheet(bunch.data.drop(columns=others, errors="ignore"))


def _with_classes(bunch: Any) -> Sheet:
    """They are called "class", unless a feature is."""
    if bunch.target is None or bunch.target.ndim > 1:
        return typed_sheet(bunch.data)
    name = str(bunch.target.name) if CLASS_COLUMN in bunch.data else CLASS_COLUMN
    return replace(typed_sheet(bunch.data.assign(**{name: bunch.target})), classes=name)
