"""From a file's cells to a sheet: finding the table, and saying what was left out."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Ints
from deapclust._base.errors import InputError, counted, listing
from deapclust._base.notes import with_examples
from deapclust.io.formats.base import Cells, FileFormat, reading_as
from deapclust.io.headers import count_further_headers, is_header
from deapclust.io.margins import ROWS_TO_JUDGE, count_footer, count_preamble, is_units_row
from deapclust.io.roles import Roles, named
from deapclust.io.sheets import Sheet, empty_rows
from deapclust.io.turning import Turn, annotation_note, turn_cells
from deapclust.tables.ids import holds_fractions
from deapclust.tables.numbers import is_number

_TOTAL = re.compile(r"(grand |sub ?)?totals?:?|sum|mean|average", re.IGNORECASE)


@dataclass
class _Grid:
    """Cells in a rectangle, with the number of each row."""

    cells: Any
    numbers: Ints
    # Whether the first row names the columns; None while that is open.
    has_header: bool | None
    notes: list[str] = field(default_factory=list)
    turn: Turn | None = None

    def remove_rows(self, places: list[int]) -> None:
        self.cells = np.delete(self.cells, places, axis=0)
        self.numbers = np.delete(self.numbers, places)


def find_sheet(cells: Cells, known: FileFormat, roles: Roles) -> Sheet:
    """Find the table among `cells`. Names that the user gave mark the header."""
    find_grid = _matrix_grid if cells.is_matrix else _plain_grid
    grid = find_grid(cells, known, roles)

    first, skip = [cell.strip() for cell in grid.cells[0]], int(bool(grid.has_header))
    names = first if grid.has_header else [str(place + 1) for place in range(len(first))]
    numbers = grid.numbers[skip:]
    frame = pd.DataFrame(grid.cells[skip:], numbers, names, dtype=object, copy=False)
    if cells.all_rows is not None:
        frame = _read_all(cells, frame, _quick_dtypes(frame, cells.separator, known, roles))
    padding = [not cell and _is_blank(frame.iloc[:, at]) for at, cell in enumerate(first)]
    if any(padding):
        frame = frame.loc[:, np.logical_not(padding)]
    _refuse_rows_that_are_not_data(frame, bool(grid.has_header))

    sheet = Sheet(frame, cells.separator, [*cells.notes, *grid.notes])
    if not grid.has_header:
        sheet.notes.append("Found no header, so the columns are numbered from 1.")
    if cells.separator == " ":
        sheet.notes.append("Split the cells at spaces.")
    if grid.turn:
        grid.turn.record_in(sheet)
    elif len(first) == 1:
        _restore_blank_lines(sheet, grid.numbers)

    corner = frame.columns[0]
    names_rows = not corner or cells.is_matrix or (grid.turn and grid.turn.names_samples)
    if names_rows and list(frame).count(corner) == 1 and frame.shape[1] > 1:
        sheet.row_names = corner
    return sheet


def _is_blank(column: pd.Series) -> bool:
    return column.dtype != float and not any(map(str.strip, column))


def _quick_dtypes(top: pd.DataFrame, separator: str, known: FileFormat, roles: Roles) -> list[Any]:
    """By a long file's first rows. Only a column of objects takes a text for each cell."""
    if known.holds_labels:
        as_text = named(top, [*roles.describe, roles.id or ""])  # or they would pass for words
        is_quick = (2 * top.nunique() < len(top)) & ~top.columns.isin(as_text)
        return ["category" if one else object for one in is_quick]
    usual = Sheet(top, separator).conventions(known, roles).as_shown_by(top)
    has_points = usual.decimal == "." and not usual.points_may_group
    as_text = {"", "id", roles.id or "", roles.truth or ""}
    as_text |= named(top, [*roles.categorical, *roles.describe])
    may_be_float = ~top.columns.str.lower().isin([name.lower() for name in as_text])
    return [
        float if has_points and may and holds_fractions(cells, usual) else object
        for may, cells in zip(may_be_float, top.to_numpy().T, strict=True)
    ]


def _read_all(cells: Cells, top: pd.DataFrame, dtypes: list[Any]) -> pd.DataFrame:
    """Floats cannot show a later word or an empty row, so with one the file is read as text."""
    assert cells.all_rows
    first, frame = top.index[0], None
    with reading_as("CSV"):
        if float in dtypes:
            with suppress(ValueError):
                frame = cells.all_rows(first - 1, dtypes)
        if frame is None or _has_empty_row(frame[frame[dtypes.index(float)].isna()]):
            frame = cells.all_rows(first - 1, [object if one is float else one for one in dtypes])
    frame.index, frame.columns = pd.RangeIndex(first, first + len(frame)), top.columns
    return frame


