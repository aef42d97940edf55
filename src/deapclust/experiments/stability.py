"""The ensemble paper's stability: how far a score moves when the class proportions change."""

from typing import Any

import numpy as np

from deapclust._base.arrays import Ints
from deapclust._base.errors import InputError
from deapclust.tables.encoding import encode_classes

# The chance that a class is left out of a resample.
ABSENCE = 0.25
_MOST_DRAWS = 1000


def stability(scores: Any) -> float:
    """The mean absolute deviation of the scores on some resamples. Lower is more stable.

    Parameters
    ----------
    scores : array-like of float

    Returns
    -------
    float
    """
    scores = np.asarray(scores, np.float64)
    return float(np.abs(scores - scores.mean()).mean())


def resample_classes(X: Any, truth: Any, n_clusters: int, rng: np.random.Generator) -> Ints:
    """As many rows as X has, drawn with replacement under random class proportions, some zero.

    A draw with one class, or fewer distinct rows than `n_clusters`, is made again.

    Parameters
    ----------
    X : array-like
    truth : array-like
        Each row's class.
    n_clusters : int
    rng : Generator

    Returns
    -------
    ndarray of int
        The places of the drawn rows.
    """
    classes = encode_classes(truth, len(X))
    known = np.flatnonzero(classes >= 0)
    sizes = np.bincount(classes[known])
    identity = np.unique(np.asarray(X), axis=0, return_inverse=True)[1].ravel()
    for _ in range(_MOST_DRAWS):
        shares = rng.exponential(size=len(sizes)) * (rng.random(len(sizes)) >= ABSENCE)
        if shares.any():
            odds = (shares / sizes)[classes[known]]
            rows = rng.choice(known, len(X), p=odds / odds.sum())
            if len(set(classes[rows])) > 1 and len(set(identity[rows])) >= n_clusters:
                return rows
    raise InputError(f"no resample has two classes and {n_clusters} distinct rows")
