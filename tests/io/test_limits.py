"""A small file that unpacks to a large one is refused before it is split, or shares its texts."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from deapclust import InputError
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles


def peak_of_reading(path):
    tracemalloc.start()
    try:
        try:
            outcome = read_table(str(path), False, FileFormat(), Roles())
        except InputError as error:
            outcome = str(error)
        return tracemalloc.get_traced_memory()[1], outcome
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("limit", "line", "what"),
    [("MAX_ROWS", b"10,20\n", "rows"), ("MAX_CELLS", b"10," * 99 + b"20\n", "cells")],
)
def test_text_past_a_limit_is_never_split(tmp_path, monkeypatch, limit, line, what):
    monkeypatch.setattr(f"deapclust.io.formats.base.{limit}", 100_000)
    monkeypatch.setattr("deapclust.io.formats.base.MAX_BYTES", 7_000_000)
    text = line * (6_000_000 // len(line))
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(text))
    peak, outcome = peak_of_reading(tmp_path / "t.csv.gz")
    assert f"{what}, over the limit of 100,000" in outcome
    assert peak < 6 * len(text)  # split, it takes twenty times its size


def test_equal_cells_of_a_large_text_share_it(tmp_path, monkeypatch):
    frame = pd.DataFrame(np.tile([[1.25], [2.75]], (5000, 40))).add_prefix("x")
    frame.to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr("deapclust.io.formats.base.MAX_BYTES", 3_000_000)
    monkeypatch.setattr("deapclust.io.formats.text._LARGE", 0)
    peak_of_reading(tmp_path / "t.csv")  # the imports
    peak, table = peak_of_reading(tmp_path / "t.csv")
    assert np.array_equal(table.data, frame)
    assert peak < 45 * frame.size  # a text of its own takes over 50 bytes


def test_parquet_past_a_limit_is_refused_and_a_repeated_text_is_held_once(tmp_path, monkeypatch):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    monkeypatch.setattr("deapclust.io.formats.base.MAX_BYTES", 1_000_000)
    codes = np.arange(100_000, dtype=np.int32) % 2
    texts = arrow.DictionaryArray.from_arrays(codes, ["x" * 2000, "y" * 2000])
    path = tmp_path / "t.parquet"
    parquet.write_table(arrow.table({"t": texts, "v": codes}), path, store_schema=False)
    peak, table = peak_of_reading(path)
    assert table.data["t"].nunique() == 2
    assert peak < 100_000_000  # unpacked, the texts take 200 MB

    monkeypatch.setattr("deapclust.io.formats.base.MAX_ROWS", 99_999)
    assert "100,000 rows, over the limit" in peak_of_reading(path)[1]
    monkeypatch.setattr("deapclust.io.formats.base.MAX_CELLS", 1000)
    parquet.write_table(arrow.table({"lists": [[0] * 1000] * 2}), path)
    assert "2,000 cells, over the limit" in peak_of_reading(path)[1]
