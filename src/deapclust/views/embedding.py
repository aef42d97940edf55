"""Points for the rows of a distance or similarity matrix: classical multidimensional scaling."""

import numpy as np
from scipy.linalg import eigh

from deapclust._base.arrays import Floats
from deapclust._base.threads import reproducibly
from deapclust.views.coders import Coder
from deapclust.views.scales import Scaler
from deapclust.views.settings import SETTINGS
from deapclust.views.steps import Step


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
