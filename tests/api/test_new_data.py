import pickle
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deapclust import EnsembleClustering, InputError, StrangeRowsWarning, consensus_anndata
from tests.helpers import planted, same_partition

X, TRUTH = make_blobs(180, 4, centers=3, cluster_std=0.5, random_state=1)


@pytest.mark.parametrize(
    "base", ["default", [AgglomerativeClustering(3), AgglomerativeClustering(4)]]
)
def test_predicts_in_a_pickled_pipeline(base):
    fitted = make_pipeline(StandardScaler(), EnsembleClustering(3, base=base)).fit(X[:90])
    pipeline = pickle.loads(pickle.dumps(fitted))
    assert same_partition([*fitted[-1].labels_, *pipeline.predict(X[90:])], TRUTH)
    assert pipeline.predict_proba(X[90:]).sum(axis=1) == pytest.approx(1)


def test_new_rows_may_have_gaps_and_unseen_words():
    frame = pd.DataFrame(X).rename(columns=str).assign(tag=np.array(["x", "y", "z"])[TRUTH])
    model = EnsembleClustering(3).fit(frame)
    with pytest.warns(StrangeRowsWarning, match="unknown words in 'tag'"):
        assert np.array_equal(model.predict(frame.assign(tag="new")), model.labels_)
    assert model.predict(frame[:1].assign(tag=None))[0] == model.labels_[0]


def test_sparse_input_stays_sparse(rng):
    truth, rows = np.arange(600) % 3, np.repeat(np.arange(600), 30)
    columns = np.where(
        rng.random(len(rows)) < 0.7,
        truth[rows] * 30 + rng.integers(30, size=len(rows)),
        rng.integers(40_000, size=len(rows)),
    )
    words = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(600, 40_000))
    tracemalloc.start()
    model = EnsembleClustering(3, base="published").fit(words)
    predicted, peak = model.predict(words), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert same_partition(predicted, truth)
    assert peak < 600 * 40_000 * 8 / 2


def test_anndata(tmp_path):
    labels, truth = planted(n=180, noise=0.05)
    obs = (
        pd.DataFrame(labels, [f"cell{row}" for row in range(180)], list("abcdefgh"))
        .astype(str)
        .astype("category")
    )
    obs.iloc[0] = np.nan
    cells = anndata.AnnData(obs=obs, obsm={"X_pca": X})
    assert consensus_anndata(cells, list("abcdefgh")) is None
    assert cells.obs["consensus"].cat.categories.tolist() == ["0", "1", "2"]
    assert pd.isna(cells.obs["consensus"].iloc[0])
    assert same_partition(cells.obs["consensus"][1:], truth[1:])

    other = consensus_anndata(cells, use_rep="X_pca", n_clusters=3, key_added="pca", copy=True)
    assert "pca" not in cells.obs
    assert np.array_equal(other.obs["pca_confidence"], EnsembleClustering(3).fit(X).confidence_)
    with anndata.settings.override(allow_write_nullable_strings=True):
        other.write_h5ad(tmp_path / "cells.h5ad")
    assert anndata.read_h5ad(tmp_path / "cells.h5ad").uns["pca"]["params"]["n_clusters"] == 3
    with pytest.raises(InputError, match="choose from X_pca"):
        consensus_anndata(cells, use_rep="X_umap")


def test_a_rows_prediction_does_not_depend_on_its_batch():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(100 * TRUTH + np.arange(180) % 4, "D")
    dated = pd.DataFrame({"day": days})
    model = EnsembleClustering(3, base="published").fit(dated)
    assert [model.predict(dated[row : row + 1])[0] for row in range(9)] == model.labels_[
        :9
    ].tolist()
    model.fit(pd.DataFrame({"kind": pd.Categorical(TRUTH)}))
    assert np.array_equal(model.predict(pd.DataFrame({"kind": TRUTH.astype(float)})), model.labels_)


def test_a_sparse_matrix_of_low_rank_gives_one_result_for_a_seed(rng):
    X = sparse.csr_array(np.tile(np.maximum(rng.normal(size=(90, 4)), 0), 15))
    first, second = (EnsembleClustering(4).fit(X) for _ in range(2))
    assert first.embed(X).shape == (90, 4)
    assert first.base_partitions_.equals(second.base_partitions_)
