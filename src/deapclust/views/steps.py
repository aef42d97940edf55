"""The steps that scale columns of numbers. Each is a name and an array, so it can be saved."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from deapclust._base.arrays import Floats, Matrix
from deapclust._base.threads import reproducibly
from deapclust.tables.profile import as_counts, with_cells
from deapclust.tables.strays import are_outside


@dataclass(frozen=True, eq=False)
class Step:
    """The function of that name in `STEPS`, with what was learnt for it. It leaves X alone."""

    name: str
    values: Floats
    # The first column and the end, if it is for one of several tables.
    span: tuple[int, int] | None = None

    def __call__(self, X: Matrix) -> Matrix:
        if self.span is None:
            return STEPS[self.name](self.values, X)
        X = X.copy()
        own = X[:, slice(*self.span)]
        if (is_present := ~np.isnan(own).all(axis=1)).any():
            own[is_present] = STEPS[self.name](self.values, own[is_present])
        return X


def _by_column(operation: Any, values: Floats, X: Matrix) -> Matrix:
    if issparse(X):
        return with_cells(X, operation(X.data, values[X.indices]))
    return operation(X, values)


def _fill(values: Floats, X: Floats) -> Floats:
    return np.where(np.isnan(X), values, X)


def _fence(fences: Floats, X: Floats) -> Floats:
    return np.where(are_outside(fences, X), np.nan, X)


def _equal_totals(total: Floats, X: Matrix) -> Matrix:
    from sklearn.utils.sparsefuncs import inplace_row_scale

    counts, totals = as_counts(X)
    factors = total / np.where(totals > 0, totals, 1)
    if issparse(X):
        inplace_row_scale(counts, factors)
        return counts
    return counts * factors[:, None]


def _standard_rows(_: Floats, X: Floats) -> Floats:
    n_known = np.maximum(np.count_nonzero(~np.isnan(X), axis=1, keepdims=True), 1)
    shifted = X - np.fmin.reduce(X, axis=1, keepdims=True)  # so that a flat row is exactly 0
    offsets = shifted - np.nansum(shifted, axis=1, keepdims=True) / n_known
    spreads = np.sqrt(np.nansum(offsets**2, axis=1, keepdims=True) / n_known)
    standard: Floats = offsets / np.where(spreads > 0, spreads, 1)
    return standard


def _arcsinh(cofactors: Floats, X: Matrix) -> Matrix:
    """`cofactors` are given as `_logs`' lifts are."""
    if issparse(X):
        return with_cells(X, np.arcsinh(X.data / cofactors))
    return np.where(np.isnan(cofactors), X, np.arcsinh(X / cofactors))


def _logs(lifts: Floats, X: Matrix) -> Matrix:
    """Zero stays zero. `lifts` has one value for all columns, or one each, with NaN for no log."""
    if issparse(X):
        return with_cells(X, _logs(lifts, X.data))
    logs = np.maximum(X, 0) / lifts
    np.log1p(logs, out=logs)
    np.copyto(logs, X, where=np.isnan(lifts))
    return logs


def _tf_idf(rarity: Floats, X: Matrix) -> Matrix:
    from sklearn.preprocessing import normalize

    counts = X if issparse(X) else np.fmax(X, 0)  # a gap counts as none
    return normalize(_by_column(np.multiply, rarity, _logs(np.ones(1), counts)), copy=False)


def _rank(quantiles: Floats, X: Matrix) -> Matrix:
    """`quantiles` has a column for each of X's, at even levels from 0 to 1."""
    if not issparse(X):
        return np.column_stack(list(map(_rank_column, quantiles.T, X.T)))
    ranked = csc_array(X, copy=True)
    for column in np.flatnonzero(np.diff(ranked.indptr)):
        cells = slice(*ranked.indptr[column : column + 2])
        ranked.data[cells] = _rank_column(quantiles[:, column], ranked.data[cells])
    return csr_array(ranked)


def _rank_column(quantiles: Floats, values: Floats) -> Floats:
    """A value that several quantiles share takes their middle level, unless it is an extreme."""
    levels = np.linspace(0, 1, len(quantiles))
    highest = np.interp(values, quantiles, levels)
    lowest = -np.interp(-values, -quantiles[::-1], -levels[::-1])
    ranks: Floats = (highest + lowest) / 2
    ranks[values == quantiles[-1]] = 1
    ranks[values == quantiles[0]] = 0
    ranks[np.isnan(values)] = np.nan
    return ranks


def _square(factor: Floats, X: Floats) -> Floats:
    return X**2 * factor


def _project(axes: Floats, X: Floats) -> Floats:
    with reproducibly():
        return X @ axes


STEPS: dict[str, Callable[[Floats, Matrix], Matrix]] = {
    "add": partial(_by_column, np.add),
    "multiply": partial(_by_column, np.multiply),
    "divide": partial(_by_column, np.divide),
    "fill": _fill,
    "fence": _fence,
    "totals": _equal_totals,
    "rows": _standard_rows,
    "arcsinh": _arcsinh,
    "log": _logs,
    "tf_idf": _tf_idf,
    "rank": _rank,
    "square": _square,
    "project": _project,
}
