"""What every reader takes and returns."""

from dataclasses import dataclass

import chardet

from deapclust._base.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_CELLS = 300_000_000


@dataclass(frozen=True)
class FileFormat:
    """What the user knows about a file. None is worked out from the file itself."""

    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    embedding: str | None = None
    transpose: bool = False


@dataclass(frozen=True)
class Cells:
    """A file's rows as they stand, and the separator between cells if there was one."""

    rows: list[list[str]]
    separator: str = ""


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"is over the limit of {MAX_BYTES:,} bytes; pass an array in Python instead"
        )


def check_cells(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise InputError(f"spans {n_cells:,} cells, over the limit of {MAX_CELLS:,}")


def decode(data: bytes, known: FileFormat) -> str:
    encoding = known.encoding or chardet.detect(data, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise InputError(
            "is not text; give it the ending of its format, such as .xlsx or .gz, or set --encoding"
        )
    return data.decode(encoding).removeprefix("\ufeff")
