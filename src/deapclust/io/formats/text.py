"""Delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from deapclust.io.formats.base import Cells, FileFormat, check_size, count_lines, open_text
from deapclust.io.formats.expression import find_matrix_reader
from deapclust.io.margins import ROWS_TO_JUDGE, may_be_remark

SEPARATORS = [",", ";", "\t", "|", " "]
_CHARACTERS_TO_SNIFF = 20_000
_FIRST_ROWS = 2 * ROWS_TO_JUDGE
_QUOTED_CELL = re.compile(r'(?<![^\r\n,;\t| ])"(?:[^"]|"")*+"')
# From this size on, the memory that equal cells save by sharing their text is worth the time.
_LARGE = 200_000_000
# From 3.1 on, pandas reads every digit unasked, and warns if it is asked.
_EXACT = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}


def read_text(data: bytes, known: FileFormat) -> Cells:
    check_size(n_lines := count_lines(data), 1)
    lines, notes = open_text(data, known)
    start = lines.read(11 * _CHARACTERS_TO_SNIFF)
    lines.seek(0)
    read_matrix = find_matrix_reader(start)
    separator = known.separator or ("\t" if read_matrix else _find_separator(start))
    check_size(n_lines, 1, n_lines + _count_separators(data, separator))
    if read_matrix:
        # A GCT file has no quoting, and a description may well open with a quote.
        rows: Any = (
            list(map(_unquoted, line.rstrip("\r\n").split(separator))) if line.strip() else []
            for line in lines
        )
    else:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows = _sharing_texts(rows) if len(data) > _LARGE else rows
    is_long = n_lines > 2 * _FIRST_ROWS and not (read_matrix or known.transpose)
    if is_long and (last_row := _last_of_regular_rows(data, separator)):
        ends = [*islice(rows, _FIRST_ROWS), last_row]
        return Cells(ends, separator, notes, all_rows=partial(_read_regular, lines, separator))
    rows = list(rows)
    check_size(len(rows), max(map(len, rows), default=0), 0)
    cells = read_matrix(rows, known) if read_matrix else Cells(rows, separator)
    return replace(cells, notes=(*notes, *cells.notes))


def _last_of_regular_rows(data: bytes, separator: str) -> list[str] | None:
    """None unless all lines have as many cells, with quotes only in the first, and no footer.

    pandas would fill out a short row and forgive a stray quote, where we name the fault.
    """
    plain = bytes(set(range(256)) - set(f'{separator}"\0\r\n'.encode()))
    marks = data.translate(None, plain).replace(b"\r\n", b"\n").rstrip(b"\n") + b"\n"
    header, _, body = marks.partition(b"\n")
    line = header.replace(b'""', b"") + b"\n"
    is_regular = set(line) == {*separator.encode(), *b"\n"} and body == line * body.count(b"\n")
    last_row = data.rstrip(b"\r\n").rpartition(b"\n")[2].decode("latin-1").split(separator)
    is_sample = len(last_row) == len(line) and not may_be_remark(last_row, last_row)
    return last_row if is_regular and is_sample and separator != " " else None


def _read_regular(
    lines: io.TextIOWrapper, separator: str, n_skipped: int, dtypes: list[Any]
) -> pd.DataFrame:
    """Raises a ValueError if a column of floats holds a word."""
    lines.seek(0)
    return pd.read_csv(
        lines,
        sep=separator,
        header=None,
        skiprows=n_skipped,
        dtype=dict(enumerate(dtypes)),
        keep_default_na=False,
        na_values={place: [""] for place, dtype in enumerate(dtypes) if dtype is float},
        skipinitialspace=True,
        **_EXACT,
    )


def _count_separators(data: bytes, separator: str) -> int:
    count = data.count(separator.encode())
    # Spaces that align the columns come in runs, which part two cells only once.
    return count if separator != " " else max(0, count - 2 * data.count(b"  "))


def _find_separator(start: str) -> str:
    # The lines and spaces within quoted cells say nothing about the table.
    lines = io.StringIO(_QUOTED_CELL.sub('"x"', start), newline="")
    sample = lines.read(_CHARACTERS_TO_SNIFF) + lines.readline()
    if set(SEPARATORS).intersection(sample) <= {","}:
        return ","
    import clevercsv  # slow to import

    found = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
    return found.delimiter if found and found.delimiter else ","


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _sharing_texts(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    seen: dict[str, str] = {}
    for row in rows:
        if len(seen) > 100_000:  # few enough to stay quick
            seen.clear()
        yield list(map(seen.setdefault, row, row))
