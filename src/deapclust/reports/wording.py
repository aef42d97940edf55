"""A user's values and names, as a report writes them."""

from typing import Any

import numpy as np
import pandas as pd

_DIGITS = 3
_CURRENCIES = frozenset("$€£¥₹")


def value_text(value: Any, digits: int = _DIGITS, unit: str = "", beside: Any = 0) -> str:
    """A number with its unit, a date or a word. It is grouped as the one `beside` it is."""
    if pd.isna(value):
        return "unknown"
    if isinstance(value, pd.Timestamp):
        is_day = digits <= _DIGITS or value == value.normalize()
        return str(value.date() if is_day else value.isoformat(" ", "seconds"))
    if isinstance(value, pd.Timedelta):
        return str(value).removeprefix("0 days ")
    if not isinstance(value, float | np.floating):
        return str(value)
    size = abs(float(value))
    # A short, bare number may be a year or a postcode.
    comma = "," if unit or size >= 1e5 or abs(beside) >= 1e5 else ""
    is_long = 10 ** (digits - 1) <= size < 1e15
    text = f"{value:{comma}.0f}" if is_long else f"{value:z{comma}.{digits}g}"
    if unit not in _CURRENCIES:
        return text + (f" {unit}" if unit not in ("", "%") else unit)
    if size >= 0.1 and len(text.partition(".")[2]) == 1:
        text = f"{value:,.2f}"
    return f"{'-' * text.startswith('-')}{unit}{text.removeprefix('-')}"


def contrast(first: Any, second: Any, unit: str = "") -> tuple[str, str]:
    """Two values, with as many digits as it takes to tell them apart."""
    for digits in (*range(_DIGITS, 13), _DIGITS):
        texts = value_text(first, digits, unit, second), value_text(second, digits, unit, first)
        if texts[0] != texts[1]:
            break
    return texts


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if np.isnan(share):
        return "unknown"
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def shortened(name: object, most: int = 60) -> str:
    """Without its middle, since long names often differ only at the end."""
    text, end = str(name), most // 2
    return text if len(text) <= most else f"{text[: most - end - 1]}…{text[-end:]}"


def p_value_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
