"""The consensus of an AnnData object's clusterings or embedding, written back as scanpy would."""

from collections.abc import Sequence
from typing import Any

from deapclust._base.errors import InputError, whole_number
from deapclust.api.consensus import consensus
from deapclust.api.estimators import EnsembleClustering
from deapclust.assessment.annotations import check_annotations
from deapclust.assessment.markers import find_markers
from deapclust.constraints.constraints import read_constraints
from deapclust.io.anndata import (
    read_embedding,
    read_genes,
    read_obs,
    write_consensus,
    write_names,
    write_partitions,
)
from deapclust.selection.scans import KChoice
from deapclust.tables.annotations import as_annotations


def consensus_anndata(
    adata: Any,
    obs_keys: Sequence[str] | None = None,
    *,
    use_rep: str | None = None,
    n_clusters: KChoice = "auto",
    key_added: str = "consensus",
    copy: bool = False,
    describe: Sequence[str] = (),
    markers: int | None = None,
    all_k: bool = False,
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
        Instead, the features to cluster: a key of `.obsm` or of `.layers`, "raw" or "X".
    n_clusters : int, range or "auto"
    key_added : str
    copy : bool
        Return a changed copy, and leave `adata` alone.
    describe : sequence of str
        Columns of `.obs` to test the clusters against, into `.uns[key_added]["annotations"]`.
    markers : int, optional
        Put this many markers for each cluster, from `.X`, in `.uns[key_added]["markers"]`.
    all_k : bool
        Put the labels for each k tried in `.obsm[key_added + "_partitions"]`, as "k2", "k3", ...
    **options
        Further arguments of `consensus` or of `EnsembleClustering`. The pairs in `must_link` and
        `cannot_link` may hold names from `.obs_names`.

    Returns
    -------
    AnnData or None
        The copy, if one was asked for.
    """
    if (obs_keys is None) == (use_rep is None):
        raise InputError("give either obs_keys, to combine clusterings, or use_rep, to cluster")
    annotations = as_annotations(read_obs(adata, describe, key_added), None)
    if markers is not None:
        whole_number("markers", markers, 1)
        genes = read_genes(adata)
    if obs_keys is not None:
        labels = read_obs(adata, obs_keys, key_added)
        result, source = consensus(labels, n_clusters, **options), {"obs_keys": list(labels)}
    else:
        must_link, cannot_link = options.pop("must_link", None), options.pop("cannot_link", None)
        known = read_constraints(must_link, cannot_link, None, adata.n_obs, adata.obs_names)
        pairs: Any = (
            {"must_link": known.must_link, "cannot_link": known.cannot_link} if known else {}
        )
        features = read_embedding(adata, use_rep)
        model = EnsembleClustering(n_clusters, **options).fit(features, **pairs)
        result, source = model.result_, {"use_rep": [use_rep]}
    details = {
        "params": {**source, "n_clusters": result.n_clusters, "objective": result.objective},
        "score": result.score,
        "members": result.members().rename_axis(None),
        "notes": " ".join(result.notes),
    }
    if annotations.shape[1]:
        details["annotations"] = check_annotations(result.labels, annotations, result.clustered_on)
    if markers is not None:
        details["markers"] = find_markers(result.labels, genes, markers, adata.var_names)
    partitions = result.partitions_at(result.ks, options.get("on_progress")) if all_k else None
    adata = adata.copy() if copy else adata
    write_partitions(adata, key_added, partitions)
    write_consensus(adata, key_added, result.labels, result.confidence, details)
    if result.cluster_names is not None:
        write_names(adata, key_added, result.named_labels)
    return adata if copy else None
