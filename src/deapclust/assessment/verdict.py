"""The one judgement of a result, which the summary and the report both give."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.errors import counted, listing

# A cluster is stable if repeats bring it back with this mean Jaccard index.
STABLE = 0.75
# A row's place is sure if its cluster is stable, and it stays there with this chance.
SURE = 0.8


def are_stable(sizes: Ints, stability: Floats) -> Mask:
    """A row alone comes back whenever it is drawn, which shows nothing.

    Stability is shown to two places, and the words must agree with what is shown.
    """
    return (stability.round(2) >= STABLE) & (sizes > 1)


def verdict_on(labels: Labels, is_clear: bool, stability: Floats, confidence: Floats) -> str:
    samples, k = counted(len(labels), "sample"), len(stability)
    if k == 1:
        finding = "are in one cluster" if is_clear else "show no clear clusters"
        return f"The {samples} {finding}." if len(labels) > 1 else "There is only one sample."
    if 2 * k > len(labels):  # a row alone comes back in every repeat
        return f"The {samples} were split into {k:,} clusters, too many for stability to tell."
    if not is_clear:
        return f"The {samples} were split into {k:,} clusters, but noise would split as well."
    sizes = np.bincount(labels + 1, minlength=k + 1)[1:]
    is_stable = are_stable(sizes, stability)
    n_stable, unstable = int(is_stable.sum()), np.flatnonzero(~is_stable & (sizes > 1)).tolist()
    is_sure = np.append(is_stable, False)[labels] & (confidence >= SURE)
    doubts = f" Doubt {'cluster' if len(unstable) == 1 else 'clusters'} {listing(unstable)}."
    alone = np.flatnonzero(sizes == 1).tolist()
    who = "Cluster {} is a single sample" if len(alone) == 1 else "Clusters {} are single samples"
    return (
        f"The {samples} fall into {k:,} clusters, of which {n_stable:,} "
        f"{'is' if n_stable == 1 else 'are'} stable. "
        f"{100 * is_sure.sum() // len(labels)}% have a sure place in a stable cluster."
        + (doubts if n_stable and unstable else "")
        + (f" {who.format(listing(alone))}." if alone else "")
    )
