"""How columns of numbers, dense or sparse, are put on one footing. Gaps stay gaps."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import issparse
from scipy.special import logsumexp

from deapclust._base.arrays import Floats, Mask, Matrix, count_by
from deapclust._base.errors import InputError, counted, listing
from deapclust.geometry.mixtures import expectation_maximisation
from deapclust.tables.profile import MOST_NARROW_COLUMNS, as_counts, few_of, ranges, spread_of_rows
from deapclust.views.discrete import as_bins, associations
from deapclust.views.settings import SETTINGS
from deapclust.views.steps import Step


@dataclass(frozen=True)
class Scaler:
    """Some steps, and what the user is told of them."""

    steps: Sequence[Step]
    note: str

    def __call__(self, X: Matrix) -> Matrix:
        for step in self.steps:
            X = step(X)
        return X


def fit_auto(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    # Many columns of like ranges, or a great many, are of one kind, so they are judged together.
    are_many = issparse(X) or X.shape[1] > SETTINGS.most_partners
    is_wide = are_many or (_is_wide(X) and _share_a_unit(X))
    sample = spread_of_rows(X)
    if not is_wide and (is_noise := _are_faint_noise(sample)).any():
        others = fit_auto(X[:, ~is_noise], np.array(names, object)[~is_noise].tolist())
        if not others.steps:
            return others
    found = [_straightener(values, is_wide) for values in _groups(sample, is_wide)]
    steps, said = [], ""
    for name, what in (("log", "logs"), ("arcsinh", "arcsinh")):
        units = np.array([one.values[0] if one and one.name == name else np.nan for one in found])
        if (is_taken := ~np.isnan(units)).any():
            steps.append(Step(name, units))
            X = steps[-1](X)
            columns = "" if is_wide else listing(np.array(names, object)[is_taken], 3)
            said += f"Took {what} of {columns or 'the skewed values'}. "
    if all(found) == any(found) and _share_a_unit(X):
        return Scaler(steps, f"{said}The numbers have like ranges, so their spreads were kept.")
    note = f"{said}The numbers have unlike ranges, so each column was scaled to [0, 1]."
    return Scaler([*steps, *fit_minmax(X, names).steps], note)


def fit_counts(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    """Equal totals, logs, more weight for what few rows hold, and equal lengths."""
    sample, totals = as_counts(spread_of_rows(X))
    positive = sample.data[sample.data > 0] if issparse(X) else sample[sample > 0]
    if issparse(X):
        n_holding = count_by(X.indices, X.shape[1]) - count_by(X.indices[X.data <= 0], X.shape[1])
    else:
        n_holding = (X > 0).sum(axis=0)
    if np.count_nonzero((X.data if issparse(X) else X) < 0) > few_of(int(n_holding.sum())):
        _refuse_negatives(X, names, "the scale 'counts'")
    # In units of a low count, below which the logs are nearly linear.
    total = max(np.median(totals) / _low_value(positive), 1)
    rarity = np.log((1 + X.shape[0]) / np.maximum(n_holding, 1))
    # Among flags, such as mutations, it is the common ones that make groups.
    are_flags = np.count_nonzero(positive != 1) <= few_of(len(positive))
    weights = np.ones(len(rarity)) if are_flags else np.hypot(1, rarity)
    last = "and took logs" if are_flags else "took logs, and used tf-idf"
    return Scaler(
        [Step("totals", np.array([total])), Step("tf_idf", weights)],
        f"Took the numbers for counts: made the rows' totals equal, {last}.",
    )


def fit_rows(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    if issparse(X):
        raise InputError("the scale 'rows' would fill a sparse matrix; use 'counts'")
    return Scaler([Step("rows", np.ones(1))], "Scaled each row to mean 0 and variance 1.")


def fit_minmax(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    spans = abs(X).max(axis=0).toarray().ravel() if issparse(X) else ranges(X)
    factors = 1 / np.where(spans > 10 * np.finfo(float).eps, spans, 1)  # the rest is rounding
    steps = [Step("multiply", factors)]
    if not issparse(X):
        steps.append(Step("add", -np.fmin.reduce(X) * factors))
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
    ranks = QuantileTransformer(n_quantiles=sample.shape[0], subsample=10**5)
    step = Step("rank", ranks.fit(sample).quantiles_)
    return Scaler([step], "Replaced each feature by its ranks, from 0 to 1.")


def fit_none(X: Matrix, names: Sequence[Hashable]) -> Scaler:
    return Scaler([], "Used the features unscaled.")


def _is_wide(X: Matrix) -> bool:
    return bool(issparse(X) or X.shape[1] > MOST_NARROW_COLUMNS)


def _groups(X: Matrix, pooled: bool) -> list[Floats]:
    """The values of each column, or of all as one. Of a sparse matrix, one zero stands for all."""
    if issparse(X):
        return [np.append(X.data, 0)]
    return [values[~np.isnan(values)] for values in ([X.ravel()] if pooled else X.T)]


def _are_faint_noise(X: Floats) -> Mask:
    """Narrow columns with no sign of groups. They say nothing of the others' units."""
    spans = ranges(X)
    is_faint: Mask = SETTINGS.same_unit * spans < spans.max()
    if not is_faint.any():
        return is_faint
    _, links = associations([as_bins(values) for values in X.T])
    has_groups = links.any(axis=1) | np.array([_has_valley(one) for one in _groups(X, False)])
    others_suffice = np.count_nonzero(~is_faint) > 1 or has_groups[~is_faint].any()
    is_noise: Mask = is_faint & ~has_groups & others_suffice
    return is_noise


