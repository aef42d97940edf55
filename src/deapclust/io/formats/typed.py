"""Parquet files and NumPy arrays."""

import io

import numpy as np
import pandas as pd

from deapclust._base.errors import require
from deapclust.io.formats.base import FileFormat, check_cells


def read_parquet(data: bytes, known: FileFormat) -> pd.DataFrame:
    arrow = require("pyarrow", "files")
    file = require("pyarrow.parquet", "files").ParquetFile(io.BytesIO(data))
    check_cells(file.metadata.num_rows * file.metadata.num_columns)
    table = file.read()
    # Left to itself, pandas makes floats of integers with a gap, and rounds the large ones.
    nullable = {
        column.type: pd.array(np.empty(0, str(column.type))).dtype
        for column in table.columns
        if column.null_count and arrow.types.is_integer(column.type)
    }
    return table.to_pandas(types_mapper=nullable.get, date_as_object=False)


def read_npy(data: bytes, known: FileFormat) -> pd.DataFrame:
    array = np.load(io.BytesIO(data), allow_pickle=False)
    frame = pd.DataFrame(array)
    return frame if array.dtype.names else frame.rename(columns=lambda place: place + 1)
