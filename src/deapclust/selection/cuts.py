"""How cleanly a partition cuts a graph. A k is good if one more cluster would cut far more."""

import numpy as np

from deapclust._base.arrays import Floats
from deapclust.generation.families import mean_cut

# A wider gap than this counts no more, so that a coarse level does not hide a real finer one.
MOST_GAP = 5.0


def cut_and_modularity(links: Floats) -> tuple[float, float]:
    """From the weight between each two clusters. The cut is their mean conductance."""
    shares = links / links.sum()
    return mean_cut(links), float(np.trace(shares) - (shares.sum(1) ** 2).sum())