def _has_empty_row(frame: pd.DataFrame) -> bool:
    return bool(empty_rows(pd.DataFrame(frame.to_numpy(object, na_value=""), dtype=object)).any())


def _matrix_grid(cells: Cells, known: FileFormat, roles: Roles) -> _Grid:
    """The table of a format that says where its annotations are. The user may name one to keep."""
    numbers = np.flatnonzero([bool(row) for row in cells.rows]) + 1
    grid = _Grid(_as_rectangle([row for row in cells.rows if row], numbers), numbers, True)
    row_names, column_names = grid.cells[:, 0], grid.cells[0]
    wanted = {name.lower() for name in roles.names}
    rows = [
        at
        for at in range(1, 1 + cells.n_annotation_rows)
        if not (known.transpose and row_names[at].lower() in wanted)
    ]
    if rows:
        grid.notes.append(annotation_note(row_names[rows], "row"))
        grid.remove_rows(rows)
    columns = list(range(1, 1 + cells.n_annotation_columns))
    if known.transpose:
        _turn(grid, roles, columns)
    elif columns := [at for at in columns if column_names[at].lower() not in wanted]:
        grid.notes.append(annotation_note(column_names[columns], "column"))
        grid.cells = np.delete(grid.cells, columns, axis=1)
    return grid


def _plain_grid(cells: Cells, known: FileFormat, roles: Roles) -> _Grid:
    """The table between any titles and any footer."""
    is_wide = any(len(row) > 1 for row in cells.rows[:ROWS_TO_JUDGE])
    # A lone "" is a missing value in a table of one column, and a blank line in any other.
    is_row = [len(row) > 1 or bool(row and (row[0].strip() or not is_wide)) for row in cells.rows]
    rows, numbers = list(compress(cells.rows, is_row)), np.flatnonzero(is_row) + 1
    end = len(rows) - count_footer(rows[count_preamble(rows) :])
    start = count_preamble(rows[:end])

    grid = _lay_out(
        rows[start:end], numbers[start:end], True if known.header_rows else known.header
    )
    if n_further := (known.header_rows or 1) - 1:
        # The upper rows of a header may have so few cells that they pass for titles.
        start -= min(start, max(0, n_further - count_further_headers(grid.cells)))
        grid = _lay_out(rows[start:end], numbers[start:end], True)
        _merge_headers(grid, n_further)
    if known.transpose:
        _remove_units(grid)
        _turn(grid, roles)
    if grid.has_header is None:
        first = [cell.strip() for cell in grid.cells[0]]
        grid.has_header = is_header(first, grid.cells[1 : ROWS_TO_JUDGE + 1], roles.names)
    if grid.has_header and not known.transpose:
        _remove_units(grid)
        if not known.header_rows and (n_further := count_further_headers(grid.cells)):
            words = listing(filter(None, grid.cells[1]), 3)
            raise InputError(
                f"row {grid.numbers[1]} ({words}) may be more of the header. If so, give "
                f"--header-rows {n_further + 1}, and if it is a sample, --header-rows 1"
            )
    if start and not grid.has_header and not known.transpose:
        start = _start_without_header(rows, numbers, start, known)
        grid = _lay_out(rows[start:end], numbers[start:end], False)

    if titles := sum(any(map(str.strip, row)) for row in rows[:start]):
        grid.notes.insert(0, f"Skipped {counted(titles, 'title row')} above the table.")
    if footer := [text for row in rows[end:] if (text := " ".join(row).strip())]:
        skipped = f"Skipped {counted(len(footer), 'footer row')} below the table"
        examples = listing((text[:40] for text in footer), 3)
        grid.notes.append(with_examples(f"{skipped}, from row {numbers[end]}", examples))
    return grid


def _lay_out(rows: list[list[str]], numbers: Ints, has_header: bool | None) -> _Grid:
    if len(rows) < 2:
        raise InputError(f"holds no table: it has {counted(len(rows), 'row')}")
    if rows[0][0] == "#" and len(rows[0]) == len(rows[1]) + 1:
        rows[0], has_header = rows[0][1:], True  # numpy comments its header out
    if len(rows[0]) + 1 == len(rows[1]) and any(row[-1].strip() for row in rows[1:]):
        rows[0], has_header = ["", *rows[0]], True  # R writes no name above the row names
    return _Grid(_as_rectangle(rows, numbers), numbers, has_header)


