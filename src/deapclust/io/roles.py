"""What the user says of a table's columns, and which columns that names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from deapclust._base.errors import InputError, listing
from deapclust.tables.encoding import MISSING_MARKS
from deapclust.tables.spelling import tidy_text


@dataclass(frozen=True)
class Roles:
    """The commands' options of these names. A list of columns holds names, patterns, or commas."""

    truth: str | None = None
    id: str | None = None
    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    describe: Sequence[str] = ()
    # A time and an event. They are read as columns to describe, so `describe` must hold them too.
    survival: Sequence[str] = ()
    categorical: Sequence[str] = ()
    noise: Sequence[str] = ()
    missing: Sequence[str] = ()
    long: str | None = None
    matrix: str | None = None
    # No option: further names that the header may hold, such as those of a model's columns.
    expected: Sequence[str] = ()

    @property
    def entries(self) -> list[str]:
        """Those of the lists that say which columns are the data."""
        return [*self.columns, *self.drop, *self.describe]

    @property
    def names(self) -> set[str]:
        """All that may be a column's name."""
        single = filter(None, [self.truth, self.id])
        return {*single, *self.entries, *patterns((), self.entries), *self.expected}

    @property
    def missing_words(self) -> frozenset[str]:
        return frozenset(map(tidy_text, self.missing)) or MISSING_MARKS


def patterns(columns: Collection[str], entries: Sequence[str]) -> list[str]:
    """The entries split at commas, unless a column has the whole name."""
    return [part for one in entries for part in ([one] if one in columns else one.split(","))]


def matches(columns: Collection[str], pattern: str) -> list[str]:
    if pattern in columns:
        return [pattern]
    return [name for name in columns if fnmatchcase(name, pattern)]


def present(columns: Collection[str], entries: Sequence[str]) -> list[str]:
    """The patterns that fit a column."""
    return [pattern for pattern in patterns(columns, entries) if matches(columns, pattern)]


def named(columns: Collection[str], entries: Sequence[str]) -> set[str]:
    """The columns that the entries name."""
    return {name for pattern in patterns(columns, entries) for name in matches(columns, pattern)}


def required(
    columns: Collection[str], entries: Sequence[str], option: str, met: Collection[str] = ()
) -> set[str]:
    """`named`, where each pattern must fit. Those in `met` have named something already."""
    for pattern in patterns({*columns, *met}, entries):
        if pattern not in met and not matches(columns, pattern):
            raise no_column(option, pattern, columns)
    return named(columns, entries)


def no_column(option: str, name: str, columns: Collection[str]) -> InputError:
    return InputError(f"{option}: no column is named {name!r}; there are {listing(columns, 12)}")
