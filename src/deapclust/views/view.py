"""From a Table of features to a view: a finite numeric matrix."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Mask, Matrix, row_blocks
from deapclust._base.errors import InputError, choose, counted, listing, whole_number
from deapclust.geometry.feature_space import FeatureSpace
from deapclust.tables.profile import (
    CATEGORY,
    Profile,
    are_counts,
    as_counts,
    as_values,
    of_columns,
    profile_table,
    ranges,
    spread_of_rows,
    word_columns,
)
from deapclust.tables.strays import find_fences, stray_notes, without_strays
from deapclust.tables.table import Table
from deapclust.views.coders import Coder, embed_matrix, fit_coder
from deapclust.views.discrete import are_unrelated_words, as_answers, unrelated_columns
from deapclust.views.gaps import fill_gaps
from deapclust.views.orders import places_in_order
from deapclust.views.scales import SCALES

# Under the other scales, the user has said how to treat each value.
_WITHOUT_STRAYS = ("auto", "counts", "rows")


@dataclass(frozen=True)
class Coding:
    """How a Table becomes a view."""

    # As `scale`, `column_weights` and `top_features` of `EnsembleClustering`.
    scale: str = "auto"
    weights: Any = None
    top_features: int | None = None
    # Whether every word counts in full and a gap takes its column's mean or mode. k-means and the
    # paper's base partitions are defined on such features.
    plain: bool = False


@dataclass(frozen=True, eq=False)
class View:
    """A Table's features as a matrix."""

    features: Matrix
    # Codes new rows in the same way.
    coder: Coder
    # The Table's columns that the coder reads.
    inputs: Ints
    # The rows that had no value to go by.
    empty_rows: Mask
    notes: tuple[str, ...]
    # Whether the columns are several, all words, and none is associated with another.
    is_unrelated_words: bool = False
    # Of the inputs, if they are dense features.
    profile: Profile | None = None
    # For all the Table's columns, if any has stray cells.
    fences: Floats | None = None
    # If the table is mostly a few items with a few values each, their codes; -1 for a gap.
    answers: Ints | None = None
    # If the rows' totals were made equal, their logs.
    depths: Floats | None = None
    blocks: tuple["Block", ...] = ()
    # If the features are fewer than the coder gives: the centre, and the axes that they lie along.
    reduction: tuple[Floats, Floats] | None = None

    def cleaned(self, table: Table) -> Table:
        """With gaps for the stray cells, so that they describe no cluster."""
        if self.fences is None:
            return table
        return replace(table, data=without_strays(table.data, self.fences))

    @property
    def columns(self) -> list[int]:
        """The inputs, if the Table is dense."""
        return [] if issparse(self.features) else self.inputs.tolist()


@dataclass(frozen=True, eq=False)
class Block:
    """One of several tables. Its `points` are NaN for the rows that it lacks."""

    name: str
    columns: slice
    rows: Ints
    view: View
    space: FeatureSpace
    points: Floats
    weight: float = 1

    @cached_property
    def size(self) -> float:
        """From the covariance's norm. In the total variance, many columns of noise would count."""
        points = self.points[self.rows]
        return float(np.sqrt(np.linalg.norm(points.T @ points / len(points))))

    @property
    def factor(self) -> float:
        return self.weight / self.size

    @property
    def axes(self) -> Floats:
        """Each dimension's direction among all the view's features."""
        axes = np.zeros((self.points.shape[1], self.view.features.shape[1]))
        axes[:, self.space.columns] = self.space.axes
        return axes


def make_view(table: Table, coding: Coding) -> View:
    choose("scale", coding.scale, SCALES)
    if table.matrix:
        return _view_of_matrix(table, coding)
    data, weights = table.data, _given_weights(table, coding.weights)
    if issparse(data):
        return _view_of_sparse(data, weights, coding)

    values = as_values(data)
    profile, fences = profile_table(values, table.kinds), np.full((2, data.shape[1]), np.nan)
    if not coding.plain and coding.scale in _WITHOUT_STRAYS:
        fences = find_fences(values, profile)
    strays: list[str] = []
    if not np.isnan(fences).all():
        strays += stray_notes(data, values, fences)
        data = without_strays(data, fences)
        values = as_values(data)
        profile = profile_table(values, table.kinds)
    varies = ranges(values) > 0
    used, scale = varies & (weights != 0), _settled(coding.scale, profile.are_counts)
    numbers = np.flatnonzero(used & (profile.kinds != CATEGORY))
    variable, notes = _most_variable(values, numbers, coding.top_features, profile.are_counts)
    used[np.setdiff1d(numbers, variable)] = False
    offered = used.copy()
    if not coding.plain:
        is_unrelated = unrelated_columns(
            _of_columns(data, used), profile.of_columns(used), scale != "none"
        )
        used[used] = ~(is_unrelated & np.isnan(weights[used]))
    unrelated = data.columns[offered & ~used]
    kept, profile = _of_columns(data, used), profile.of_columns(used)
    coder = fit_coder(kept, profile, scale, weights[used], coding.plain)
    values = values if used.all() else as_values(kept)
    features, is_gap = coder(values), np.isnan(values)
    fill_gaps(features, is_gap)
    empty_rows = is_gap.all(axis=1) & used.any()
    said = [*_notes(table, coding, kept, data.columns[~varies], unrelated, empty_rows)]
    said += filter(None, [coder.scaler.note])
    return View(
        features,
        coder.fenced(fences[:, used]),
        np.flatnonzero(used),
        empty_rows,
        (*strays, *notes, *said),
        are_unrelated_words(kept),
        profile,
        fences if strays else None,
        as_answers(values, profile),
        _log_totals(values[:, profile.kinds != CATEGORY]) if scale == "counts" else None,
    )


