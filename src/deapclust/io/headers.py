"""Which of a table's first rows name its columns."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from deapclust._base.errors import InputError, listing
from deapclust.tables.encoding import MISSING_MARKS, MISSING_NUMBERS
from deapclust.tables.ids import ID_NAME
from deapclust.tables.numbers import is_number, read_number

_MOST_HEADER_ROWS, _ROWS_TO_JUDGE = 5, 200


def is_header(first: list[str], body: Any, expected: Collection[str]) -> bool:
    """Weigh, column by column, whether the first row is unlike the rows below it."""
    if any(name in first and not is_number(name) for name in expected):
        return True
    unlike = alike = 0
    numbers, strangers = [], 0
    step = max(1, len(first) // 100)  # a hundred columns are evidence enough
    for cell, column in list(zip(first, body.T, strict=True))[::step]:
        seen = [text for text in map(str.strip, column) if text not in MISSING_MARKS]
        values = set(seen)
        if cell in MISSING_MARKS or not values:
            continue
        if number := read_number(cell) or read_number(cell, ","):
            numbers.append(number[0])
            strangers += _is_stranger(number[0], values)
        elif _is_unlike(cell, seen):
            unlike += 1
        elif cell in values:
            alike += 1
    counts_up = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
    counts_on = counts_up and numbers[-1] - numbers[0] == step * (len(numbers) - 1)
    # Places, or years that are like none of their columns.
    is_positions = counts_on and (numbers[0] <= 1 or 2 < len(numbers) == strangers)
    corner, leading = first[0], [cell.strip() for cell in body[:, 0]]
    names_an_id = bool(ID_NAME.fullmatch(corner)) and corner not in leading
    if (
        names_an_id
        and len(set(leading)) == len(leading)
        and (corner or not any(map(is_number, leading)))
    ):
        return True
    if counts_up and (unlike or names_an_id or (is_positions and strangers)):
        return True
    is_strange = len(numbers) > 1 and strangers >= len(numbers) * (0.5 if counts_up else 0.75)
    if not (is_positions or (is_strange and (counts_up or len(body) >= 8))):
        alike += len(numbers)
        repeats = unlike and first in body[body[:, 0] == corner].tolist()  # two files joined
        if unlike > alike or repeats or (names_an_id and not alike):
            return True
        if alike and not unlike:
            return False
    raise InputError(
        f"the first row ({listing(first, 4)}) could be column names or data; "
        "say which with --header or --no-header"
    )


def count_further_headers(cells: Any) -> int:
    """How many rows under the header hold words that their columns do not, as a survey's do."""
    top = cells[1:_ROWS_TO_JUDGE, :: max(1, cells.shape[1] // 100)]
    for place, row in enumerate(top[:_MOST_HEADER_ROWS]):
        if _is_named_like(row[0], top[place + 1 :, 0]):
            return place
        unlike = alike = 0
        for cell, below in zip(map(str.strip, row), top[place + 1 :].T, strict=True):
            seen = [text for text in map(str.strip, below) if text not in MISSING_MARKS]
            if cell.lower() in map(str.lower, seen) or is_number(cell):
                alike += 1
            elif seen and cell not in MISSING_NUMBERS and any(map(str.isalpha, cell)):
                unlike += _is_unlike(cell, seen)
        if unlike <= max(alike, 1):
            return place
    return 0


def _is_named_like(name: str, below: Any) -> bool:
    """As the sample p0 is like p1."""
    stems = [re.sub(r"\d+", "#", one) for one in [name, *below[:1]]]
    return len(set(stems)) == 1 and stems[0] not in ("#", name)


def _is_unlike(word: str, seen: list[str]) -> bool:
    """Whether it stands above numbers, or above words that repeat and never are this one."""
    are_numbers = 2 * sum(map(is_number, seen[:50])) > len(seen[:50])
    return are_numbers or (word not in seen and 2 * len(set(seen)) <= len(seen))


def _is_stranger(number: float, values: set[str]) -> bool:
    """Whether a number lies outside a column's range, or is whole where the column is not."""
    column = [read[0] for text in values if (read := read_number(text) or read_number(text, ","))]
    if not column or not min(column) <= number <= max(column):
        return True
    return number.is_integer() and not any(value.is_integer() for value in column)
