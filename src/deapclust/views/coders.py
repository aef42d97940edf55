"""Coding typed columns as a matrix. A coder is fitted once, and treats new rows alike."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Mask, Matrix, row_blocks
from deapclust._base.threads import count_threads, in_threads, reproducibly
from deapclust.tables.profile import (
    CATEGORY,
    FLAG,
    Profile,
    as_values,
    ranges,
    spread_of_rows,
    with_cells,
)
from deapclust.views.discrete import Indicators, discrete_weights, have_blind_gaps
from deapclust.views.scales import SCALES, Scaler
from deapclust.views.settings import SETTINGS
from deapclust.views.steps import Step


@dataclass(frozen=True, eq=False)
class Coder:
    """Scales numbers, one-hot codes words, and weighs both. It holds none of the rows."""

    # For the columns that have no indicators. Their features come first.
    scaler: Scaler
    # One for each column.
    weights: Floats
    # By the column's place.
    indicators: dict[int, Indicators] = field(default_factory=dict)

    def __call__(self, values: Matrix) -> Matrix:
        """The features of `as_values`' matrix, or of a sparse one. Gaps stay gaps."""
        if issparse(values):
            return self._of_sparse(values)
        if not values.shape[1]:
            return np.zeros((len(values), 1))
        if not self.indicators:
            return np.multiply(self.scaler(values), self.weights, order="C")
        numbers = self.scaler(values[:, self._numbers])
        blocks = [np.multiply(numbers, self.weights[self._numbers], order="C")]
        for place, one in self.indicators.items():
            blocks.append(one.table[one.codes(values[:, place])] * self.weights[place])
        return np.hstack(blocks)

    def _of_sparse(self, X: Matrix) -> Matrix:
        """No step changes which cells are stored. Blocks of rows need little memory on the way."""
        cells, weigh = np.empty(X.nnz), Step("multiply", self.weights)

        def code(rows: slice) -> None:
            cells[X.indptr[rows.start] : X.indptr[rows.stop]] = weigh(self.scaler(X[rows])).data

        blocks = list(row_blocks(X))
        list(in_threads(code, blocks, min(count_threads(), len(blocks))))
        return with_cells(X, cells)

    def fenced(self, fences: Floats) -> "Coder":
        """One that takes for gaps the values beyond these, which have a column for each of its."""
        if np.isnan(fences[:, self._numbers]).all():
            return self
        steps = [Step("fence", fences[:, self._numbers]), *self.scaler.steps]
        return replace(self, scaler=replace(self.scaler, steps=steps))

    @property
    def sources(self) -> Ints:
        """For each feature, the column that it comes from."""
        blocks = [np.full(one.table.shape[1], place) for place, one in self.indicators.items()]
        return np.concatenate([self._numbers, *blocks])

    @property
    def _numbers(self) -> Ints:
        return np.delete(np.arange(len(self.weights)), list(self.indicators))


def fit_coder(
    data: pd.DataFrame, profile: Profile, scale: str, given: Floats, plain: bool
) -> Coder:
    """`given` holds the user's weights, or NaN."""
    is_discrete, is_flag = profile.kinds == CATEGORY, profile.kinds == FLAG
    if not plain and scale != "none" and is_flag.sum() <= SETTINGS.most_partners:
        is_discrete |= is_flag
    numbers, scaler = _numbers(data, is_discrete), Scaler([], "")
    if numbers.size and plain:
        fill = Step("fill", np.nanmean(numbers, axis=0))
        scaler = SCALES[scale](fill(numbers), data.columns[~is_discrete])
        scaler = replace(scaler, steps=[fill, *scaler.steps])
    elif numbers.size:
        scaler = SCALES[scale](numbers, data.columns[~is_discrete])
    indicators = {
        place: Indicators.of(data.iloc[:, place], plain)
        for place in np.flatnonzero(is_discrete).tolist()
    }

    weights = np.nan_to_num(given, nan=1)
    if indicators and not plain:
        sample = spread_of_rows(data)
        scaled = scaler(spread_of_rows(numbers))
        weights[is_discrete] = _weigh(as_values(sample), scaled, indicators, given[is_discrete])
    return Coder(scaler, weights, indicators)


def _weigh(
    values: Floats, scaled: Floats, indicators: dict[int, Indicators], given: Floats
) -> Floats:
    """At the weight 1, another word is as far as the range of a usual column of numbers.

    Changes `indicators` where similar rows would fill a gap with a word at random.
    """
    spans = ranges(scaled)
    unit = np.median(spans[spans > 0]) if (spans > 0).any() else 1.0
    codes = [one.codes(values[:, place]) for place, one in indicators.items()]
    for place, each, is_blind in zip(
        indicators, codes, have_blind_gaps(codes, scaled), strict=True
    ):
        if is_blind:
            indicators[place] = indicators[place].with_mean_for_gaps(each)
    found = discrete_weights(list(indicators.values()), codes, scaled / unit)
    return unit * np.where(np.isnan(given), found, given)


def _numbers(data: pd.DataFrame, is_discrete: Mask) -> Floats:
    return as_values(data.loc[:, ~is_discrete] if is_discrete.any() else data)


def embed_matrix(matrix: str, values: Floats) -> tuple[Floats, Coder]:
    """Points whose distances are the matrix's, as nearly as can be; and a coder for new rows.

    New rows hold their distances, or similarities, to the fitted ones.
    """
    from sklearn.preprocessing import KernelCenterer

    to_products = [Step("square", np.array([-0.5]))] if matrix == "distance" else []
    products = Scaler(to_products, "")(values)
    with reproducibly():
        centred = KernelCenterer().set_output(transform="default").fit_transform(products)
        axes = _leading_axes(centred)
        points = np.ascontiguousarray(centred @ axes)
    # Each axis sums to zero, so a row's own mean need not be taken away.
    steps = [*to_products, Step("add", -products.mean(axis=0)), Step("project", axes)]
    return points, Coder(Scaler(steps, ""), np.ones(1))


def _leading_axes(products: Floats) -> Floats:
    n_rows = len(products)
    variances, axes = eigh(
        products, subset_by_index=(max(0, n_rows - SETTINGS.most_dimensions), n_rows - 1)
    )
    kept = np.flatnonzero(variances >= SETTINGS.least_variance * variances[-1])[::-1]
    scaled: Floats = axes[:, kept] / np.sqrt(np.maximum(variances[kept], 1e-300))
    return scaled
