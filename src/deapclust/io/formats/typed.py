"""Formats that name and type their columns themselves."""

import io

import numpy as np
import pandas as pd

from deapclust._base.errors import require
from deapclust.io.formats.base import FileFormat, check_cells, decode


def read_arff(data: bytes, known: FileFormat) -> pd.DataFrame:
    content = require("arff", "files").loads(decode(data, known))
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    return frame.astype(
        {name: "category" for name, kind in content["attributes"] if isinstance(kind, list)}
    )


def read_parquet(data: bytes, known: FileFormat) -> pd.DataFrame:
    size = require("pyarrow.parquet", "files").read_metadata(io.BytesIO(data))
    check_cells(size.num_rows * size.num_columns)
    return pd.read_parquet(io.BytesIO(data))


def read_npy(data: bytes, known: FileFormat) -> pd.DataFrame:
    array = np.load(io.BytesIO(data), allow_pickle=False)
    frame = pd.DataFrame(array)
    return frame if array.dtype.names else frame.rename(columns=lambda place: place + 1)
