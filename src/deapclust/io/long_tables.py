"""Tables with one row for each item and rater, and their turning into one column a rater."""

import re
from collections.abc import Hashable, Sequence
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, listing
from deapclust.io.columns import as_words
from deapclust.io.formats.base import check_cells
from deapclust.io.sheets import describe_cell
from deapclust.partitions.comparing import adjusted_rand

# The usual names of the item, the rater and the answer.
_ROLE_NAMES = [
    re.compile(rf"(.*[\W_])?({words})s?([\W_]?(id|name|no))?", re.IGNORECASE)
    for words in (
        "item|task|sample|question|object|subject|cell|image|document|instance|example|hit|id",
        "rater|worker|annotator|judge|coder|reviewer|user|method|algorithm|run|model|variable",
        "answer|label|rating|response|vote|choice|cluster|class|category|value",
    )
]
MOST_COLUMNS = 20
# Without telling names, fewer items could be two clusterings that cross by chance.
LEAST_ITEMS = 10
MOST_REPEATED = 0.01
AGREEING = 0.1
_FIRST_ROWS = 10_000
_ASK = "name its columns with --long ITEM,RATER,ANSWER, or its clusterings with --columns"


def find_long_columns(frame: pd.DataFrame, set_apart: Sequence[Any] = ()) -> Sequence[Any] | None:
    """The item, rater and answer columns; or None if there is one row for each item."""
    if not 3 <= frame.shape[1] <= MOST_COLUMNS or not frame.columns.is_unique:
        return None
    is_plain = [isinstance(cell, Hashable) for cell in frame.iloc[0]] if len(frame) else False
    is_candidate = ~frame.columns.isin(set_apart) & is_plain
    first_rows = frame.iloc[:_FIRST_ROWS].loc[:, is_candidate]
    if first_rows.nunique().nlargest(2).prod() < len(first_rows) / 2:
        return None  # any two columns repeat their pairs too often
    frame = frame.loc[:, is_candidate]
    n_values = frame.nunique().sort_values(ascending=False, kind="stable")
    repeating = n_values[(n_values > 1) & (n_values < len(frame))]
    named = [
        [name for name in repeating.index if role.fullmatch(str(name))] for role in _ROLE_NAMES
    ]
    has_names = all(len(names) == 1 for names in named) and len({names[0] for names in named}) == 3
    if has_names and frame.duplicated([named[0][0], named[1][0]]).mean() < 0.5:
        item, rater, answer = (names[0] for names in named)
    elif pair := _find_crossing(frame, repeating):
        item, rater, answer = *pair, None
    else:
        return None
    others = [name for name in repeating.index if name not in (item, rater)]
    others = [name for name in others if name == answer or 2 * repeating[name] <= len(frame)]
    n_agreeing = _count_agreeing(frame[others])
    # Beside several clusterings, the two are a design or a grid. An answer may have its truth.
    if n_agreeing > (2 if answer else 1) or not others:
        return None
    if answer and not n_agreeing:
        return item, rater, answer
    if len(others) == 1 and repeating[item] >= 2 * repeating[rater]:
        return item, rater, others[0]
    raise InputError(f"has a row for each pair of {item!r} and {rater!r}; {_ASK}")


def _find_crossing(frame: pd.DataFrame, n_values: pd.Series) -> tuple[Any, Any] | None:
    """Two clusterings put many rows together in both. An item and a rater meet only once."""
    n_rows = len(frame)
    for item, rater in combinations(n_values.index[2 * n_values <= n_rows], 2):
        has_room = (
            n_values[item] >= LEAST_ITEMS and n_values[item] * n_values[rater] >= 0.9 * n_rows
        )
        if has_room and frame.duplicated([item, rater]).mean() <= MOST_REPEATED:
            return item, rater
    return None


def _count_agreeing(frame: pd.DataFrame) -> int:
    """How many columns agree with another, as clusterings do."""
    codes = [pd.factorize(column)[0].astype(np.int32) for _, column in frame.items()]
    pairs = combinations(range(len(codes)), 2)
    agreeing = [pair for pair in pairs if adjusted_rand(codes[pair[0]], codes[pair[1]]) > AGREEING]
    return len(set(chain(*agreeing)))


def widen(frame: pd.DataFrame, columns: Sequence[Any], of_items: Sequence[Any]) -> pd.DataFrame:
    """The item column, those in `of_items` such as the truth, and one column for each rater."""
    if len(columns) != 3 or not set(columns) <= set(frame):
        raise InputError(f"--long takes three of the columns {listing(frame, 12)}")
    item, rater, answer = columns
    items, item_names = _numbered(frame[item])
    raters, rater_names = _numbered(frame[rater])
    check_cells(len(item_names) * len(rater_names))
    answers = _one_each(frame[answer], items * len(rater_names) + raters, f"{item} and {rater}")
    cells = np.full(len(item_names) * len(rater_names), "", object)
    cells[answers.index] = answers
    wide = pd.DataFrame(cells.reshape(len(item_names), -1), columns=rater_names, dtype=object)
    for name in frame.columns[frame.columns.isin(of_items)][::-1]:
        wide.insert(0, name, _one_each(frame[name], items, item), allow_duplicates=True)
    wide.insert(0, item, pd.Series(item_names, dtype=object), allow_duplicates=True)
    return wide.set_axis(frame.index[np.unique(items, return_index=True)[1]])


def _numbered(column: pd.Series) -> tuple[Any, Any]:
    codes, names = pd.factorize(as_words(column, frozenset()))
    if (codes < 0).any():
        raise InputError(f"{describe_cell(column.name, column.index[codes.argmin()])} is empty")
    return codes.astype(np.int64), names


def _one_each(column: pd.Series, keys: Any, what: str) -> pd.Series:
    """The column's value for each key. A row that is merely repeated does no harm."""
    pairs = pd.DataFrame({"key": keys, "value": as_words(column, frozenset())}, column.index)
    pairs = pairs.dropna().drop_duplicates()
    if (is_second := pairs["key"].duplicated()).any():
        raise InputError(
            f"{describe_cell(column.name, is_second.idxmax())} differs from an earlier row with "
            f"the same {what}; keep one of them"
        )
    return pairs.set_index("key")["value"].astype(object)
