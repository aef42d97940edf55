"""What an interrupt must not leave behind, and must not be mistaken for."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_drafts: set[Path] = set()


@contextmanager
def as_draft(path: Path) -> Iterator[None]:
    """Delete `path` after the block, or at `remove_drafts` if the process ends before that."""
    _drafts.add(path)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        _drafts.discard(path)


def remove_drafts() -> None:
    for path in list(_drafts):
        with suppress(OSError):
            path.unlink()


@contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C out as itself. One that arrives in a kernel comes wrapped in a SystemError."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
