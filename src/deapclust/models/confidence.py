"""From the rule's margins to confidence, on the scale of the training rows'."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from deapclust._base.arrays import Floats, Labels, sum_by

# The chance that a row on the border of two clusters stays.
ON_BORDER = 0.5


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each cluster's mean confidence, and the factor on it at some rising margins."""

    of_cluster: Floats
    margins: Floats
    factors: Floats

    def confidence(self, labels: Labels, margins: Floats) -> Floats:
        found = self.of_cluster[labels] * np.interp(margins, self.margins, self.factors)
        return np.minimum(found, 1)


def fit_calibration(
    labels: Labels, margins: Floats, confidence: Floats, n_clusters: int
) -> Calibration:
    """A row with no value, or in no cluster, has NaN for its margin, and is passed over."""
    counts = ~np.isnan(margins)
    labels, margins, confidence = labels[counts], margins[counts], confidence[counts]
    sizes = np.bincount(labels, minlength=n_clusters)
    of_cluster = sum_by(labels, confidence, n_clusters) / np.maximum(sizes, 1)
    knots, knot_of = np.unique(margins.round(2), return_inverse=True)
    expected = sum_by(knot_of, of_cluster[labels]) + 1e-9
    factors = isotonic_regression(sum_by(knot_of, confidence) / expected, weights=expected).x
    if knots[0] > 0:  # no training row was near a border
        knots, factors = np.append(0, knots), np.append(min(ON_BORDER, factors[0]), factors)
    return Calibration(of_cluster, knots, factors)
