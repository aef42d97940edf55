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
from deapclust.io.roles import Roles, named, patterns, present, required
from deapclust.io.sheets import Sheet, empty_rows
from deapclust.tables.annotations import type_annotations
from deapclust.tables.columns import Conventions, as_categories, distinct_names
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
    annotations: AnnotationFile | None = None,
) -> Table:
    """Read a table of base partitions or of features."""
    with naming(source):
        sheet = open_sheet(source, holds_labels, known, roles)
        if annotations:
            roles, annotations = annotations.share_out(roles, [sheet])
        if sheet.classes is not None:
            roles = replace(roles, truth=sheet.find(roles.truth) or roles.truth or sheet.classes)
            if roles.truth != sheet.classes:
                roles = replace(roles, drop=[*roles.drop, sheet.classes])
        table = decide(sheet, holds_labels, known, roles)
        if not table.data.shape[1]:
            raise InputError("has no column left to cluster")
    table = annotations.joined_to(table) if annotations else table
    with naming(source):
        return finished(table, roles)


def as_ensemble(table: Table, roles: Roles, weights: Any = None) -> Ensemble:
    noise = list(roles.noise) or AUTO
    return Ensemble(table.data, weights, noise, missing=roles.missing_words, long=False)


def open_sheet(source: str, holds_labels: bool, known: FileFormat, roles: Roles) -> Sheet:
    """The source with one row a sample, even if it has one for each answer."""
    sheet = load_sheet(source, replace(known, holds_labels=holds_labels), roles)
    if holds_labels:
        _turn_if_long(sheet, roles)
    return sheet


def decide(sheet: Sheet, holds_labels: bool, known: FileFormat, roles: Roles) -> Table:
    """Give each of the sheet's columns its role and its type."""
    truth_column, given_id = (sheet.find(name) or name for name in (roles.truth, roles.id))
    roles, usual = replace(roles, truth=truth_column, id=given_id), sheet.conventions(known, roles)
    required(sheet.frame, [name for name in roles.survival if name in roles.describe], "--survival")
    described = required(sheet.frame, roles.describe, "--describe")
    if sheet.features and not holds_labels:
        return _with_features_apart(sheet, roles, described, usual)
    is_empty = empty_rows(sheet.frame)
    if is_empty.all():
        raise InputError("has a header but no rows")
    filled = sheet.frame[~is_empty] if is_empty.any() else sheet.frame

    # The columns that the options name.
    categorical = required(filled, roles.categorical, "--categorical")
    dropped = required(sheet.names, roles.drop, "--drop", sheet.met)
    chosen = required(sheet.names, roles.columns, "--columns", sheet.met)

    # Of the others, those that are no features; and the ids.
    # A pattern such as '*' does not say that an id is a feature; a name does.
    by_name = [name for name in patterns(filled, roles.columns) if name in filled]
    has_role = filled.columns.isin([roles.truth, roles.id, *categorical, *described, *by_name])
    top = filled.iloc[:1000]
    unused = find_unused(top.loc[:, ~has_role] if has_role.any() else top, holds_labels)
    row_names = None if sheet.row_names in [roles.truth, *by_name] else sheet.row_names
    id_column, ids_are_dropped = _choose_id(sheet, [roles.id, row_names], unused, dropped)

    # The rows that are samples, and what is known about them.
    if id_column is None and roles.truth is None and is_empty.any():
        is_empty &= ~_are_samples(sheet.frame, filled, holds_labels)
    sheet.skip_rows(is_empty)
    annotations = _annotations(sheet, described - {id_column}, usual, {*categorical, roles.truth})
    truth = None if roles.truth is None else sheet.take(roles.truth, "the truth")
    ids = sheet.take_ids(id_column, ids_are_dropped)
    spare = _spare_keys(sheet.frame, unused) if ids is None and not ids_are_dropped else None

    # What is left is the data.
    frame = _select(sheet.frame, chosen, dropped | described)
    if sheet.answers:
        kept = _are_selected(sheet.answers.columns, chosen, dropped | described)
        table = Table(replace(sheet.answers.of_columns(np.flatnonzero(kept)), index=None))
    elif holds_labels or not frame.shape[1]:
        table = Table(clean_labels(frame, roles.missing_words | set(roles.noise)))
    else:
        row_ids = frame.index if ids is None else ids
        table = type_features(frame, unused, usual, row_ids, categorical, roles.matrix)
        table.data.columns = distinct_names(table.data.columns)
    notes = (*sheet.notes, *table.notes)
    table = replace(table, truth=truth, notes=notes, annotations=annotations, hidden_ids=spare)
    return table.with_ids(ids, ids_are_dropped)