def _as_rectangle(rows: list[list[str]], numbers: Ints) -> Any:
    width = len(rows[0])
    for place, row in enumerate(rows):
        if len(row) == width:
            continue
        if len(row) > width and not any(map(str.strip, row[width:])):
            rows[place] = row[:width]
        elif len(row) < width and not any(map(str.strip, rows[0][len(row) :] if any(row) else [])):
            rows[place] = row + [""] * (width - len(row))
        else:
            raise InputError(
                f"row {numbers[place]} has {counted(len(row), 'cell')} but row {numbers[0]} has "
                f"{width} (it starts {row[0][:30]!r}). Remove or mend it, or set --separator"
            )
    cells = np.empty((len(rows), width), object)
    cells[:] = rows
    return cells


def _start_without_header(
    rows: list[list[str]], numbers: Ints, start: int, known: FileFormat
) -> int:
    """Titles come with a header. Without one, the rows before `start` are more likely data."""
    width = len(rows[start])
    as_wide = [place for place in range(start) if len(rows[place]) == width]
    has_words = any(any(row) and row[0][:1] != "#" for row in rows[:start])
    if known.header is None and has_words and (as_wide or width == 2):
        raise InputError(
            f"row {numbers[0]} could be a title, a header or data. Remove a title; or else "
            "set --no-header, or --separator ';' for a table of one column"
        )
    return min(as_wide, default=start)


def _merge_headers(grid: _Grid, n_further: int) -> None:
    """A column takes the uppermost name that it has."""
    if len(grid.cells) < n_further + 2:
        raise InputError(f"has no row below its {n_further + 1:,} header rows")
    grid.cells[0] = [next(filter(str.strip, names), "") for names in grid.cells[: n_further + 1].T]
    grid.notes.append(f"Took rows {grid.numbers[0]} to {grid.numbers[n_further]} as the header.")
    grid.remove_rows(list(range(1, n_further + 1)))


def _remove_units(grid: _Grid) -> None:
    if len(grid.cells) > 2 and is_units_row(grid.cells[1], grid.cells[2:]):
        units = listing((cell for cell in grid.cells[1] if cell.strip()), 4)
        grid.notes.append(with_examples(f"Skipped row {grid.numbers[1]}, which gives units", units))
        grid.remove_rows([1])


def _turn(grid: _Grid, roles: Roles, annotations: list[int] | None = None) -> None:
    grid.cells, grid.turn = turn_cells(grid.cells, grid.has_header, roles, annotations)
    grid.numbers = np.arange(1, len(grid.cells) + 1)
    if grid.has_header is None and grid.turn.names_samples:
        grid.has_header = True


def _restore_blank_lines(sheet: Sheet, numbers: Ints) -> None:
    """In a table of one column, a blank line is a missing value, unless every line has one."""
    if len(numbers) > 3 and np.diff(numbers).min() > 1:
        sheet.notes.append("Skipped the blank lines between all rows.")
        return
    n_header_rows = int(sheet.frame.index[0] != numbers[0])
    every_row = range(numbers[0] + n_header_rows, numbers[-1] + 1)
    sheet.frame = sheet.frame.reindex(every_row, fill_value="")


def _refuse_rows_that_are_not_data(frame: pd.DataFrame, header: bool) -> None:
    leading = frame.iloc[:, 0]
    if header and frame.shape[1] > 1 and not all(map(is_number, frame.columns[1:])):
        for number in frame.index[leading == frame.columns[0]]:
            if [str(cell).strip() for cell in frame.loc[number]] == list(frame.columns):
                raise InputError(f"row {number} repeats the header; remove it")
    for number, cell in leading.iloc[-3:].map(str).items():
        # Average may be a grade, among others that repeat.
        is_grade = cell.strip().lower() == "average" and _repeats_words(leading)
        if _TOTAL.fullmatch(cell.strip()) and (leading == cell).sum() == 1 and not is_grade:
            raise InputError(
                f"row {number} ({cell.strip()!r}) is a summary, not a sample; remove it"
            )


def _repeats_words(column: pd.Series) -> bool:
    return 2 * column.nunique() <= len(column) and not is_number(column.iloc[0])
