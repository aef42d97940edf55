"""What every reader takes and returns."""

import codecs
import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import chardet
import pandas as pd

from deapclust._base.errors import InputError, whole_number
from deapclust._base.progress import report

_MEGABYTE = 1_000_000
MAX_BYTES = 1_000_000_000
MAX_CELLS = 300_000_000
# A row costs as much memory as a dozen cells, and a column as much as some hundred.
MAX_ROWS, MAX_COLUMNS = 20_000_000, 2_000_000
# Offered more, the detector takes one accented letter for Thai or Chinese.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_REMEDIES: dict[type, str] = {
    csv.Error: "; look for an unclosed quote",
    UnicodeDecodeError: "; try --encoding",
    LookupError: "; try another --encoding",
}


@dataclass(frozen=True)
class FileFormat:
    """What the user knows about a file. None is worked out from the file itself."""

    header: bool | None = None
    header_rows: int | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    embedding: str | None = None
    transpose: bool = False
    # No option: whether the command expects labels, which repeat, and not measurements.
    holds_labels: bool = False

    def __post_init__(self) -> None:
        if self.header_rows is not None:
            whole_number("header_rows", self.header_rows, 1)
            if self.header is False:
                raise InputError("--header-rows and --no-header contradict each other")

    def among(self, sources: Sequence[str], source: str) -> "FileFormat":
        """For one of several files. An embedding is sought only in those that can have one."""
        is_for_others = ".h5ad" not in source and any(".h5ad" in one for one in sources)
        return replace(self, embedding=None) if is_for_others else self

    def turned(self) -> "FileFormat":
        return replace(self, transpose=not self.transpose)


@dataclass(frozen=True)
class Cells:
    """A file's rows as they stand, and the separator between cells if there was one."""

    rows: list[list[str]]
    separator: str = ""
    notes: tuple[str, ...] = ()
    # Whether the format itself says that the first row names the columns, and the first column
    # the rows. Such a table has no title, footer or units to look for.
    is_matrix: bool = False
    # How many rows under a matrix's header describe its samples.
    n_annotation_rows: int = 0
    # How many columns after a matrix's first describe its features.
    n_annotation_columns: int = 0
    # For a long and regular text, `rows` has just enough to find the layout by. This reads every
    # row after so many lines, with these dtypes.
    all_rows: Callable[[int, list[Any]], pd.DataFrame] | None = None


class _ReportedBytes(io.BytesIO):
    """Tells how many megabytes have been read."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._size = len(data)

    def read1(self, size: int | None = -1, /) -> bytes:
        chunk = super().read1(size)
        report("Reading, MB", 1 + self.tell() // _MEGABYTE, 1 + self._size // _MEGABYTE)
        return chunk


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"is over the limit of {MAX_BYTES:,} bytes; pass an array in Python instead"
        )


def check_size(n_rows: int, n_columns: int, n_cells: int | None = None) -> None:
    """`n_cells` are those that are stored, where that is not the whole rectangle."""
    sizes = {
        "cells": (n_rows * n_columns if n_cells is None else n_cells, MAX_CELLS),
        "rows": (n_rows, MAX_ROWS),
        "columns": (n_columns, MAX_COLUMNS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise InputError(f"spans {size:,} {what}, over the limit of {limit:,}")


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one message."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot be read: {error.strerror}") from error
        remedy = _REMEDIES.get(type(error), "" if kind == "CSV" else "; mend it, or save it as CSV")
        cause = " ".join(str(error).split())
        raise InputError(f"cannot be read as {kind}: {cause}{remedy}") from error


def count_lines(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


def open_text(data: bytes, known: FileFormat) -> tuple[io.TextIOWrapper, tuple[str, ...]]:
    """The lines, and a note if their encoding is not UTF."""
    # The start of plain text tells as much as the whole, but one late accent changes the answer.
    n_judged = _MEGABYTE if data.isascii() and b"\0" not in data else len(data) + 1
    encoding = (
        known.encoding
        or chardet.detect(data, max_bytes=n_judged, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise InputError(
            "is not text; give it the ending of its format, such as .xlsx or .gz, or set --encoding"
        )
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    text = io.TextIOWrapper(_ReportedBytes(data), "utf-8-sig" if is_utf8 else encoding, newline="")
    if encoding.lower().startswith(("utf", "ascii")):
        return text, ()
    advice = "" if known.encoding else "; if letters look wrong, set --encoding"
    return text, (f"Read the text as {encoding}{advice}.",)
