"""Which markers a picture shows, and their values in each row."""

from collections import deque

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Ints, Labels
from deapclust.assessment.markers import find_markers
from deapclust.tables.table import Table


def placed_markers(labels: Labels, table: Table, top: int) -> pd.DataFrame:
    """As `find_markers`, with each feature's `place` among the columns, since names may repeat."""
    found = find_markers(labels, table, top, names=range(table.data.shape[1]))
    places = found["feature"].astype(int)
    names = table.feature_names[places].tolist()
    texts = [f"column {name}" if isinstance(name, int) else str(name) for name in names]
    return found.assign(place=places, feature=texts)


def in_turns(markers: pd.DataFrame, most: int) -> pd.DataFrame:
    """Each cluster in turn gives its next strongest, so that none crowds the others out."""
    keys = list(zip(markers["place"], markers["value"], strict=True))
    waiting = deque(iter(rows) for rows in markers.groupby("cluster").indices.values())
    taken: dict[tuple[int, str], int] = {}
    while waiting and len(taken) < most:
        rows = waiting.popleft()
        row = next((row for row in rows if keys[row] not in taken), None)
        if row is not None:
            taken[keys[row]] = row
            waiting.append(rows)
    return markers.iloc[list(taken.values())]


def marker_values(markers: pd.DataFrame, table: Table, rows: Ints) -> pd.DataFrame:
    """A column of numbers for each marker. A word's is 1 in the rows that have it, or else 0."""
    places = markers["place"].to_numpy()
    if issparse(table.data):
        cells = pd.DataFrame(table.data[:, places][rows].toarray())
    else:
        cells = table.data.iloc[:, places].iloc[rows]
    names, columns = [], []
    for marker, (_, column) in zip(markers.itertuples(), cells.items(), strict=True):
        if marker.kind == "word":
            names.append(f"{marker.feature}: {marker.value}")
            columns.append(np.where(column.isna(), np.nan, column == marker.value))
        else:
            names.append(marker.feature)
            columns.append(column.to_numpy(np.float64))
    return pd.DataFrame(np.column_stack(columns), columns=names)
