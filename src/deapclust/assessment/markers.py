"""What distinguishes each cluster, in the user's own columns and units."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, diags_array, issparse

from deapclust._base.arrays import Data, Floats, Ints, Labels, Mask
from deapclust._base.errors import InputError, whole_number
from deapclust._base.progress import reported
from deapclust.assessment import ranking
from deapclust.assessment.ranking import EFFECT, INSIDE, KNOWN, OUTSIDE, SHIFT, compare
from deapclust.tables.blocks import are_tables, join_tables, table_of_each_column
from deapclust.tables.dates import from_seconds
from deapclust.tables.matching import in_order_of, index_of
from deapclust.tables.profile import MOST_NARROW_COLUMNS, are_counts, as_counts, few_of, judged_rows
from deapclust.tables.settings import SETTINGS
from deapclust.tables.table import Table, typed_table

COLUMNS = [
    "cluster",
    "feature",
    "effect",
    "kind",
    "value",
    "inside",
    "outside",
    "statistic",
    "fold_change",
]
# A marker with a smaller effect does not name its cluster.
LEAST_EFFECT = 0.3
_RAISED_FIRST = 2


def find_markers(
    labels: Data, data: Data, top: int | None = None, names: Sequence[Hashable] | None = None
) -> pd.DataFrame:
    """What sets each cluster apart from the other rows.

    There are no p-values: clusters differ in the features that made them, even in noise.

    Parameters
    ----------
    labels : array-like of int
        Each row's cluster. Rows with -1 are ignored.
    data : DataFrame, array or sparse matrix, or a dict of them
        Numbers, words and dates, in their own units. Counts, as of genes, are compared after
        scaling each row to the median total.
    top : int, optional
        Keep this many features for each cluster. By default, all that vary.
    names : sequence, optional
        The names of an array's or a sparse matrix's columns.

    Returns
    -------
    DataFrame
        A row for each `cluster` and `feature`, each cluster's strongest first. Ties go to the
        larger change.

        - `effect`, from -1 to 1, is the rank-biserial correlation: the chance that a row of the
          cluster has a higher value than another row, less the chance of a lower one. For a word
          that is the difference of its shares. Gaps shrink it by the share of rows they fill.
        - `kind` is "number", "word" or "date".
        - `value` is the word that the cluster has most in excess, or else empty.
        - `inside` and `outside` are the `statistic` of the cluster and of the other rows: a word's
          "share"; the "median"; or the "mean", if the medians tie or there are only two values.
        - `fold_change` is the cluster's mean over that of the other rows, for numbers that are
          never negative.
        - `table` is there only if `data` is a dict.

    Examples
    --------
    >>> from deapclust.assessment.markers import find_markers
    >>> X = [[1.0, 7.0], [2.0, 9.0], [8.0, 8.0], [9.0, 6.0]]
    >>> find_markers([0, 0, 1, 1], X, top=1, names=["age", "pay"]).iloc[:, :3]
       cluster feature  effect
    0        0     age    -1.0
    1        1     age     1.0
    """
    top = top if top is None else whole_number("top", top, 1)
    table = measured_table(data, names)
    labels = in_order_of(index_of(table.data if are_tables(data) else data), labels, "labels")
    return listed_markers(labels, table, top)


def listed_markers(labels: Data, table: Table, top: int | None) -> pd.DataFrame:
    """As `find_markers`, of the values as they are."""
    found = rank_markers(labels, table, top)
    listed = found[COLUMNS].copy()
    if table.blocks:
        listed.insert(1, "table", table_of_each_column(table)[found["place"]])
        pairs = zip(listed["feature"], listed["table"], strict=True)
        listed["feature"] = [name.removeprefix(f"{own}:") for name, own in pairs]
    return listed


def measured_table(data: Data, names: Any = None, index: pd.Index | None = None) -> Table:
    """What a Python door was given to describe clusters by, in the order of the `index`."""
    if not are_tables(data):
        return equal_totals(typed_table(in_order_of(index, data, "data"), names))
    table = join_tables(data)
    return equal_totals(replace(table, data=in_order_of(index, table.data, "data")))


def equal_totals(table: Table, holds_counts: bool = False) -> Table:
    """If its numbers are counts, with each row scaled to the median total; or else as it is."""
    if table.blocks:
        own = (range(one.start, one.stop) for one in table.blocks.values())
        parts = [
            equal_totals(replace(table.of_columns(one), blocks={}), holds_counts) for one in own
        ]
        joined = pd.concat([part.data for part in parts], axis=1)
        return replace(table, data=joined, has_equal_totals=any(p.has_equal_totals for p in parts))
    data, numbers = table.data, np.flatnonzero(np.equal(table.kinds, "number"))
    if table.has_equal_totals or not len(numbers):
        return table
    X = data if issparse(data) else data.iloc[:, numbers].to_numpy(np.float64)
    sample = judged_rows(X)
    are_flags = (sample > 1).sum() <= few_of((sample == 1).sum())  # as mutations are
    if are_flags or not (holds_counts or are_counts(sample)):
        return table
    totals = as_counts(X)[1].astype(np.float64)
    usual = np.median(totals[totals > 0])
    scaled = diags_array(usual / np.where(totals > 0, totals, usual)) @ X
    if not issparse(data):
        columns = [pd.DataFrame(scaled, data.index, numbers)]
        columns.append(data.set_axis(range(data.shape[1]), axis=1).drop(columns=numbers))
        scaled = pd.concat(columns, axis=1).sort_index(axis=1).set_axis(data.columns, axis=1)
    return replace(table, data=scaled, has_equal_totals=True)


def rank_markers(
    labels: Data, table: Table, top: int | None, to_name: bool = False
) -> pd.DataFrame:
    """As `find_markers`, of the values as they are, with each feature's `place` and `is_flag`.

    `to_name` a cluster, what it has comes before what it lacks.
    """
    rows, numbers, clusters = clustered_rows(labels, table.data.shape[0])
    sizes = np.bincount(clusters)
    compared = reported(
        "Markers", _compare_columns(table, rows, clusters, sizes), table.data.shape[1]
    )
    found = list(compared) if len(sizes) > 1 else []
    if not found:
        empty = pd.DataFrame(columns=[*COLUMNS, "place", "is_flag"])
        return empty.astype({"cluster": int, "effect": float, "place": int})
    places, columns, words = zip(*found, strict=True)
    figures = np.stack(columns, axis=2)  # figure, cluster, feature
    kinds = np.array(table.kinds, object)[list(places)]
    known = figures[KNOWN]
    known_outside = (known.sum(axis=0) - known) / (len(rows) - sizes[:, None])
    effects = figures[EFFECT] * np.minimum(known / sizes[:, None], known_outside)
    folds, changes = _changes(figures, kinds == "number")
    keys = [-figures[SHIFT].round(9), -changes.round(9), -np.abs(effects).round(12)]
    if to_name:
        order = _raised_first(keys, _are_raised(effects.round(12), changes, sizes))
    else:
        order = np.lexsort(keys)
    if to_name and table.blocks:
        order = _tables_in_turn(order, table_of_each_column(table)[list(places)], effects)
    order = order[:, :top]
    cluster, feature = np.repeat(np.arange(len(sizes)), order.shape[1]), order.ravel()
    is_word = kinds[feature] == "word"
    value = np.full(len(feature), "", object)
    value[is_word] = [words[f][c] for f, c in zip(feature[is_word], cluster[is_word], strict=True)]
    chosen, place = figures[:, cluster, feature], np.array(places)[feature]
    is_mean = chosen[ranking.IS_MEAN] > 0
    parts = {
        "cluster": numbers[cluster],
        "feature": table.feature_names[place],
        "effect": effects[cluster, feature],
        "kind": kinds[feature],
        "value": value,
        "inside": _in_units(chosen[INSIDE], place, table),
        "outside": _in_units(chosen[OUTSIDE], place, table),
        "statistic": np.select([is_word, is_mean], ["share", "mean"], "median"),
        "fold_change": folds[cluster, feature],
        "place": place,
        "is_flag": chosen[ranking.IS_FLAG] > 0,
    }
    return pd.DataFrame(parts)


def _changes(figures: Floats, is_number: Mask) -> tuple[Floats, Floats]:
    """The fold changes, and the size of each change, up or down, in doublings."""
    inside, outside = figures[ranking.MEAN], figures[ranking.OTHERS_MEAN]
    has_fold = is_number & (figures[ranking.LEAST, 0] >= 0)
    is_panel = is_number.sum() > MOST_NARROW_COLUMNS  # so its columns are taken to share a unit
    lift = float(is_panel)  # or a stray count against none would beat any change
    with np.errstate(divide="ignore", invalid="ignore"):
        folds = np.where(has_fold, inside / outside, np.nan)
        changes = np.where(has_fold, np.log2((inside + lift) / (outside + lift)), 0)
    if is_panel:
        levels = np.nan_to_num(np.fmax(inside, outside)).max(axis=0)[is_number]
        has_long_tail = levels.mean() > SETTINGS.long_tail * np.median(levels)
        if not (has_long_tail and 2 * has_fold.sum() > len(levels)):  # they may be logs already
            changes = np.where(is_number, inside - outside, 0)
    return folds, np.abs(changes)


def _are_raised(effects: Floats, changes: Floats, sizes: Ints) -> Mask:
    """By more than the best of so many features would be by chance; or unbeaten, and doubled."""
    by_chance = chance_effect(sizes, sizes.sum()) * np.sqrt(2 * np.log(effects.shape[1]))
    is_best = effects == np.abs(effects).max(axis=1, keepdims=True)
    is_clear = (effects >= by_chance[:, None]) | (is_best & (changes >= 1))
    return np.asarray(is_clear & (effects >= LEAST_EFFECT))


def _raised_first(keys: list[Floats], is_raised: Mask) -> Ints:
    """The best raised features lead. The others go by effect, so that a plain lack still shows."""
    order = np.lexsort([*keys[:-1], ~is_raised, keys[-1]])
    is_raised = np.take_along_axis(is_raised, order, axis=1)
    leads = is_raised & (is_raised.cumsum(axis=1) <= _RAISED_FIRST)
    return np.take_along_axis(order, np.argsort(~leads, axis=1, kind="stable"), axis=1)


def chance_effect(sizes: Ints, n_rows: int) -> Floats:
    """The standard deviation of an effect in noise, for clusters of these sizes."""
    return np.asarray(np.sqrt((n_rows + 1) / (3 * sizes * (n_rows - sizes))))


def naming_markers(markers: pd.DataFrame, most: int, least: float = LEAST_EFFECT) -> list[Any]:
    """Of one cluster's, as ranked `to_name` it: the first few, with the raised ones in front."""
    strong = markers[markers["effect"].abs() >= least].head(most)
    return sorted(strong.itertuples(), key=lambda marker: marker.effect < 0)


