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
    categorical: Sequence[str] = ()
    noise: Sequence[str] = ()
    missing: Sequence[str] = ()
    long: str | None = None
    matrix: str | None = None

    def names(self) -> list[str]:
        lists = [*self.columns, *self.drop]
        return [
            *filter(None, [self.truth, self.id]),
            *lists,
            *(name for entry in lists for name in entry.split(",")),
        ]

    @property
    def missing_words(self) -> frozenset[str]:
        return frozenset(map(tidy_text, self.missing)) or MISSING_MARKS


def matching(
    columns: Collection[str], wanted: Sequence[str], option: str, met: Collection[str] = ()
) -> set[str]:
    """The columns that the entries name. Those in `met` have named something already."""
    found: set[str] = set()
    for entry in wanted:
        for pattern in patterns(columns, [entry]):
            names = matches(columns, pattern)
            if not (names or pattern in met or entry in met):
                raise InputError(
                    f"{option}: no column is named {pattern!r}; there are {listing(columns, 12)}"
                )
            found.update(names)
    return found


def patterns(columns: Collection[str], wanted: Sequence[str]) -> list[str]:
    """The entries split at commas, unless a column has the whole name."""
    return [
        part for entry in wanted for part in ([entry] if entry in columns else entry.split(","))
    ]


def matches(columns: Collection[str], pattern: str) -> list[str]:
    return (
        [pattern]
        if pattern in columns
        else [name for name in columns if fnmatchcase(name, pattern)]
    )
