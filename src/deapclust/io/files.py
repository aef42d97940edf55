"""Turning a file's bytes into cells, with one library call a format."""

import csv
import gzip
import io
import re
import sys
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chardet
import clevercsv
import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, choose, listing, require

STANDARD_INPUT = "-"
SEPARATORS = [",", ";", "\t", "|", " "]
MAX_BYTES = 1_000_000_000
MAX_CELLS = 300_000_000
_CHARACTERS_TO_SNIFF = 20_000


@dataclass(frozen=True)
class FileFormat:
    """What the user knows about a file. None is worked out from the file itself."""

    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    transpose: bool = False


@dataclass(frozen=True)
class Cells:
    """A file's rows as they stand, and the separator between cells if there was one."""

    rows: list[list[str]]
    separator: str = ""


def read_file(source: str, known: FileFormat) -> Cells | pd.DataFrame:
    """Text cells; or a DataFrame, from a format that names and types its columns itself."""
    suffix = Path(source.lower().removesuffix(".gz")).suffix
    if _UNREAD.fullmatch(suffix):
        raise InputError(
            f"{suffix} files are not read; save it as CSV, or as one of {', '.join(_READERS)}"
        )
    kind, reader = _READERS.get(suffix, ("CSV", _read_text))
    try:
        return reader(_read_bytes(source), known)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot be read: {error.strerror}") from error
        remedy = _REMEDIES.get(type(error), "" if kind == "CSV" else "; mend it, or save it as CSV")
        raise InputError(
            f"cannot be read as {kind}: {' '.join(str(error).split())}{remedy}"
        ) from error


def _read_bytes(source: str) -> bytes:
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer
        if source != STANDARD_INPUT:
            _check_bytes(Path(source).stat().st_size)
            file = stack.enter_context(Path(source).open("rb"))
        if source.lower().endswith(".gz"):
            file = gzip.GzipFile(fileobj=file)
        data: bytes = file.read(MAX_BYTES + 1)
    _check_bytes(len(data))
    return data


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"is over the limit of {MAX_BYTES:,} bytes; pass an array in Python instead"
        )


def _check_cells(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise InputError(f"spans {n_cells:,} cells, over the limit of {MAX_CELLS:,}")


def _decode(data: bytes, known: FileFormat) -> str:
    encoding = known.encoding or chardet.detect(data, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise InputError(
            "is not text; give it the ending of its format, such as .xlsx or .gz, or set --encoding"
        )
    return data.decode(encoding).removeprefix("\ufeff")


def _read_text(data: bytes, known: FileFormat) -> Cells:
    lines, separator = io.StringIO(_decode(data, known), newline=""), known.separator
    if separator is None:
        sample = lines.read(_CHARACTERS_TO_SNIFF) + lines.readline(10 * _CHARACTERS_TO_SNIFF)
        found = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
        separator = found.delimiter if found and found.delimiter else ","
        lines.seek(0)
    return Cells(
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)), separator
    )


def _read_workbook(data: bytes, known: FileFormat) -> Cells:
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
    _check_bytes(sum(part.file_size for part in archive.infolist()))
    for part in archive.namelist():
        with archive.open(part) as file:
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(2000)):
                width = sum(
                    (letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1])
                )
                _check_cells(width * int(corner[2]))


def _read_arff(data: bytes, known: FileFormat) -> pd.DataFrame:
    content = require("arff", "files").loads(_decode(data, known))
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    return frame.astype(
        {name: "category" for name, kind in content["attributes"] if isinstance(kind, list)}
    )


def _read_parquet(data: bytes, known: FileFormat) -> pd.DataFrame:
    size = require("pyarrow.parquet", "files").read_metadata(io.BytesIO(data))
    _check_cells(size.num_rows * size.num_columns)
    return pd.read_parquet(io.BytesIO(data))


def _read_npy(data: bytes, known: FileFormat) -> pd.DataFrame:
    array = np.load(io.BytesIO(data), allow_pickle=False)
    frame = pd.DataFrame(array)
    return frame if array.dtype.names else frame.rename(columns=lambda place: place + 1)


_READERS: dict[str, tuple[str, Callable[[bytes, FileFormat], Cells | pd.DataFrame]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], ("a workbook", _read_workbook)),
    **dict.fromkeys([".parquet", ".pq"], ("Parquet", _read_parquet)),
    ".arff": ("ARFF", _read_arff),
    ".npy": ("a NumPy array", _read_npy),
}
_UNREAD = re.compile(r"\.(json|pkl|pickle|zip|npz|h5|h5ad|rds|rdata|mat|sav|dta|feather)")
_REMEDIES: dict[type, str] = {
    csv.Error: "; look for an unclosed quote",
    UnicodeDecodeError: "; try --encoding",
    LookupError: "; try another --encoding",
}
