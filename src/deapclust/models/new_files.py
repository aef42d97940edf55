"""Reading a file of new rows. The model gives the columns' roles and types; nothing is guessed."""

from typing import Any

import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Ints
from deapclust._base.errors import InputError, counted
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.roles import Roles
from deapclust.io.sheets import Sheet, empty_rows
from deapclust.models.columns import Cells
from deapclust.models.model import Model
from deapclust.tables.columns import Conventions
from deapclust.tables.ids import find_ids
from deapclust.tables.table import Table


def read_new_rows(
    source: str, model: Model, known: FileFormat, roles: Roles
) -> tuple[Table, Cells]:
    """The file's ids and notes, and its rows as the model takes them."""
    try:
        expected = model.columns.names if model.columns.has_names else []
        sheet = load_sheet(source, known, [*roles.names(), *expected], chosen=roles.columns)
        if sheet.features and known.embedding is None and "--embedding" in (model.read_with or ""):
            raise InputError("needs --embedding, even for X")  # a layer has the same columns
        ids = _take_ids(sheet, model, roles)
        data, names = _features(sheet)
        places = model.columns.find(names, data.shape[1])
    except InputError as error:
        if model.read_with and model.read_with != layout_option(known):
            raise InputError(
                f"{error}. The model's table was read with {model.read_with}"
            ) from error
        raise
    if not sheet.features:
        is_kept = ~_skipped_rows(sheet, ids, places)
        data, ids = data[is_kept], None if ids is None else ids[is_kept]
    stated = Conventions(known.decimal, sheet.separator == ";", known.dates, roles.missing_words)
    cells = model.columns.read(data, places, stated)
    return Table(cells.values, ids, notes=tuple(sheet.notes)), cells


def layout_option(known: Any) -> str | None:
    """The option that says where in a file the features are."""
    if known.embedding not in (None, "X"):
        return f"--embedding {known.embedding}"
    return "--transpose" if known.transpose else None


def _take_ids(sheet: Sheet, model: Model, roles: Roles) -> pd.Series | None:
    frame, used = sheet.frame, model.columns.names if model.columns.has_names else []
    others = frame.loc[:, ~frame.columns.isin(used) & ~frame.columns.duplicated(keep=False)]
    marked = [name for name in (sheet.find(model.id_column), sheet.row_names) if name in others]
    candidates = [roles.id] if roles.id else marked or find_ids(others.iloc[:1000])
    if not candidates:
        return None
    ids = sheet.take(str(candidates[0]), "the id")
    column = f"column {ids.name!r}" if ids.name else "the unnamed column"
    sheet.notes.append(f"Took {column} as the rows' ids.")
    return ids


def _features(sheet: Sheet) -> tuple[Any, Any]:
    """A DataFrame or a sparse matrix, and its columns' names."""
    data = sheet.features() if sheet.features else sheet.frame
    if not issparse(data):
        return data, data.columns
    return data, sheet.feature_names and sheet.feature_names(data.shape[1])


def _skipped_rows(sheet: Sheet, ids: pd.Series | None, places: Ints) -> Any:
    """Empty rows; but with nothing else to go by, they are samples if others have gaps too."""
    frame = sheet.frame
    is_empty = empty_rows(frame if ids is None else pd.concat([ids, frame], axis=1))
    if is_empty.all():
        raise InputError("has a header but no rows")
    if is_empty.any() and ids is None and len(places) == frame.shape[1]:
        is_empty &= not (frame[~is_empty] == "").to_numpy().any()
    if is_empty.any():
        sheet.notes.append(f"Skipped {counted(int(is_empty.sum()), 'empty row')}.")
    return is_empty
