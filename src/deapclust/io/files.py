"""Turning a file's bytes into cells, by the reader for its ending."""

import gzip
import io
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from deapclust._base.errors import InputError
from deapclust.io.formats import base
from deapclust.io.formats.arff import read_arff
from deapclust.io.formats.base import Cells, FileFormat, check_bytes, reading_as
from deapclust.io.formats.h5ad import H5AD, read_h5ad
from deapclust.io.formats.matrix_market import find_matrix, read_matrix_market
from deapclust.io.formats.text import read_text
from deapclust.io.formats.typed import read_npy, read_parquet
from deapclust.io.formats.workbook import read_workbook
from deapclust.io.sheets import Sheet

Content: TypeAlias = Cells | Sheet | pd.DataFrame

STANDARD_INPUT = "-"
READERS: dict[str, tuple[str, Callable[[bytes, FileFormat], Content]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], ("a workbook", read_workbook)),
    **dict.fromkeys([".parquet", ".pq"], ("Parquet", read_parquet)),
    ".arff": ("ARFF", read_arff),
    ".npy": ("a NumPy array", read_npy),
}
_UNREAD = re.compile(r"\.(json|pkl|pickle|zip|npz|h5|gctx|loom|rds|rdata|mat|sav|dta|feather)")


def read_file(source: str, known: FileFormat) -> Content:
    """Text cells; or columns, from a format that names and types them itself."""
    if Path(source).is_dir():
        source = str(find_matrix(Path(source)))
    suffix = Path(source.lower().removesuffix(".gz")).suffix
    if _UNREAD.fullmatch(suffix):
        raise InputError(
            f"{suffix} files are not read; save it as CSV, or as one of {', '.join(READERS)}, "
            ".h5ad, .mtx"
        )
    if suffix == ".h5ad":
        # Read in parts, so that the file may be far larger than what is used of it.
        with reading_as(H5AD):
            is_packed = source.lower().endswith(".gz")
            return read_h5ad(io.BytesIO(_read_bytes(source)) if is_packed else Path(source), known)
    if known.embedding is not None:
        raise InputError("is not an .h5ad file, so --embedding does not apply")
    if suffix == ".mtx":
        with reading_as("a Matrix Market file"):
            return read_matrix_market(Path(source), _read_bytes, known)
    kind, reader = READERS.get(suffix, ("CSV", read_text))
    with reading_as(kind):
        return reader(_read_bytes(source), known)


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