def _view_of_sparse(data: Any, weights: Floats, coding: Coding) -> View:
    """A sparse matrix stays sparse."""
    offered = np.flatnonzero(weights != 0)
    holds_counts = are_counts(spread_of_rows(data))
    kept, notes = _most_variable(data, offered, coding.top_features, holds_counts)
    scale = _settled(coding.scale, holds_counts)
    chosen = of_columns(data, kept)
    coder = Coder(SCALES[scale](chosen, kept.tolist()), np.nan_to_num(weights[kept], nan=1))
    no_rows = np.zeros(data.shape[0], np.bool_)
    depths = _log_totals(chosen) if scale == "counts" else None
    return View(coder(chosen), coder, kept, no_rows, (*notes, coder.scaler.note), depths=depths)


def _log_totals(X: Matrix) -> Floats:
    return np.concatenate([np.log1p(as_counts(X[rows])[1]) for rows in row_blocks(X)])


def _settled(scale: str, are_counts: bool) -> str:
    return "counts" if scale == "auto" and are_counts else scale


def _of_columns(data: pd.DataFrame, used: Mask) -> pd.DataFrame:
    return data if used.all() else data.loc[:, used]


def _view_of_matrix(table: Table, coding: Coding) -> View:
    if coding.weights is not None or coding.top_features is not None:
        raise InputError(f"a {table.matrix} matrix has no features to weigh or to filter")
    points, coder = embed_matrix(str(table.matrix), table.data.to_numpy())
    dimensions = counted(points.shape[1], "dimension")
    note = f"Took the table as a {table.matrix} matrix, and placed its rows in {dimensions}."
    return View(points, coder, np.arange(len(points)), np.zeros(len(points), np.bool_), (note,))


def _given_weights(table: Table, given: Any) -> Floats:
    """One for each of the Table's columns; NaN where the user gave none."""
    n_columns = table.data.shape[1]
    weights = np.full(n_columns, np.nan)
    if given is None:
        return weights
    names = pd.RangeIndex(n_columns) if issparse(table.data) else table.data.columns
    if not hasattr(given, "items"):
        if np.shape(given) != (n_columns,):
            raise InputError(f"give {n_columns:,} column weights, one a feature, or give a dict")
        given = dict(zip(names, given, strict=True))
    for name, weight in given.items():
        if name not in names:
            raise InputError(f"a weight is given for {name!r}; the features are {listing(names)}")
        weights[names.get_loc(name)] = checked_weight(name, weight)
    if (weights == 0).all():
        raise InputError("every feature has the weight 0")
    return weights


def checked_weight(name: object, weight: Any) -> float:
    if not (isinstance(weight, int | float | np.number) and 0 <= weight < np.inf):
        raise InputError(f"the weight of {name!r} must be a number from 0 up, not {weight!r}")
    return float(weight)


def _most_variable(
    X: Matrix, columns: Any, most: int | None, are_counts: bool
) -> tuple[Any, list[str]]:
    """Variance is taken on the automatic scale: another may leave every column the same."""
    if most is None or whole_number("top_features", most, 1) >= len(columns):
        return columns, []
    sample = spread_of_rows(X)[:, columns]
    scaled = SCALES[_settled("auto", are_counts)](sample, columns)(sample)
    if issparse(scaled):
        variances = (scaled * scaled).mean(axis=0) - scaled.mean(axis=0) ** 2
    else:
        variances = pd.DataFrame(scaled).var().fillna(0).to_numpy()
    kept = np.sort(np.argsort(-variances, kind="stable")[:most])
    return columns[kept], [f"Kept the {most:,} most variable of {len(columns):,} numeric features."]


def _notes(
    table: Table, coding: Coding, data: Any, constant: Any, unrelated: Any, empty_rows: Mask
) -> Iterator[str]:
    words = data.loc[:, word_columns(data)]
    is_ordered = np.array([places_in_order(one) is not None for one in words.dtypes], np.bool_)
    is_ordered &= not coding.plain
    if table.has_names and data.shape[1]:
        yield f"Used {counted(data.shape[1], 'feature')}: {listing(data, 8)}."
    if len(constant):
        yield f"Ignored {counted(len(constant), 'constant column')}: {listing(constant)}."
    if len(unrelated):
        yield (
            f"Left out {listing(unrelated)}: unrelated to the clusters in the other columns. "
            "Give a column a weight to keep it."
        )
    for verb, is_so in (("One-hot coded", ~is_ordered), ("Kept the order of", is_ordered)):
        if len(names := words.columns[is_so]):
            yield f"{verb} {counted(len(names), 'column')}: {listing(names, 3)}."
    if n_missing := int(data.isna().to_numpy()[~empty_rows].sum()):
        how = "by the mean or mode" if coding.plain else "from the most similar rows"
        yield f"Filled {counted(n_missing, 'missing value')} {how}."
    if n_empty := int(empty_rows.sum()):
        yield f"{counted(n_empty, 'row')} had no value at all, and got confidence 0."
