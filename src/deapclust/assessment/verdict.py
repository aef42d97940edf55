"""The one judgement of a result, which the summary and the report both give."""

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust._base.errors import counted, listing
from deapclust.search.repeats import are_stable

# A row comes back if its cluster is stable, and it stays there with this chance.
COMES_BACK = 0.8


def verdict_on(
    labels: Labels,
    is_clear: bool,
    stability: Floats,
    confidence: Floats,
    other_treatments: dict[str, float],
) -> str:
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
    comes_back = np.append(is_stable, False)[labels] & (confidence >= COMES_BACK)
    if not n_stable:
        return f"The {samples} were split into {k:,} clusters, but none comes back in repeats."
    sentences = [
        f"The {samples} fall into {k:,} clusters, of which {n_stable:,} "
        f"{'is' if n_stable == 1 else 'are'} stable.",
        f"In repeats, {100 * comes_back.sum() // len(labels)}% come back in a stable cluster.",
    ]
    if unstable:
        sentences.append(f"Doubt cluster{'s' * (len(unstable) > 1)} {listing(unstable)}.")
    if alone := np.flatnonzero(sizes == 1).tolist():
        who = "Clusters {} are single samples." if alone[1:] else "Cluster {} is a single sample."
        sentences.append(who.format(listing(alone)))
    for how, ari in other_treatments.items():
        sentences.append(f"With {how}, other clusters appear (ARI {ari:z.2f}).")
    return " ".join(sentences)
