"""A file of must-link and cannot-link pairs: two columns of ids, and one that says which."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from deapclust._base.arrays import Ints, Mask
from deapclust._base.errors import InputError, naming
from deapclust.io.files import read_file
from deapclust.io.formats.base import Cells, FileFormat
from deapclust.io.sheets import Sheet
from deapclust.tables.columns import as_words
from deapclust.tables.matching import BY_ID, BY_PLACE, Match, as_text, find_each, only_reading
from deapclust.tables.table import Table

_MUST = re.compile(r"must([-_. ]?link)?|ml|same|together|\+?1", re.IGNORECASE)
_CANNOT = re.compile(r"can(not|['\u2019]?t)([-_. ]?link)?|cl|different|apart|-1", re.IGNORECASE)
_LAYOUT = "each line takes two rows' ids and the word must or cannot, as in s01,s07,must"
_WAYS = {
    BY_ID: "by the dropped ids (give the ids a letter, as in s5)",
    BY_PLACE: "by position (remove the id column from the data)",
}


def read_pairs(source: str, table: Table) -> tuple[Ints, Ints]:
    """The positions of the must-linked rows, and of the cannot-linked ones."""
    with naming(source):
        lines, readings, errors = _lines(source), [], []
        tables = {BY_PLACE: table}
        if table.hidden_ids is not None:
            tables = {BY_ID: replace(table, ids=table.hidden_ids)} | tables
        for how, one in tables.items():
            try:
                places, is_must = _pairs(lines, one)
                readings.append(Match(places, how))
            except InputError as error:
                errors.append(error)
        if not readings:
            raise errors[0]
        places = only_reading(readings, "the pairs", _WAYS).places
        return places[is_must], places[~is_must]


def _pairs(cells: pd.DataFrame, table: Table) -> tuple[Ints, Mask]:
    """The positions in each pair, and whether it is a must-link."""
    lines = _three_columns(cells, table)
    is_link = lines.map(_is_link)
    # An id may be 1, so in a tie the link is in the last column, or else the first.
    link = is_link[[2, 0, 1]].sum().idxmax()
    places = _places(lines.drop(columns=link), table)
    is_pair = is_link[link].to_numpy() | (places >= 0).any(axis=1)
    if not is_pair.any():
        raise InputError(f"holds no pair; {_LAYOUT}")
    first = int(is_pair.argmax())  # titles and a header come before it
    lines, places = lines.iloc[first:], places[first:]
    for number in lines.index[~is_link[link].iloc[first:]][:1]:
        raise InputError(f"row {number} says {lines.at[number, link]!r}; {_LAYOUT}")
    for row, column in np.argwhere(places < 0)[:1]:
        cell = lines.drop(columns=link).iloc[row, column]
        raise InputError(f"row {lines.index[row]} names {cell!r}, {_why_unknown(table)}")
    is_must = np.array([bool(_MUST.fullmatch(cell)) for cell in lines[link]], np.bool_)
    return places, is_must


def row_names(table: Table) -> pd.Index:
    """What the file calls each row: its id, or else its position."""
    return as_text(pd.RangeIndex(table.data.shape[0]) if table.ids is None else table.ids)


def _is_link(cell: str) -> bool:
    return bool(_MUST.fullmatch(cell) or _CANNOT.fullmatch(cell))


def _three_columns(cells: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A further column with no id and no link in it holds remarks."""
    kept = cells
    if cells.shape[1] > 3:
        is_read = cells.map(_is_link) | (_places(cells, table) >= 0)
        kept = cells.loc[:, is_read.any()]
    if kept.shape[1] != 3:
        raise InputError(f"has {cells.shape[1]} columns; {_LAYOUT}")
    return kept.set_axis(range(3), axis=1)


def _lines(source: str) -> pd.DataFrame:
    """The file's cells as text, without blank lines, comments and a column of row numbers."""
    content = read_file(source, FileFormat())
    if isinstance(content, Cells):
        rows = content.rows
        if content.all_rows:
            rows = content.all_rows(0, [object] * len(rows[0])).to_numpy().tolist()
    else:
        frame = content.frame if isinstance(content, Sheet) else content
        rows = [list(row) for row in zip(*(as_words(c) for _, c in frame.items()), strict=True)]
    width = max(map(len, rows), default=0)
    padded = [row + [""] * (width - len(row)) for row in rows]
    cells = pd.DataFrame(padded, range(1, len(rows) + 1), dtype=object)
    cells = cells.map(lambda cell: cell.strip() if isinstance(cell, str) else "")
    is_filled = cells != ""
    if not is_filled.any(axis=None):
        raise InputError(f"is empty; {_LAYOUT}")
    is_comment = cells[0].str.startswith("#") & (is_filled.sum(axis=1) < 3)
    is_line = is_filled.any(axis=1) & ~is_comment
    cells = cells.loc[is_line, is_filled[is_line].any()]
    # pandas leaves the row numbers' heading empty, and R leaves it out.
    has_row_numbers = cells.shape[1] > 3 and not (cells.iat[0, 0] and cells.iat[0, -1])
    if has_row_numbers and not any(map(_is_link, cells.iloc[0])):
        cells = cells.iloc[1:, 1:]
    return cells


def _places(pairs: pd.DataFrame, table: Table) -> Ints:
    """The position of each id, or -1."""
    places = find_each(pairs.to_numpy().ravel(), row_names(table), "a line")
    return places.reshape(pairs.shape)


def _why_unknown(table: Table) -> str:
    if table.ids is not None:
        return f"which is not among the data's ids, such as {row_names(table)[0]!r}"
    last = table.data.shape[0] - 1
    return f"but the data have no ids, so rows go by position, from 0 to {last}; or set --id"