def _has_valley(values: Floats) -> bool:
    """Whether a bin has clearly fewer values than some bin on each side. Zero may mean none."""
    others = values[values != 0]
    counts = np.histogram(others if len(np.unique(others)) > 1 else values)[0]
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    # The root of a count has a deviation of a half.
    return bool((np.sqrt(peaks) - np.sqrt(counts) > 2).any())


def _share_a_unit(X: Matrix) -> bool:
    """By the columns' ranges; or, since a far cluster stretches those, by their densest parts."""
    spans = ranges(X)
    if are_alike(spans[spans > 0]):
        return True
    if issparse(X):
        return False
    widths = np.array([_densest_quarter(values) for values in _groups(spread_of_rows(X), False)])
    return bool(widths.min() > 0) and are_alike(widths)


def are_alike(widths: Floats) -> bool:
    if not len(widths):
        return True
    narrow = np.quantile(widths, 0.25, method="lower")
    return bool(widths.max() <= SETTINGS.same_unit * np.sqrt(len(widths)) * narrow)


def _densest_quarter(values: Floats) -> float:
    """The width of the shortest interval that holds a quarter of the values."""
    ordered, size = np.sort(values), len(values) // 4
    return float((ordered[size:] - ordered[:-size]).min()) if size else 0.0


def _refuse_negatives(X: Matrix, names: Sequence[Hashable], what: str) -> None:
    if (is_negative := np.asarray((X < 0).sum(axis=0)).ravel() > 0).any():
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
    "counts": fit_counts,
    "rows": fit_rows,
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


def _low_value(positive: Floats) -> float:
    return float(np.quantile(positive, SETTINGS.wide_lift_quantile)) if len(positive) else 1.0


def _straightener(values: Floats, is_wide: bool) -> Step | None:
    """Logs, or arcsinh if more than a few values are negative, where that suits skewed values."""
    if not len(values) or (skew := _skew(values)) <= SETTINGS.skewed or values.max() <= 0:
        return None
    negative, sample = values[values < 0], spread_of_rows(values)
    if len(negative) > (few := few_of(len(values))):
        if few and _skew(np.partition(values, -few)[:-few]) <= SETTINGS.skewed:
            return None  # a few high values make no tail
        unit = -SETTINGS.cofactor * float(np.median(negative))
        step, widths = Step("arcsinh", np.array([unit])), np.hypot(sample, unit)
    else:
        unit = _low_value(values[values > 0]) if is_wide else lift_of(values)
        step, widths = Step("log", np.array([unit])), np.maximum(sample, 0) + unit
    is_straighter = abs(_skew(step(values))) < skew / 2
    least = SETTINGS.least_gain if step.name == "arcsinh" else 0
    return step if is_straighter and _gain(sample, step(sample), widths) > least else None


def _gain(values: Floats, straightened: Floats, widths: Floats) -> float:
    """In a mixture's log-likelihood. A small, far cluster is skewed too, but gains nothing.

    `widths` tell how much of the values' line a unit of the straightened one covers, at each.
    """
    each = _log_likelihood(straightened) - np.log(widths).mean() - _log_likelihood(values)
    return float(each * len(values))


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
