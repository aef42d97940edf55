"""The consensus of an AnnData object's clusterings or embedding, written back as scanpy would."""

from collections.abc import Sequence
from typing import Any

from deapclust._base.errors import InputError
from deapclust.api.consensus import consensus
from deapclust.api.estimators import EnsembleClustering
from deapclust.assessment.choosing_k import KChoice
from deapclust.io.anndata import read_embedding, read_obs, write_consensus, write_names


def consensus_anndata(
    adata: Any,
    obs_keys: Sequence[str] | None = None,
    *,
    use_rep: str | None = None,
    n_clusters: KChoice = "auto",
    key_added: str = "consensus",
    copy: bool = False,
    **options: Any,
) -> Any:
    """Add `.obs[key_added]`, `.obs[key_added + "_confidence"]` and `.uns[key_added]`.

    If the clusterings share their labels, also `.obs[key_added + "_label"]`.

    Parameters
    ----------
    adata : AnnData
    obs_keys : sequence of str, optional
        Columns of `.obs` that hold clusterings to combine.
    use_rep : str, optional
        Instead, a key of `.obsm`, or "X", whose features to cluster as they are.
    n_clusters : int, range or "auto"
    key_added : str
    copy : bool
        Return a changed copy, and leave `adata` alone.
    **options
        Further arguments of `consensus` or of `EnsembleClustering`.

    Returns
    -------
    AnnData or None
        The copy, if one was asked for.
    """
    if (obs_keys is None) == (use_rep is None):
        raise InputError("give either obs_keys, to combine clusterings, or use_rep, to cluster")
    if obs_keys is not None:
        labels = read_obs(adata, obs_keys, key_added)
        result, source = consensus(labels, n_clusters, **options), {"obs_keys": list(labels)}
    else:
        model = EnsembleClustering(n_clusters, **options).fit(read_embedding(adata, use_rep))
        result, source = model.result_, {"use_rep": [use_rep]}
    details = {
        "params": {**source, "n_clusters": result.n_clusters, "objective": result.objective},
        "score": result.score,
        "members": result.members().rename_axis(None),
        "notes": " ".join(result.notes),
    }
    adata = adata.copy() if copy else adata
    write_consensus(adata, key_added, result.labels, result.confidence, details)
    if result.cluster_names is not None:
        write_names(adata, key_added, result.named_labels)
    return adata if copy else None
