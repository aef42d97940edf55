"""Writing results: whole or not at all, and safe to open in a spreadsheet."""

import io
import os
import re
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deapclust._base.errors import InputError, counted, naming, require
from deapclust._base.interrupts import as_draft
from deapclust._base.progress import reported
from deapclust.tables.table import Table

DECIMALS = 4
SHEET_ROWS = 1_048_575  # below the header
CELL_CHARACTERS = 32_767
# The endings under which rows are not CSV, and the library that writes each.
TYPED_FORMATS = {".xlsx": "openpyxl", ".parquet": "pyarrow", ".pq": "pyarrow"}

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?(e[-+]\d+)?")
_FORMAT_ENDING = re.compile(
    r"\.([ct]sv|json|html|xls[xm]?|ods|parquet|pq|arff|np[yz]|h5ad|gz|zip|pdf|png|svg|docx)"
)
# What XML cannot hold, and an underscore that would be read as the start of such an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_MOST_LINKS = 40


def write_rows(path: Path | None, table: Table, columns: Mapping[str, ArrayLike]) -> list[str]:
    """One row for each of the Table's, after its id if it has one. Returns notes."""
    frame = pd.DataFrame(columns)
    if ending(path) in TYPED_FORMATS:
        frame = frame.round(DECIMALS)
    if table.ids is not None:
        name = table.ids.name if table.ids.name and table.ids.name not in columns else "id"
        ids = table.ids.reset_index(drop=True)
        # Only Parquet keeps a number as it is. Elsewhere it would be rounded or lose digits.
        frame.insert(0, name, ids if ending(path) in (".parquet", ".pq") else ids.astype(object))
    return write_frame(path, frame, f"%.{DECIMALS}f")


def write_frame(
    path: Path | None, frame: pd.DataFrame, float_format: str, mixed: Collection[str] = ()
) -> list[str]:
    """In the format that the ending names. The `mixed` columns hold numbers and dates."""
    if ending(path) not in TYPED_FORMATS:
        write_whole(path, to_csv(frame, float_format, mixed))
        return _notes_on_escapes(frame)
    with _writing(path):  # a workbook goes through a temporary file
        data = to_workbook(frame, mixed) if ending(path) == ".xlsx" else _to_parquet(frame)
    write_whole(path, data)
    return []


def ending(path: Path | None) -> str:
    return path.suffix.lower() if path else ""


def _escaped(cell: object) -> object:
    """Mark with an apostrophe what a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _notes_on_escapes(frame: pd.DataFrame) -> list[str]:
    places = []
    for name, column in frame.select_dtypes(exclude="number").items():
        if number := sum(_escaped(cell) is not cell for cell in column.to_numpy()):
            places.append(f"{counted(number, 'cell')} of {name!r}")
    if any(_escaped(name) is not name for name in frame.columns):
        places.append("a column's name")
    if not places:
        return []
    return [
        f"Escaped {' and '.join(places)} with a leading apostrophe, since a spreadsheet would run "
        "them as formulas. An --out of .xlsx or .parquet keeps them as they are."
    ]


def to_csv(
    frame: pd.DataFrame, float_format: str | None = None, mixed: Collection[str] = ()
) -> str:
    """The `mixed` columns hold numbers and dates."""
    texts = {name: [_spelt(cell, float_format or "%r") for cell in frame[name]] for name in mixed}
    frame = frame.assign(**texts)
    columns = [_written(column, float_format) for _, column in frame.items()]
    header = [_escaped(name) for name in frame.columns]
    text: str = pd.concat(columns, axis=1).to_csv(header=header, index=False, lineterminator="\n")
    return text


def _written(column: pd.Series, float_format: str | None) -> pd.Series:
    if float_format and column.dtype.kind == "f":  # pandas would take several times as long
        codes, values = pd.factorize(column)
        texts = np.array([*(float_format % value for value in values.tolist()), ""], object)
        return pd.Series(texts[codes], column.index, object)
    if column.dtype.kind in "biuf":
        return column
    # Series.map would turn whole numbers beside a gap into floats.
    return pd.Series([_escaped(cell) for cell in column.tolist()], column.index, object)


def _spelt(cell: Any, float_format: str) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, pd.Timestamp):
        return str(cell).removesuffix(" 00:00:00")
    return float_format % cell if isinstance(cell, float) else str(cell)


def _to_parquet(frame: pd.DataFrame) -> bytes:
    """Columns keep their types. One of Python objects, which may be of any kind, becomes text."""
    types = {name: "string" for name, column in frame.items() if column.dtype == object}
    data: bytes = frame.astype(types).rename(columns=str).to_parquet(engine="pyarrow", index=False)
    return data


def to_workbook(frame: pd.DataFrame, mixed: Collection[str] = ()) -> bytes:
    """One sheet. Whatever is not in a column of numbers, or in a `mixed` one, is text."""
    openpyxl = require("openpyxl", "files")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("clusters")

    def text_cell(value: object) -> Any:
        if pd.isna(value):
            return None
        cell = openpyxl.cell.WriteOnlyCell(sheet, _cell_text(value))
        cell.data_type = "s"  # or =A1 would be a formula, and #N/A an error
        cell.number_format = "@"  # so that it stays text when edited
        return cell

    def cells(column: pd.Series) -> Any:
        if column.dtype.kind in "biuf" or column.name in mixed:
            return column.astype(object).where(column.notna(), None)
        return map(text_cell, column)

    columns = [cells(column) for _, column in frame.items()]
    sheet.append([text_cell(name) for name in frame.columns])
    buffer = io.BytesIO()
    # openpyxl gathers the rows in a temporary file. Left open on a full disk, it prints an error.
    with as_draft(Path(sheet._writer.out)), closing(sheet._writer):
        for row in reported("Writing, rows", zip(*columns, strict=True), len(frame)):
            sheet.append(row)
        book.save(buffer)
    return buffer.getvalue()


def _cell_text(value: object) -> str:
    text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    if len(text) > CELL_CHARACTERS:
        raise InputError(
            f"{text[:20]!r}... is over a cell's limit of {CELL_CHARACTERS:,} characters; "
            "write .csv or .parquet"
        )
    return text


def check_fits(path: Path | None, table: Table) -> None:
    """Refuse, before any work is done, rows that a workbook cannot hold."""
    if ending(path) != ".xlsx":
        return
    with naming(path):
        if (n_rows := table.data.shape[0]) > SHEET_ROWS:
            raise InputError(
                f"{n_rows:,} rows is over a sheet's limit of {SHEET_ROWS:,}; write .csv or .parquet"
            )
        for name in () if table.ids is None else table.ids:
            _cell_text(name)


def check_ending(path: Path, written_as: str) -> None:
    """Refuse a name that promises another format than the one that will be written."""
    if ending(path) != written_as and _FORMAT_ENDING.fullmatch(ending(path)):
        raise InputError(
            f"{path} would hold {written_as[1:].upper()}, not {path.suffix}; "
            f"name it {Path(path.name.removesuffix('.gz')).with_suffix(written_as)}"
        )


def check_destination(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input.

    An input named - is standard input.
    """
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        if (number := _own_descriptor(path)) is not None:
            os.write(number, b"")  # fails unless it is open for writing
        if _is_device(path):
            return
        target, others = _real(path), [other for other in inputs if other]
        if target in map(_real, others) or _is_among(_identity(path), others):
            raise InputError(f"{path} is an input or another output; choose another name")
        if _descriptor(path):
            return
        folder = target.parent
        if not folder.is_dir():
            raise InputError(f"{path} cannot be written: the folder {folder} does not exist")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"{path} cannot be written: permission denied")


