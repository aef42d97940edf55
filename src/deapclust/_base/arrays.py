"""Names for the array types that kernels take. One type each, so that each compiles once."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Labels: TypeAlias = NDArray[np.int32]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]


def sum_by(groups: Ints | Labels, values: Floats | Ints, n_groups: int = 0) -> Floats:
    """The sum of `values` in each group."""
    return np.asarray(np.bincount(groups, values, n_groups), np.float64)
