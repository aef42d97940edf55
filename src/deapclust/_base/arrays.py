"""Names for arrays. Kernels take one type of each kind, so that each compiles once."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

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
