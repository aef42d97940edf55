"""What distinguishes each cluster, in the user's own columns and units."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, issparse

from deapclust._base.arrays import Data, Floats, Ints, Labels
from deapclust._base.errors import InputError, whole_number
from deapclust.assessment.ranking import EFFECT, INSIDE, IS_MEAN, KNOWN, OUTSIDE, SHIFT, compare
from deapclust.tables.dates import from_seconds
from deapclust.tables.matching import in_order_of, index_of
from deapclust.tables.table import Table, typed_table

COLUMNS = ["cluster", "feature", "effect", "kind", "value", "inside", "outside", "statistic"]


def find_markers(
    labels: Data, data: Data, top: int | None = None, names: Sequence[Hashable] | None = None
) -> pd.DataFrame:
    """What sets each cluster apart from the other rows.

    There are no p-values: clusters differ in the features that made them, even in noise.

    Parameters
    ----------
    labels : array-like of int
        Each row's cluster. Rows with -1 are ignored.
    data : DataFrame, array or sparse matrix
        Numbers, words and dates, in their own units.
    top : int, optional
        Keep this many features for each cluster. By default, all that vary.
    names : sequence, optional
        The names of an array's or a sparse matrix's columns.

    Returns
    -------
    DataFrame
        A row for each `cluster` and `feature`, each cluster's strongest first.

        - `effect`, from -1 to 1, is the rank-biserial correlation: the chance that a row of the
          cluster has a higher value than another row, less the chance of a lower one. For a word
          that is the difference of its shares. Gaps shrink it by the share of rows they fill.
        - `kind` is "number", "word" or "date".
        - `value` is the word that the cluster has most in excess, or else empty.
        - `inside` and `outside` are the `statistic` of the cluster and of the other rows: a word's
          "share"; the "median"; or the "mean", if the medians tie or there are only two values.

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
    table = typed_table(data, names)
    labels = in_order_of(index_of(data), labels, "labels")
    rows, numbers, clusters = clustered_rows(labels, table.data.shape[0])
    sizes = np.bincount(clusters)
    found = list(_compare_columns(table, rows, clusters, sizes)) if len(sizes) > 1 else []
    if not found:
        return pd.DataFrame(columns=COLUMNS).astype({"cluster": int, "effect": float})
    places, columns, words = zip(*found, strict=True)
    figures = np.stack(columns, axis=2)  # figure, cluster, feature
    known = figures[KNOWN]
    known_outside = (known.sum(axis=0) - known) / (len(rows) - sizes[:, None])
    effects = figures[EFFECT] * np.minimum(known / sizes[:, None], known_outside)
    # Of two features that both set a cluster wholly apart, the one with the wider gap leads.
    order = np.lexsort((-figures[SHIFT].round(9), -np.abs(effects).round(12)))[:, :top]
    cluster, feature = np.repeat(np.arange(len(sizes)), order.shape[1]), order.ravel()
    kinds = np.array(table.kinds, object)[list(places)][feature]
    is_word = kinds == "word"
    value = np.full(len(feature), "", object)
    value[is_word] = [words[f][c] for f, c in zip(feature[is_word], cluster[is_word], strict=True)]
    chosen = figures[:, cluster, feature]
    place = np.array(places)[feature]
    statistic = np.select([is_word, chosen[IS_MEAN] > 0], ["share", "mean"], "median")
    inside, outside = (_in_units(chosen[side], place, table) for side in (INSIDE, OUTSIDE))
    parts = [numbers[cluster], table.feature_names[place], effects[cluster, feature], kinds, value]
    return pd.DataFrame(dict(zip(COLUMNS, [*parts, inside, outside, statistic], strict=True)))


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
    figures, chosen = np.zeros((IS_MEAN + 1, k)), np.full(k, "", object)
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
