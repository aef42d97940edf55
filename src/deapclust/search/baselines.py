"""Classic consensus methods, to compare the searches with."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import eigh

from deapclust._base.arrays import Data, Floats, Labels
from deapclust._base.errors import InputError, choose
from deapclust._base.randomness import Seed, draw_seed, make_rng
from deapclust._base.threads import running_estimators
from deapclust.custom_operators import fill_small_clusters
from deapclust.custom_operators.construction import AlignedVotes
from deapclust.custom_operators.linkage import average_linkage
from deapclust.custom_operators.spectral import spectral_cut
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.latent_classes import LatentClasses, fit_latent_classes
from deapclust.ensembles.support import weighted_shares
from deapclust.objectives import make_objective
from deapclust.partitions.alignment import number_by_size
from deapclust.partitions.comparing import compare_with_judges

# These methods hold a square matrix of distinct rows, or of base clusters.
MOST_SIDE = 20_000
LWEA_THETA = 0.4
EM_STARTS = 3


def baseline(labels: Data, n_clusters: int, method: str, random_state: Seed = 0) -> Labels:
    """The consensus of a label table by a classic method.

    Parameters
    ----------
    labels : array-like or Ensemble
        One row a sample, one column a base partition.
    n_clusters : int
    method : {"vote", "eac", "lwea", "hbgf", "mcla", "em"}
    random_state : int or Generator

    Returns
    -------
    ndarray of int
        Each row's cluster, numbered by falling size.

    Examples
    --------
    >>> from deapclust.experiments import baseline
    >>> baseline([[0, 5], [0, 5], [0, 5], [1, 7], [1, 7]], 2, "eac").tolist()
    [0, 0, 0, 1, 1]
    """
    cut, rng = choose("baseline", method, BASELINES), make_rng(random_state)
    ensemble = labels if isinstance(labels, Ensemble) else Ensemble(labels)
    problem = make_objective("ari", ensemble, n_clusters)
    with running_estimators():
        (found,) = fill_small_clusters(problem.individual(cut(ensemble, n_clusters, rng)), rng)
    return number_by_size(found.labels, n_clusters)


def majority_vote(ensemble: Ensemble, k: int, rng: np.random.Generator) -> Any:
    """Align the base partitions, and give each row its most frequent label."""
    return AlignedVotes(make_objective("ari", ensemble, k), rng).votes().argmax(axis=1)


def evidence_accumulation(ensemble: Ensemble, k: int, rng: np.random.Generator) -> Any:
    """Average linkage on the share of base partitions that join two rows."""
    return _linkage(ensemble, k, np.ones(ensemble.n_base_clusters))


def lwea(ensemble: Ensemble, k: int, rng: np.random.Generator) -> Any:
    """The same, with each base cluster weighted by how little the ensemble splits it."""
    judges = np.arange(ensemble.n_members)
    bits = compare_with_judges(
        ensemble.sparse_votes, ensemble.counts, ensemble.offsets, judges
    ).entropy
    return _linkage(ensemble, k, np.exp(-np.nanmean(bits, axis=1) / LWEA_THETA))


def hbgf(ensemble: Ensemble, k: int, rng: np.random.Generator) -> Any:
    """A spectral cut of the bipartite graph of rows and base clusters."""
    incidence, shared = _overlaps(ensemble)
    scale = 1 / np.sqrt(ensemble.cluster_sizes)
    values, vectors = _leading(shared * scale * scale[:, None], k)
    rows = incidence @ (vectors * scale[:, None] / np.sqrt(np.maximum(values, 1e-12)))
    return _kmeans(rows, k, rng, ensemble.counts)


def mcla(ensemble: Ensemble, k: int, rng: np.random.Generator) -> Any:
    """Group the base clusters by Jaccard similarity; a row joins the group that most claims it."""
    incidence, shared = _overlaps(ensemble)
    sizes = ensemble.cluster_sizes
    jaccard = shared / (sizes + sizes[:, None] - shared)
    scale = 1 / np.sqrt(jaccard.sum(axis=1))
    groups = _kmeans(_leading(jaccard * scale * scale[:, None], k)[1], min(k, len(sizes)), rng)
    membership = np.eye(k)[groups]
    claims = incidence @ (membership / np.maximum(membership.sum(axis=0), 1))
    return (claims + 1e-9 * rng.random(claims.shape)).argmax(axis=1)


def mixture_model(ensemble: Ensemble, k: int, rng: np.random.Generator) -> Any:
    """EM over each base partition's confusion table, from shared names or from spectral cuts."""
    named = ensemble.likeliest_names
    if named is not None and len(np.unique(named)) == k:
        return number_by_size(named, k)

    def fit(genes: Labels) -> LatentClasses:
        start = weighted_shares(ensemble, genes, k, np.ones(ensemble.n_base_clusters))
        return fit_latent_classes(
            ensemble.sparse_votes,
            ensemble.counts,
            ensemble.member_of,
            ensemble.member_weights,
            start,
        )

    fits = (fit(spectral_cut(ensemble, k, rng)) for _ in range(EM_STARTS))
    return max(fits, key=lambda each: each.log_likelihood).likeliest(ensemble.sparse_votes)


def _linkage(ensemble: Ensemble, k: int, weights: Floats) -> Labels:
    _check_side(len(ensemble), "distinct rows")
    return average_linkage(ensemble, k, weights * ensemble.member_weights[ensemble.member_of])


def _overlaps(ensemble: Ensemble) -> tuple[Any, Floats]:
    """Which rows are in which base clusters, and how many rows each two of those share."""
    _check_side(ensemble.n_base_clusters, "base clusters")
    incidence = ensemble.sparse_votes.incidence(ensemble.n_base_clusters)
    return incidence, (incidence.T @ (incidence * ensemble.counts[:, None])).toarray()


def _leading(matrix: Floats, k: int) -> Any:
    return eigh(matrix, subset_by_index=(max(0, len(matrix) - k), len(matrix) - 1))


def _kmeans(points: Floats, k: int, rng: np.random.Generator, weights: Any = None) -> Any:
    from sklearn.cluster import KMeans  # slow to import, and `combine` needs it for nothing else
    from sklearn.preprocessing import normalize

    return KMeans(k, n_init=3, random_state=draw_seed(rng)).fit_predict(
        normalize(points), sample_weight=weights
    )


def _check_side(size: int, what: str) -> None:
    if size > MOST_SIDE:
        raise InputError(f"this baseline takes at most {MOST_SIDE:,} {what}, not {size:,}")


BASELINES: dict[str, Callable[[Ensemble, int, np.random.Generator], Any]] = {
    "vote": majority_vote,
    "eac": evidence_accumulation,
    "lwea": lwea,
    "hbgf": hbgf,
    "mcla": mcla,
    "em": mixture_model,
}
