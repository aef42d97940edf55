"""Delimited text."""

import csv
import io

import clevercsv

from deapclust.io.formats.base import Cells, FileFormat, decode

SEPARATORS = [",", ";", "\t", "|", " "]
_CHARACTERS_TO_SNIFF = 20_000


def read_text(data: bytes, known: FileFormat) -> Cells:
    lines, separator = io.StringIO(decode(data, known), newline=""), known.separator
    if separator is None:
        sample = lines.read(_CHARACTERS_TO_SNIFF) + lines.readline(10 * _CHARACTERS_TO_SNIFF)
        found = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
        separator = found.delimiter if found and found.delimiter else ","
        lines.seek(0)
    return Cells(
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)), separator
    )
