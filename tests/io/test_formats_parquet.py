from datetime import date

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.roles import Roles


@pytest.fixture
def load(tmp_path):
    def load(column):
        parquet.write_table(pa.table({"a": column}), tmp_path / "t.parquet")
        return load_sheet(str(tmp_path / "t.parquet"), FileFormat(), Roles()).frame["a"]

    return load


@pytest.mark.parametrize(("large", "kind"), [(2**62, pa.int64()), (2**63, pa.uint64())])
def test_large_integers_beside_a_null_stay_exact(load, large, kind):
    column = load(pa.array([large + 1, None, large + 2], kind))
    assert column.isna().tolist() == [False, True, False]
    assert column.dropna().tolist() == [large + 1, large + 2]


def test_dates_arrive_as_datetimes(load):
    column = load([date(2024, 3, 1), None])
    assert column.dtype.kind == "M"
    assert column.tolist() == [pd.Timestamp("2024-03-01"), pd.NaT]
