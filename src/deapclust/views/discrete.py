"""Columns of words, and of yes or no: their indicators, and how much each counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, logsumexp

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust._base.threads import reproducibly
from deapclust.geometry.kmeans import quick_kmeans
from deapclust.geometry.mixtures import expectation_maximisation
from deapclust.tables.profile import (
    CATEGORY,
    MOST_NARROW_COLUMNS,
    Profile,
    as_values,
    ranges,
    spread_of_rows,
    word_columns,
)
from deapclust.views.orders import places_in_order
from deapclust.views.settings import SETTINGS

# The rarest words of a column share one indicator beyond this many.
MAX_CATEGORIES = 100


def are_unrelated_words(data: pd.DataFrame) -> bool:
    if not (1 < data.shape[1] <= SETTINGS.most_partners and word_columns(data).all()):
        return False
    _, links = associations([_codes(one, None) for one in as_values(spread_of_rows(data)).T])
    return not links.any()


def as_answers(values: Floats, profile: Profile) -> Ints | None:
    """See View."""
    is_item = profile.has_few_values & (profile.n_values <= SETTINGS.most_words)
    if not max(2, SETTINGS.item_share * len(is_item)) <= is_item.sum() <= SETTINGS.most_items:
        return None
    if show_clusters(spread_of_rows(values)[:, ~is_item & (profile.kinds != CATEGORY)]):
        return None
    return np.column_stack([pd.factorize(column)[0] for column in values.T[is_item]])


def unrelated_columns(data: pd.DataFrame, profile: Profile, with_codes: bool) -> Mask:
    """The words, and codes in numbers, that would only cut across the other columns' clusters."""
    is_word = profile.kinds == CATEGORY
    is_code = profile.n_values <= np.where(profile.steps == 1, SETTINGS.most_codes, 2)
    is_discrete = is_word | (is_code & profile.has_few_values & with_codes)
    if not _are_few(is_discrete.sum(), len(is_discrete)):
        return np.zeros(len(is_word), np.bool_)
    values = as_values(spread_of_rows(data))
    strengths, links = associations(
        [_codes(one, None) if is_word[at] else as_bins(one) for at, one in enumerate(values.T)]
    )
    # Two discrete columns may say one thing twice. It takes a third, or a number, to show more.
    links &= (strengths < SETTINGS.repeating) | ~np.outer(is_discrete, is_discrete)
    is_core = ~is_discrete | (links.sum(axis=1) > 1)
    is_unrelated: Mask = ~is_core & ~links[:, is_core].any(axis=1)
    if not is_unrelated.any() or 2 * is_unrelated.sum() < is_discrete.sum():
        return is_unrelated
    # Where the others show no clusters, these columns are all that there is to go by.
    return is_unrelated & show_clusters(values[:, ~is_discrete])


def _are_few(n_discrete: int, n_columns: int) -> bool:
    """Among many, none can take over, and each may tell too little to show on its own."""
    return 0 < n_discrete <= MOST_NARROW_COLUMNS and n_columns <= SETTINGS.most_partners


def show_clusters(numbers: Floats) -> bool:
    """Whether a mixture fits the three main axes better than one Gaussian cloud does."""
    rng = np.random.default_rng(0)
    scores = [_unrounded(one, rng) for one in numbers.T[ranges(numbers) > 0]]
    if not scores:
        return False
    with reproducibly():
        axes, spreads, _ = np.linalg.svd(np.transpose(scores), full_matrices=False)
        points = np.ascontiguousarray((axes * spreads)[:, :3])
        ridge, fits = np.full(points.shape[1], 0.01), []
        for k in np.minimum([1, 2, 3, 6, 9], len(points)).tolist():
            mixture = expectation_maximisation(points, quick_kmeans(points, k, rng).labels, ridge)
            likelihood = logsumexp(mixture.log_densities(points.T.copy()), axis=0).sum()
            fits.append(likelihood - SETTINGS.parameter_cost * k * comb(len(ridge) + 2, 2))
    return bool(np.argmax(fits))


def _unrounded(values: Floats, rng: np.random.Generator) -> Floats:
    """Standard scores with no heaps: each is spread over its step, and a gap is drawn anew."""
    known = values[~np.isnan(values)]
    values = np.where(np.isnan(values), rng.choice(known, len(values)), values)
    values = (values + np.diff(np.unique(known)).min() * rng.random(len(values))) / np.ptp(known)
    return np.asarray((values - values.mean()) / values.std())


@dataclass(frozen=True)
class Indicators:
    """`table` has a row of features for each value, and a last one for a gap.

    `least` is the lower of two numbers that stand for no and yes.
    """

    table: Floats
    least: float | None

    @classmethod
    def of(cls, column: pd.Series, plain: bool) -> "Indicators":
        least = None if isinstance(column.dtype, pd.CategoricalDtype) else float(column.min())
        codes = _codes(as_values(column.to_frame())[:, 0], least)
        counts = np.bincount(codes[codes >= 0])
        frequent = np.sort(np.argsort(counts, kind="stable")[1 - MAX_CATEGORIES :])
        column_of = np.full(len(counts), len(frequent))
        column_of[frequent] = np.arange(len(frequent))
        table = np.eye(column_of.max() + 1)[column_of]
        table = table[:, 1:] if len(counts) == 2 else table
        # Plain features are one-hot by definition, and their gaps take the mode.
        is_word = least is None and not plain
        if is_word and (places := places_in_order(column.dtype)) is not None:
            table = places[: len(counts), None]
        gap = table[counts.argmax()] if plain else table[0] * np.nan
        return cls(np.vstack([table, gap]), least)

    def with_mean_for_gaps(self, codes: Ints) -> "Indicators":
        counts = np.bincount(codes[codes >= 0], minlength=len(self.table) - 1)
        mean = np.average(self.table[:-1], axis=0, weights=counts)
        return Indicators(np.vstack([self.table[:-1], mean]), self.least)

    def codes(self, values: Floats) -> Ints:
        return _codes(values, self.least)

    def variance(self, codes: Ints) -> float:
        known = self.table[codes[codes >= 0]]
        return float(known.var(axis=0).sum()) if len(known) else 0.0


