"""A user's values and names, as a report writes them."""

from typing import Any

import numpy as np
import pandas as pd

_DIGITS = 3


def value_text(value: Any, digits: int = _DIGITS) -> str:
    """A number, date or word. Digits are never grouped, since it may be a year or a code."""
    if pd.isna(value):
        return "unknown"
    if isinstance(value, pd.Timestamp):
        is_day = digits <= _DIGITS or value == value.normalize()
        return str(value.date() if is_day else value.isoformat(" ", "seconds"))
    if isinstance(value, pd.Timedelta):
        return str(value).removeprefix("0 days ")
    if not isinstance(value, float | np.floating):
        return str(value)
    is_long = 10 ** (digits - 1) <= abs(float(value)) < 1e15
    return f"{value:.0f}" if is_long else f"{value:z.{digits}g}"


def contrast(first: Any, second: Any) -> tuple[str, str]:
    """Two values, with as many digits as it takes to tell them apart."""
    for digits in range(_DIGITS, 13):
        if (texts := (value_text(first, digits), value_text(second, digits)))[0] != texts[1]:
            return texts
    return value_text(first), value_text(second)


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if np.isnan(share):
        return "unknown"
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def shortened(name: object, most: int = 60) -> str:
    text = str(name)
    return text if len(text) <= most else text[: most - 1] + "…"


def p_value_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
