"""The consensus of an AnnData object's clusterings or embedding, written back as scanpy would."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from deapclust._base.arrays import Data
from deapclust._base.errors import InputError, choose, whole_number
from deapclust.api.consensus import consensus
from deapclust.api.estimators import EnsembleClustering
from deapclust.api.result import ConsensusResult
from deapclust.assessment.annotations import check_annotations
from deapclust.assessment.markers import find_markers
from deapclust.constraints.constraints import read_constraints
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
    annotations = as_annotations(_read_obs(adata, describe, key_added), None)
    if markers is not None:
        whole_number("markers", markers, 1)
        if adata.X is None or adata.isbacked:
            raise InputError(
                "markers need .X in memory; for a backed object, call .to_memory() first"
            )
    if obs_keys is not None:
        labels = _read_obs(adata, obs_keys, key_added)
        result, source = consensus(labels, n_clusters, **options), {"obs_keys": list(labels)}
    else:
        must_link, cannot_link = options.pop("must_link", None), options.pop("cannot_link", None)
        known = read_constraints(must_link, cannot_link, None, adata.n_obs, adata.obs_names)
        pairs: Any = (
            {"must_link": known.must_link, "cannot_link": known.cannot_link} if known else {}
        )
        features = _read_matrix(adata, use_rep)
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
        details["markers"] = find_markers(result.labels, adata.X, markers, adata.var_names)
    partitions = result.partitions_at(result.ks, options.get("on_progress")) if all_k else None
    _ = result.confidence  # slow, and may be interrupted, so it comes before any change
    adata = adata.copy() if copy else adata
    _write(adata, key_added, result, details)
    if partitions is not None:
        adata.obsm[f"{key_added}_partitions"] = partitions.add_prefix("k").set_axis(adata.obs_names)
    return adata if copy else None


def _read_obs(adata: Any, keys: Sequence[str], key_added: str) -> pd.DataFrame:
    keys = [keys] if isinstance(keys, str) else list(keys)
    for key in keys:
        choose("column of .obs", key, dict.fromkeys(adata.obs.columns))
    if {key_added, f"{key_added}_label"} & set(keys):
        raise InputError(f"key_added={key_added!r} would overwrite an input; choose another")
    return adata.obs[keys]


def _read_matrix(adata: Any, key: str | None) -> Data:
    raw = {} if adata.raw is None else {"raw": adata.raw.X}
    layers = {**adata.layers, **{f"layers/{name}": one for name, one in adata.layers.items()}}
    return choose("key of .obsm or .layers", key, {**raw, **layers, **adata.obsm, "X": adata.X})


def _write(adata: Any, key: str, result: ConsensusResult, details: dict[str, Any]) -> None:
    """Clusters become categories "0", "1", ...; a cell with no vote is missing."""
    # What goes with an earlier result would not match these labels. The colours are scanpy's.
    adata.obsm.pop(f"{key}_partitions", None)
    adata.uns.pop(f"{key}_colors", None)
    if key in adata.uns and f"{key}_label" in adata.obs:
        del adata.obs[f"{key}_label"]
    names = [str(cluster) for cluster in range(result.labels.max() + 1)]
    adata.obs[key] = pd.Categorical.from_codes(result.labels, names)
    adata.obs[f"{key}_confidence"] = result.confidence
    adata.uns[key] = details
    if result.cluster_names is not None:
        labels = pd.Series(result.named_labels).map(str, na_action="ignore")
        adata.obs[f"{key}_label"] = pd.Categorical(labels)
