"""Logs of values that may be zero, and whether they suit a column."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import logsumexp

from deapclust._base.arrays import Floats
from deapclust.geometry.mixtures import expectation_maximisation
from deapclust.tables.profile import spread_of_rows
from deapclust.views.settings import SETTINGS


def lift_of(values: Floats) -> float:
    """What is added before logs. Without zeros, it is too small to matter."""
    positive = values[values > 0]
    if not len(positive):
        return 1.0
    if len(positive) == len(values):
        return float(positive.min()) / 1000
    return float(np.quantile(positive, SETTINGS.lift_quantile))


def lift_if_skewed(values: Floats, is_wide: bool) -> float:
    if not len(values) or values.min() < 0 or (skew := _skew(values)) <= SETTINGS.skewed:
        return np.nan
    lift = (
        float(np.quantile(values[values > 0], SETTINGS.wide_lift_quantile))
        if is_wide
        else lift_of(values)
    )
    logs = np.log1p(values / lift)
    if abs(_skew(logs)) >= skew / 2:
        return np.nan
    return lift if _fits_better_as_logs(spread_of_rows(values), lift) else np.nan


def _fits_better_as_logs(values: Floats, lift: float) -> bool:
    """A small, far cluster is skewed too, but a mixture fits it better without logs."""
    of_logs = _log_likelihood(np.log1p(values / lift)) - np.log(values + lift).mean()
    return bool(of_logs > _log_likelihood(values))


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
