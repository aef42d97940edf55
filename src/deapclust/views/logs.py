"""Logs of values that may be zero, and whether they suit a column."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import logsumexp

from deapclust._base.arrays import Floats
from deapclust.geometry.mixtures import expectation_maximisation
from deapclust.tables.profile import spread_of_rows

# Logs are taken of values with more skew than this, if they at least halve it.
SKEWED = 1.0
# Before logs, values with zeros among them are raised by this quantile of the positive ones.
LIFT_QUANTILE = 0.05
# A wide table is always raised, and by more: its low intensities are mostly noise.
WIDE_LIFT_QUANTILE = 0.25


def lift_of(values: Floats) -> float:
    """What is added before logs. Without zeros, it is too small to matter."""
    positive = values[values > 0]
    if not len(positive):
        return 1.0
    if len(positive) == len(values):
        return float(positive.min()) / 1000
    return float(np.quantile(positive, LIFT_QUANTILE))


def lift_if_skewed(values: Floats, is_wide: bool) -> float:
    if not len(values) or values.min() < 0 or (skew := _skew(values)) <= SKEWED:
        return np.nan
    lift = (
        float(np.quantile(values[values > 0], WIDE_LIFT_QUANTILE)) if is_wide else lift_of(values)
    )
    logs = np.log1p(values / lift)
    if abs(_skew(logs)) >= skew / 2:
        return np.nan
    # A small, far cluster is skewed too, but a mixture fits it better without logs.
    values, logs = spread_of_rows(values), spread_of_rows(logs)
    gain = _log_likelihood(logs) - np.log(values + lift).mean() - _log_likelihood(values)
    return lift if gain > 0 else np.nan


def _log_likelihood(values: Floats) -> float:
    """The mean, under a mixture of up to three Gaussians."""
    unit = np.ptp(values) or 1.0
    points = (values[:, None] - values.min()) / unit
    start = np.digitize(points[:, 0], [1 / 3, 2 / 3])
    mixture = expectation_maximisation(points, start, ridge=np.array([1e-7]))
    densities = mixture.log_densities(np.ascontiguousarray(points.T))
    return float(logsumexp(densities, axis=0).mean() - np.log(unit))


def _skew(values: Floats) -> float:
    offsets = values - values.mean()
    offsets /= np.abs(offsets).max() or 1.0
    squares = offsets * offsets
    return float((squares * offsets).mean() / (squares.mean() ** 1.5 or 1.0))


def take_logs(lifts: Floats, X: Any) -> Any:
    """Zero stays zero. `lifts` has one value for all columns, or one each, with NaN for no log."""
    if issparse(X):
        return csr_array((np.log1p(np.maximum(X.data, 0) / lifts), X.indices, X.indptr), X.shape)
    logs = np.maximum(X, 0) / lifts
    np.log1p(logs, out=logs)
    np.copyto(logs, X, where=np.isnan(lifts))
    return logs
