"""The evidence for each k in an ensemble. Its graph links rows that share base clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import entr

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust._base.errors import OnProgress
from deapclust.custom_operators import full_local_search
from deapclust.custom_operators.guidance import quick_consensus
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.sampling import rows_to_judge, sample_for
from deapclust.ensembles.support import vote_share
from deapclust.generation.families import mean_cut
from deapclust.objectives.information import Information
from deapclust.selection.settings import SETTINGS


def scan_labels(
    ensemble: Ensemble, ks: Sequence[int], rng: np.random.Generator, on_progress: OnProgress | None
) -> pd.DataFrame:
    """docs/choosing-k.md defines the columns."""
    _, sample = sample_for(ensemble, ks[-1], rows_to_judge(ensemble), rng)
    weights = _weights(sample)
    with_next = sorted({min(k + step, len(sample)) for k in ks for step in (0, 1)}, reverse=True)
    figures: dict[int, tuple[float, float, bool]] = {}
    genes = np.arange(len(sample), dtype=np.int32)
    for k in with_next:
        if on_progress:
            on_progress("Choosing k", len(figures), len(with_next))
        objective = Information(sample, k)
        if not figures or genes.max() + 1 - k > SETTINGS.most_merges:
            genes = quick_consensus(objective, rng, n_starts=3)
        while genes.max() + 1 > k:
            genes = _merge_closest(sample, genes, weights)
        genes = full_local_search(objective.individual(genes), objective, rng)[0].genes
        cut = mean_cut(_links(sample, genes, weights))
        is_real = _has_only_real_clusters(sample, genes, weights)
        figures[k] = cut, _explained(sample, genes, weights), is_real
    at_k = [figures[min(k, with_next[0])] for k in ks]
    table = pd.DataFrame(at_k, pd.Index(ks, name="k"), ["cut", "explained", "real"])
    next_cut = np.array([figures[min(k + 1, with_next[0])][0] for k in ks])
    table.insert(
        0, "gap", (next_cut + SETTINGS.least_label_cut) / (table["cut"] + SETTINGS.least_label_cut)
    )
    fit = np.log(table["gap"].clip(upper=SETTINGS.most_gap)) + SETTINGS.explained_worth * (
        table["explained"] - 1
    )
    table.insert(0, "fit", fit)
    return table


def _weights(ensemble: Ensemble) -> Floats:
    """The objective's weights. Where those are even, a poor member would blur every gap."""
    reliability, member_of = ensemble.reliability, ensemble.member_of
    rows = sum_by(member_of, ensemble.cluster_sizes)
    trust = sum_by(member_of, reliability.cluster_trust * ensemble.cluster_sizes) / rows.clip(1)
    factors: Floats = (trust / trust.max()) ** (2 * (1 - reliability.dependence))
    return reliability.cluster_weights * factors[member_of]


def _links(ensemble: Ensemble, genes: Labels, weights: Floats) -> Floats:
    """The weight between each two clusters. A base cluster shares out its weight among its rows."""
    table = ensemble.tally(genes, int(genes.max()) + 1).astype(np.float64)
    weights = weights / np.maximum(ensemble.cluster_sizes, 1)
    links: Floats = csr_array(table.T * weights) @ table + 1e-12  # BLAS would round by the threads
    return links


def _merge_closest(ensemble: Ensemble, genes: Labels, weights: Floats) -> Labels:
    links = _links(ensemble, genes, weights)
    closeness = np.triu(links / np.outer(links.sum(axis=0), links.sum(axis=0)), 1)
    kept, merged = np.unravel_index(closeness.argmax(), closeness.shape)
    return np.asarray(np.where(genes == merged, kept, genes - (genes > merged)), np.int32)


def _explained(ensemble: Ensemble, genes: Labels, weights: Floats) -> float:
    """The share of the consensus's entropy that the base clusters explain, more so if finer."""
    mass = weights * ensemble.cluster_sizes
    inside = np.average(_entropy(ensemble.tally(genes, int(genes.max()) + 1)), weights=mass)
    whole = _entropy(sum_by(genes, ensemble.counts))
    return float((1 - inside / whole) * whole**SETTINGS.fineness_worth)


def _entropy(counts: Floats | Ints) -> Floats:
    nats: Floats = entr(counts / counts.sum(axis=-1, keepdims=True)).sum(axis=-1)
    return nats


def _has_only_real_clusters(ensemble: Ensemble, genes: Labels, weights: Floats) -> bool:
    """Whether no cluster is a fragment of others, made only to fill up k."""
    shares = vote_share(ensemble, genes, int(genes.max()) + 1, weights)
    support = sum_by(genes, shares * ensemble.counts) / sum_by(genes, ensemble.counts)
    return bool(support.min() >= SETTINGS.real * support.mean())
