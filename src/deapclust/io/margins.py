"""Rows about a table that are not data: titles above it, units under its header, and a footer."""

import re
from typing import Any

from deapclust.tables.encoding import MISSING_MARKS, MISSING_NUMBERS
from deapclust.tables.numbers import is_number

ROWS_TO_JUDGE = 2000
_NEIGHBOURS = 200
_LONGEST_FOOTER = 50

_REMARK = re.compile(
    r"(data )?(sources?|(foot)?notes?|nb|n\.b\.|remarks?|comments?|legend|key|units?|author|date"
    r"|contact|licen[cs]e|quelle|fuente|fonte|n|count|(total |number of )?(rows|records|samples))"
    r"( ?[:=]| [-\u2013] )"
    r"|(last )?(generated|exported|created|downloaded|extracted|printed|updated|copyright)[: ]"
    r"|(foot)?notes$|end of (file|data|table|report)"
    r"|[(\[]?\d[\d,.]* (rows?|row\(s\)|records?|samples|observations|entries)\b"
    r"|[#*†‡©]+ ?[^\W\d]+ |[#*†‡©]+ ",
    re.IGNORECASE,
)
_COUNT = re.compile(r"(row |record )?count|(total |number of )?(rows|records)", re.IGNORECASE)
_ONE_UNIT = (
    r"(?:[kMGdcmµμunp]?(?:m|g|[lL]|s|mol|M|Pa|Hz|V|A|W|Wh|J|N|B|cal|bar|IU|U|S|eV)"
    r"|(?:°|º|deg ?)[CF]?|[CFK%‰$€£¥]|h|hrs?|min|sec|d|yrs?|in|ft|mi|lbs?|oz|t|ha|ppm|ppb|psi|bpm"
    r"|rpm|mph|mmHg|dB|USD|EUR|GBP|percent|inch(?:es)?|feet"
    r"|(?:pound|ounce|mile|dollar|euro|second|minute|hour|day|week|month|year|degree|count"
    r"|cell|(?:kilo|centi|milli)?(?:gram|metre|meter|litre|liter))s?)"
    r"(?:\^?-?[123]|[²³]|⁻[¹²³])?"
)
_UNIT = re.compile(rf"\(.+\)|\[.+\]|(?:1/)?{_ONE_UNIT}(?:(?:[/·*. ]| per ){_ONE_UNIT})*")
# What a row of units holds under a column that has none.
_NO_UNIT = re.compile(
    r"units?:?|text|name|id|date|\w+/\w+|[ymd]{2,4}([-/.][ymd]{2,4}){2}", re.IGNORECASE
)


def count_preamble(rows: list[list[str]]) -> int:
    """Leading rows that are empty, or hold words in far fewer cells than the table has."""
    sample = rows[:ROWS_TO_JUDGE]
    width = 0
    for row in sample[:_NEIGHBOURS]:
        if len(row) - row.count("") > width:  # spares a wide table most of the stripping
            width = max(width, len(_filled(row)))
    for start, cells in enumerate(map(_filled, sample[:_NEIGHBOURS])):
        if not cells:
            continue
        is_comment = cells[0].startswith("#") and cells[0] not in MISSING_MARKS
        is_short = len(cells) <= width // 2 and len(cells) < 4
        is_narrow = len(sample[start]) < len(sample[-1]) - 1
        recurs = any(row[0].strip() == cells[0] for row in sample[start + 1 :])
        is_words = not (is_number(cells[0]) or cells[0] in MISSING_MARKS or recurs)
        under_id = not sample[start][0].strip() and len(cells) == width - 1
        if under_id or not (
            is_words and (is_short or is_narrow or (is_comment and len(cells) < width))
        ):
            return start
    return 0 if width else len(rows)


def count_footer(rows: list[list[str]]) -> int:
    """How many rows at the end of a table are remarks, with the empty ones among them.

    A sample may be empty but for its id, so a footer starts only with what reads as a remark.
    """
    end = len(rows)
    while end > max(2, len(rows) - _LONGEST_FOOTER) and may_be_remark(rows[end - 1], rows[0]):
        end -= 1
    for start in range(end, len(rows)):
        if _is_remark(rows[start], rows[max(1, start - _NEIGHBOURS) : start], start - 1):
            return len(rows) - start
    return 0


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def may_be_remark(row: list[str], first_row: list[str]) -> bool:
    cells = _filled(row)
    if not cells:
        return True
    if _COUNT.fullmatch(cells[0]) or cells[0].endswith((":", "=")):
        return len(cells) < len(first_row) or not any(map(is_number, cells))
    if _REMARK.match(" ".join(cells)):
        is_worded = ":" in cells[0] and not any(map(is_number, cells))
        return is_worded or len(cells) == 1 or len(row) != len(first_row)
    if len(first_row) == 1 and len(row) == 1:
        return " " in cells[0] and not is_number(cells[0])
    # An unquoted remark is split wherever it holds the separator.
    is_split = len(row) != len(first_row) and not any(map(is_number, cells))
    return is_split or (len(cells) == 1 and not is_number(cells[0]))


def _is_remark(row: list[str], above: list[list[str]], n_above: int) -> bool:
    """Whether a row is worded as a remark, unlike the cells above its first."""
    cells = _filled(row)
    if not cells:
        return False
    place = next(at for at, cell in enumerate(row) if cell.strip())
    column = _filled([other[place] for other in above if place < len(other)])
    if sum(bool(_REMARK.match(cell)) for cell in column) > 1:
        return False  # the samples are named that way
    if column and any(_filled(other[:place]) for other in above):
        return False  # a sample's own comment, in a later column
    if _COUNT.fullmatch(cells[0]):
        return len(cells) == 2 and cells[1].isdecimal() and abs(int(cells[1]) - n_above) <= 1
    text = " ".join(cells)
    extra_words = len(cells[0].split()) - max((len(cell.split()) for cell in column), default=1)
    is_under_numbers = bool(column) and all(map(is_number, column))
    if _REMARK.match(text) or (extra_words >= 1 and not _filled(above[-1])):
        return True
    if text.endswith(".") or is_under_numbers:
        return extra_words >= 2
    return extra_words >= 4 and not text.split()[-1].istitle()  # a name may be long too


def is_units_row(row: Any, body: Any) -> bool:
    """Whether the row under a header gives units, and nothing that a sample would."""
    # A dash says "no unit", unless the row could be a sample with a missing value.
    n_units = sum(cell.strip() == "-" for cell in row) if _lacks_id(row, body) else 0
    for text, column in zip(row, body[:_NEIGHBOURS].T, strict=True):
        cell = text.strip()
        if cell in MISSING_NUMBERS:
            continue
        if is_number(cell):
            return False
        values = [value for value in _filled(column) if value not in MISSING_NUMBERS]
        if cell in values:
            return False
        if 2 * sum(map(is_number, values)) > len(values):
            n_units += bool(_UNIT.fullmatch(cell))
        elif not (_NO_UNIT.fullmatch(cell) or cell[0] + cell[-1] in ("()", "[]")):
            return False
    return n_units > 0


def _lacks_id(row: Any, body: Any) -> bool:
    """Whether a row is blank where each row below has a name of its own."""
    leading = body[:_NEIGHBOURS, 0]
    names = {cell for cell in _filled(leading) if not is_number(cell)}
    return not row[0].strip() and len(names) == len(leading)
