"""Reading how long each row was followed, and whether that ended in the event."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, listing
from deapclust.tables.annotations import units_of
from deapclust.tables.columns import MOST_NUMBERS_AMONG_WORDS
from deapclust.tables.table import Table

_EVENT = re.compile(
    r"1|t|true|y|yes|event|dead|deceased|died|death|relapsed?|recurre(d|nce)|progress(ed|ion)"
)
_CENSORED = re.compile(
    r"0|f|false|n|no|censor(ed)?|alive|living|no (event|relapse|recurrence|progression)"
    r"|(disease|event|relapse|recurrence|progression)[- ]?free"
)
_REVERSED = re.compile(r"(.*[\W_])?(censor(ed|ing)?|alive|living|survived)", re.I)
_FLAG = re.compile(r"[01tfyn]|true|false|yes|no", re.I)
_NUMBERED = re.compile(r"(\d) ?[-:=] ?(\D+)")


def with_follow_up(table: Table, names: tuple[str, str]) -> Table:
    """These two annotations become the Table's follow-up, so that neither is tested by itself."""
    known = pd.DataFrame() if table.annotations is None else table.annotations
    if lacking := [name for name in names if name not in known]:
        raise InputError(f"{listing(lacking)} was dropped, or holds the ids")
    others = known.drop(columns=list(names))
    follow_up = read_follow_up(known[names[0]], known[names[1]])
    return replace(table, follow_up=follow_up, annotations=others if others.shape[1] else None)


def read_follow_up(time: pd.Series, event: pd.Series) -> pd.DataFrame:
    """From typed annotations: the times, and 1 for an event or 0 for a censored row, or gaps."""
    if time.dtype.kind == "M":
        raise InputError(f"{time.name!r} holds dates; give the time since the start of follow-up")
    if time.dtype.kind == "m":
        time = time / pd.Timedelta(days=1)
    times = pd.to_numeric(time.astype(object), errors="coerce").astype(float)
    if len(wrong := time[time.notna() & ~(times >= 0)].unique()):
        raise InputError(
            f"the time {time.name!r} holds {listing(wrong.tolist(), 3)}, but must be numbers from "
            "0 up. Give the time first and the event second, and leave an unknown time empty"
        )
    codes = _event_codes(event)
    if set(codes) == {"1", "2"}:
        raise InputError(
            f"the event {event.name!r} holds 1 and 2, and either could be the event (in R it is "
            "2). Recode it: 1 for the event, and 0 for a censored row"
        )
    if _REVERSED.fullmatch(str(event.name)) and all(map(_FLAG.fullmatch, codes)):
        raise InputError(
            f"by its name, {event.name!r} may be true of the rows without the event. Give a column "
            "such as 'event', with 1 for the event and 0 for a censored row"
        )
    if unread := [text for text, code in codes.items() if np.isnan(code)]:
        raise InputError(
            f"the event {event.name!r} holds {listing(unread, 3)}, which could be the event or "
            "not. Write 1 or 0, true or false, or dead or alive; and leave an unknown one empty, "
            "or name it with --missing"
        )
    events = event.astype(object).map(_text, na_action="ignore").map(codes).astype(float)
    if not (times.notna() & events.notna()).any():
        raise InputError(f"no row has both {time.name!r} and {event.name!r}")
    return pd.concat([times, events], axis=1)


def possible_follow_up(annotations: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns that may be times to an event, and those that may be its status.

    Only the user knows, so this decides no test. Unlike ages, such times start near zero.
    """
    times, events = [], []
    for name, column in annotations.items():
        n_values = column.nunique()
        codes = _event_codes(column) if n_values <= MOST_NUMBERS_AMONG_WORDS else {}
        n_unread = np.isnan(list(codes.values())).sum()  # such as "not reported"
        if set(codes) == {"1", "2"} or (n_unread <= 1 and {0, 1} <= set(codes.values())):
            events.append(name)
        is_amount = column.dtype.kind == "f" and n_values > MOST_NUMBERS_AMONG_WORDS
        may_be_time = is_amount and units_of(annotations).get(name, "days").isalpha()  # no $ or %
        if may_be_time and 0 <= column.quantile(0.02) < column.median() / 4:
            times.append(name)
    return times if events else [], events


def _event_codes(event: pd.Series) -> dict[str, float]:
    return {_text(value): _event_code(_text(value)) for value in event.dropna().unique()}


def _event_code(text: str) -> float:
    """In '1:DECEASED' the word counts, if it is known; or else the number."""
    numbered = _NUMBERED.fullmatch(text)
    for part in numbered.groups()[::-1] if numbered else [text]:
        if _EVENT.fullmatch(part.lower()):
            return 1
        if _CENSORED.fullmatch(part.lower()):
            return 0
    return np.nan


def _text(value: object) -> str:
    return str(value).removesuffix(".0")
