"""From a file to a Table: which columns are the ids, the true classes, and the data."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.errors import InputError, counted, naming
from deapclust.ensembles.ensemble import Ensemble
from deapclust.io.annotation_files import AnnotationFile
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.labels import clean_labels
from deapclust.io.roles import Roles, matches, matching, patterns
from deapclust.io.sheets import Sheet, empty_rows, numbered_repeats
from deapclust.tables.annotations import type_annotations
from deapclust.tables.columns import Conventions, as_categories
from deapclust.tables.encoding import encode_classes
from deapclust.tables.ids import NAMES, find_unused, only_counts, repeats
from deapclust.tables.long_tables import (
    checked_columns,
    find_long_columns,
    for_each_item,
    read_long_table,
)
from deapclust.tables.noise import AUTO
from deapclust.tables.table import Table, feature_table, type_features


def read_table(
    source: str,
    holds_labels: bool,
    known: FileFormat,
    roles: Roles,
    describe: Sequence[str] = (),
    annotations: AnnotationFile | None = None,
) -> Table:
    """Read a table of base partitions or of features. `describe` names annotations within it."""
    with naming(source):
        sheet = open_sheet(source, holds_labels, known, roles, describe)
        if annotations:
            roles, describe, annotations = annotations.share_out(roles, describe, [sheet])
        if sheet.classes is not None:
            roles = replace(roles, truth=sheet.find(roles.truth) or roles.truth or sheet.classes)
            if roles.truth != sheet.classes:
                roles = replace(roles, drop=[*roles.drop, sheet.classes])
        table = decide(sheet, holds_labels, known, roles, describe)
        if not table.data.shape[1]:
            raise InputError("has no column left to cluster")
    table = annotations.joined_to(table) if annotations else table
    with naming(source):
        return finished(table, roles)


def as_ensemble(table: Table, roles: Roles, weights: Any = None) -> Ensemble:
    noise = list(roles.noise) or AUTO
    return Ensemble(table.data, weights, noise, missing=roles.missing_words, long=False)


def open_sheet(
    source: str, holds_labels: bool, known: FileFormat, roles: Roles, describe: Sequence[str] = ()
) -> Sheet:
    """The source with one row a sample."""
    expected = replace(roles, drop=[*roles.drop, *describe]).names()
    sheet = load_sheet(source, known, expected, roles.drop, roles.truth, roles.columns)
    if holds_labels:
        _turn_if_long(sheet, roles, describe)
    return sheet


def decide(
    sheet: Sheet, holds_labels: bool, known: FileFormat, roles: Roles, describe: Sequence[str] = ()
) -> Table:
    """Give each of the sheet's columns its role and its type."""
    truth_column = sheet.find(roles.truth) or roles.truth
    described = matching(sheet.frame, describe, "--describe")
    # Files with semicolons come from places where 1.234 may be over a thousand.
    usual = Conventions(known.decimal, sheet.separator == ";", known.dates, roles.missing_words)
    if sheet.features and not holds_labels:
        categorical = matching(sheet.frame, roles.categorical if described else (), "--categorical")
        groups = {*categorical, truth_column}
        annotations = _annotations(sheet, described - {sheet.row_names}, usual, groups)
        return replace(_with_features_apart(sheet, truth_column, roles), annotations=annotations)
    is_empty = empty_rows(sheet.frame)
    if is_empty.all():
        raise InputError("has a header but no rows")
    filled = sheet.frame[~is_empty] if is_empty.any() else sheet.frame

    categorical = matching(filled, roles.categorical, "--categorical")
    dropped = matching(sheet.names, roles.drop, "--drop", sheet.met)
    chosen = matching(sheet.names, roles.columns, "--columns", sheet.met)
    # A pattern such as '*' does not say that an id is a feature; a name does.
    named = [name for name in patterns(filled, roles.columns) if name in filled]
    has_role = filled.columns.isin([truth_column, roles.id, *categorical, *described, *named])
    unused = find_unused(filled.iloc[:1000].loc[:, ~has_role], holds_labels)
    row_names = None if sheet.row_names in [truth_column, *named] else sheet.row_names
    given_id = sheet.find(roles.id) or roles.id
    id_column, ids_are_dropped = _choose_id(sheet, [given_id, row_names], unused, dropped)

    if id_column is None and truth_column is None and is_empty.any():
        is_empty &= ~_are_samples(sheet.frame, filled, holds_labels)
    _skip_rows(sheet, is_empty)
    annotations = _annotations(sheet, described - {id_column}, usual, {*categorical, truth_column})
    truth, ids = _take_truth_and_ids(sheet, truth_column, id_column, ids_are_dropped)
    dropped |= described
    frame = _select(sheet.frame, chosen, dropped)
    if sheet.answers:
        kept = _are_selected(sheet.answers.columns, chosen, dropped)
        table = Table(replace(sheet.answers.of_columns(np.flatnonzero(kept)), index=None))
    elif holds_labels or not frame.shape[1]:
        table = Table(clean_labels(frame, roles.missing_words | set(roles.noise)))
    else:
        row_ids = frame.index if ids is None else ids
        table = type_features(frame, unused, usual, row_ids, categorical, roles.matrix)
        table.data.columns = numbered_repeats(table.data.columns)
    notes = (*sheet.notes, *table.notes)
    spare = _spare_keys(sheet.frame, unused) if ids is None and not ids_are_dropped else None
    table = replace(table, truth=truth, notes=notes, annotations=annotations, hidden_ids=spare)
    return table.with_ids(ids, ids_are_dropped)


