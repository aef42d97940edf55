"""How columns of numbers, dense or sparse, are put on one footing. Gaps stay gaps."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import issparse
from scipy.special import logsumexp

from deapclust._base.arrays import Floats, Mask, Matrix
from deapclust._base.errors import InputError, counted, listing
from deapclust.geometry.mixtures import expectation_maximisation
from deapclust.tables.profile import MOST_NARROW_COLUMNS, ranges, spread_of_rows
from deapclust.views.settings import SETTINGS
from deapclust.views.steps import Step

# What "auto" becomes for sparse counts.
COUNTS = "counts"


@dataclass(frozen=True)
class Scaler:
    """Some steps, and what the user is told of them."""

    steps: Sequence[Step]
    note: str

    def __call__(self, X: Matrix) -> Matrix:
        for step in self.steps:
            X = step(X)
        return X


def fit_scaler(scale: str, X: Matrix, names: Sequence[Hashable]) -> Scaler:
    return _fit_tf_idf(X) if scale == COUNTS else SCALES[scale](X, names)


def fit_auto(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    sample, is_wide = spread_of_rows(X), _is_wide(X)
    # Many columns are measurements of one kind, so they are judged together.
    lifts = np.array([lift_if_skewed(values, is_wide) for values in _groups(sample, is_wide)])
    lifts[_has_negatives(X).any() if is_wide else _has_negatives(X)] = np.nan
    steps: list[Step] = []
    said = "The"
    if (is_logged := ~np.isnan(lifts)).any():
        steps.append(Step("log", lifts))
        X = steps[0](X)
        which = "the skewed values" if is_wide else listing(np.array(names, object)[is_logged], 3)
        said = f"Took logs of {which}. The"
    if is_logged.all() == is_logged.any() and _share_a_unit(X):
        return Scaler(steps, f"{said} numbers have like ranges, so their spreads were kept.")
    scaler = fit_minmax(X, names)
    note = f"{said} numbers have unlike ranges, so each column was scaled to [0, 1]."
    return Scaler([*steps, *scaler.steps], note)


def fit_minmax(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler

    if issparse(X):
        steps = [Step("multiply", 1 / MaxAbsScaler().fit(X).scale_)]
    else:
        found = MinMaxScaler().fit(X)
        steps = [Step("multiply", found.scale_), Step("add", found.min_)]
    return Scaler(steps, "Scaled the features to [0, 1].")


def fit_standard(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    from sklearn.preprocessing import StandardScaler

    found = StandardScaler(with_mean=not issparse(X)).fit(X)
    if issparse(X):
        steps = [Step("multiply", 1 / found.scale_)]
    else:
        steps = [Step("add", -found.mean_), Step("divide", found.scale_)]
    return Scaler(steps, "Scaled the features to variance 1.")


def fit_log(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    _refuse_negatives(X, names, "the scale 'log'")
    lifts = np.array([lift_of(values) for values in _groups(spread_of_rows(X), _is_wide(X))])
    return Scaler([Step("log", lifts)], "Took logs of the features.")


def fit_rank(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    from sklearn.preprocessing import QuantileTransformer

    if issparse(X):
        _refuse_negatives(X, names, "in a sparse matrix, the scale 'rank'")
    sample = spread_of_rows(X)
    ranks = QuantileTransformer(
        n_quantiles=min(SETTINGS.ranks_kept, sample.shape[0]), subsample=10**5
    )
    step = Step("rank", ranks.fit(sample).quantiles_)
    return Scaler([step], "Replaced each feature by its ranks, from 0 to 1.")


def fit_none(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    return Scaler([], "Used the features unscaled.")


def _fit_tf_idf(X: Matrix) -> Scaler:
    n_holding = np.asarray((X > 0).sum(axis=0)).ravel()
    rarity = np.log((1 + X.shape[0]) / np.maximum(n_holding, 1))
    return Scaler([Step("tf_idf", rarity)], "Weighted the counts by tf-idf.")


def _is_wide(X: Matrix) -> bool:
    return bool(issparse(X) or X.shape[1] > MOST_NARROW_COLUMNS)


def _groups(X: Matrix, pooled: bool) -> list[Floats]:
    """The values of each column, or of all as one. Of a sparse matrix, one zero stands for all."""
    if issparse(X):
        return [np.append(X.data, 0)]
    return [values[~np.isnan(values)] for values in ([X.ravel()] if pooled else X.T)]


def _share_a_unit(X: Matrix) -> bool:
    """By the columns' ranges; or, since a far cluster stretches those, by their densest parts."""
    spans = ranges(X)
    if _are_alike(spans[spans > 0]):
        return True
    if issparse(X):
        return False
    widths = np.array([_densest_quarter(values) for values in _groups(spread_of_rows(X), False)])
    return bool(widths.min() > 0) and _are_alike(widths)


def _are_alike(widths: Floats) -> bool:
    if not len(widths):
        return True
    narrow = np.quantile(widths, 0.25, method="lower")
    return bool(widths.max() <= SETTINGS.same_unit * np.sqrt(len(widths)) * narrow)


def _densest_quarter(values: Floats) -> float:
    """The width of the shortest interval that holds a quarter of the values."""
    ordered, size = np.sort(values), len(values) // 4
    return float((ordered[size:] - ordered[:-size]).min()) if size else 0.0


def _has_negatives(X: Matrix) -> Mask:
    return np.asarray((X < 0).sum(axis=0)).ravel() > 0


def _refuse_negatives(X: Matrix, names: Sequence[Hashable], what: str) -> None:
    if (is_negative := _has_negatives(X)).any():
        culprits = listing(np.array(names, object)[is_negative], 3)
        raise InputError(
            f"{what} takes no negative value, but there are some in "
            f"{counted(int(is_negative.sum()), 'column')}: {culprits}; use 'auto'"
        )


SCALES: dict[str, Callable[[Matrix, Sequence[Hashable]], Scaler]] = {
    "auto": fit_auto,
    "minmax": fit_minmax,
    "standard": fit_standard,
    "log": fit_log,
    "rank": fit_rank,
    "none": fit_none,
}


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
