"""Comparing methods over datasets by their ranks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from deapclust._base.errors import InputError

# Scores that agree to this many digits tie; rounding error must not decide a rank.
DIGITS = 10


@dataclass(frozen=True, eq=False)
class Comparison:
    """Friedman's test with Nemenyi's for three methods or more; Wilcoxon's for two.

    Attributes:
        mean_ranks: best first; 1 is the best rank, and ties share theirs.
        pairwise: the p-value for each pair of methods.
        critical_difference: mean ranks this far apart differ at `alpha`, by Nemenyi's test.
    """

    test: str
    statistic: float
    p_value: float
    n_datasets: int
    mean_ranks: pd.Series
    pairwise: pd.DataFrame
    critical_difference: float
    alpha: float


def compare(scores: pd.DataFrame, maximise: bool = True, alpha: float = 0.05) -> Comparison:
    """Compare the columns (methods) of `scores` over its rows (datasets) that have no gap."""
    scores = pd.DataFrame(scores).dropna().map(lambda value: float(f"{value:.{DIGITS}g}"))
    n, k = scores.shape
    if n < 2 or k < 2:
        raise InputError(f"a comparison needs two methods and two datasets, not {k} and {n}")
    ranks = scores.rank(axis=1, ascending=not maximise)
    mean_ranks = ranks.mean().sort_values(kind="stable")
    error = np.sqrt(k * (k + 1) / (12 * n))
    gaps = np.abs(mean_ranks.to_numpy()[:, None] - mean_ranks.to_numpy())
    if k == 2:
        test, (statistic, p_value) = "Wilcoxon", _wilcoxon(scores)
        pairwise = np.where(np.eye(2), 1.0, p_value)
    else:
        test, (statistic, p_value) = "Friedman", _friedman(ranks)
        pairwise = stats.studentized_range.sf(gaps / error, k, np.inf)
    return Comparison(
        test,
        float(statistic),
        float(p_value),
        n,
        mean_ranks,
        pd.DataFrame(pairwise, mean_ranks.index, mean_ranks.index),
        float(stats.studentized_range.ppf(1 - alpha, k, np.inf) * error),
        alpha,
    )


def _friedman(ranks: pd.DataFrame) -> tuple[float, float]:
    """Corrected for ties. If all methods tie everywhere, nothing tells them apart."""
    if (ranks.nunique(axis=1) == 1).all():
        return 0.0, 1.0
    result = stats.friedmanchisquare(*ranks.to_numpy().T)
    return result.statistic, result.pvalue


def _wilcoxon(scores: pd.DataFrame) -> tuple[float, float]:
    """A tie's rank is split between the two methods."""
    first, second = scores.to_numpy().T
    differences = np.array([float(f"{gap:.{DIGITS - 2}g}") for gap in first - second])
    if not differences.any():
        return len(first) * (len(first) + 1) / 4, 1.0
    result = stats.wilcoxon(differences, zero_method="zsplit")
    return result.statistic, result.pvalue
