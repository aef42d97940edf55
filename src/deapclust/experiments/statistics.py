"""Comparing methods over datasets by their ranks."""

from dataclasses import dataclass
from itertools import count
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError, listing

# Scores that agree to this many digits tie; rounding error must not decide a rank.
DIGITS = 10
# With ties among up to this many pairs, scipy's signed-rank test counts every pattern of signs.
_MOST_PERMUTED = 13
TOO_FEW_RUNS, TOO_FEW_DATASETS = "too few runs", "too few datasets"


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
    control : str
        The method that `against_control` compares the others with.
    against_control : DataFrame
        By method, the `p_value` of its difference in mean rank, `p_holm` after Holm's correction,
        and the `verdict` at `alpha`: "better" than the control, "worse", "no difference", or
        "too few datasets" if even winning on all of them would not count.
    """

    test: str
    statistic: float
    p_value: float
    n_datasets: int
    mean_ranks: pd.Series
    pairwise: pd.DataFrame
    critical_difference: float
    alpha: float
    control: Any
    against_control: pd.DataFrame


def compare(
    scores: pd.DataFrame, maximise: bool = True, alpha: float = 0.05, control: Any = None
) -> Comparison:
    """Test whether methods differ, by their ranks within each dataset.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        Datasets with a gap are left out. Scores that agree to ten digits tie.
    maximise : bool, default=True
        Whether a higher score is better.
    alpha : float, default=0.05
        The significance level of the critical difference and of Holm's test.
    control : str, optional
        The method to test the others against. By default, the first.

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
    check_alpha(alpha)
    scores = pd.DataFrame(scores).dropna().map(_rounded)
    n, k = scores.shape
    if n < 2 or k < 2:
        raise InputError(f"a comparison needs two methods and two datasets, not {k} and {n}")
    control = scores.columns[0] if control is None else control
    if control not in scores:
        raise InputError(f"the control must be one of {listing(scores)}, not {control!r}")
    ranks = rank(scores, maximise)
    best_first = np.argsort(ranks.mean().to_numpy(), kind="stable")
    ranks = ranks.iloc[:, best_first]
    standard_error = np.sqrt(k * (k + 1) / (12 * n))
    critical_range = stats.studentized_range.ppf(1 - alpha, k, np.inf)
    leads = ranks[control].mean() - ranks.mean().drop(control)
    if k == 2:
        ours, theirs = _ours_first(scores, control, maximise)
        leads[:], statistic, p_value = _wilcoxon(ours, theirs)
        pairwise, p_values = np.where(np.eye(2), 1.0, p_value), [p_value]
        least_p = 2 / 2**n
    else:
        import scikit_posthocs  # type: ignore[import-untyped]  # slow, as it imports seaborn

        statistic, p_value = _friedman(ranks)
        pairwise = scikit_posthocs.posthoc_nemenyi_friedman(ranks.to_numpy()).to_numpy()
        p_values = 2 * stats.norm.sf(leads.abs() / (standard_error * np.sqrt(2)))
        least_p = 2 * stats.norm.sf((k - 1) / (standard_error * np.sqrt(2)))
    against_control = _verdicts(leads, p_values, alpha)
    if least_p * (k - 1) >= alpha:
        against_control["verdict"] = TOO_FEW_DATASETS
    return Comparison(
        test="Wilcoxon" if k == 2 else "Friedman",
        statistic=float(statistic),
        p_value=float(p_value),
        n_datasets=n,
        mean_ranks=ranks.mean(),
        pairwise=pd.DataFrame(pairwise, ranks.columns, ranks.columns),
        critical_difference=float(critical_range * standard_error),
        alpha=alpha,
        control=control,
        against_control=against_control,
    )


