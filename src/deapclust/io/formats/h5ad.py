"""AnnData files. Only the parts that are used are read."""

import io
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.sparse import csr_array, issparse

from deapclust._base.errors import InputError, listing, require
from deapclust._base.process_state import muting
from deapclust.io.formats import base
from deapclust.io.formats.base import FileFormat, check_size, reading_as
from deapclust.io.sheets import Sheet
from deapclust.tables.encoding import as_native

H5AD = "an AnnData file"


def read_h5ad(source: Path | io.BytesIO, known: FileFormat) -> Sheet:
    """The columns of .obs, and a function that loads X or the matrix that --embedding names."""
    if known.transpose:
        raise InputError("has its samples in rows, as every .h5ad file does; leave out --transpose")
    if isinstance(source, Path):
        source.open("rb").close()  # h5py's message for a missing file runs over several lines
    with _open(source) as file:
        if "obs" not in file:
            raise InputError("is HDF5, but not an AnnData file: it has no .obs")
        if not hasattr(file["obs"], "keys"):
            return read_h5ad(_in_todays_layout(source, file), known)
        key = known.embedding or "X"
        if key != "X" and key not in _matrices(file):
            raise InputError(f"--embedding: there is no matrix {key!r}; {_choices(file)}")
        path = _matrices(file).get(key, "X")
        check_size(1, 1, _count_values(file["obs"]))
        obs = _read(file["obs"])
        measured = next((one for one in ("X", "raw/X") if one in file), None)
    load = partial(_load_features, source, len(obs))
    genes = partial(load, measured) if measured and path.startswith("obsm/") else None
    return Sheet(obs, features=partial(load, path), genes=genes)


def _matrices(file: Any) -> dict[str, str]:
    """Where each matrix but X lies, under its short name and under that place."""
    paths = [f"{part}/{key}" for part in ("layers", "obsm") for key in file.get(part, ())]
    raw = {"raw": "raw/X"} if hasattr(file.get("raw"), "keys") and "X" in file["raw"] else {}
    return raw | {path.partition("/")[2]: path for path in paths} | {path: path for path in paths}


def _in_todays_layout(source: Path | io.BytesIO, file: Any) -> io.BytesIO:
    """anndata reads a file from before its release 0.7 only as a whole."""
    if (n_values := _count_values(file)) > base.MAX_CELLS:
        raise InputError(
            f"is from anndata before 0.7 and holds {n_values:,} values, over the limit of "
            f"{base.MAX_CELLS:,}; read it with anndata and write it again"
        )
    buffer = io.BytesIO()
    with muting(Warning):  # on each part of the old layout
        old = require("anndata", "anndata").read_h5ad(source)
    parts = {"obs": old.obs, "var": old.var, "obsm": dict(old.obsm), "X": old.X}
    parts |= {"layers": dict(old.layers), "raw": old.raw}
    with require("h5py", "anndata").File(buffer, "w") as new:
        for name, part in parts.items():
            require("anndata.io", "anndata").write_elem(new, name, part)
    return buffer


def _load_features(source: Path | io.BytesIO, n_rows: int, path: str) -> tuple[Any, list[str]]:
    with reading_as(H5AD), _open(source) as file:
        element, key = file.get(path), path.removeprefix("obsm/")
        if element is None:
            raise InputError(f"has no X, so it needs --embedding; {_choices(file)}")
        if (n_values := _count_values(element)) > base.MAX_CELLS:
            raise InputError(
                f"{key} holds {n_values:,} values, over the limit of {base.MAX_CELLS:,}; "
                f"choose a smaller --embedding ({_choices(file)})"
            )
        values = as_native(_read(element))
        if values.ndim != 2 or values.shape[0] != n_rows or not values.shape[1]:
            raise InputError(
                f"{key} has shape {values.shape}; it needs {n_rows:,} rows of features"
            )
        check_size(n_rows, values.shape[1], n_values)
        if isinstance(values, pd.DataFrame):
            return values.reset_index(drop=True), list(values)
        names = _read_names(file, path, values.shape[1])
        if issparse(values):
            return csr_array(values), names
    return pd.DataFrame(values, columns=names, copy=False), names


def _read_names(file: Any, path: str, n_columns: int) -> list[str]:
    if path.startswith("obsm/"):
        return [f"{path.removeprefix('obsm/')}_{place + 1}" for place in range(n_columns)]
    names: list[str] = _read(file["raw/var" if path == "raw/X" else "var"]).index.tolist()
    if len(names) != n_columns:
        raise InputError(f".var names {len(names):,} features, and X has {n_columns:,}")
    return names


def _count_values(element: Any) -> int:
    """How many values an array holds. A sparse one's zeros are not stored, and do not count."""
    if hasattr(element, "shape"):
        return int(prod(element.shape))
    counts = map(_count_values, element.values())
    return max(counts) if "indptr" in element else sum(counts)


def _choices(file: Any) -> str:
    keys = [key for key in _matrices(file) if "/" not in key]
    return f"the file has {listing(keys, 12)}" if keys else "the file has no other"


def _open(source: Path | io.BytesIO) -> Any:
    require("anndata", "anndata")  # the extra brings h5py too
    return require("h5py", "anndata").File(source, "r")


def _read(element: Any) -> Any:
    return require("anndata.io", "anndata").read_elem(element)
