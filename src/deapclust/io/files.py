"""Turning a file's bytes into cells, by the reader for its ending."""

import csv
import gzip
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from deapclust._base.errors import InputError
from deapclust.io.formats import base
from deapclust.io.formats.base import Cells, FileFormat, check_bytes
from deapclust.io.formats.text import read_text
from deapclust.io.formats.typed import read_arff, read_npy, read_parquet
from deapclust.io.formats.workbook import read_workbook

STANDARD_INPUT = "-"
READERS: dict[str, tuple[str, Callable[[bytes, FileFormat], Cells | pd.DataFrame]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], ("a workbook", read_workbook)),
    **dict.fromkeys([".parquet", ".pq"], ("Parquet", read_parquet)),
    ".arff": ("ARFF", read_arff),
    ".npy": ("a NumPy array", read_npy),
}
_UNREAD = re.compile(r"\.(json|pkl|pickle|zip|npz|h5|h5ad|rds|rdata|mat|sav|dta|feather)")
_REMEDIES: dict[type, str] = {
    csv.Error: "; look for an unclosed quote",
    UnicodeDecodeError: "; try --encoding",
    LookupError: "; try another --encoding",
}


def read_file(source: str, known: FileFormat) -> Cells | pd.DataFrame:
    """Text cells; or a DataFrame, from a format that names and types its columns itself."""
    suffix = Path(source.lower().removesuffix(".gz")).suffix
    if _UNREAD.fullmatch(suffix):
        raise InputError(
            f"{suffix} files are not read; save it as CSV, or as one of {', '.join(READERS)}"
        )
    kind, reader = READERS.get(suffix, ("CSV", read_text))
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
            check_bytes(Path(source).stat().st_size)
            file = stack.enter_context(Path(source).open("rb"))
        if source.lower().endswith(".gz"):
            file = gzip.GzipFile(fileobj=file)
        data: bytes = file.read(base.MAX_BYTES + 1)
    check_bytes(len(data))
    return data