def check_standard_output(inputs: Iterable[Path | None]) -> None:
    """Refuse it if it is closed, or if the shell has sent it to one of `inputs`."""
    if sys.stdout is None:
        raise InputError("standard output is closed; name a file with --out")
    if _is_among(_identity(sys.stdout), [other for other in inputs if other]):
        raise InputError("standard output goes to an input or another output; send it elsewhere")


class Outputs:
    """Tries every output, whatever became of the others. `finish` then names all that failed."""

    def __init__(self) -> None:
        self.preface = ""
        self._failures: list[str] = []
        self._is_pipe_closed = False

    @contextmanager
    def attempt(self, name: str = "") -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:  # `head` has seen enough, but the files are still wanted
            self._is_pipe_closed = True
        except InputError as error:
            self._failures.append(f"{name} failed: {error}" if name else str(error))
        except Exception as error:  # whatever it is, it must not cost the other outputs
            self._failures.append(f"{name or 'writing'} failed: {error!r}")

    def finish(self) -> None:
        if self._failures:
            raise InputError(self.preface + "\n  ".join(self._failures))
        if self._is_pipe_closed:
            raise BrokenPipeError


def write_whole(path: Path | None, content: str | bytes) -> None:
    """Replace `path` in one step, so that a failure leaves what was there.

    A stream, such as a pipe or /dev/stdout, is added to instead. None is standard output.
    """
    data = content.encode() if isinstance(content, str) else content
    with _writing(path):
        if path is None:
            sys.stdout.buffer.write(data)  # the same bytes in every locale
            sys.stdout.buffer.flush()
        elif (number := _own_descriptor(path)) is not None:
            with os.fdopen(os.dup(number), "wb") as file:  # it keeps the shell's place in the file
                file.write(data)
        elif _is_device(path) or _descriptor(path):
            with path.open("ab") as file:
                file.write(data)
        else:
            _replace(_real(path), data)


@contextmanager
def _writing(path: Path | None) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        name = path or "standard output"
        raise InputError(f"{name} cannot be written: {error.strerror}") from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{target.name[:50]}.{os.getpid()}.part")
    with as_draft(draft):
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


def _is_device(path: Path) -> bool:
    """Whether it is a pipe or the like, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


def _descriptor(path: Path) -> re.Match[str] | None:
    """The name such as /dev/fd/1 that `path` leads to, if it stands for a file already open."""
    for _ in range(_MOST_LINKS):
        path = _real(path.parent) / path.name
        if (found := _DESCRIPTOR.fullmatch(str(path))) or not path.is_symlink():
            return found
        path = path.parent / path.readlink()
    return None


def _own_descriptor(path: Path) -> int | None:
    found = _descriptor(path)
    if found and found["process"] in (None, str(os.getpid())):
        return int(found["number"])
    return None


def _identity(file: Any) -> tuple[int, int] | None:
    """What tells a regular file from all others, given its path or a stream on it."""
    with suppress(OSError, ValueError, AttributeError):  # it is missing, closed or in memory
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _is_among(identity: tuple[int, int] | None, paths: list[Path]) -> bool:
    streams = [sys.stdin] if Path("-") in paths else []
    return identity is not None and identity in map(_identity, [*paths, *streams])
