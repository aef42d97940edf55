"""Joining several files, of labels or of features, on their ids."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import pandas as pd

from deapclust._base.errors import InputError, naming
from deapclust._base.notes import notes_on
from deapclust.io.annotation_files import AnnotationFile
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import decide, finished, open_sheet
from deapclust.io.roles import Roles, matches, named, patterns, present
from deapclust.io.sheets import Sheet
from deapclust.tables.annotations import rows_at, type_annotations
from deapclust.tables.blocks import side_by_side
from deapclust.tables.columns import Conventions, as_words
from deapclust.tables.ids import are_row_numbers, ids_of, shared_id, tells_only_order
from deapclust.tables.label_table import LabelTable, as_label_table
from deapclust.tables.matching import Joined, join_rows
from deapclust.tables.table import Table


def join_files(
    sources: Sequence[str],
    holds_labels: bool,
    known: FileFormat,
    roles: Roles,
    annotations: AnnotationFile | None = None,
) -> Table:
    """A row for every id, in order of appearance. A file has gaps for the ids that it lacks."""
    if len(set(sources)) < len(sources):
        raise InputError("the same file is listed twice; give it more weight with --weight instead")
    sheets, parts = _open_sheets(sources, holds_labels, known, roles), {}
    if annotations:
        roles, annotations = annotations.share_out(roles, [*sheets.values()])
    _check_names([*sheets.values()], roles)
    may_count_rows = roles.id is None
    if roles.id is None:
        roles = replace(roles, id=_id_in_common([*sheets.values()], holds_labels, roles))
    for source, sheet in sheets.items():
        with naming(source):
            parts[source] = decide(sheet, holds_labels, known, _roles_in(sheet, roles))
    joined = join_keys(parts, may_count_rows if holds_labels else roles.id is None)

    names = dict(zip(sources, table_names(sources), strict=True))
    if not (used := {names[source]: one for source, one in parts.items() if one.data.shape[1]}):
        raise InputError("no file has a column left to cluster")
    places = {names[source]: at for source, at in joined.places.items()}
    by_name = Joined(pd.RangeIndex(len(joined.ids)), places, [])  # the ids may have been dropped
    table = _labels_beside(used, by_name) if holds_labels else side_by_side(used, by_name)
    classes = [
        pd.Series(as_words(part.truth, roles.missing_words))
        .reindex(joined.places[source])
        .set_axis(joined.ids)
        for source, part in parts.items()
        if part.truth is not None
    ]
    notes = [note for source, part in parts.items() for note in notes_on(source, part.notes)]
    table = replace(
        table,
        truth=_one_truth(classes),
        notes=(*notes, *joined.notes),
        annotations=_joined_annotations(parts, joined),
    )
    table = table.with_ids(pd.Series(joined.ids), any(one.ids is None for one in used.values()))
    return finished(annotations.joined_to(table) if annotations else table, roles)


def join_keys(parts: dict[str, Table], may_count_rows: bool) -> Joined:
    """With the ids as text, named as the first file's column is."""
    keys = {source: _keys(source, part, may_count_rows) for source, part in parts.items()}
    joined = join_rows(keys, in_files=True)
    name = next(part.keys.name for part in parts.values() if part.keys is not None)
    return joined._replace(ids=pd.Index(joined.ids.astype(str), object, name=name))


def table_names(sources: Sequence[str]) -> list[str]:
    """The files' names without their endings, unless two would be the same."""
    stems = [Path(source.removesuffix(".gz")).stem for source in sources]
    return stems if len(set(stems)) == len(stems) else list(sources)


def _open_sheets(
    sources: Sequence[str], holds_labels: bool, known: FileFormat, roles: Roles
) -> dict[str, Sheet]:
    """A file of features is turned if its columns, and not its rows, have the first file's ids."""
    sheets: dict[str, Sheet] = {}
    for source in sources:
        with naming(source):
            own = known.among(sources, source)
            sheet = open_sheet(source, holds_labels, own, roles)
            if sheets and not holds_labels and sheet.has_across(sheets[sources[0]].first_cells):
                sheet = open_sheet(source, False, own.turned(), roles)
                where = "rows" if own.transpose else "columns"
                sheet.notes.append(f"Took its {where} for the samples, to match {sources[0]}.")
        sheets[source] = sheet
    return sheets


def _id_in_common(sheets: list[Sheet], holds_labels: bool, roles: Roles) -> str | None:
    """Among labels, a time or an order passes for an id too. So it displaces only row numbers."""
    frames = [sheet.frame for sheet in sheets]
    if holds_labels and not any(are_row_numbers(frame.iloc[:, 0]) for frame in frames):
        return None
    name: str | None = shared_id(frames)
    if holds_labels and name is None:
        kept = [frame.drop(columns=[*named(frame, roles.drop)]) for frame in frames]
        name = shared_id(kept, among_labels=True)
    all_name_rows = all(sheet.row_names is not None for sheet in sheets)
    return None if name and all_name_rows and tells_only_order(frames, name) else name


def _labels_beside(parts: dict[str, Table], joined: Joined) -> Table:
    names = pd.Index([name for part in parts.values() for name in part.data.columns])
    labels = []
    for stem, part in parts.items():
        clashing = {name: f"{stem}:{name}" for name in names[names.duplicated()]}
        own = as_label_table(part.data).of_rows(joined.places[stem])
        columns = pd.Index([clashing.get(name, name) for name in own.columns])
        labels.append(replace(own, columns=columns))
    return Table(reduce(LabelTable.beside, labels))


def _joined_annotations(parts: dict[str, Table], joined: Joined) -> pd.DataFrame | None:
    """Of a column that several files have, each row takes the first value that it is given."""
    columns: dict[str, pd.Series] = {}
    for source, part in parts.items():
        for name, column in () if part.annotations is None else part.annotations.items():
            column = rows_at(column, joined.places[source])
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
                "columns in one file"
            )
        keys = ids_of(part.keys, may_count_rows)
        if keys.hasnans:
            raise InputError(f"row {part.keys.index[keys.isna().argmax()]} has no id")
        return keys


def _one_truth(classes: list[pd.Series]) -> pd.Series | None:
    if not classes:
        return None
    truth = pd.concat(classes, axis=1)
    merged = truth.bfill(axis=1).iloc[:, 0]
    if (conflict := (truth.notna() & truth.ne(merged, axis=0)).any(axis=1)).any():
        raise InputError(f"--truth: the files give {conflict.idxmax()!r} different classes")
    return merged
