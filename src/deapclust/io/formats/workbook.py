"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from datetime import date, time, timedelta
from itertools import compress
from typing import Any
from xml.etree import ElementTree

import numpy as np

from deapclust._base.errors import InputError, choose, counted, listing, require
from deapclust._base.progress import reported
from deapclust.io.formats.base import Cells, FileFormat, check_bytes, check_size

# A few cells, beyond this many empty rows or columns, are no part of the table.
_ROW_GAP = 100
_COLUMN_GAP = 10
_MOST_STRAYS = 20
# A sheet that spans no more cells than this is cheap to load, however empty.
_SMALL_SPAN = 1_000_000
_XLSX_INDEX = "xl/workbook.xml"
_XLSX_CELL = re.compile(
    rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!\s*</).*?</(?:\w+:)?c>', re.DOTALL
)
_READS_AS_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(data: bytes, known: FileFormat) -> Cells:
    calamine = require("python_calamine", "files")
    parts = _find_sheet_parts(data)
    book = _open(data)
    sheets = [tab for tab in book.sheets_metadata if tab.typ == calamine.SheetTypeEnum.WorkSheet]
    hidden = [tab.name for tab in sheets if tab.visible != calamine.SheetVisibleEnum.Visible]
    names = [tab.name for tab in sheets]
    if known.sheet is not None:
        choose("sheet", known.sheet, dict.fromkeys(names))
        return _read_sheet(data, book, known.sheet, parts)

    visible = {name: _read_sheet(data, book, name, parts) for name in names if name not in hidden}
    filled = [name for name, cells in visible.items() if cells.rows]
    if len(filled) > 1:
        raise InputError(f"has the sheets {listing(filled)}; choose one with --sheet")
    if hidden and not filled:
        raise InputError(f"shows no cells, but hides {listing(hidden)}; choose one with --sheet")
    cells = visible[filled[0]] if filled else Cells([])
    if not hidden:
        return cells
    note = f"Did not read {counted(len(hidden), 'hidden sheet')}: {listing(hidden)}."
    return Cells(cells.rows, notes=(*cells.notes, note))


def _open(data: bytes) -> Any:
    calamine = require("python_calamine", "files")
    return calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))


def _find_sheet_parts(data: bytes) -> dict[str, str]:
    """Where in an .xlsx archive each sheet lies. Checks the size of what is unpacked at once."""
    if not data.startswith(b"PK"):
        return {}
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_bytes(
        sum(part.file_size for part in archive.infolist() if "/worksheets/" not in part.filename)
    )
    if _XLSX_INDEX not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    return {
        sheet.attrib["name"]: "xl/" + targets[link].removeprefix("/").removeprefix("xl/")
        for sheet in ElementTree.fromstring(archive.read(_XLSX_INDEX)).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and link in targets
    }


def _read_sheet(data: bytes, book: Any, name: str, parts: dict[str, str]) -> Cells:
    strays: list[str] = []
    if name in parts:
        data, strays = _cut_far_cells(data, parts[name])
        book = _open(data) if strays else book
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end is not None:
        check_size(sheet.end[0] + 1, sheet.end[1] + 1)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = np.array(values, dtype=object, ndmin=2)
    rows, columns = np.nonzero(grid != "")
    if not len(rows):
        return Cells([])
    is_stray = _find_strays(rows, columns)
    strays += map(_cell_name, rows[is_stray], columns[is_stray])
    grid[rows[is_stray], columns[is_stray]] = ""
    table = grid[: rows[~is_stray].max() + 1, : columns[~is_stray].max() + 1]
    note = f"Ignored {counted(len(strays), 'cell')} far from the table: {listing(strays)}."
    texts = [list(map(_cell_text, row)) for row in reported("Reading, rows", table, len(table))]
    return Cells(texts, notes=(note,) if strays else ())


def _cut_far_cells(data: bytes, part: str) -> tuple[bytes, list[str]]:
    """An .xlsx archive without the stray cells of a sheet, and their names.

    calamine fills the whole rectangle that a sheet spans, so one far cell costs gigabytes.
    """
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_bytes(archive.getinfo(part).file_size)
    xml = archive.read(part)
    cells = [] if _is_compact(xml) else _XLSX_CELL.findall(xml)
    if not cells:
        return data, []
    places = {letters: _column_place(letters) for letters in {letters for letters, _ in cells}}
    rows = np.array([int(digits) - 1 for _, digits in cells])
    columns = np.array([places[letters] for letters, _ in cells])
    is_stray = _find_strays(rows, columns)
    _check_span(rows[~is_stray], columns[~is_stray])
    strays = set(compress(cells, is_stray))
    if not strays:
        return data, []
    smaller = io.BytesIO()
    with zipfile.ZipFile(smaller, "w") as copy:
        copy.writestr(part, _XLSX_CELL.sub(lambda c: b"" if c.groups() in strays else c[0], xml))
        for other in set(archive.namelist()) - {part}:
            copy.writestr(other, b"" if "/worksheets/" in other else archive.read(other))
    return smaller.getvalue(), list(map(_cell_name, rows[is_stray], columns[is_stray]))


def _is_compact(xml: bytes) -> bool:
    """A quick look that spares most sheets the search. A sheet's declared size may be wrong."""
    n_rows = max(map(int, re.findall(rb'r="(\d+)"', xml)), default=_SMALL_SPAN + 1)
    last_column = max(map(_column_place, set(re.findall(rb'r="([A-Z]+)\d', xml))), default=0)
    return n_rows * (last_column + 1) <= max(_SMALL_SPAN, 2 * xml.count(b"</c>"))


def _check_span(rows: Any, columns: Any) -> None:
    n_rows, n_columns = int(rows.max()) + 1, int(columns.max()) + 1
    if n_rows * n_columns > max(_SMALL_SPAN, 100 * len(rows)):
        last = np.argmax((rows + 1) * (columns + 1))
        raise InputError(
            f"has {counted(len(rows), 'cell')} strewn as far as "
            f"{_cell_name(rows[last], columns[last])}, over the limit of one in a hundred filled; "
            "clear what is not the table, or copy the table to a new sheet"
        )
    check_size(n_rows, n_columns)


def _find_strays(rows: Any, columns: Any) -> Any:
    """Which of the filled cells at these places lie far from the rest, if only a few do."""
    is_far = ~(_in_fullest_run(rows, _ROW_GAP) & _in_fullest_run(columns, _COLUMN_GAP))
    n_far = int(is_far.sum())
    return is_far & (n_far <= _MOST_STRAYS and 2 * n_far < len(rows))


def _in_fullest_run(places: Any, gap: int) -> Any:
    used = np.flatnonzero(np.bincount(places))
    run_starts = used[1:][np.diff(used) > gap + 1]
    runs = np.searchsorted(run_starts, places, side="right")
    return runs == np.bincount(runs).argmax()


def _column_place(letters: bytes) -> int:
    place = 0
    for letter in letters:
        place = 26 * place + letter - ord("A") + 1
    return place - 1


def _cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters = chr(ord("A") + letter) + letters
        column -= 1
    return f"{letters}{row + 1}"


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        text = str(int(cell) if cell.is_integer() else cell)
        # A fourth decimal keeps the number 1.234 from being read as over a thousand.
        return f"{text}0" if _READS_AS_THOUSANDS.fullmatch(text) else text
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        sign = "-" if cell < timedelta(0) else ""
        return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, has a value
