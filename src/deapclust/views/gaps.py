"""Filling gaps so that they are no evidence."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust._base.threads import reproducibly
from deapclust.tables.profile import spread_of_rows
from deapclust.views.settings import SETTINGS


def fill_gaps(X: Floats, is_gap: Mask) -> None:
    """In place, from the rows that are most like each where it has values.

    `is_gap` marks the gaps in the columns that X was coded from.
    """
    from sklearn import config_context
    from sklearn.impute import KNNImputer

    if not len(rows := np.flatnonzero(np.isnan(X).any(axis=1))):
        return
    candidates = X[_candidate_rows(is_gap)]
    centre = np.nanmean(candidates, axis=0)  # distances round badly far from 0
    imputer = KNNImputer(n_neighbors=SETTINGS.donors).set_output(transform="default")
    with reproducibly(), config_context(working_memory=64):
        filled = imputer.fit(candidates - centre).transform(X[rows] - centre) + centre
    X[rows] = np.where(np.isnan(X[rows]), filled, X[rows])


def _candidate_rows(is_gap: Mask) -> Ints:
    """The rows that gaps are filled from. Each column has a value in one of them at least."""
    size = np.clip(
        SETTINGS.donor_pairs // max(is_gap.sum(), 1),
        SETTINGS.least_candidates,
        SETTINGS.most_candidates,
    )
    rows = spread_of_rows(np.arange(len(is_gap)), int(size))
    return np.union1d(rows, is_gap.argmin(axis=0))
