"""Expression matrices in text: GCT files and GEO series matrices. Their samples are columns."""

import re
from collections.abc import Callable

from deapclust._base.errors import InputError, counted
from deapclust.io.formats.base import Cells, FileFormat

Rows = list[list[str]]

_GCT_START = re.compile(r"#1\.[23][\t ]*[\r\n]+\d+[\t ]+\d+\s")
_GEO_START = re.compile(r'\s*"?!(Series_|Sample_|series_matrix_table_begin)')
_GEO_BEGIN = "!series_matrix_table_begin"
_GEO_END = "!series_matrix_table_end"


def find_matrix_reader(text: str) -> Callable[[Rows, FileFormat], Cells] | None:
    """These formats are known by their first lines, since they often end in .txt."""
    if _GCT_START.match(text):
        return _read_gct
    return _read_geo if _GEO_START.match(text) else None


def _read_gct(rows: Rows, known: FileFormat) -> Cells:
    version, sizes, *table = [at for at, row in enumerate(rows) if any(map(str.strip, row))]
    counts = " ".join(rows[sizes]).split()
    if rows[version][0].strip() == "#1.2":
        counts = [*counts[:2], "1", "0"]  # its one annotation is the Description column
    if len(counts) != 4 or not all(map(str.isdecimal, counts)):
        raise InputError(f"row {sizes + 1} of a GCT 1.3 file must hold four counts")
    if not table:
        raise InputError("holds no table under its GCT heading")
    n_features, n_samples, n_annotation_columns, n_annotation_rows = map(int, counts)
    found_features = len(table) - 1 - n_annotation_rows
    found_samples = sum(bool(cell.strip()) for cell in rows[table[0]][1 + n_annotation_columns :])
    if (found_features, found_samples) != (n_features, n_samples):
        raise InputError(
            f"row {sizes + 1} promises {counted(n_features, 'row')} and "
            f"{counted(n_samples, 'sample')}, but the file has {max(found_features, 0):,} and "
            f"{found_samples:,}; if it is whole, mend that row"
        )
    return Cells(
        _only(rows, table),
        "\t",
        _direction_notes("A GCT file", known),
        is_matrix=True,
        n_annotation_rows=n_annotation_rows,
        n_annotation_columns=n_annotation_columns,
    )


def _read_geo(rows: Rows, known: FileFormat) -> Cells:
    starts = [row[0].strip() if row else "" for row in rows]
    for mark in (_GEO_BEGIN, _GEO_END):
        if mark not in starts:
            raise InputError(f"is a GEO series matrix with no line {mark}; it may be cut short")
    table = [at for at in range(starts.index(_GEO_BEGIN) + 1, starts.index(_GEO_END)) if rows[at]]
    if len(table) < 2:
        raise InputError(
            "is a GEO series matrix with no values; look among the series' supplementary files"
        )
    skipped = "Skipped the lines that start with '!'."
    notes = (skipped, *_direction_notes("A GEO series matrix", known))
    return Cells(_only(rows, table), "\t", notes, is_matrix=True)


def _only(rows: Rows, places: list[int]) -> Rows:
    """Blank the other rows, so that these keep their numbers."""
    kept = set(places)
    return [row if at in kept else [] for at, row in enumerate(rows)]


def _direction_notes(kind: str, known: FileFormat) -> tuple[str, ...]:
    if known.transpose:
        return ()
    return (
        f"{kind} has its samples in columns, so this clusters its genes or probes. "
        "To cluster the samples, add --transpose.",
    )
