"""The few training rows that the rule would misplace or doubt, known by their hashes alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Ints, Labels, Mask, Matrix
from deapclust.tables.profile import with_cells

UNKNOWN = -2  # -1 is the label of a row in no cluster
# Rows are hashed in single precision, which a trip through a text file does not change. Rows
# that it cannot tell apart are hashed again in double precision, which then decides.
PRECISIONS = ("<f4", "<f8")


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Distinct salted hashes, and the cluster of each."""

    salt: bytes
    hashes: Ints
    clusters: Ints

    def look_up(self, values: Matrix) -> Ints:
        """Each row's cluster, or `UNKNOWN`."""
        found = np.full(values.shape[0], UNKNOWN)
        if len(self.hashes):
            for precision in PRECISIONS:
                places = pd.Index(self.hashes).get_indexer(_hashes(values, precision, self.salt))
                found = np.where(places < 0, found, self.clusters[places])
        return found


def fit_fingerprints(values: Matrix, labels: Labels, needed: Mask, salt: bytes) -> Fingerprints:
    """Fingerprints that give the `needed` rows their labels, and no other row a wrong one.

    Identical rows with different labels all get the commonest.
    """
    known = Fingerprints(salt, np.arange(0), np.arange(0))
    # Hashing is slow, and only rows with a needed one's sum can equal it.
    with np.errstate(over="ignore", invalid="ignore"):
        if issparse(values):
            sums: Any = with_cells(values, values.data.astype(PRECISIONS[0])).sum(axis=1)
        else:
            sums = np.nansum(values.astype(PRECISIONS[0], order="C"), axis=1, dtype=np.float64)
    rows = pd.Index(sums).isin(sums[needed])
    values, labels, needed = values[rows], labels[rows], needed[rows]
    for precision in PRECISIONS:
        if not needed.any():
            break
        hashes = _hashes(values, precision, salt)
        shares_one = np.isin(hashes, hashes[needed])
        pairs = pd.DataFrame({"hash": hashes[shares_one], "cluster": labels[shares_one]})
        commonest = pairs.value_counts().reset_index().drop_duplicates("hash").sort_values("hash")
        known = replace(
            known,
            hashes=np.append(known.hashes, commonest["hash"]),
            clusters=np.append(known.clusters, commonest["cluster"]),
        )
        given = commonest.set_index("hash")["cluster"].reindex(hashes).to_numpy()
        needed = shares_one & (given != labels)
    return known


def _hashes(values: Matrix, precision: str, salt: bytes) -> Ints:
    rows = _as_bytes(values, precision)
    digests = b"".join(blake2b(row, digest_size=8, salt=salt).digest() for row in rows)
    return np.frombuffer(digests, "<i8")


def _as_bytes(values: Matrix, precision: str) -> Iterator[bytes]:
    """Equal rows give equal bytes on any machine. A sparse matrix must be in canonical form."""
    with np.errstate(over="ignore"):
        cells = (values.data if issparse(values) else values).astype(precision, order="C")
    cells += 0  # turns -0.0 into 0.0
    cells[np.isnan(cells)] = np.inf  # NaN has many forms
    if not issparse(values):
        return (row.tobytes() for row in cells)
    columns = values.indices.astype("<i4")
    return (columns[a:b].tobytes() + cells[a:b].tobytes() for a, b in pairwise(values.indptr))
