"""Tables by name: a file, `sklearn:wine` or `openml:vowel`."""

from typing import Any

from deapclust._base.errors import InputError, choose
from deapclust.io.files import read_file
from deapclust.io.formats.base import Cells, FileFormat, check_size
from deapclust.io.layouts import find_sheet
from deapclust.io.roles import Roles
from deapclust.io.sheets import Sheet, with_index_as_column
from deapclust.io.turning import turn_frame

SKLEARN_DATASETS = {name: f"load_{name}" for name in ("breast_cancer", "digits", "iris", "wine")}
CLASS_COLUMN = "class"


def is_named_dataset(source: str) -> bool:
    return source.startswith(("sklearn:", "openml:"))


def load_sheet(source: str, known: FileFormat, roles: Roles) -> Sheet:
    """The source with one row a sample. The `roles` may name columns that are samples."""
    if is_named_dataset(source):
        origin, _, name = source.partition(":")
        sheet = _load_bundled(name) if origin == "sklearn" else _fetch(name, roles.truth)
        return with_index_as_column(sheet)
    content = read_file(source, known)
    if isinstance(content, Cells):
        return find_sheet(content, known, roles)
    sheet = content if isinstance(content, Sheet) else Sheet(content)
    check_size(*sheet.frame.shape)
    if known.transpose and not (sheet.features or sheet.frame.empty):
        sheet.frame, turn = turn_frame(sheet.frame, roles)
        turn.record_in(sheet)
    return with_index_as_column(sheet)


def _load_bundled(name: str) -> Sheet:
    from sklearn import datasets  # slow to import, and `combine` has no other use for it

    load = getattr(datasets, choose("dataset", name, SKLEARN_DATASETS))
    return _with_classes(load(as_frame=True))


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
        return Sheet(bunch.data.rename(columns={targets[0]: truth}))
    others = [target for target in targets if target.lower() != truth.lower()]
    return Sheet(bunch.data.drop(columns=others, errors="ignore"))


def _with_classes(bunch: Any) -> Sheet:
    """They are called "class", unless a feature is."""
    if bunch.target is None or bunch.target.ndim > 1:
        return Sheet(bunch.data)
    name = str(bunch.target.name) if CLASS_COLUMN in bunch.data else CLASS_COLUMN
    return Sheet(bunch.data.assign(**{name: bunch.target}), classes=name)
