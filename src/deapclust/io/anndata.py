"""Reading from and writing to an AnnData object. Nothing here imports anndata."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from deapclust._base.arrays import Floats, Labels
from deapclust._base.errors import InputError, choose


def read_obs(adata: Any, keys: Sequence[str], key_added: str) -> pd.DataFrame:
    keys = [keys] if isinstance(keys, str) else list(keys)
    for key in keys:
        choose("column of .obs", key, dict.fromkeys(adata.obs.columns))
    if {key_added, f"{key_added}_label"} & set(keys):
        raise InputError(f"key_added={key_added!r} would overwrite an input; choose another")
    return adata.obs[keys]


def read_embedding(adata: Any, key: str | None) -> Any:
    """An entry of .obsm, a layer, "raw" or "X"."""
    raw = {} if adata.raw is None else {"raw": adata.raw.X}
    layers = {
        f"{part}{name}": one for name, one in adata.layers.items() for part in ("", "layers/")
    }
    return choose("key of .obsm or .layers", key, {**raw, **layers, **adata.obsm, "X": adata.X})


def read_genes(adata: Any) -> Any:
    if adata.X is None or adata.isbacked:
        raise InputError("markers need .X in memory; for a backed object, call .to_memory() first")
    return adata.X


def write_partitions(adata: Any, key: str, partitions: pd.DataFrame | None) -> None:
    """Without any, those of an earlier result go, since they would not match its labels."""
    adata.obsm.pop(f"{key}_partitions", None)
    if partitions is not None:
        adata.obsm[f"{key}_partitions"] = partitions.add_prefix("k").set_axis(adata.obs_names)


def write_consensus(
    adata: Any, key: str, labels: Labels, confidence: Floats, details: dict[str, Any]
) -> None:
    """Clusters become categories "0", "1", ...; a cell with no vote is missing."""
    if key in adata.uns and f"{key}_label" in adata.obs:  # an earlier result's
        del adata.obs[f"{key}_label"]
    adata.obs[key] = pd.Categorical.from_codes(
        labels, [str(name) for name in range(labels.max() + 1)]
    )
    adata.obs[f"{key}_confidence"] = confidence
    adata.uns[key] = details
    adata.uns.pop(f"{key}_colors", None)  # scanpy's, for an earlier result


def write_names(adata: Any, key: str, names: Any) -> None:
    adata.obs[f"{key}_label"] = pd.Categorical(pd.Series(names).map(str, na_action="ignore"))
