"""Reading numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress

from deapclust._base.errors import InputError
from deapclust.tables.spelling import tidy_text

_DECORATED = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)(?P<currency>[$€£¥₹]? ?)(?P<late_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'\u2019 ]*\d)?[.,]?)(?P<power>[eE][-+]?\d+)?"
    r"(?P<unit> ?[%$€£¥₹]|(?<!\.) [^\W\d][^\s]*|[kmcnµ]?[gmlLs]|)(?(open)\))"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\u2019 ]\d{2,3})*[.,'\u2019 ]\d{3}")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
_LABELLED = re.compile(r"(-?\d+)(?: ?[-\u2013=:.(] ?[^\W\d]| [^\W\d]+ )\D*|[^\W\d]\D*\((-?\d+)\)")
_ONES = str.maketrans("23456789", "11111111")
_PLURAL = re.compile(r"(?<=[a-z]{2})(ie|e|y)?(s|ren)?$")


def read_number(text: str, decimal: str = ".") -> tuple[float, str] | None:
    """The value and unit of '1,234.5', '12 %' or '($3)'; None for a word."""
    text = _plain(text)
    if _INFINITY.fullmatch(text):
        return float("-inf" if text.startswith("-") else "inf"), ""
    match = _DECORATED.fullmatch(text)
    if not match:
        return None
    whole, _, fraction = match["digits"].partition(decimal)
    if _GROUPED.fullmatch(whole):
        whole = re.sub(r"\D", "", whole)
    with suppress(ValueError):
        if not whole or whole.isdigit():
            value = float(f"{whole}.{fraction}{match['power'] or ''}")
            negative = match["open"] or "-" in match["sign"] + match["late_sign"]
            return -value if negative else value, (match["currency"] + match["unit"]).strip()
    return None


def is_number(text: str) -> bool:
    """Whether `text` is a number under either decimal mark."""
    return read_number(text, ".") is not None or read_number(text, ",") is not None


def labelled_numbers(texts: Iterable[str]) -> dict[str, str]:
    """Texts such as '1 - Not at all', each with its number."""
    return {text: found[1] or found[2] for text in texts if (found := _LABELLED.fullmatch(text))}


def scale_ends(texts: list[str]) -> dict[str, str]:
    """The labelled numbers that fill out a run of plain whole ones, as '9 - Refused' does not."""
    points = [int(text) for text in texts if re.fullmatch(r"-?\d{1,3}", text)]
    labelled = labelled_numbers(texts)
    numbers = [*points, *map(int, labelled.values())]
    if not points or len(set(numbers)) < len(numbers):  # as in the stages 3-A and 3-B
        return {}
    # Nobody may have chosen the points next to an end; but a scale with one end labelled has both.
    lowest, highest = min(points), max(points)
    bottom = max((one for one in numbers if min(lowest - 1, 0) <= one < lowest), default=lowest)
    reach = highest + (max(1, highest - lowest - 1) if bottom < lowest else 1)
    top = min((one for one in numbers if highest < one <= reach), default=highest)
    return {text: number for text, number in labelled.items() if bottom <= int(number) <= top}


def check_units(units: dict[str, str], name: object) -> None:
    """`units` are those of a column, each with a cell that has it. A plural is no other unit."""
    examples = {_PLURAL.sub("", unit, count=1): text for unit, text in units.items()}
    if len(examples) < 2:
        return
    flagged = [text for unit, text in units.items() if len(unit) == 1 and unit.isalpha()]
    if "" in units and flagged:
        raise InputError(
            f"column {name!r} has flags or units after some of its numbers, as in {flagged[0]!r} "
            f"beside {units['']!r}; remove the flags, or give all the numbers one unit"
        )
    first, second, *_ = examples.values()
    raise InputError(f"column {name!r} mixes units, as in {first!r} and {second!r}; use one")


def proven_decimal_marks(texts: Iterable[str]) -> dict[str, str]:
    """The decimal marks without which some of `texts` are not numbers, each with such a text."""
    proven = {}
    # Of texts that differ only in their digits, one speaks for all.
    for text in {text.translate(_ONES): text for text in texts}.values():
        if "," in text or "." in text:
            readings = [mark for mark in ".," if read_number(text, mark) is not None]
            if len(readings) == 1:
                proven[readings[0]] = text
    return proven


def settle_decimal_mark(
    numbers: list[str], usual: str | None, points_may_group: bool, name: object
) -> str | None:
    """The mark that a column proves, or else the usual one; None if it does not matter."""
    proven = proven_decimal_marks(numbers)
    if len(proven) == 1:
        return next(iter(proven))
    doubtful = next(filter(reads_either_way, numbers), None)
    if doubtful and proven:
        raise InputError(
            f"column {name!r} has both decimal marks, in {proven['.']!r} and {proven[',']!r}, so "
            f"{doubtful!r} could be either; use one"
        )
    if doubtful and not usual and (points_may_group or any("," in text for text in numbers)):
        raise InputError(
            f"{doubtful!r} in column {name!r} could hold a decimal mark or a thousands "
            "separator; give the decimal mark with --decimal, or in Python convert the column"
        )
    return usual or ("." if doubtful else None)


def reads_either_way(text: str) -> bool:
    """Whether `text` is like 1,234: about one, or over a thousand."""
    match = _DECORATED.fullmatch(_plain(text))
    return bool(match and _EITHER_WAY.fullmatch(match["digits"]) and not match["power"])


def _plain(text: str) -> str:
    return tidy_text(text).replace("\N{MINUS SIGN}", "-")
