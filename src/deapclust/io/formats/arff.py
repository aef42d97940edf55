"""ARFF as Weka reads it.

The Python libraries refuse files that Weka itself ships: values set apart by spaces, or a range
after a numeric type. They also lack dates, or round the fractions in an integer attribute.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, counted, listing
from deapclust.io.formats.base import FileFormat, check_size, count_lines, open_text
from deapclust.io.sheets import Sheet

# A quoted text, a comment, a brace, a bare word, or a quote that is never closed.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%'"]+|['"]""")
_SPECIAL = re.compile(r"""['"%{}]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_MISSING = "?"
_ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
# Java's date fields. A longer run of a letter reads as the longest that is listed.
_DATE_FIELDS = {
    "y": "%Y", "yy": "%y", "yyy": "%Y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j",
    "E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f",
    "z": "%Z", "Z": "%z", "X": "%z",
}  # fmt: skip

Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    # From a value's text to the value; raises ValueError or KeyError.
    read: Callable[[str], Any]
    # From those values, with None for a missing one, to the column.
    collect: Callable[[list[Any]], Any]
    # What a value must be, for messages.
    expected: str
    # What a sparse row means by leaving the attribute out.
    zero: Any


def read_arff(data: bytes, known: FileFormat) -> Sheet:
    text, notes = open_text(data, known)
    lines = _tokenise(text)
    attributes = _read_header(lines)
    check_size(count_lines(data) - len(attributes), len(attributes))
    rows, n_weighted = [], 0
    for number, tokens in lines:
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            n_weighted += tokens[-2] not in ("1", "1.0")
            tokens = tokens[:-3]
        read_row = _read_sparse_row if tokens[0] == "{" else _read_dense_row
        rows.append(read_row(tokens, attributes, number))
    columns = {
        place: attribute.collect([row[place] for row in rows])
        for place, attribute in enumerate(attributes)
    }
    frame = pd.DataFrame(columns).set_axis([attribute.name for attribute in attributes], axis=1)
    if n_weighted:
        notes += (f"Ignored the instance weights of {counted(n_weighted, 'row')}.",)
    return Sheet(frame, notes=list(notes))


def _tokenise(text: Iterable[str]) -> Lines:
    """The number and the tokens of each line that has any. Commas count as spaces."""
    for number, line in enumerate(text, 1):
        if _SPECIAL.search(line):
            tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
            if "'" in tokens or '"' in tokens:
                raise InputError(f"line {number} has an unclosed quote")
        else:
            tokens = line.replace(",", " ").split()
        if tokens:
            yield number, tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _read_header(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, (first, *rest) in lines:
        keyword = first.lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@attribute" and len(rest) > 1:
            attributes.append(_declare(_unquote(rest[0]), rest[1].lower(), rest[2:], number))
        elif keyword != "@relation":
            raise InputError(
                f"is not ARFF: line {number} should declare an attribute's name and type "
                f"(it starts {first[:30]!r})"
            )
    raise InputError("is not ARFF, or is cut short: it has no @data line")


def _declare(name: str, kind: str, details: list[str], number: int) -> _Attribute:
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, float, _number_column, "a number", 0.0)
    if kind == "string":
        return _Attribute(name, str, partial(pd.Series, dtype=object), "text", None)
    if kind == "date":
        pattern = _unquote(details[0]) if details else _ISO_PATTERN
        expected, collect = f"a date like {pattern}", partial(np.array, dtype="datetime64[us]")
        return _Attribute(name, _date_reader(pattern), collect, expected, datetime(1970, 1, 1))
    if kind == "{" and "}" in details[1:]:
        words = list(dict.fromkeys(map(_unquote, details[: details.index("}")])))
        return _Attribute(
            name,
            {word: word for word in words}.__getitem__,
            lambda values: pd.Categorical(values, pd.Index(words, dtype=object)),
            f"one of {listing(words)}",
            words[0],
        )
    raise InputError(
        f"line {number}: attribute {name!r} must be numeric, string, date or a list in braces, "
        f"not {kind!r}"
    )


def _read_dense_row(tokens: list[str], attributes: list[_Attribute], number: int) -> list[Any]:
    if len(tokens) != len(attributes):
        raise InputError(
            f"line {number} has {counted(len(tokens), 'value')} for "
            f"{counted(len(attributes), 'attribute')}; quote a value with a space, "
            "and write ? for a missing one"
        )
    return [_read_value(*pair, number) for pair in zip(tokens, attributes, strict=True)]


def _read_sparse_row(tokens: list[str], attributes: list[_Attribute], number: int) -> list[Any]:
    places, values = tokens[1:-1:2], tokens[2:-1:2]
    are_places = all(place.isdecimal() and int(place) < len(attributes) for place in places)
    if tokens[-1] != "}" or len(places) != len(values) or not are_places:
        raise InputError(
            f"line {number} must hold, in braces, pairs of an index below {len(attributes)} "
            "and a value"
        )
    row = [attribute.zero for attribute in attributes]
    for place, token in zip(map(int, places), values, strict=True):
        row[place] = _read_value(token, attributes[place], number)
    return row


def _read_value(token: str, attribute: _Attribute, number: int) -> Any:
    if token == _MISSING:
        return None
    text = _unquote(token)
    try:
        return attribute.read(text)
    except (KeyError, ValueError):
        raise InputError(
            f"line {number}: attribute {attribute.name!r} holds {text[:30]!r}, "
            f"which is not {attribute.expected}"
        ) from None


def _date_reader(pattern: str) -> Callable[[str], datetime]:
    layout = re.sub(r"'[^']*'|([A-Za-z])\1*|%", _translate_date_field, pattern)

    def read(text: str) -> datetime:
        time = datetime.strptime(text, layout)
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time

    return read


def _translate_date_field(match: re.Match[str]) -> str:
    """One piece of a Java date pattern, as strptime writes it."""
    piece = match[0]
    if not match[1]:
        return (piece.strip("'") or "'").replace("%", "%%")
    for length in range(len(piece), 0, -1):
        if piece[:length] in _DATE_FIELDS:
            return _DATE_FIELDS[piece[:length]]
    raise InputError(f"{piece!r} in the date pattern {match.string!r} is not read; use ISO dates")


def _number_column(values: list[Any]) -> Any:
    numbers = np.array(values, dtype=np.float64)
    are_whole = (np.abs(numbers) < 2**53) & (numbers == np.round(numbers))
    return numbers.astype(np.int64) if are_whole.all() else numbers
