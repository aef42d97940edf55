"""Delimited text."""

import csv
import io
from dataclasses import replace

from deapclust.io.formats.base import Cells, FileFormat, decode
from deapclust.io.formats.expression import find_matrix_reader

SEPARATORS = [",", ";", "\t", "|", " "]
_CHARACTERS_TO_SNIFF = 20_000


def read_text(data: bytes, known: FileFormat) -> Cells:
    text, notes = decode(data, known)
    if read_matrix := find_matrix_reader(text):
        cells = read_matrix(_split(text, known.separator or "\t", strict=False), known)
        return replace(cells, notes=(*notes, *cells.notes))
    separator = known.separator or _find_separator(text)
    return Cells(_split(text, separator, strict=True), separator, notes)


def _find_separator(text: str) -> str:
    import clevercsv  # slow to import

    lines = io.StringIO(text[: 11 * _CHARACTERS_TO_SNIFF], newline="")
    sample = lines.read(_CHARACTERS_TO_SNIFF) + lines.readline()
    found = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
    return found.delimiter if found and found.delimiter else ","


def _split(text: str, separator: str, strict: bool) -> list[list[str]]:
    # StringIO would hold four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))
