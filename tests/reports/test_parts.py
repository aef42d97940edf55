"""The report's parts: the values of k, the map, the heatmap, the splits and the wording."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from deapclust import consensus
from deapclust.reports.charts import split_shapes
from deapclust.reports.heatmap import make_heatmap
from deapclust.reports.levels import describe_levels, offered_ks
from deapclust.reports.maps import lay_out, make_map
from deapclust.reports.wording import contrast, percent
from deapclust.selection.scans import KScan
from deapclust.tables.annotations import as_annotations
from deapclust.tables.table import typed_table

GROUPS = np.repeat([0, 1, 2], [5000, 3000, 2])


@pytest.fixture(scope="module")
def result():
    return consensus(np.column_stack([GROUPS] * 3), 3)


@pytest.mark.parametrize(
    ("n_rows", "tried", "k", "best", "others", "offered"),
    [
        (200, range(2, 60), 3, 3, (), [2, 3, 4, 5, 6, 7]),
        (200, range(2, 60), 9, 9, (2, 30), [2, 7, 8, 9, 10, 30]),
        (100_000, range(2, 111), 5, 5, (), [4, 5, 6]),
        (100_000, range(2, 9), 5, 5, (), list(range(2, 9))),
        (100_000, range(1, 111), 1, 7, (), [1, 6, 7]),
    ],
)
def test_a_handful_of_ks_are_offered(n_rows, tried, k, best, others, offered):
    scan = KScan(k, best, others, "", pd.DataFrame())
    assert offered_ks(SimpleNamespace(k_scan=scan, ks=list(tried), labels=range(n_rows))) == offered


def test_the_layout_keeps_neighbours_along_a_curve(rng):
    X = make_swiss_roll(800, random_state=0)[0]
    kept = trustworthiness(X, lay_out(X, rng), n_neighbors=10)
    assert kept > 0.98
    assert 1 - kept < (1 - trustworthiness(X, PCA(2).fit_transform(X), n_neighbors=10)) / 2


def test_a_map_keeps_every_cluster_and_shows_two_columns_as_they_are(result, rng):
    data, finer = pd.DataFrame(rng.normal(size=(8002, 2)), columns=["a", "b"]), result.labels.copy()
    finer[17] = 3
    found = make_map(result, [result.labels, finer], typed_table(data), None)
    assert len(found.rows) < 3200
    assert {17, 8000, 8001} < set(found.rows)
    assert found.axes == ("a", "b")
    assert (found.points == data.to_numpy()[found.rows]).all()


def test_the_heatmaps_cells_belong_to_their_samples(result, rng):
    genes = rng.normal(size=(8002, 3)) + 9 * np.eye(3)[GROUPS]
    features = typed_table(genes, ["a", "b", "c"])
    known = as_annotations({"site": np.where(GROUPS == 1, "x", "y")}, None)
    (level,), _ = describe_levels(result, features, known)
    found = make_heatmap(level, features, known, np.arange(8002))
    groups, lines = GROUPS[found.rows], {line.name: line for line in found.lines}
    assert list(lines) == ["cluster", "site", "", "a", "b", "c"]
    assert found.tips[-1] == f"{found.rows[-1]}\ncluster 2\nsite: y"
    assert (
        np.all(lines["site"].colours == lines["site"].colours[0], axis=1) == (groups != 1)
    ).all()
    red, _, blue, _ = lines["b"].colours.T
    assert ((red > blue) == (groups == 1)).all()


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 3), min_size=1, max_size=40))
def test_bands_fill_their_bars_and_count_the_shared_rows(rows):
    labels = np.array(rows)
    bars, bands = split_shapes(dict(enumerate(labels.T)))
    assert bars[["top", "bottom"]].stack().between(-1e-9, 1 + 1e-9).all()
    for band in bands.itertuples():
        pairs = labels[:, band.step : band.step + 2]
        assert band.rows == np.all(pairs == [band.source, band.target], axis=1).sum()
    for bar in bars.itertuples():
        leaving = bands[(bands["step"] == bar.step) & (bands["source"] == bar.cluster)]
        coming = bands[(bands["step"] == bar.step - 1) & (bands["target"] == bar.cluster)]
        for side, edge in ((leaving, "start"), (coming, "end")):
            if len(side := side.sort_values(edge)):
                edges = [bar.top, *(side[edge] + side["height"])]
                assert edges == pytest.approx([*side[edge], bar.bottom])


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ((1971.0, 1984.4), ("1971", "1984")),
        ((1971.2, 1971.4), ("1971.2", "1971.4")),
        ((0.012345, 99.97), ("0.0123", "100")),
        ((1219000.0, 1039.0), ("1,219,000", "1,039")),
        ((1042.0, -59.9, "$"), ("$1,042", "-$59.90")),
        ((12.5, 3.0, "%"), ("12.5%", "3%")),
        ((70.25, 1500.0, "kg"), ("70.2 kg", "1,500 kg")),
        ((90210.0, np.nan), ("90210", "unknown")),
        (pd.to_datetime(["2024-01-02 10:00", "2024-03-01 00:00"]), ("2024-01-02", "2024-03-01")),
        (pd.to_timedelta(["1:30:00", "26:00:00"]), ("01:30:00", "1 days 02:00:00")),
    ],
)
def test_values_are_written_plainly(values, texts):
    assert contrast(*values) == texts


def test_only_none_and_all_are_0_and_100_percent():
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
