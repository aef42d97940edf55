"""Whether a clustering only repeats one or two of the table's columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from deapclust._base.arrays import Labels
from deapclust._base.errors import listing
from deapclust.assessment.settings import SETTINGS
from deapclust.tables.profile import spread_of_rows
from deapclust.views.view import View


def dominance_notes(data: pd.DataFrame, view: View, labels: Labels) -> Iterator[str]:
    if view.profile is None or not 2 < len(view.inputs) <= SETTINGS.most_dominated_columns:
        return
    sample, labels = spread_of_rows(data).iloc[:, view.inputs], spread_of_rows(labels)
    shares = np.array([_explained(column, labels) for _, column in sample.items()])
    repeated = sample.loc[:, shares > SETTINGS.little]
    # Two columns of measurements may well hold real clusters between them.
    most = 2 if view.profile.has_few_values[shares > SETTINGS.little].any() else 1
    if repeated.shape[1] <= most and shares.max() > SETTINGS.much:
        yield (
            f"The clusters only repeat {listing(repeated)}, and hardly differ in any other column. "
            f"Drop {'it' if repeated.shape[1] == 1 else 'them'} to see what else there is."
        )


def _explained(column: pd.Series, labels: Labels) -> float:
    """The share of the variance that lies between the clusters, less its value by chance."""
    known = column.notna().to_numpy()
    values, groups = column[known], np.unique(labels[known], return_inverse=True)[1]
    sizes = np.bincount(groups)
    if len(values) <= len(sizes):
        return 0.0
    if isinstance(column.dtype, pd.CategoricalDtype):  # the variance of its indicators
        counts = pd.crosstab(groups, values.cat.codes.to_numpy()).to_numpy()
        within = len(values) - (counts**2 / sizes[:, None]).sum()
        total = len(values) - (counts.sum(axis=0) ** 2).sum() / len(values)
    else:
        offsets = values.to_numpy() - values.mean()
        total = (offsets**2).sum()
        within = total - (np.bincount(groups, offsets) ** 2 / sizes).sum()
    return (
        float(1 - within / total * (len(values) - 1) / (len(values) - len(sizes))) if total else 0.0
    )
