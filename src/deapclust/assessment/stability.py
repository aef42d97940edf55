"""How well a consensus survives resampling: stability, PAC and the consensus CDF."""

from dataclasses import dataclass

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust.custom_operators import full_local_search, memetic_population
from deapclust.objectives.information import Information
from deapclust.partitions import Ensemble
from deapclust.partitions.comparing import agreement
from deapclust.partitions.sampling import enough_rows, sample_rows
from deapclust.partitions.support import place_by_votes

N_RESAMPLES = 10
ROW_SHARE = 0.8
# Stability is judged on about this many distinct rows, or this many a cluster if that is more.
ROWS = 600
ROWS_PER_CLUSTER = 25
N_PAIRS = 20_000


@dataclass(frozen=True, eq=False)
class Resampled:
    """What the resamples showed.

    Attributes
    ----------
    stability
        The mean ARI of the consensus with those of the resamples.
    cluster_stability
        Each cluster's mean Jaccard index with its best match in them.
    cdf
        The share of row pairs that were together in at most 0, 1, ... of the resamples.
    """

    stability: float
    cluster_stability: Floats
    cdf: Floats

    @property
    def pac(self) -> float:
        """The proportion of ambiguous pairs: together in over 10% and under 90% of resamples."""
        together = np.linspace(0, 1, len(self.cdf))
        ambiguous = (together > 0.1 + 1e-9) & (together < 0.9 - 1e-9)
        return float(np.diff(self.cdf, prepend=0)[ambiguous].sum())


def stability_sample(ensemble: Ensemble, k: int, rng: np.random.Generator) -> tuple[Ints, Ensemble]:
    return sample_rows(ensemble, max(ROWS, ROWS_PER_CLUSTER * k, enough_rows(ensemble)), rng)


def quick_consensus(
    ensemble: Ensemble, k: int, rng: np.random.Generator, n_starts: int = 2
) -> Labels:
    """The best of a few improved starts."""
    objective = Information(ensemble, k)
    starts = [
        full_local_search(start, objective, rng)[0].genes
        for start in memetic_population(n_starts, objective, rng)
    ]
    return max(starts, key=objective.score)


def resample(ensemble: Ensemble, genes: Labels, k: int, rng: np.random.Generator) -> Resampled:
    """Find the consensus anew from 80% of the rows, with the members' weights bootstrapped."""
    rows, sample = stability_sample(ensemble, k, rng)
    repeats = np.column_stack([_redo(sample, k, rng) for _ in range(N_RESAMPLES)])
    genes, counts = genes[rows], sample.counts

    jaccards = []
    for repeat in repeats.T:
        shared = sum_by(genes * k + repeat, counts, k * k).reshape(k, k)
        either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
        jaccards.append((shared / np.maximum(either, 1)).max(axis=1))
    first, second = rng.choice(len(genes), (2, N_PAIRS), p=counts / counts.sum())
    together = (repeats[first] == repeats[second]).sum(axis=1)
    offsets = k * np.arange(N_RESAMPLES + 1)
    stability = agreement((repeats + offsets[:-1]).astype(np.int32), counts, offsets, genes).mean()
    cdf = np.cumsum(np.bincount(together, minlength=N_RESAMPLES + 1)) / N_PAIRS
    return Resampled(float(stability), np.mean(jaccards, axis=0), cdf)


def _redo(ensemble: Ensemble, k: int, rng: np.random.Generator) -> Labels:
    counts = rng.binomial(ensemble.counts, ROW_SHARE)
    rows = np.flatnonzero(counts)
    if len(rows) < k:
        rows, counts = np.arange(len(ensemble)), ensemble.counts
    part = ensemble.subset(rows, counts[rows])
    # The Bayesian bootstrap: unlike the plain one, it leaves no row without a vote.
    part.reliability = part.reliability.reweighted(
        rng.exponential(size=part.n_members), part.member_of
    )
    genes = np.full(len(ensemble), -1, np.int32)
    genes[rows] = quick_consensus(part, k, rng, n_starts=1)
    place_by_votes(ensemble, genes, k)
    return genes
