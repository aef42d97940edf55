"""Writing results: whole or not at all, and safe to open in a spreadsheet."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from deapclust._base.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?")
_FORMAT_ENDING = re.compile(
    r"\.([ct]sv|json|html|xls[xm]?|ods|parquet|pq|arff|np[yz]|h5ad|gz|zip|pdf|png|svg|docx)"
)


def as_text(cell: object) -> object:
    """Mark with an apostrophe what a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def to_csv(frame: pd.DataFrame, float_format: str | None = None) -> str:
    columns = [c if c.dtype.kind in "biuf" else c.map(as_text) for _, c in frame.items()]
    header = [as_text(name) for name in frame.columns]
    text: str = pd.concat(columns, axis=1).to_csv(
        header=header, index=False, float_format=float_format, lineterminator="\n"
    )
    return text


def check_ending(path: Path, written_as: str) -> None:
    """Refuse a name that promises another format than the one that will be written."""
    ending = path.suffix.lower()
    if ending != written_as and _FORMAT_ENDING.fullmatch(ending):
        raise InputError(
            f"{path} would hold {written_as[1:].upper()}, not {path.suffix}; "
            f"name it {Path(path.name.removesuffix('.gz')).with_suffix(written_as)}"
        )


def check_destination(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    if _is_device(path):
        return
    for other in filter(None, inputs):
        if path.resolve() == other.resolve() or (
            path.exists() and other.exists() and path.samefile(other)
        ):
            raise InputError(f"{path} is an input or another output; choose another name")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise InputError(f"{path} cannot be written: the folder {folder} does not exist")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"{path} cannot be written: permission denied")


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a failure leaves what was there."""
    data = content.encode() if isinstance(content, str) else content
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        if _is_device(path):
            path.write_bytes(data)
            return
        try:
            with draft.open("wb") as file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from error


def _is_device(path: Path) -> bool:
    """Whether it is a pipe or the like, which must be written to and not replaced."""
    return path.exists() and not path.is_file()
