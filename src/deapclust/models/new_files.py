"""Reading a file of new rows. The model gives the columns' roles and types; nothing is guessed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from deapclust._base.arrays import Ints, Mask
from deapclust._base.errors import InputError, listing, naming
from deapclust._base.notes import notes_on
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.joining import join_keys, table_names
from deapclust.io.roles import Roles
from deapclust.io.sheets import Sheet, empty_rows
from deapclust.models.columns import Cells
from deapclust.models.model import Model
from deapclust.tables.ids import find_ids
from deapclust.tables.matching import Joined
from deapclust.tables.table import Table


def read_new_rows(
    sources: Sequence[str], model: Model, known: FileFormat, roles: Roles
) -> tuple[Table, Cells]:
    """The files' ids and notes, and their rows as the model takes them."""
    if len(sources) == 1 and not model.columns.tables:
        with naming(*sources):
            return _read_file(sources[0], model, known, roles)
    parts, cells, notes = {}, {}, []
    for source, name in zip(sources, _tables_in(sources, model), strict=True):
        columns = model.columns.of_table(name)
        with naming(source):
            own = replace(model, columns=columns, read_with=None)
            parts[name], cells[name] = _read_file(
                source, own, known.among(sources, source), roles, may_turn=True
            )
        if name not in table_names([source]):
            notes.append(f"Took {source} for the table {name!r}.")
    if len(parts) == 1:  # it needs no ids
        table, rows = parts[name], np.arange(len(cells[name].values))
        return table, model.columns.side_by_side(cells, Joined(pd.Index(rows), {name: rows}, []))
    joined = join_keys(parts, roles.id is None)
    notes += [note for name, part in parts.items() for note in notes_on(name, part.notes)]
    whole = model.columns.side_by_side(cells, joined)
    return Table(whole.values, pd.Series(joined.ids), notes=(*notes, *joined.notes)), whole


def _tables_in(sources: Sequence[str], model: Model) -> list[str]:
    """Which of the model's tables each file is: by its name, or else by its place."""
    tables, names = list(model.columns.tables), table_names(sources)
    if not tables:
        raise InputError("the model was made from one table; give one file")
    if set(names) <= set(tables):
        return names
    if len(sources) != len(tables):
        raise InputError(
            f"the model was made from the tables {listing(tables)}. Give a file for each in that "
            "order, or name the files after them"
        )
    others = iter(name for name in tables if name not in names)
    return [name if name in tables else next(others) for name in names]


def _read_file(
    source: str, model: Model, known: FileFormat, roles: Roles, may_turn: bool = False
) -> tuple[Table, Cells]:
    used = model.columns.names if model.columns.has_names else []
    try:
        sheet = load_sheet(source, known, replace(roles, expected=used))
        if may_turn and sheet.first_cells.isin(used).any() and not sheet.names.isin(used).any():
            sheet = load_sheet(source, known.turned(), replace(roles, expected=used))
        if sheet.features and known.embedding is None and "--embedding" in (model.read_with or ""):
            raise InputError("needs --embedding, even for X")  # a layer has the same columns
        ids = sheet.take_ids(roles.id or _id_column(sheet, model.id_column, used))
        data, names = sheet.features() if sheet.features else (sheet.frame, sheet.frame.columns)
        places = model.columns.find(names, data.shape[1])
    except InputError as error:
        if model.read_with and model.read_with != layout_option(known):
            raise InputError(
                f"{error}. The model's table was read with {model.read_with}"
            ) from error
        raise
    if not sheet.features:
        is_empty = _skipped_rows(sheet.frame, ids, places)
        sheet.skip_rows(is_empty)
        data, ids = sheet.frame, None if ids is None else ids[~is_empty]
    cells = model.columns.read(data, places, sheet.conventions(known, roles))
    return Table(cells.values, ids, notes=tuple(sheet.notes)), cells


def layout_option(known: FileFormat) -> str | None:
    """The option that says where in a file the features are."""
    if known.embedding not in (None, "X"):
        return f"--embedding {known.embedding}"
    return "--transpose" if known.transpose else None


def _id_column(sheet: Sheet, in_training: str | None, used: list[str]) -> str | None:
    names = sheet.frame.columns
    others = sheet.frame.loc[:, ~names.isin(used) & ~names.duplicated(keep=False)]
    marked = [name for name in (sheet.find(in_training), sheet.row_names) if name in others]
    return next(iter(marked or find_ids(others.iloc[:1000])), None)


def _skipped_rows(frame: pd.DataFrame, ids: pd.Series | None, places: Ints) -> Mask:
    """Empty rows; but with nothing else to go by, they are samples if others have gaps too."""
    is_empty = empty_rows(frame if ids is None else pd.concat([ids, frame], axis=1))
    if is_empty.all():
        raise InputError("has a header but no rows")
    if is_empty.any() and ids is None and len(places) == frame.shape[1]:
        is_empty &= not (frame[~is_empty] == "").to_numpy().any()
    return is_empty