def _choose_id(
    sheet: Sheet, marked: list[str | None], unused: dict[str, str], dropped: set[str]
) -> tuple[str | None, bool]:
    """The column that matches the rows to other files', and whether the user dropped it."""
    frame = sheet.frame
    names = [name for name, why in unused.items() if why == NAMES]
    distinct = [name for name in names if not repeats(frame[[name]].iloc[:, 0])]
    candidates = [name for name in [*marked, *distinct] if name is not None]
    if not candidates:
        return None, False
    first = candidates[0]
    is_dropped = first in dropped or (first == sheet.row_names and sheet.drops_row_names)
    if is_dropped and first != marked[0]:
        # Beside other ids, a mere count may have been dropped so that those are matched.
        is_in_doubt = len(set(candidates)) > 1 and only_counts(frame[[first]].iloc[:, 0])
        if is_in_doubt or list(frame).count(first) > 1:
            return None, True
    return first, is_dropped


def _spare_keys(frame: pd.DataFrame, unused: dict[str, str]) -> pd.Series | None:
    """Texts or codes that all differ are no ids, but two files that share them go by them."""
    spare = (column for name, column in frame.items() if unused.get(name, NAMES) != NAMES)
    return next((column for column in spare if column.is_unique), None)


def _annotations(
    sheet: Sheet, names: set[str], usual: Conventions, categorical: set[str | None]
) -> pd.DataFrame | None:
    if not names:
        return None
    frame = sheet.frame.loc[:, sheet.frame.columns.isin(names)]
    typed = type_annotations(frame, usual, categorical).reset_index(drop=True)
    return typed.set_axis(numbered_repeats(typed.columns), axis=1)


def finished(table: Table, roles: Roles) -> Table:
    """With the true classes numbered."""
    notes = list(table.notes)
    truth = table.truth
    if truth is not None:
        classes = encode_classes(truth, len(truth), roles.missing_words)
        truth = np.where(classes < 0, np.nan, classes)
        if n_unknown := int((classes < 0).sum()):
            notes.append(f"The truth is missing in {counted(n_unknown, 'row')}.")
    return replace(table, truth=truth, notes=tuple(notes))


def _turn_if_long(sheet: Sheet, roles: Roles, describe: Sequence[str]) -> None:
    truth = sheet.find(roles.truth)
    described = [name for p in patterns(sheet.frame, describe) for name in matches(sheet.frame, p)]
    dropped = {name for name in patterns(sheet.frame, roles.drop) if name in sheet.frame}
    columns: Any = [sheet.find(name) for name in roles.long.split(",")] if roles.long else None
    # --columns that name columns of the file say that those are the clusterings.
    if not columns and not any(
        matches(sheet.frame, p) for p in patterns(sheet.frame, roles.columns)
    ):
        columns = find_long_columns(sheet.frame, [truth, sheet.row_names, *dropped, *described])
    if columns:
        _skip_rows(sheet, empty_rows(sheet.frame))
        _turn(sheet, checked_columns(sheet.frame, columns), [truth, *described], roles)
        sheet.row_names, sheet.met = columns[0], sheet.met | dropped
        note = "Read one row for each {!r} and {!r}, with the label in {!r}."
        sheet.notes.append(note.format(*columns))


