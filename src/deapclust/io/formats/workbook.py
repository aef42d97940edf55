"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile

import pandas as pd

from deapclust._base.errors import InputError, choose, listing, require
from deapclust.io.formats.base import Cells, FileFormat, check_bytes, check_cells


def read_workbook(data: bytes, known: FileFormat) -> Cells:
    require("python_calamine", "files")
    if zipfile.is_zipfile(io.BytesIO(data)):
        _check_workbook_size(zipfile.ZipFile(io.BytesIO(data)))
    sheets = pd.read_excel(
        io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    filled = [name for name, sheet in sheets.items() if not sheet.empty]
    if known.sheet is None and len(filled) > 1:
        raise InputError(f"has the sheets {listing(filled)}; choose one with --sheet")
    name = known.sheet or next(iter(filled or sheets))
    cells = choose("sheet", name, sheets).to_numpy().tolist()
    return Cells([list(map(_cell_text, row)) for row in cells])


def _cell_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if cell != cell:
        return "#ERROR"
    # A fourth decimal keeps the number 1.234 from being read as over a thousand.
    return f"{cell}0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", str(cell)) else str(cell)


def _check_workbook_size(archive: zipfile.ZipFile) -> None:
    """The reader unpacks everything, and fills the whole rectangle that a sheet spans."""
    check_bytes(sum(part.file_size for part in archive.infolist()))
    for part in archive.namelist():
        with archive.open(part) as file:
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(2000)):
                width = sum(
                    (letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1])
                )
                check_cells(width * int(corner[2]))
