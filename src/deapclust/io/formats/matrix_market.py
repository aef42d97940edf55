"""Matrix Market files, and the folders in which 10x's Cell Ranger writes one with its names."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from deapclust._base.errors import InputError, counted, listing
from deapclust.io.formats.base import FileFormat, check_size
from deapclust.io.sheets import Sheet

_GENES = "Gene Expression"


def find_matrix(folder: Path) -> Path:
    found = sorted([*folder.glob("*.mtx"), *folder.glob("*.mtx.gz")])
    if len({path.name.removesuffix(".gz") for path in found}) != 1:
        holds = listing(path.name for path in found) or "no .mtx file"
        raise InputError(f"cannot be read: it is a folder with {holds}, and 10x's have one")
    return found[0]


def read_matrix_market(path: Path, read_bytes: Callable[[str], bytes], known: FileFormat) -> Sheet:
    """Beside 10x's list of barcodes, the samples are known to be the columns."""
    from scipy.io import mminfo, mmread  # slow to import

    data = read_bytes(str(path))
    n_rows, n_columns, n_values, _, field, _ = mminfo(io.BytesIO(data))
    if field == "complex":
        raise InputError("holds complex numbers")
    barcodes = _read_list(path, ["barcodes"], read_bytes, n_columns)
    genes = _read_list(path, ["features", "genes"], read_bytes, n_rows)
    is_turned = known.transpose or barcodes is not None
    check_size(*((n_columns, n_rows) if is_turned else (n_rows, n_columns)), n_values)
    values = mmread(io.BytesIO(data))
    values = values.T if is_turned else values
    values = csr_array(values) if issparse(values) else values

    names, notes = np.arange(1, values.shape[1] + 1).astype(str), []
    if genes is not None and is_turned:
        names = genes[min(1, genes.shape[1] - 1)].to_numpy()  # symbols, where there are any
        is_gene = (genes.get(2, genes[0]) == _GENES).to_numpy()
        if is_gene.any() and not is_gene.all():
            notes = [f"Left out {counted(int((~is_gene).sum()), 'feature')} not marked {_GENES!r}."]
            values, names = values[:, is_gene], names[is_gene]
    features = values if issparse(values) else pd.DataFrame(values, columns=names)
    index = range(values.shape[0]) if barcodes is None else pd.Index(barcodes[0], name="barcode")
    return Sheet(
        pd.DataFrame(index=index), notes=notes, features=lambda: (features, names.tolist())
    )


def _read_list(
    matrix: Path, stems: list[str], read_bytes: Callable[[str], bytes], n_lines: int
) -> pd.DataFrame | None:
    """The file beside PREFIXmatrix.mtx that is named PREFIXstem.tsv, if there is one."""
    prefix, is_named, _ = matrix.name.rpartition("matrix.mtx")
    names = [f"{prefix}{stem}.tsv{packed}" for stem in stems for packed in ("", ".gz")]
    path = next(filter(Path.exists, map(matrix.with_name, names)), None)
    if path is None or not is_named:
        return None
    lines = read_bytes(str(path)).decode().splitlines()
    rows = [line.split("\t") for line in lines if line.strip()]
    if len(rows) != n_lines:
        raise InputError(
            f"{path.name} has {counted(len(rows), 'line')}, and should have {n_lines:,}"
        )
    return pd.DataFrame(rows, dtype=object)
