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

    Attributes
    ----------
    test : {"Friedman", "Wilcoxon"}
        The test of whether the methods differ at all.
    statistic, p_value : float
        That test's outcome.
    n_datasets : int
        The number of datasets on which every method has a score.
    mean_ranks : Series
        By method, best first. 1 is the best rank, and ties share theirs.
    pairwise : DataFrame
        The p-value for each pair of methods.
    critical_difference : float
        Mean ranks this far apart differ at `alpha`, by Nemenyi's test.
    alpha : float
        The significance level.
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
    """Test whether methods differ, by their ranks within each dataset.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        Datasets with a gap are left out. Scores that agree to ten digits tie.
    maximise : bool, default=True
        Whether a higher score is better.
    alpha : float, default=0.05
        The significance level of the critical difference.

    Returns
    -------
    Comparison
        The mean ranks and the tests' outcomes.

    Examples
    --------
    >>> import pandas as pd
    >>> from deapclust.experiments import compare
    >>> scores = pd.DataFrame({"ga": [7, 8, 6, 9], "pso": [5, 6, 5, 7], "aco": [4, 5, 3, 6]})
    >>> comparison = compare(scores)
    >>> comparison.mean_ranks.to_dict()
    {'ga': 1.0, 'pso': 2.0, 'aco': 3.0}
    >>> comparison.test, round(comparison.p_value, 3)
    ('Friedman', 0.018)
    """
    scores = pd.DataFrame(scores).dropna().map(lambda value: float(f"{value:.{DIGITS}g}"))
    n, k = scores.shape
    if n < 2 or k < 2:
        raise InputError(f"a comparison needs two methods and two datasets, not {k} and {n}")
    ranks = scores.rank(axis=1, ascending=not maximise)
    best_first = np.argsort(ranks.mean().to_numpy(), kind="stable")
    ranks = ranks.iloc[:, best_first]
    if k == 2:
        statistic, p_value = _wilcoxon(scores)
        pairwise = np.where(np.eye(2), 1.0, p_value)
    else:
        import scikit_posthocs  # type: ignore[import-untyped]  # slow, as it imports seaborn

        statistic, p_value = _friedman(ranks)
        pairwise = scikit_posthocs.posthoc_nemenyi_friedman(ranks.to_numpy()).to_numpy()
    standard_error = np.sqrt(k * (k + 1) / (12 * n))
    critical_range = stats.studentized_range.ppf(1 - alpha, k, np.inf)
    return Comparison(
        test="Wilcoxon" if k == 2 else "Friedman",
        statistic=float(statistic),
        p_value=float(p_value),
        n_datasets=n,
        mean_ranks=ranks.mean(),
        pairwise=pd.DataFrame(pairwise, ranks.columns, ranks.columns),
        critical_difference=float(critical_range * standard_error),
        alpha=alpha,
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
