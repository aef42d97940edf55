import numpy as np
import pandas as pd
import pytest
from scipy import stats

import deapclust as dc
from deapclust.assessment.annotations import check_annotations
from tests.helpers import planted

LABELS = np.repeat([0, 1, 2], 40)


def check(labels, column):
    return check_annotations(labels, {"a": column}).iloc[0]


def test_p_values_match_scipy(rng):
    known = pd.DataFrame({"age": rng.normal(size=120), "site": rng.choice(list("abc"), 120)})
    known["seen"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(known["age"] + LABELS, "D")
    known.loc[:9, "age"] = np.nan
    found = check_annotations(LABELS, known)
    expected = [
        stats.kruskal(*(known["age"][c == LABELS].dropna() for c in range(3))).pvalue,
        stats.chi2_contingency(pd.crosstab(LABELS, known["site"])).pvalue,
        stats.kruskal(*(known["seen"][c == LABELS].astype(int) for c in range(3))).pvalue,
    ]
    assert found["kind"].tolist() == ["number", "word", "date"]
    assert found["rows"].tolist() == [110, 120, 120]
    np.testing.assert_allclose(found["p"], expected)
    np.testing.assert_allclose(found["p_adjusted"], stats.false_discovery_control(expected))


def test_small_counts_get_their_exact_chance():
    # Of the 90 ways to deal three pairs, 6 keep them whole.
    assert check([0, 0, 1, 1, 2, 2], list("aabbcc")).p == pytest.approx(6 / 90, rel=0.3)
    assert check([0, 0, 1, 1, 2, 2], [1.5, 2, 3, 4, 5, 6]).p == pytest.approx(6 / 90, rel=0.3)
    assert check([0] * 3 + [1] * 3, list("aaabbb")).p == pytest.approx(0.1)
    # One row is alone in its cluster and in its value.
    assert check([0] * 99 + [1], [0] * 97 + [0.5, 1.5, 2.5]).p > 0.005


def test_noise_is_significant_no_more_often_than_it_should_be(rng):
    labels = np.repeat([0, 1, 2], [40, 8, 2])
    noise = {f"w{i}": rng.geometric(0.2, 50).astype(str).astype(object) + "x" for i in range(100)}
    noise |= {f"n{i}": rng.exponential(size=50) * (rng.random(50) < 0.2) for i in range(100)}
    found = check_annotations(labels, noise)
    assert (found["p"] < 0.05).mean() < 0.09
    assert not found["explains"].any()


@pytest.mark.parametrize(
    "batch",
    [
        np.array(["mon", "tue", "tue"])[LABELS],
        np.where(LABELS == 0, np.tile([1, 6], 60), LABELS * 2 + np.tile([0, 1], 60)),
        pd.to_datetime(LABELS * 30 + np.arange(120) % 20, unit="D"),
    ],
)
def test_a_batch_is_flagged(batch):
    assert check(LABELS, batch).explains


def test_ids_replicates_and_small_effects_are_no_batch(rng):
    rows = np.arange(120)
    known = {"name": [f"s{i}" for i in rows], "row": rows, "pair": [f"p{i // 2}" for i in rows]}
    found = check_annotations(LABELS, known | {"same": ["x"] * 120, "empty": [np.nan] * 120})
    assert not found["explains"].any()
    assert found["p"].isna().tolist() == [True, True, False, True, True]
    many = rng.integers(3, size=50_000)
    slight = check(many, np.where(rng.random(50_000) < 0.1, many, rng.integers(3, size=50_000)))
    assert slight.p < 1e-20
    assert not slight.explains


def test_describe_matches_rows_by_their_index():
    labels, truth = planted(n=60, members=5)
    names = [f"s{row}" for row in range(60)]
    result = dc.consensus(pd.DataFrame(labels, names), 3)
    known = pd.Series(np.array(list("abc"))[truth], names, name="lab")
    expected = result.describe(known.to_numpy()).drop(columns="annotation")
    assert expected["explains"].all()
    longer = pd.concat([known, pd.Series({"other": "z"})]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(result.describe(longer).drop(columns="annotation"), expected)
    assert result.describe(known[:10:-1])["rows"][0] == 49
    with pytest.raises(dc.InputError, match="none of the annotations' ids"):
        result.describe(known.add_prefix("x"))
    with pytest.raises(dc.InputError, match="60 labels for 5 rows"):
        result.describe(known.to_numpy()[:5])


def test_anndata_gets_tests_markers_and_every_k(tmp_path):
    anndata = pytest.importorskip("anndata")
    labels, truth = planted(n=60, members=5)
    obs = pd.DataFrame(labels, [f"c{row}" for row in range(60)], list("abcde"))
    obs["plate"] = pd.Categorical(truth)
    adata = anndata.AnnData(np.eye(3)[truth], obs, pd.DataFrame(index=["CD3", "CD19", "LYZ"]))
    options = {"describe": ["plate"], "markers": 1, "all_k": True}
    dc.consensus_anndata(adata, list("abcde"), n_clusters=range(3, 5), **options)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    loaded = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert loaded.uns["consensus"]["annotations"]["explains"].all()
    assert set(loaded.uns["consensus"]["markers"]["feature"]) == {"CD3", "CD19", "LYZ"}
    assert loaded.obsm["consensus_partitions"].nunique().to_dict() == {"k3": 3, "k4": 4}
    dc.consensus_anndata(adata, list("abcde"), n_clusters=2)
    assert "consensus_partitions" not in adata.obsm


def test_describe_gives_no_p_value_to_a_feature(rng):
    frame = pd.DataFrame(rng.normal(size=(40, 3)), columns=["a", "b", "age"])
    result = dc.EnsembleClustering(2, base="published").fit(frame[["a", "b"]]).result_
    assert result.describe(frame)["p"].isna().tolist() == [True, True, False]
