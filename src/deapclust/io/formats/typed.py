"""Parquet files and NumPy arrays."""

import io

import numpy as np
import pandas as pd

from deapclust._base.errors import require
from deapclust.io.formats.base import FileFormat, check_bytes, check_size


def read_parquet(data: bytes, known: FileFormat) -> pd.DataFrame:
    arrow = require("pyarrow", "files")
    parquet = require("pyarrow.parquet", "files")
    file = parquet.ParquetFile(io.BytesIO(data))
    about = file.metadata
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
    check_size(about.num_rows, about.num_columns, sum(chunk.num_values for chunk in chunks))
    check_bytes(sum(one.total_uncompressed_size for one in chunks if "BYTE" in one.physical_type))
    # Unpacked, a text that the file stores once would be there once for each row.
    kinds = arrow.string(), arrow.large_string(), arrow.binary(), arrow.large_binary()
    texts = [field.name for field in file.schema_arrow if field.type in kinds]
    table = parquet.ParquetFile(io.BytesIO(data), read_dictionary=texts).read()
    # Left to itself, pandas makes floats of integers with a gap, and rounds the large ones.
    nullable = {
        column.type: pd.array(np.empty(0, str(column.type))).dtype
        for column in table.columns
        if column.null_count and arrow.types.is_integer(column.type)
    }
    frame = table.to_pandas(types_mapper=nullable.get, date_as_object=False)
    return frame.astype({name: object for name in frame if str(name) in texts})


def read_npy(data: bytes, known: FileFormat) -> pd.DataFrame:
    array = np.load(io.BytesIO(data), allow_pickle=False)
    frame = pd.DataFrame(array, copy=False)
    return frame if array.dtype.names else frame.rename(columns=lambda place: place + 1)
