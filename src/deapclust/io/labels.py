"""A file's columns of labels, made ready for an Ensemble."""

import re

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, describe_cell
from deapclust.tables.encoding import MISSING_NUMBERS
from deapclust.tables.numbers import is_number

_WITH_COMMA = re.compile(r"-?\d+,\d+")
_WHOLE_WITH_COMMA = re.compile(r"-?\d+,0+")


def clean_labels(frame: pd.DataFrame, no_votes: frozenset[str]) -> pd.DataFrame:
    """`no_votes` are the words that the user gave as noise or missing."""
    columns = {place: column for place, (_, column) in enumerate(frame.items())}
    for place, column in list(columns.items()):
        if column.dtype.kind != "O":
            continue
        codes, cells = pd.factorize(column)
        texts = [str(cell).strip() for cell in cells]
        is_vote = [text not in no_votes and text not in MISSING_NUMBERS for text in texts]
        votes = [text for text, votes in zip(texts, is_vote, strict=True) if votes]
        _refuse_stray_word(column, codes, texts, votes)
        if _has_decimal_commas(votes, len(column)):
            merged, cells = pd.factorize(
                pd.Index([text.replace(",", ".") for text in texts], object)
            )
            codes = np.append(merged, -1)[codes]
        # As categories, so that a long column's cells are hashed only once.
        columns[place] = pd.Categorical.from_codes(codes, pd.Index(cells, object))
    return pd.DataFrame(columns, frame.index).set_axis(frame.columns, axis=1)


def _has_decimal_commas(labels: list[str], n_rows: int) -> bool:
    """1,0 and 1,1 are subclusters. Only whole numbers, or measurements, have a decimal comma."""
    with_comma = [label for label in labels if _WITH_COMMA.fullmatch(label)]
    if not with_comma or not all(map(is_number, labels)):
        return False
    are_whole = len(with_comma) == len(labels) and all(map(_WHOLE_WITH_COMMA.fullmatch, labels))
    return are_whole or len(with_comma) > max(20, n_rows / 5)


def _refuse_stray_word(
    column: pd.Series, codes: np.ndarray, texts: list[str], labels: list[str]
) -> None:
    """Among many numeric labels, a word that occurs once is a slip and not a cluster."""
    words = [label for label in labels[:1000] if not is_number(label)]
    if len(words) == 1 and len(labels) > 2 and len(column) >= 10:
        rows = np.flatnonzero(codes == texts.index(words[0]))
        if len(rows) == 1:
            raise InputError(
                f"{describe_cell(column.name, column.index[rows[0]])} holds {words[0]!r} "
                "among numeric labels. Correct it, empty it, or name it with --noise"
            )
