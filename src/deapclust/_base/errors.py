"""The error raised for bad input, and the checks that many callers share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from numbers import Integral
from typing import Any, TypeVar

Choice = TypeVar("Choice")


class InputError(ValueError):
    """Data or an argument that cannot be used. The message names the cause and the remedy."""


def choose(what: str, name: object, choices: Mapping[str, Choice]) -> Choice:
    """Look `name` up, or say what is valid."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"unknown {what} {name!r}; choose from {', '.join(choices)}")
    return choices[name]


def whole_number(what: str, value: object, least: int) -> int:
    """Return `value` as an int, if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_distinct_rows(n_clusters: int, n_distinct: int, n_rows: int) -> None:
    """Refuse more clusters than the features have distinct rows."""
    if n_clusters > n_distinct:
        raise InputError(
            f"{n_clusters:,} clusters were asked for, but the features have only "
            f"{counted(n_distinct, 'distinct row')} (n_samples={n_rows}); ask for fewer"
        )


def listing(names: Iterable[object], most: int = 6) -> str:
    """Quote a few names for a message."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def describe_cell(name: object, row: object) -> str:
    return f"row {row}, column {name!r}"


def counted(number: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def naming(*sources: object) -> Iterator[None]:
    """Put a file's name before any complaint about its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{', '.join(map(str, sources))}: {error}") from error


def require(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'this needs {module}; in the clone, run pip install ".[{extra}]"'
        ) from error
