"""Names for arrays. Kernels take one type of each kind, so that each compiles once."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

Labels: TypeAlias = NDArray[np.int32]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
# Floats, or a sparse array of them. scipy has no annotations, so mypy cannot check these.
Matrix: TypeAlias = Any
# Whatever a user may pass for a table or a column: an array, a frame, a dict or lists.
Data: TypeAlias = Any


def sum_by(groups: Ints | Labels, values: Floats | Ints, n_groups: int = 0) -> Floats:
    """The sum of `values` in each group."""
    return np.asarray(np.bincount(groups, values, n_groups), np.float64)


def count_by(groups: Ints | Labels, n_groups: int) -> Ints:
    """As `np.bincount`, which would first copy narrow integers to wide ones."""
    counts = np.zeros(n_groups, np.int64)
    np.add.at(counts, groups, 1)
    return counts


def row_blocks(X: Matrix, most_cells: int = 4_000_000, most_rows: int = 1000) -> Iterator[slice]:
    """Slices of rows that are small enough to work on at once."""
    n_rows, width = X.shape[0], 1 if issparse(X) else max(X.shape[1], 1)
    size = int(np.clip(most_cells // width, 1, most_rows))
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def canonical(X: Matrix) -> Matrix:
    """A sparse copy, with no cell stored twice and no zero. A gap is zero, as most cells are."""
    X = csr_array(X, dtype=np.float64, copy=True)
    X.sum_duplicates()
    X.data[np.isnan(X.data)] = 0
    X.eliminate_zeros()
    return X