def _turn(sheet: Sheet, columns: Sequence[Any], of_items: Sequence[Any], roles: Roles) -> None:
    """Set the answers apart, and leave a row for each item, with the columns in `of_items`."""
    item, _, answer = columns
    kept = [name for name in sheet.frame if name in (*columns, *of_items)]
    words = {name: as_categories(sheet.take(name, "--long")) for name in kept}
    sheet.frame = long = pd.DataFrame(words, sheet.frame.index)  # lets the cells go
    long[answer] = clean_labels(long[[answer]], roles.missing_words | set(roles.noise))[answer]
    sheet.answers = read_long_table(long, columns)
    items = long[[item]].drop_duplicates().astype(object)
    for name in long.columns.drop(list(columns)):
        items[name] = for_each_item(long[name], long[item]).astype(object).set_axis(items.index)
    sheet.frame = items


def _with_features_apart(sheet: Sheet, truth_column: str | None, roles: Roles) -> Table:
    """The frame then holds only what is known about the rows."""
    assert sheet.features is not None
    id_column = sheet.find(roles.id) or roles.id or sheet.row_names
    described, drop = sheet.frame.columns, roles.drop
    met = {pattern for pattern in patterns(described, drop) if matches(described, pattern)}
    ids_are_dropped = any(id_column in matches(described, pattern) for pattern in met)
    truth, ids = _take_truth_and_ids(sheet, truth_column, id_column, ids_are_dropped)
    features = sheet.features()
    if issparse(features):
        if roles.columns or not met.issuperset(patterns(described, drop)):
            raise InputError("--columns and --drop cannot select from a sparse matrix")
        assert sheet.feature_names is not None
        names = pd.Index(sheet.feature_names(features.shape[1]))
        table = replace(feature_table(features), names=names)
    else:
        chosen = matching(features, roles.columns, "--columns")
        frame = _select(features, chosen, matching(features, drop, "--drop", met))
        table = type_features(frame, {}, Conventions(), frame.index, matrix=roles.matrix)
    table = replace(table, truth=truth, notes=(*sheet.notes, *table.notes))
    return table.with_ids(ids, ids_are_dropped)


def _skip_rows(sheet: Sheet, is_empty: Any) -> None:
    if is_empty.any():
        sheet.frame = sheet.frame[~is_empty]
        sheet.notes.append(f"Skipped {counted(int(is_empty.sum()), 'empty row')}.")


def _take_truth_and_ids(
    sheet: Sheet, truth_column: str | None, id_column: Any, is_dropped: bool
) -> tuple[Any, Any]:
    truth = None if truth_column is None else sheet.take(truth_column, "the truth")
    ids = None if id_column is None else sheet.take(id_column, "the id")
    if ids is not None and not is_dropped:
        column = f"column {ids.name!r}" if ids.name else "the unnamed column"
        sheet.notes.append(f"Took {column} as the rows' ids.")
    return truth, ids


def _are_samples(frame: pd.DataFrame, filled: pd.DataFrame, holds_labels: bool) -> Any:
    """With no id to go by, an empty row is a sample wherever missing values are to be expected."""
    has_gaps = (filled == "").to_numpy().any()
    return has_gaps | (holds_labels & (frame.index < filled.index[-1]))


def _are_selected(names: pd.Index, chosen: set[str], dropped: set[str]) -> Any:
    return ~names.isin(dropped) & (names.isin(chosen) if chosen else True)


def _select(frame: pd.DataFrame, chosen: set[str], dropped: set[str]) -> pd.DataFrame:
    kept = _are_selected(frame.columns, chosen, dropped)
    for name, cell in frame.iloc[0, kept].items():
        if not isinstance(cell, Hashable):
            raise InputError(f"column {name!r} holds lists or records; leave it out with --drop")
    return frame if kept.all() else frame.loc[:, kept]
