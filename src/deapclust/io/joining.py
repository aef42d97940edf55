"""Joining label tables from several files on their ids."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import pandas as pd

from deapclust._base.errors import InputError, counted, naming
from deapclust._base.notes import notes_on
from deapclust.io.annotation_files import AnnotationFile
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import decide, finished, open_sheet
from deapclust.io.roles import Roles, matches, patterns, present
from deapclust.io.sheets import Sheet
from deapclust.tables.annotations import rows_at, type_annotations
from deapclust.tables.columns import Conventions, as_words
from deapclust.tables.ids import ids_of
from deapclust.tables.label_table import LabelTable, as_label_table
from deapclust.tables.matching import ONE_APART, match_rows
from deapclust.tables.table import Table


def join_labels(
    sources: Sequence[str],
    known: FileFormat,
    roles: Roles,
    annotations: AnnotationFile | None = None,
) -> Table:
    """A row for every id, in order of appearance. A file casts no vote on the ids that it lacks."""
    if len(set(sources)) < len(sources):
        raise InputError("the same file is listed twice; give it more weight with --weight instead")
    sheets, parts = {}, {}
    for source in sources:
        with naming(source):
            sheets[source] = open_sheet(source, True, known, roles)
    if annotations:
        roles, annotations = annotations.share_out(roles, [*sheets.values()])
    _check_names([*sheets.values()], roles)
    for source, sheet in sheets.items():
        with naming(source):
            parts[source] = decide(sheet, True, known, _roles_in(sheet, roles))
    keys, notes = _in_common(
        {source: _keys(source, part, roles.id is None) for source, part in parts.items()}
    )
    every = pd.Index(pd.concat(map(pd.Series, keys.values())))
    for source, key in keys.items():
        if not key.isin(every[every.duplicated()]).any():
            raise InputError(f"{source}: none of its ids, such as {key[0]!r}, is in another file")
    ids = every.unique()

    names = pd.Index([name for part in parts.values() for name in part.data.columns])
    stems = pd.Index([Path(source).stem for source in sources])
    labels, classes = [], []
    for (source, part), stem in zip(
        parts.items(), stems if stems.is_unique else sources, strict=True
    ):
        clashing = {name: f"{stem}:{name}" for name in names[names.duplicated()]}
        if part.data.shape[1]:
            own_labels = as_label_table(part.data).of_rows(keys[source].get_indexer(ids))
            columns = pd.Index([clashing.get(name, name) for name in own_labels.columns])
            labels.append(replace(own_labels, columns=columns))
        if part.truth is not None:
            classes.append(
                pd.Series(as_words(part.truth, roles.missing_words), keys[source]).reindex(ids)
            )
    if not labels:
        raise InputError("no file has a column left to cluster")
    data = reduce(LabelTable.beside, labels)
    n_partial = len(ids) - int((every.value_counts() == len(sources)).sum())
    notes += [note for source, part in parts.items() for note in notes_on(source, part.notes)]
    notes.append(
        f"Joined {len(sources)} files on their ids; {counted(n_partial, 'row')} are not in all."
    )
    id_name = next(part.keys.name for part in parts.values() if part.keys is not None)
    are_dropped = any(part.ids is None for part in parts.values() if part.data.shape[1])
    table = Table(data, truth=_one_truth(classes), notes=tuple(notes))
    table = table.with_ids(pd.Series(ids, name=id_name), are_dropped)
    table = replace(table, annotations=_joined_annotations(parts, keys, ids))
    return finished(annotations.joined_to(table) if annotations else table, roles)


def _in_common(keys: dict[str, pd.Index]) -> tuple[dict[str, pd.Index], list[str]]:
    """Each file's ids as text, spelt and numbered as the first file has them; and notes."""
    first, common, notes = next(iter(keys.values())), {}, []
    for source, own in keys.items():
        match = match_rows(first, own, source, in_files=True)
        is_found = match.places >= 0
        if match.how == ONE_APART:
            own = own + (first[is_found][0] - own[match.places[is_found][0]])
        texts = own.astype(str).to_numpy(object, copy=True)
        texts[match.places[is_found]] = first[is_found].astype(str)
        common[source] = pd.Index(texts, object)
        notes += match.notes
    return common, list(dict.fromkeys(notes))


def _joined_annotations(
    parts: dict[str, Table], keys: dict[str, pd.Index], ids: pd.Index
) -> pd.DataFrame | None:
    """Of a column that several files have, each row takes the first value that it is given."""
    columns: dict[str, pd.Series] = {}
    for source, part in parts.items():
        for name, column in () if part.annotations is None else part.annotations.items():
            column = rows_at(column, keys[source].get_indexer(ids))
            if name in columns:
                column = (
                    columns[name].astype(object).where(columns[name].notna(), column.astype(object))
                )
            columns[name] = column
    return type_annotations(pd.DataFrame(columns), Conventions()) if columns else None


def _check_names(sheets: list[Sheet], roles: Roles) -> None:
    every = {name for sheet in sheets for name in [*sheet.names, *sheet.met]}
    single = [roles.truth, roles.id]
    unknown = [name for name in single if name and not any(one.find(name) for one in sheets)]
    unknown += [one for one in patterns(every, roles.entries) if not matches(every, one)]
    if unknown:
        raise InputError(f"no file has a column named {unknown[-1]!r}")


def _roles_in(sheet: Sheet, roles: Roles) -> Roles:
    """The roles of this file's columns. The other names may be another file's."""
    chosen, drop = present(sheet.names, roles.columns), present(sheet.names, roles.drop)
    if roles.columns and not chosen and sheet.met.isdisjoint(patterns(sheet.met, roles.columns)):
        drop = ["*"]  # the file may still give the truth
    own = replace(roles, columns=chosen, drop=drop, describe=present(sheet.names, roles.describe))
    return replace(own, truth=sheet.find(roles.truth), id=sheet.find(roles.id))


def _keys(source: str, part: Table, may_count_rows: bool) -> pd.Index:
    with naming(source):
        if part.keys is None:
            raise InputError(
                "has no id column to join the files on; name one with --id, or put all the "
                "clusterings in one file"
            )
        keys = ids_of(part.keys, may_count_rows)
        if keys.hasnans:
            raise InputError(f"row {part.keys.index[keys.isna().argmax()]} has no id")
        if not keys.is_unique:
            raise InputError(f"the id {str(keys[keys.duplicated()][0])!r} occurs more than once")
        return keys


def _one_truth(classes: list[pd.Series]) -> pd.Series | None:
    if not classes:
        return None
    truth = pd.concat(classes, axis=1)
    merged = truth.bfill(axis=1).iloc[:, 0]
    if (conflict := (truth.notna() & truth.ne(merged, axis=0)).any(axis=1)).any():
        raise InputError(f"--truth: the files give {conflict.idxmax()!r} different classes")
    return merged
