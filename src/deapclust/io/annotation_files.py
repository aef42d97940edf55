"""A file of annotations, joined to a Table on its ids."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from deapclust._base.arrays import Ints
from deapclust._base.errors import InputError, counted, listing, naming
from deapclust._base.notes import notes_on, with_examples
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.roles import Roles, named, no_column, patterns
from deapclust.io.sheets import Sheet, empty_rows
from deapclust.tables.annotations import (
    UNITS,
    match_annotations,
    rows_at,
    type_annotations,
    units_of,
)
from deapclust.tables.columns import Conventions, distinct_names
from deapclust.tables.ids import find_ids, ids_of, is_unnamed, repeats
from deapclust.tables.matching import find_rows
from deapclust.tables.numbers import is_number
from deapclust.tables.table import Table


@dataclass(frozen=True, eq=False)
class AnnotationFile:
    """It is opened before the data, whose options may name its columns."""

    source: str
    sheet: Sheet
    conventions: Conventions
    roles: Roles = field(default_factory=Roles)

    @classmethod
    def open(cls, source: str, known: FileFormat, roles: Roles) -> "AnnotationFile":
        """Its layout is worked out on its own: `known` describes the data's file."""
        layout = FileFormat(header=True, header_rows=1)
        with naming(source):
            as_text = Roles(categorical=["*"], expected=list(roles.names))
            sheet = load_sheet(source, layout, as_text)
        sheet.frame = sheet.frame[~empty_rows(sheet.frame)]
        return cls(source, sheet, sheet.conventions(known, roles))

    def share_out(self, roles: Roles, sheets: Sequence[Sheet]) -> tuple[Roles, "AnnotationFile"]:
        """The options for the data's `sheets`, and this file with those that only it can meet."""
        every_name = {name for sheet in [self.sheet, *sheets] for name in sheet.frame}

        def split(entries: Sequence[str]) -> tuple[list[str], list[str]]:
            parts = patterns(every_name, entries)
            elsewhere = {part for part in parts for sheet in sheets if sheet.has(part)}
            ours = [part for part in parts if self.sheet.has(part) and part not in elsewhere]
            return [part for part in parts if part not in ours], ours

        drop, dropped = split(roles.drop)
        described, chosen = split(roles.describe)
        for name in roles.survival:
            if name not in every_name:
                raise no_column("--survival", name, self.sheet.frame.columns)
            if name in described:  # the data have it, and a copy must not be tested as an amount
                dropped.append(name)
        if set(chosen) <= set(roles.survival):
            chosen = []
        categorical = split(roles.categorical)[0]
        has_truth = not any(sheet.find(roles.truth) for sheet in sheets)
        truth = self.sheet.find(roles.truth) if has_truth else None
        own = Roles(truth, columns=chosen, drop=dropped, categorical=roles.categorical)
        theirs = replace(roles, drop=drop, describe=described, categorical=categorical)
        return replace(theirs, truth=None) if truth else theirs, replace(self, roles=own)

    def joined_to(self, table: Table) -> Table:
        """The Table with these annotations after its own, and with the truth if it is here."""
        with naming(self.source):
            frame, places, notes = self._matched(table)
            truth = table.truth
            if self.roles.truth:
                whole = replace(self.sheet, frame=self.sheet.frame.copy())
                truth = rows_at(whole.take(self.roles.truth, "the truth").astype(object), places)
            chosen = named(frame, self.roles.columns) or set(frame)
            frame = frame.loc[:, frame.columns.isin(chosen - named(frame, self.roles.drop))]
            if (is_feature := frame.columns.isin(table.feature_names)).any():
                notes.append(
                    f"Did not test {listing(frame.columns[is_feature])} of the annotations, which "
                    "the data have too. Name one in --describe to test it and not cluster on it."
                )
                frame = frame.loc[:, ~is_feature]
            names = {*named(frame, self.roles.categorical), self.roles.truth}
            used, among_used = np.unique(places, return_inverse=True)
            # A row that the data lack has no say in a column's type.
            typed = type_annotations(frame.iloc[used[used >= 0]], self.conventions, names)
            added = rows_at(typed, among_used - int(used[0] < 0))
        if (own := table.annotations) is not None:
            copies = [name for name in own if name in added and _are_same(own[name], added[name])]
            added = pd.concat([own, added.drop(columns=copies)], axis=1)
            added.attrs = {UNITS: units_of(typed) | units_of(own)}
        added.columns = distinct_names(added.columns)
        notes += notes_on(self.source, self.sheet.notes)
        added = added if added.shape[1] else None
        return replace(table, annotations=added, truth=truth, notes=(*table.notes, *notes))

    def _matched(self, table: Table) -> tuple[pd.DataFrame, Ints, list[str]]:
        """The columns that describe, the place in them of each of the Table's rows, and notes."""
        frame = self.sheet.frame
        if table.keys is None:
            self._check_by_place(table.data.shape[0])
            note = "Matched the annotations to the rows by their order, as neither file has ids."
            return frame, np.arange(len(frame)), [note]
        key = self._key(table.keys)
        own_ids, name = frame.iloc[:, key], frame.columns[key]
        describes = (np.arange(frame.shape[1]) != key) & (frame.columns != self.sheet.row_names)
        if not describes.any():
            raise InputError("holds ids and no annotations")
        ids, own = ids_of(table.keys), ids_of(own_ids)
        match = match_annotations(ids, own, frame.loc[:, describes], in_files=True)
        places = match.places
        column = f"column {name!r}" if name else "unnamed column"
        notes = [f"Joined the annotations on their {column}."]
        notes += match.notes
        if len(lacking := ids[places < 0].astype(str)):
            statement = f"There are no annotations for {counted(len(lacking), 'row')}"
            notes.append(with_examples(statement, listing(lacking, 3)))
        if len(extra := own.dropna().difference(own[places[places >= 0]], sort=False)):
            statement = f"Ignored the annotations of {counted(len(extra), 'id')} that the data lack"
            notes.append(with_examples(statement, listing(extra.astype(str), 3)))
        return frame.loc[:, describes], places, notes

    def _check_by_place(self, n_rows: int) -> None:
        if ids := self._id_like():
            raise InputError(
                f"the data have no ids to match its column {ids[0]!r} to. Name them with --id; or "
                "remove that column, if both files have the same rows in the same order"
            )
        if len(self.sheet.frame) != n_rows:
            raise InputError(
                f"has {len(self.sheet.frame):,} rows and the data have {n_rows:,}, with no ids to "
                "match them by; give both files an id column"
            )

    def _id_like(self) -> list[str]:
        frame, row_names = self.sheet.frame, self.sheet.row_names
        distinct = [name for name in find_ids(frame) if not repeats(frame[name])]
        return [row_names, *distinct] if row_names is not None else distinct

    def _key(self, ids: pd.Series) -> int:
        """The column with the ids' name, or else the one that holds most of them."""
        frame = self.sheet.frame
        names = list(frame.columns)
        same = None if is_unnamed(ids.name) else self.sheet.find(str(ids.name))
        if same and _count_found(ids, frame.iloc[:, names.index(same)]):
            return names.index(same)
        places = list(range(len(names)))
        if all(is_number(str(one)) for one in ids.iloc[:100]):  # an age may equal an id by chance
            places = [at for at in places if names[at] in self._id_like()]
            if not is_unnamed(ids.name):  # and so may a row's number
                places = [at for at in places if not is_unnamed(names[at])] or places
        counts = {at: _count_found(ids, frame.iloc[:, at]) for at in places}
        best = [at for at, count in counts.items() if count == max(counts.values()) and count]
        if not best:
            raise InputError(
                f"no column holds the data's ids, such as {listing(ids.iloc[:2].astype(str))}; "
                f"there are {listing(names)}. Give the id column the same name in both files"
            )
        if len(frame.iloc[:, best].astype(str).T.drop_duplicates()) > 1:
            unnamed = [at for at in best if is_unnamed(names[at])]
            if is_unnamed(ids.name) and len(unnamed) == 1:
                return unnamed[0]
            raise InputError(
                f"{listing(names[at] for at in best)} could each be the ids; give the id column "
                "the same name in both files"
            )
        return best[0]


def _are_same(one: pd.Series, other: pd.Series) -> bool:
    return bool(one.astype(object).equals(other.astype(object)))


def _count_found(ids: pd.Series, column: pd.Series) -> int:
    return int((find_rows(ids.iloc[:: max(1, len(ids) // 5000)], column).places >= 0).sum())
