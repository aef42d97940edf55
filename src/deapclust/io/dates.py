"""Dates and times, in their usual spellings."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
# Only here can the day and the month be mistaken for each other. 1.2.10 is a version.
_NUMERIC = r"\d\d?[-/]\d\d?[-/](?:\d\d){1,2}|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
_SPELLINGS = [
    _NUMERIC,
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"[12]\d{3}[-/](?:0[1-9]|1[0-2])",
    r"(?:0?[1-9]|1[0-2])/[12]\d{3}",
    rf"{_DAY}[- /]?{_MONTH}[-, /]*(?:\d\d){{1,2}}",
    rf"{_MONTH}[- /]{_DAY}[-, /]+(?:\d\d){{1,2}}",
    rf"{_MONTH}[-, /]+\d{{4}}",
    rf"\d{{4}}[- /]{_MONTH}[- /]\d\d?",
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = rf"(?:(?:T|,? ){_TIME} ?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)?)?"
_DATE = re.compile(rf"{_WEEKDAY}(?:{'|'.join(_SPELLINGS)}){_CLOCK}|{_TIME}", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(rf"{_WEEKDAY}(?={_NUMERIC})(\d+)([-/.]) ?(\d+)", re.IGNORECASE)
_TIME_ALONE = re.compile(_TIME, re.IGNORECASE)


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text))


def proven_orders(texts: Iterable[str]) -> dict[str, str]:
    """The orders, "dmy" or "mdy", that some of the dates must have; each with such a date."""
    proven = {}
    for text in texts:
        if parts := _DAY_AND_MONTH.match(text):
            first, separator, second = parts.groups()
            if int(second) > 12:
                proven["mdy"] = text
            elif int(first) > 12 or separator == ".":
                proven["dmy"] = text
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
            if usual is None:
                raise InputError(
                    f"{text!r} in column {name!r} could have the day first or the month; say "
                    "which with --dates dmy or --dates mdy, or in Python with pandas.to_datetime"
                )
            return usual
    return None


def read_dates(dates: list[str], order: str | None) -> Any:
    """Seconds since 1970; NaN for a date that does not exist."""
    texts = pd.Series([f"1970-01-01 {t}" if _TIME_ALONE.fullmatch(t) else t for t in dates])
    # The parser would put the day first in 2024/03/01 too.
    has_day_first = np.array([order == "dmy" and bool(_DAY_AND_MONTH.match(t)) for t in dates])
    seconds = np.full(len(dates), np.nan)
    for day_first in set(has_day_first.tolist()):
        part = has_day_first == day_first
        times = pd.to_datetime(texts[part], "coerce", day_first, utc=True, format="mixed")
        seconds[part] = as_seconds(times)
    return seconds


def as_seconds(times: pd.Series) -> Any:
    spans = times - pd.Timestamp(0, unit="s", tz=times.dt.tz) if times.dtype.kind == "M" else times
    return spans.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
