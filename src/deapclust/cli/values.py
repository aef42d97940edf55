"""Reading the values of options."""

import re
from argparse import ArgumentTypeError
from typing import Any


def value(text: str) -> Any:
    try:
        number = float(text)
    except ValueError:
        return {"true": True, "false": False}.get(text.lower(), text)
    return int(number) if number.is_integer() else number


def assignment(text: str) -> tuple[str, Any]:
    name, _, given = text.rpartition("=")
    if not name or not given:
        raise ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value(given)


def time_and_event(text: str) -> tuple[str, str]:
    names = [name.strip() for name in text.split(",")]
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise ArgumentTypeError(f"{text!r} does not name two columns, as in months,died")
    return names[0], names[1]


def tuning_range(text: str) -> tuple[str, Any]:
    """NAME, NAME=LOW:HIGH or NAME=A,B,C; and after " if ", a condition in the same form."""
    if " if " in text:
        (name, values), condition = map(tuning_range, text.split(" if ", 1))
        entry: dict[str, Any] = {"choices": values} if isinstance(values, list) else {}
        if isinstance(values, tuple):
            entry = dict(zip(("low", "high"), values, strict=True))
        return name, entry | {"when": dict([condition])}
    name, _, given = text.partition("=")
    if ":" in given:
        return name, tuple(map(value, given.split(":")))
    return name, list(map(value, given.split(","))) if given else None


def objectives(text: str) -> str | list[str]:
    return text.split(",") if "," in text else text


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def k_range(text: str) -> int | range:
    if ends := re.fullmatch(r"(\d+)-(\d+)", text):
        from deapclust.selection.scans import MOST_KS  # slow to import

        low, high = map(positive, ends.groups())
        if not 0 <= high - low < MOST_KS:
            raise ArgumentTypeError(f"{text!r} must run upward, over at most {MOST_KS} values")
        return range(low, high + 1)
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a number such as 3 or a range such as 2-10")
    return positive(text)


def k_range_or_true(text: str) -> int | range | str:
    return text if text == "true" else k_range(text)


def k_choice(text: str) -> int | range | str:
    return text if text == "auto" else k_range(text)


def separator(text: str) -> str:
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(character) != 1 or character in '"\r\n':
        raise ArgumentTypeError(f"{text!r} is not one character, 'tab' or 'space'")
    return character
