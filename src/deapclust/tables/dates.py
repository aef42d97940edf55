"""Dates and times, in their usual spellings."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser

from deapclust._base.errors import InputError

# A year of two digits is the one that is no later than this.
LAST_SHORT_YEAR = 2039

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"\d\d?:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[ap]m)?"
_ZONE = r" ?(?:(?-i:[A-Z]{1,4})|[-+]\d\d:?(?:\d\d)?)?"
# Only here can the day and the month be mistaken for each other. 1.2.10 is a version.
_NUMERIC = r"\d\d?[-/]\d\d?[-/](?:\d\d){1,2}|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
_DAYS = [
    _NUMERIC,
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d{8}T\d{4,6}Z?",
    rf"{_DAY}[- /]?{_MONTH}[-, /]*(?:\d\d){{1,2}}",
    rf"{_MONTH}[- /]{_DAY}[-, /]+(?:\d\d){{1,2}}",
    rf"{_MONTH} {_DAY} {_TIME}{_ZONE} \d{{4}}",
    rf"\d{{4}}[- /]{_MONTH}[- /]\d\d?",
]
# Codes such as the season 2009-10 or the ratio 1:10 may look like these.
_PERIODS = [
    r"[12]\d{3}[-/](?:0[1-9]|1[0-2])",
    r"(?:0?[1-9]|1[0-2])/[12]\d{3}",
    rf"{_MONTH}(?:[-, /]+\d{{4}}|-\d\d)",
    r"[12]\d{3}[- ]?Q[1-4]|Q[1-4][- ][12]\d{3}",
    _TIME,
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = rf"(?:(?:T|:|,? (?:at )?){_TIME}{_ZONE})?"
_DAY_DATE = re.compile(rf"{_WEEKDAY}(?:{'|'.join(_DAYS)}){_CLOCK}", re.IGNORECASE)
_PERIOD = re.compile("|".join(_PERIODS), re.IGNORECASE)
_DAY_AND_MONTH = re.compile(rf"{_WEEKDAY}(?={_NUMERIC})(\d+)([-/.]) ?(\d+)", re.IGNORECASE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_DURATION = re.compile(r"(\d+):(\d+)(?::([\d.]+))?")
# Spellings that the parser does not know, each with one that it does.
_RESPELLINGS: list[tuple[str, Any]] = [
    (r"^([A-Za-z]+)-(\d\d)$", r"1 \1 \2"),
    (r"(?<=[A-Za-z]\d{4}):", " "),
    (r"^(\d{4})[- ]?[Qq](\d)$", lambda parts: f"{parts[1]}-{3 * int(parts[2]) - 2}-1"),
    (r"^[Qq](\d)[- ](\d{4})$", lambda parts: f"{parts[2]}-{3 * int(parts[1]) - 2}-1"),
]


def is_date(text: str) -> bool:
    return names_a_day(text) or bool(_PERIOD.fullmatch(text))


def names_a_day(text: str) -> bool:
    return bool(_DAY_DATE.fullmatch(text))


def proven_orders(texts: Iterable[str]) -> dict[str, str]:
    """The orders, "dmy" or "mdy", that some of the dates must have; each with such a date."""
    proven = {}
    for text in texts:
        parts = _DAY_AND_MONTH.match(text)
        if parts and max(int(parts[1]), int(parts[3])) > 12 and is_date(text):
            proven["mdy" if int(parts[3]) > 12 else "dmy"] = text
    return proven


def settle_order(dates: list[str], usual: str | None, name: object) -> str | None:
    """The order that the column proves, or else the usual one; None if it does not matter."""
    proven = proven_orders(dates)
    if len(proven) > 1:
        raise InputError(
            f"column {name!r} has the day first in {proven['dmy']!r}, and the month first in "
            f"{proven['mdy']!r}; write its dates in one way"
        )
    if proven:
        return next(iter(proven))
    for text in dates:
        if (parts := _DAY_AND_MONTH.match(text)) and int(parts[1]) != int(parts[3]):
            if usual or parts[2] == ".":  # dots come from places that put the day first
                return usual or "dmy"
            raise InputError(
                f"{text!r} in column {name!r} could have the day first or the month; say "
                "which with --dates dmy or --dates mdy, or in Python with pandas.to_datetime"
            )
    return None


def read_dates(dates: list[str], order: str | None) -> Any:
    """Seconds since 1970; NaN for a date that does not exist."""
    # pandas is far quicker, but reads only some spellings and years alike in all its versions.
    seconds = _read_by_pandas([text if _ISO.match(text) else None for text in dates], "ISO8601")
    day = "%d/%m/%Y" if order == "dmy" else "%m/%d/%Y"
    for clock in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"):
        unread = np.flatnonzero(np.isnan(seconds))
        texts = [dates[place].replace(".", "/").replace("-", "/") for place in unread]
        seconds[unread] = _read_by_pandas(texts, day + clock)
    for place in np.flatnonzero(np.isnan(seconds)):
        with suppress(ValueError, OverflowError):
            seconds[place] = _read_date(dates[place], order)
    return seconds


def _read_by_pandas(texts: Sequence[str | None], spelling: str) -> Any:
    times = pd.to_datetime(pd.Series(texts, dtype=object), "coerce", utc=True, format=spelling)
    return as_seconds(times).copy()


def _read_date(text: str, order: str | None) -> float:
    if parts := _DURATION.fullmatch(text):
        return 3600 * int(parts[1]) + 60 * int(parts[2]) + float(parts[3] or 0)
    day_first = order == "dmy" and bool(_DAY_AND_MONTH.match(text))
    for spelling, known in _RESPELLINGS:
        text = re.sub(spelling, known, text)
    start = datetime(1970, 1, 1, tzinfo=UTC)
    # A zone's abbreviation names no one offset, so it counts as UTC.
    time = parser.parse(text, default=start, dayfirst=day_first, tzinfos=lambda _, gap: gap or 0)
    if time.year > LAST_SHORT_YEAR and str(time.year) not in text:
        time = time.replace(year=time.year - 100)
    return float((time - start).total_seconds())


def is_span(text: str) -> bool:
    """Whether it is a length of time or a time of day, such as 1:30."""
    return bool(re.fullmatch(_TIME, text, re.IGNORECASE))


def from_seconds(seconds: Any, is_span: bool = False) -> Any:
    """Dates, or lengths of time, to the second."""
    whole = np.round(seconds).astype("timedelta64[s]")
    return pd.Index(whole if is_span else np.datetime64(0, "s") + whole)


def as_seconds(times: pd.Series) -> Any:
    spans = times - pd.Timestamp(0, unit="s", tz=times.dt.tz) if times.dtype.kind == "M" else times
    return spans.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