def _codes(values: Floats, least: float | None) -> Ints:
    codes = values if least is None else values > least + 0.5
    return np.where(np.isnan(values), -1, codes).astype(np.int64)


def discrete_weights(
    indicators: Sequence[Indicators], codes: Sequence[Ints], numbers: Floats
) -> Floats:
    """From 0 to 1, for each discrete column beside `numbers`, whose usual range is 1."""
    of_numbers = pd.DataFrame(numbers).var(ddof=0).fillna(0).to_numpy()
    own = np.array([one.variance(each) for one, each in zip(indicators, codes, strict=True)])
    # A usual column has the variance of the numbers, unless they are few among the columns.
    kinds = [np.maximum(variances, 1e-12) for variances in (of_numbers, own) if len(variances)]
    usual = sum(map(len, kinds)) / sum(len(kind) / np.median(kind) for kind in kinds)
    shares = np.minimum(SETTINGS.most_variance * usual / kinds[-1], 1)
    if numbers.size and _are_few(len(codes), len(codes) + len(of_numbers)):
        if not show_clusters(numbers):  # there is nothing to take over
            return np.ones(len(codes))
        # Beside clusters, a column counts as far as it goes with another, compared with most.
        strengths, _ = associations([*codes, *map(as_bins, numbers.T)])
        strongest = np.maximum(strengths.max(axis=1), 1 / len(numbers))
        shares *= np.minimum(strongest[: len(codes)] / np.median(strongest), 1)
    weights: Floats = np.sqrt(shares)
    return weights


def have_blind_gaps(codes: Sequence[Ints], numbers: Floats) -> Mask:
    """Which discrete columns have gaps that no other column tells anything about."""
    has_gaps: Mask = np.array([each.min() < 0 <= each.max() for each in codes])
    if not (has_gaps.any() and _are_few(len(codes), len(codes) + numbers.shape[1])):
        return np.zeros_like(has_gaps)
    _, links = associations([*codes, *map(as_bins, numbers.T)])
    return has_gaps & ~links[: len(codes)].any(axis=1)


def as_bins(values: Floats) -> Ints:
    """Codes for a column of numbers; -1 for a gap."""
    known = values[~np.isnan(values)]
    edges = np.unique(known)[:-1]
    if len(edges) > SETTINGS.bins:
        edges = np.unique(np.quantile(known, np.arange(1, SETTINGS.bins) / SETTINGS.bins))
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values))


def associations(columns: Sequence[Ints]) -> tuple[Floats, Mask]:
    """For columns of codes: each pair's association, and whether it is beyond chance.

    The association is Cramér's V squared less its value by chance, on the rows that both have.
    """
    chi_square, n_rows, n_levels = _chi_squares(columns)
    freedom = np.maximum(n_levels - 1, 0) * np.maximum(n_levels.T - 1, 0)
    np.fill_diagonal(freedom, 0)
    chi_square[freedom == 0] = 0
    most_a_row = np.maximum(np.minimum(n_levels, n_levels.T) - 1, 1)
    critical = chdtri(np.maximum(freedom, 1), SETTINGS.false_alarm / len(columns))
    # On a few rows no association is beyond chance. A repeat counts all the same.
    critical = np.minimum(critical, SETTINGS.repeating * most_a_row * len(columns[0]))
    return (chi_square - freedom) / np.maximum(most_a_row * n_rows, 1), chi_square > critical


def _chi_squares(columns: Sequence[Ints]) -> tuple[Floats, Floats, Floats]:
    """For each pair: Pearson's statistic, its rows, and the first one's levels on those rows."""
    blocks = [_indicators(codes) for codes in columns]
    widths = [block.shape[1] for block in blocks]
    starts, owner = np.cumsum([0, *widths[:-1]]), np.repeat(np.arange(len(blocks)), widths)

    def by_column(of_levels: Any, axis: int) -> Any:
        return np.add.reduceat(of_levels, starts, axis, np.float64)

    indicators = np.hstack(blocks)
    joint = (indicators.T @ indicators).astype(np.float64)  # whole numbers, so it is exact
    margins = by_column(joint, 1)
    cells = joint**2 / np.maximum(margins[:, owner] * margins[:, owner].T, 1)
    n_rows = by_column(margins, 0)
    return n_rows * (by_column(by_column(cells, 0), 1) - 1), n_rows, by_column(margins > 0, 0)


def _indicators(codes: Ints) -> Any:
    counts = np.bincount(codes + 1, minlength=2)[1:]
    ranks = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), SETTINGS.most_words - 1)
    return (np.append(ranks, -1)[codes][:, None] == np.arange(ranks.max() + 1)).astype(np.float32)
