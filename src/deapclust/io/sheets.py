"""From a file's cells to a sheet: finding the header, and dropping what is not data."""

import re
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, counted, listing
from deapclust.io.formats.base import Cells
from deapclust.io.numbers import is_number, read_number
from deapclust.partitions.encoding import MISSING_MARKS

ID_NAME = re.compile(
    r"|id|index|x|v1|\.\.\.1|unnamed: 0|row ?names?|name|sample|cell|barcode|subject|patient"
    r"|participant|respondent|customer",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(grand |sub ?)?totals?:?|sum|mean|average", re.IGNORECASE)
_ROWS_TO_JUDGE = 2000


@dataclass
class Sheet:
    """A file's named columns, not yet typed. The index numbers the file's rows, for messages."""

    frame: pd.DataFrame
    separator: str = ""
    notes: list[str] = field(default_factory=list)
    # The column that the file's layout marks as row names, if any.
    row_names: str | None = None
    # The entries of --drop that were met in the file before it was turned.
    dropped: set[str] = field(default_factory=set)
    # Loads the features, where a file keeps them apart from `frame`: a DataFrame, or sparse.
    features: Callable[[], Any] | None = None

    def find(self, name: str | None) -> str | None:
        """The column of that name, forgiving a slip in case."""
        if name is None or name in self.frame:
            return name
        return next((other for other in self.frame if other.lower() == name.lower()), None)

    def take(self, name: str, option: str) -> pd.Series:
        """Remove a column and return it."""
        names, name = list(self.frame.columns), self.find(name) or name
        if name not in names:
            raise InputError(
                f"{option}: no column is named {name!r}; there are {listing(names, 12)}"
            )
        if names.count(name) > 1:
            raise InputError(f"{option}: {names.count(name)} columns are named {name!r}")
        return self.frame.pop(name)


def find_sheet(
    cells: Cells,
    header: bool | None = None,
    expected: Collection[str] = (),
    transpose: bool = False,
) -> Sheet:
    """Find the table among `cells`. Names that the user gave, in `expected`, mark the header."""
    is_wide = any(len(row) > 1 for row in cells.rows[:_ROWS_TO_JUDGE])
    numbers = [at for at, row in enumerate(cells.rows, 1) if not _is_blank_line(row, is_wide)]
    rows = [cells.rows[number - 1] for number in numbers]
    start = _count_preamble(rows)
    grid, row_numbers, has_header = _lay_out(
        rows[start:], numbers[start:], header, expected, transpose
    )
    if start and not has_header and not transpose:
        # Titles come with a header. Without one, they are more likely to be data.
        skipped = [place for place in range(start) if len(rows[place]) == len(rows[start])]
        if (
            header is None
            and any(any(row) and row[0][:1] != "#" for row in rows[:start])
            and (skipped or grid.shape[1] == 2)
        ):
            raise InputError(
                f"row {numbers[0]} could be a title, a header or data. Remove a title; or else "
                "set --no-header, or --separator ';' for a table of one column"
            )
        start = min(skipped, default=start)
        grid, row_numbers, _ = _lay_out(rows[start:], numbers[start:], False, expected, transpose)

    first, skip = [cell.strip() for cell in grid[0]], int(has_header)
    names = first if has_header else [str(place + 1) for place in range(len(first))]
    frame = pd.DataFrame(grid[skip:], row_numbers[skip:], names, dtype=object, copy=False)
    padding = [not cell and not any(map(str.strip, grid[:, at])) for at, cell in enumerate(first)]
    if any(padding):
        frame = frame.loc[:, np.logical_not(padding)]
    _refuse_rows_that_are_not_data(frame, has_header)

    titles = sum(any(map(str.strip, row)) for row in rows[:start])
    facts = [
        (titles, f"Skipped {counted(titles, 'title row')} above the table."),
        (not has_header, "Found no header, so the columns are numbered from 1."),
        (cells.separator == " ", "Split the cells at spaces."),
    ]
    corner, leading = frame.columns[0], frame.iloc[:, 0]
    names_rows = not corner or (
        transpose and has_header and leading.is_unique and leading.str.isdecimal().all()
    )
    row_names = (
        corner if names_rows and list(frame).count(corner) == 1 and frame.shape[1] > 1 else None
    )
    return Sheet(frame, cells.separator, [note for applies, note in facts if applies], row_names)


def _lay_out(
    rows: list[list[str]],
    numbers: list[int],
    header: bool | None,
    expected: Collection[str],
    transpose: bool,
) -> tuple[Any, list[int], bool]:
    """The cells as a rectangle, the number of each of its rows, and whether the first is names."""
    if len(rows) < 2:
        raise InputError(f"holds no table: it has {counted(len(rows), 'row')}")
    if rows[0][0] == "#" and len(rows[0]) == len(rows[1]) + 1:
        rows[0], header = rows[0][1:], True  # numpy comments its header out
    if len(rows[0]) + 1 == len(rows[1]) and any(row[-1].strip() for row in rows[1:]):
        rows[0], header = ["", *rows[0]], True  # R writes no name above the row names
    grid = _as_grid(rows, numbers)
    if transpose:
        grid, numbers = grid.T, list(range(1, grid.shape[1] + 1))
        header = True if header is None and not grid[0, 0].strip() else header
    if header is None:
        header = _is_header(
            [cell.strip() for cell in grid[0]], grid[1 : _ROWS_TO_JUDGE + 1], expected
        )
    return grid, numbers, header


def typed_sheet(frame: pd.DataFrame, transpose: bool = False) -> Sheet:
    """The table of a format that has its own names and types."""
    if frame.empty:
        raise InputError("holds no table: it is empty")
    if transpose:
        named = frame.dtypes.iloc[0].kind not in "biuf" and isinstance(frame.index, pd.RangeIndex)
        frame = (frame.set_index(frame.columns[0]) if named else frame).T.rename_axis(columns=None)
    row_names = None
    if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(
            names=frame.index.name or "id" if frame.index.nlevels == 1 else None,
            allow_duplicates=True,
        )
        row_names = str(frame.columns[0])
    frame = frame.rename(columns=str).set_axis(range(1, len(frame) + 1))
    return Sheet(frame, row_names=row_names if list(frame).count(row_names) == 1 else None)


def empty_rows(frame: pd.DataFrame) -> Any:
    """Which rows hold nothing but separators."""
    empty = np.arange(len(frame))
    for _, column in frame.items():
        cells = column.to_numpy()[empty]
        empty = empty[[isinstance(cell, str) and not cell.strip() for cell in cells]]
        if not len(empty):
            break
    return np.isin(np.arange(len(frame)), empty)


def describe_cell(name: Hashable, row: Hashable) -> str:
    return f"row {row}, column {name!r}"


def _is_blank_line(row: list[str], is_wide: bool) -> bool:
    # A lone "" is a missing value in a table of one column.
    return not row or (is_wide and len(row) == 1 and not row[0].strip())


def _count_preamble(rows: list[list[str]]) -> int:
    """Leading rows that are empty, or hold words in far fewer cells than the table has."""
    sample = rows[:_ROWS_TO_JUDGE]
    filled = [[cell.strip() for cell in row if cell.strip()] for row in sample[:200]]
    width = max(map(len, filled), default=0)
    for start, cells in enumerate(filled):
        if not cells:
            continue
        is_comment = cells[0].startswith("#") and cells[0] not in MISSING_MARKS
        is_short = len(cells) <= width // 2 and len(cells) < 4
        is_narrow = len(sample[start]) < len(sample[-1]) - 1
        recurs = any(row[0].strip() == cells[0] for row in sample[start + 1 :])
        is_words = not (is_number(cells[0]) or cells[0] in MISSING_MARKS or recurs)
        under_id = not sample[start][0].strip() and len(cells) == width - 1
        if under_id or not (
            is_words and (is_short or is_narrow or (is_comment and len(cells) < width))
        ):
            return start
    return 0 if width else len(rows)


def _as_grid(rows: list[list[str]], numbers: list[int]) -> Any:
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
    return np.array(rows, dtype=object)


def _is_header(first: list[str], body: Any, expected: Collection[str]) -> bool:
    """Weigh, column by column, whether the first row is unlike the rows below it."""
    if any(name in first and not is_number(name) for name in expected):
        return True
    unlike = alike = 0
    numbers, strangers = [], 0
    step = max(1, len(first) // 100)  # a hundred columns are evidence enough
    for cell, column in list(zip(first, body.T, strict=True))[::step]:
        seen = [text for text in map(str.strip, column) if text not in MISSING_MARKS]
        values = set(seen)
        if cell in MISSING_MARKS or not values:
            continue
        numeric = 2 * sum(map(is_number, seen[:50])) > len(seen[:50])
        if number := read_number(cell) or read_number(cell, ","):
            numbers.append(number[0])
            strangers += _is_stranger(number[0], values)
        elif numeric or (cell not in values and 2 * len(values) <= len(seen)):
            unlike += 1
        elif cell in values:
            alike += 1
    counts_up = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
    is_positions = (
        counts_up and numbers[0] <= 1 and numbers[-1] - numbers[0] == step * (len(numbers) - 1)
    )
    corner, leading = first[0], [cell.strip() for cell in body[:, 0]]
    names_an_id = bool(ID_NAME.fullmatch(corner)) and corner not in leading
    if (
        names_an_id
        and len(set(leading)) == len(leading)
        and (corner or not any(map(is_number, leading)))
    ):
        return True
    if counts_up and (unlike or names_an_id or (is_positions and strangers)):
        return True
    is_strange = len(numbers) > 1 and strangers >= len(numbers) * (0.5 if counts_up else 0.75)
    if not (is_positions or (is_strange and (counts_up or len(body) >= 8))):
        alike += len(numbers)
        repeats = unlike and (body == first).all(axis=1).any()  # two files joined
        if unlike > alike or repeats or (names_an_id and not alike):
            return True
        if alike and not unlike:
            return False
    raise InputError(
        f"the first row ({listing(first, 4)}) could be column names or data; "
        "say which with --header or --no-header"
    )


def _is_stranger(number: float, values: set[str]) -> bool:
    """Whether a number lies outside a column's range, or is whole where the column is not."""
    column = [read[0] for text in values if (read := read_number(text) or read_number(text, ","))]
    if not column or not min(column) <= number <= max(column):
        return True
    return number.is_integer() and not any(value.is_integer() for value in column)


def _refuse_rows_that_are_not_data(frame: pd.DataFrame, header: bool) -> None:
    leading = frame.iloc[:, 0]
    if header and frame.shape[1] > 1 and not all(map(is_number, frame.columns[1:])):
        for number in frame.index[leading == frame.columns[0]]:
            if [cell.strip() for cell in frame.loc[number]] == list(frame.columns):
                raise InputError(f"row {number} repeats the header; remove it")
    for number, cell in leading.iloc[-3:].items():
        if _TOTAL.fullmatch(cell.strip()) and (leading == cell).sum() == 1:
            raise InputError(
                f"row {number} ({cell.strip()!r}) is a summary, not a sample; remove it"
            )