def _tables_in_turn(order: Ints, tables: Any, effects: Floats) -> Ints:
    """Each table's strong markers take turns, or those of the widest would name every cluster."""
    turns = np.array([pd.Series(own).groupby(tables[own]).cumcount() for own in order])
    turns[np.abs(np.take_along_axis(effects, order, axis=1)) < 2 * LEAST_EFFECT] = len(tables)
    return np.take_along_axis(order, np.argsort(turns, axis=1, kind="stable"), axis=1)


def clustered_rows(labels: Data, n_rows: int) -> tuple[Ints, Ints, Labels]:
    """The rows that have a cluster, the clusters' numbers, and each row's place among those."""
    labels = np.asarray(labels)
    if labels.shape != (n_rows,):
        raise InputError(f"there are {labels.size:,} labels for {n_rows:,} rows; give one a row")
    if labels.dtype.kind not in "iu":
        raise InputError(f"the labels must be whole numbers, not {labels.dtype}")
    rows = np.flatnonzero(labels >= 0)
    numbers, clusters = np.unique(labels[rows], return_inverse=True)
    return rows, numbers.astype(np.int64), clusters.astype(np.int32)


def _compare_columns(
    table: Table, rows: Ints, clusters: Labels, sizes: Ints
) -> Iterator[tuple[int, Floats, Any]]:
    """For each column that varies: its place, its figures, and each cluster's word or None."""
    if issparse(table.data):
        yield from _compare_sparse(csc_array(table.data[rows]), clusters, sizes)
        return
    ones = np.ones(len(rows), np.int64)
    for place, (_, column) in enumerate(table.data.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            figures, words = _compare_words(column.array[rows], clusters, len(sizes))
        else:
            values = column.to_numpy(np.float64)[rows]
            figures, words = compare(values, clusters, ones, len(sizes)), None
        if figures is not None:
            yield place, figures, words


def _compare_sparse(X: Data, clusters: Labels, sizes: Ints) -> Iterator[tuple[int, Floats, None]]:
    X.sum_duplicates()
    k = len(sizes)
    zeros, each, ones = np.zeros(k), np.arange(k, dtype=np.int32), np.ones(len(clusters), np.int64)
    for place in np.flatnonzero(np.diff(X.indptr)).tolist():
        stored = slice(X.indptr[place], X.indptr[place + 1])
        own = clusters[X.indices[stored]]
        counts = np.concatenate([ones[: len(own)], sizes - np.bincount(own, minlength=k)])
        values = np.concatenate([X.data[stored], zeros])
        if (figures := compare(values, np.concatenate([own, each]), counts, k)) is not None:
            yield place, figures, None


def _compare_words(words: pd.Categorical, clusters: Labels, k: int) -> tuple[Floats | None, Any]:
    """Only the pairs of a cluster and a word that occur are counted: words may be many."""
    codes, clusters = words.codes[words.codes >= 0], clusters[words.codes >= 0]
    totals, known = np.bincount(codes), np.bincount(clusters, minlength=k)
    if np.count_nonzero(totals) < 2:
        return None, None
    pairs, counts = np.unique(clusters.astype(np.int64) * len(totals) + codes, return_counts=True)
    cluster, word = np.divmod(pairs, len(totals))
    inside = counts / known[cluster]
    rest = len(codes) - known[cluster]
    outside = np.divide(totals[word] - counts, rest, np.full(len(rest), np.nan), where=rest > 0)
    excess = np.nan_to_num(inside - outside)
    order = np.lexsort((-inside, -excess.round(12), cluster))
    present, firsts = np.unique(cluster[order], return_index=True)
    best = order[firsts]
    figures, chosen = np.zeros((ranking.N_FIGURES, k)), np.full(k, "", object)
    figures[KNOWN] = known
    figures[[INSIDE, OUTSIDE]] = np.nan
    figures[INSIDE, present], figures[OUTSIDE, present] = inside[best], outside[best]
    figures[EFFECT, present] = excess[best]
    share = totals[word[best]] / len(codes)
    figures[SHIFT, present] = excess[best] / (2 * share * (1 - share))  # as for a 0/1 column
    chosen[present] = words.categories[word[best]]
    return figures, chosen


def _in_units(values: Floats, places: Ints, table: Table) -> Any:
    """Floats, unless some are dates."""
    dates = table.date_columns
    if not np.isin(places, list(dates)).any():
        return values
    shown = values.astype(object)
    for place, is_span in dates.items():
        shown[places == place] = list(from_seconds(values[places == place], is_span))
    return pd.Series(shown, dtype=object)