def compare_runs(
    runs: pd.DataFrame,
    maximise: bool = True,
    alpha: float = 0.05,
    control: Any = None,
    paired: bool = True,
) -> pd.DataFrame:
    """Test each method against a control, on the runs of one dataset.

    Parameters
    ----------
    runs : DataFrame of shape (n_runs, n_methods)
        A method with a gap is left out. Scores that agree to ten digits tie.
    maximise : bool, default=True
        Whether a higher score is better.
    alpha : float, default=0.05
        The significance level, for all the methods together.
    control : str, optional
        By default, the first method.
    paired : bool, default=True
        Whether a row's runs share their problem. Then the test is Wilcoxon's signed-rank test, and
        otherwise Mann and Whitney's.

    Returns
    -------
    DataFrame
        As `Comparison.against_control`. If no outcome could count, the verdict is "too few runs".

    Examples
    --------
    >>> import pandas as pd
    >>> from deapclust.experiments import compare_runs
    >>> runs = pd.DataFrame({"ga": [1, 2, 3, 4, 5, 6], "pso": [2, 4, 6, 8, 10, 12]})
    >>> compare_runs(runs).loc["pso"].to_dict()
    {'p_value': 0.03125, 'p_holm': 0.03125, 'verdict': 'better'}
    """
    check_alpha(alpha)
    runs = pd.DataFrame(runs)
    control = runs.columns[0] if control is None else control
    runs = runs.dropna(axis=1).map(_rounded)
    if control not in runs:
        raise InputError(f"the control must be one of {listing(runs)}, not {control!r}")
    leads, p_values = {}, []
    for name in runs.columns.drop(control):
        ours, theirs = _ours_first(runs[[name, control]], control, maximise)
        if paired:
            leads[name], _, p_value = _wilcoxon(ours, theirs)
        elif (runs[[name, control]] == runs[name].iloc[0]).all(axis=None):
            leads[name], p_value = 0, 1.0
        else:
            wins, p_value = stats.mannwhitneyu(ours, theirs)
            leads[name] = wins - len(ours) ** 2 / 2
        p_values.append(p_value)
    verdicts = _verdicts(pd.Series(leads, dtype=float), p_values, alpha)
    has_enough = len(runs) >= least_needed(len(leads), alpha, paired)
    return verdicts if has_enough else verdicts.assign(verdict=TOO_FEW_RUNS)


def least_needed(n_tests: int, alpha: float, paired: bool = True) -> int:
    """The fewest runs or datasets with which winning them all would count, after Holm."""
    return next(n for n in count(1) if 2 * n_tests / (2**n if paired else comb(2 * n, n)) < alpha)


def rank(scores: pd.DataFrame, maximise: bool) -> pd.DataFrame:
    """Within each row; the best has 1."""
    return scores.map(_rounded).rank(axis=1, ascending=not maximise)


def check_alpha(alpha: object) -> None:
    if not (isinstance(alpha, float) and 0 < alpha < 1):
        raise InputError(f"alpha must lie between 0 and 1, not {alpha!r}")


def _rounded(value: float) -> float:
    return float(f"{value:.{DIGITS}g}")


def _ours_first(pair: pd.DataFrame, control: Any, maximise: bool) -> tuple[Floats, Floats]:
    """The other method's scores and the control's, signed so that higher is better."""
    signed = pair if maximise else -pair
    return signed.drop(columns=control).to_numpy()[:, 0], signed[control].to_numpy()


def _verdicts(leads: pd.Series, p_values: Any, alpha: float) -> pd.DataFrame:
    """By Holm's step-down correction. A lead above 0 is better than the control."""
    p_values = np.asarray(p_values, np.float64)
    order, p_holm = np.argsort(p_values), np.empty(len(p_values))
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    p_holm[order] = np.maximum.accumulate(scaled).clip(max=1)
    verdict = np.where(p_holm < alpha, np.where(leads > 0, "better", "worse"), "no difference")
    return pd.DataFrame({"p_value": p_values, "p_holm": p_holm, "verdict": verdict}, leads.index)


def _friedman(ranks: pd.DataFrame) -> tuple[float, float]:
    """Corrected for ties. If all methods tie everywhere, nothing tells them apart."""
    if (ranks.nunique(axis=1) == 1).all():
        return 0.0, 1.0
    result = stats.friedmanchisquare(*ranks.to_numpy().T)
    return result.statistic, result.pvalue


def _wilcoxon(first: Floats, second: Floats) -> tuple[float, float, float]:
    """The first's lead in signed ranks, the statistic and the p-value. A tie's rank is split."""
    gaps = np.subtract(first, second, out=np.zeros(len(first)), where=first != second)  # inf ties
    differences = np.array([float(f"{gap:.{DIGITS - 2}g}") for gap in gaps])
    ranks, n = np.sign(differences) * stats.rankdata(np.abs(differences)), len(first)
    if n <= _MOST_PERMUTED:  # scipy takes them one at a time, which is too slow for every dataset
        signs = 1 - 2 * (np.arange(2**n)[:, None] >> np.arange(n) & 1)
        p_value = float((abs(signs @ ranks) >= abs(ranks.sum())).mean())
    else:
        p_value = stats.wilcoxon(ranks, zero_method="zsplit").pvalue if ranks.any() else 1.0
    return ranks.sum(), n * (n + 1) / 4 - abs(ranks.sum()) / 2, p_value