def _with_features_apart(
    sheet: Sheet, roles: Roles, described: set[str], usual: Conventions
) -> Table:
    """The same, where the sheet's frame holds only what is known about the rows."""
    assert sheet.features is not None
    categorical = required(sheet.frame, roles.categorical if described else (), "--categorical")
    described = described - {sheet.row_names}
    annotations = _annotations(sheet, described, usual, {*categorical, roles.truth})
    drop, met = patterns(sheet.frame, roles.drop), present(sheet.frame, roles.drop)
    id_column = roles.id or sheet.row_names
    ids_are_dropped = id_column in named(sheet.frame, roles.drop)
    truth = None if roles.truth is None else sheet.take(roles.truth, "the truth")
    ids = sheet.take_ids(id_column, ids_are_dropped)

    features, names = sheet.features()
    if issparse(features):
        if roles.columns or drop != met:
            raise InputError("--columns and --drop cannot select from a sparse matrix")
        table = replace(feature_table(features), names=pd.Index(names))
    else:
        chosen = required(features, roles.columns, "--columns")
        frame = _select(features, chosen, required(features, roles.drop, "--drop", met))
        table = type_features(frame, {}, Conventions(), frame.index, matrix=roles.matrix)
    table = replace(table, truth=truth, notes=(*sheet.notes, *table.notes), annotations=annotations)
    return replace(table, genes=sheet.genes).with_ids(ids, ids_are_dropped)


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
    spare = frame.loc[:, [unused.get(name, NAMES) != NAMES for name in frame]]
    return next((column for _, column in spare.items() if column.is_unique), None)


def _annotations(
    sheet: Sheet, names: set[str], usual: Conventions, categorical: set[str | None]
) -> pd.DataFrame | None:
    if not names:
        return None
    frame = sheet.frame.loc[:, sheet.frame.columns.isin(names)]
    typed = type_annotations(frame, usual, categorical).reset_index(drop=True)
    return typed.set_axis(distinct_names(typed.columns), axis=1)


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


def _turn_if_long(sheet: Sheet, roles: Roles) -> None:
    """Set the answers apart, and leave a row for each item, with its truth and annotations."""
    of_items = [sheet.find(roles.truth), *named(sheet.frame, roles.describe)]
    dropped = {name for name in patterns(sheet.frame, roles.drop) if name in sheet.frame}
    columns: Sequence[Any] | None = None
    if roles.long:
        columns = [sheet.find(name) for name in roles.long.split(",")]
    elif not present(sheet.frame, roles.columns):  # which would say that those are the clusterings
        columns = find_long_columns(sheet.frame, [sheet.row_names, *dropped, *of_items])
    if not columns:
        return
    sheet.skip_rows(empty_rows(sheet.frame))
    item, rater, answer = checked_columns(sheet.frame, columns)
    kept = [name for name in sheet.frame if name in (*columns, *of_items)]
    words = {name: as_categories(sheet.take(name, "--long")) for name in kept}
    sheet.frame = long = pd.DataFrame(words, sheet.frame.index)  # lets the cells go
    long[answer] = clean_labels(long[[answer]], roles.missing_words | set(roles.noise))[answer]
    sheet.answers = read_long_table(long, columns)
    items = long[[item]].drop_duplicates().astype(object)
    for name in long.columns.drop(list(columns)):
        items[name] = for_each_item(long[name], long[item]).astype(object).set_axis(items.index)
    sheet.frame, sheet.row_names, sheet.met = items, item, sheet.met | dropped
    note = f"Read one row for each {item!r} and {rater!r}, with the label in {answer!r}."
    sheet.notes.append(note)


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
