"""Tables with one row for each item and rater, and their turning into a row an item."""

import re
from collections.abc import Hashable, Sequence
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Ints
from deapclust._base.errors import InputError, describe_cell, listing
from deapclust.partitions.comparing import adjusted_rand
from deapclust.partitions.sparse_votes import SparseVotes
from deapclust.tables.encoding import factorise
from deapclust.tables.label_table import LabelTable, split_labels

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
_ASK = (
    "name its columns with --long ITEM,RATER,ANSWER (long=), "
    "or its clusterings with --columns (long=False)"
)


def find_long_columns(frame: pd.DataFrame, set_apart: Sequence[Any] = ()) -> Sequence[Any] | None:
    """The item, rater and answer columns; or None if there is one row for each item."""
    if not 3 <= frame.shape[1] <= MOST_COLUMNS or not frame.columns.is_unique:
        return None
    is_plain = [isinstance(cell, Hashable) for cell in frame.iloc[0]] if len(frame) else False
    is_candidate = ~frame.columns.isin(set_apart) & is_plain
    first_rows = frame.iloc[:_FIRST_ROWS].loc[:, is_candidate]
    if first_rows.nunique().nlargest(2).prod() < len(first_rows) / 2:
        return None  # any two columns repeat their pairs too often
    codes = {name: pd.factorize(frame[name])[0].astype(np.int32) for name in first_rows}
    frame = pd.DataFrame(codes, columns=first_rows.columns)
    n_values = (frame.max() + 1).sort_values(ascending=False, kind="stable")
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
    codes = [column.to_numpy() for _, column in frame.items()]
    pairs = combinations(range(len(codes)), 2)
    agreeing = [pair for pair in pairs if adjusted_rand(codes[pair[0]], codes[pair[1]]) > AGREEING]
    return len(set(chain(*agreeing)))


def read_long_table(frame: pd.DataFrame, columns: Sequence[Any]) -> LabelTable:
    """A row for each item and a column for each rater, both in order of appearance."""
    item, rater, answer = columns
    items, item_names = number_names(frame[item])
    raters, rater_names = number_names(frame[rater])
    rows = one_row_each(frame[answer], items * len(rater_names) + raters, f"{item} and {rater}")
    codes, labels = factorise(frame[answer])
    places, pairs = pd.factorize(raters[rows] * len(labels) + codes[rows])
    rater_of, code_of = np.divmod(pairs, len(labels))
    order = np.argsort(rater_of, kind="stable")
    lengths = np.bincount(items[rows], minlength=len(item_names))
    cells = SparseVotes.of_lengths(lengths, np.argsort(order)[places])
    own = split_labels([labels[code] for code in code_of[order]], rater_of[order], len(rater_names))
    return LabelTable(cells, own, rater_names, item_names)


def checked_columns(frame: pd.DataFrame, columns: Any) -> tuple[Any, ...]:
    names = tuple(columns) if pd.api.types.is_list_like(columns) else ()
    if len(names) != 3 or np.count_nonzero(frame.columns.isin(names)) != 3:
        raise InputError(f"--long takes three of the columns {listing(frame, 12)}")
    return names


def number_names(column: pd.Series) -> tuple[Ints, pd.Index]:
    codes, names = pd.factorize(column)
    if (codes < 0).any():
        raise InputError(f"{describe_cell(column.name, column.index[codes.argmin()])} is empty")
    return codes.astype(np.int64), pd.Index(np.asarray(names), name=column.name)


def one_row_each(column: pd.Series, keys: Ints, what: str) -> Ints:
    """For each key that has a value, in rising order, its first row. A mere repeat does no harm."""
    codes = pd.factorize(column)[0]
    filled = np.flatnonzero(codes >= 0)
    _, firsts, key_of = np.unique(keys[filled], return_index=True, return_inverse=True)
    rows: Ints = filled[firsts]
    if len(differing := filled[codes[filled] != codes[rows][key_of]]):
        raise InputError(
            f"{describe_cell(column.name, column.index[differing[0]])} differs from an earlier "
            f"row with the same {what}; keep one of them"
        )
    return rows


def for_each_item(column: pd.Series, items: pd.Series) -> pd.Series:
    """A column that says the same in all of an item's rows, such as the truth, once an item."""
    codes, names = number_names(items)
    rows = one_row_each(column, codes, str(items.name))
    return column.iloc[rows].set_axis(names[codes[rows]]).reindex(names)
