"""Turning a file's bytes into rows of text cells."""

import csv
from dataclasses import dataclass
from pathlib import Path

import clevercsv
from clevercsv.encoding import get_encoding

from deapclust.errors import InputError

SEPARATORS = [",", ";", "\t", "|"]
_CHARACTERS_TO_SNIFF = 20_000


@dataclass(frozen=True)
class Cells:
    """A file's rows as they stand, and the separator between cells if there was one."""

    rows: list[list[str]]
    separator: str = ""


def read_cells(path: Path, separator: str | None = None, encoding: str | None = None) -> Cells:
    try:
        encoding = encoding or get_encoding(path)
        with path.open(newline="", encoding=encoding) as file:
            if separator is None:
                sample = file.read(_CHARACTERS_TO_SNIFF) + file.readline()
                found = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
                separator = found.delimiter if found and found.delimiter else ","
                file.seek(0)
            rows = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
            return Cells(list(rows), separator)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except (UnicodeError, LookupError) as error:
        raise InputError(f"is not text that can be decoded ({error}); try --encoding") from error
    except (csv.Error, clevercsv.Error) as error:
        raise InputError(f"is not valid CSV ({error}); look for an unclosed quote") from error
