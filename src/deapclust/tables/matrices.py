"""Telling a square matrix of distances or similarities from a table of features."""

from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError

LEAST_ROWS = 3
# Values that were rounded for a file may differ by this share of the largest.
TOLERANCE = 1e-3
# Distances, or squared ones, seldom break the triangle inequality in this share of all triples.
MOST_BROKEN_TRIANGLES = 0.01
_ROWS_TO_JUDGE = 100
_ASK = (
    "Say what it is with --matrix distance, similarity or features. In Python, make it symmetric, "
    "with 0 on the diagonal for distances and the largest value for similarities"
)


def as_matrix(
    frame: pd.DataFrame, row_names: Any, given: str | None = None
) -> tuple[pd.DataFrame, str | None]:
    """The typed frame, and "distance" or "similarity" if it compares its rows with each other.

    A matrix comes back symmetric, with its columns in the order of its rows.
    """
    is_square = frame.shape[0] == frame.shape[1] >= LEAST_ROWS
    if given == "features" or not (is_square and (frame.dtypes == np.float64).all()):
        if given in ("distance", "similarity"):
            raise InputError(f"--matrix needs a square table of numbers, and this is {frame.shape}")
        return frame, None
    rows, columns = pd.Index(row_names).astype(str), frame.columns.astype(str)
    has_same_names = columns.is_unique and set(rows) == set(columns)
    square = frame.iloc[:, columns.get_indexer(rows)] if has_same_names else frame
    values = mirrored(square.to_numpy())
    slack = TOLERANCE * np.nanmax(np.abs(values), initial=0)
    is_symmetric = np.allclose(values, values.T, 0, slack, equal_nan=True) and np.ptp(values) != 0
    if not (given or is_symmetric):
        if has_same_names and not pd.api.types.is_integer_dtype(frame.columns):
            raise InputError(f"its rows and columns have the same names. {_ASK}")
        return frame, None
    if np.isnan(values).any():
        raise InputError("the matrix has gaps, on the diagonal or on both sides of it; fill them")
    values = (values + values.T) / 2
    return pd.DataFrame(values, frame.index, square.columns), given or _kind(values, slack)


def mirrored(square: Floats) -> Floats:
    """One triangle may have been left empty, and so may the diagonal."""
    values = np.where(np.isnan(square), square.T, square)
    if np.isnan(np.diag(values)).all():
        np.fill_diagonal(values, 0)
    return values


def _kind(values: Floats, slack: float) -> str:
    diagonal = np.diag(values)
    if np.abs(diagonal).max() <= slack and values.min() >= -slack and _obeys_triangles(values):
        return "distance"
    # A similarity stands for the squared distances s(i, i) + s(j, j) - 2 s(i, j).
    if (diagonal[:, None] + diagonal - 2 * values).min() >= -4 * slack:
        return "similarity"
    raise InputError(f"it is square and symmetric, as distances and similarities are. {_ASK}")


def _obeys_triangles(values: Floats) -> bool:
    """Affinities with an empty diagonal look like distances, but fail this."""
    step = -(-len(values) // _ROWS_TO_JUDGE)
    lengths = np.sqrt(np.abs(values[::step, ::step]))
    detours = lengths[:, None, :] + lengths[None, :, :]
    is_broken = lengths[:, :, None] > 1.01 * detours
    return bool(is_broken.mean() <= MOST_BROKEN_TRIANGLES)
