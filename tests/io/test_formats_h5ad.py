import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from deapclust import InputError, consensus_anndata
from deapclust.api.anndata import _read_matrix
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles

anndata = pytest.importorskip("anndata")

X = np.eye(6, 4, dtype=np.float32)
CELLS = [f"c{row}" for row in range(6)]


@pytest.fixture
def load(tmp_path):
    def load(matrix=X, obs=None, **known):
        data = anndata.AnnData(
            matrix,
            pd.DataFrame(obs, CELLS),
            pd.DataFrame(index=list("abcd")),
            obsm={"X_pca": X[:, :2]},
        )
        data.write_h5ad(tmp_path / "t.h5ad")
        return load_sheet(str(tmp_path / "t.h5ad"), FileFormat(**known), Roles())

    return load


@pytest.mark.parametrize("obs", [None, {"leiden": list("001122")}, {"id": range(6)}])
def test_obs_names_are_the_ids(load, obs):
    sheet = load(obs=obs)
    assert sheet.frame.pop(sheet.row_names).tolist() == CELLS
    assert list(sheet.frame) == list(obs or ())
    assert sheet.features()[0].equals(pd.DataFrame(X, columns=list("abcd")))


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix])
def test_a_sparse_matrix_stays_sparse_and_its_zeros_do_not_count(load, layout, monkeypatch):
    monkeypatch.setattr("deapclust.io.formats.base.MAX_CELLS", 10)
    features = load(layout(X)).features()[0]
    assert isinstance(features, sparse.csr_array)
    np.testing.assert_array_equal(features.toarray(), X)


def test_only_what_is_loaded_counts_against_the_limits(load, monkeypatch):
    monkeypatch.setattr("deapclust.io.formats.base.MAX_BYTES", 100)
    monkeypatch.setattr("deapclust.io.formats.base.MAX_CELLS", 20)
    assert list(load(embedding="X_pca").features()[0]) == ["X_pca_1", "X_pca_2"]
    sheet = load()
    with pytest.raises(InputError, match=r"24 values, over the limit.*--embedding.*'X_pca'"):
        sheet.features()


def test_a_packed_file(load, tmp_path):
    plain = load()
    (tmp_path / "t.h5ad.gz").write_bytes(gzip.compress((tmp_path / "t.h5ad").read_bytes()))
    packed = load_sheet(str(tmp_path / "t.h5ad.gz"), FileFormat(), Roles())
    assert packed.features()[0].equals(plain.features()[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embedding": "pca"}, "no matrix 'pca'; the file has 'X_pca'"),
        ({"matrix": None}, "has no X, so it needs --embedding"),
        ({"transpose": True}, "leave out --transpose"),
    ],
)
def test_what_cannot_be_read_is_named(load, options, message):
    with pytest.raises(InputError, match=message):
        load(**options).features()


def test_other_files_have_no_embedding():
    with pytest.raises(InputError, match="--embedding does not apply"):
        load_sheet("t.csv", FileFormat(embedding="X_pca"), Roles())


def test_a_file_from_before_anndata_0_7(tmp_path):
    import h5py

    def records(**columns):
        return np.rec.fromarrays(list(columns.values()), names=list(columns))

    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = X
        file["obs"] = records(index=np.array(CELLS, "S"), donor=np.arange(6, dtype="i1") % 2)
        file["var"] = records(index=np.array(list("abcd"), "S"))
        file["uns/donor_categories"] = np.array(["ann", "bo"], "S")
    sheet = load_sheet(str(tmp_path / "old.h5ad"), FileFormat(), Roles())
    assert sheet.frame["donor"].tolist() == ["ann", "bo"] * 3
    assert sheet.features()[0].to_dict("list") == dict(zip("abcd", X.T.tolist(), strict=True))


def with_layers():
    data = anndata.AnnData(sparse.csr_matrix(3 * X), pd.DataFrame(index=CELLS))
    data.var_names = list("abcd")
    data.raw = data
    data = data[:, :3].copy()
    data.X, data.layers["counts"] = X[:, :3], 2 * X[:, :3]
    return data


@pytest.mark.parametrize(
    ("key", "expected"), [("counts", 2 * X[:, :3]), ("layers/counts", 2 * X[:, :3]), ("raw", 3 * X)]
)
def test_a_layer_or_the_raw_matrix_is_read_with_its_genes(tmp_path, key, expected):
    with_layers().write_h5ad(tmp_path / "t.h5ad")
    table = read_table(str(tmp_path / "t.h5ad"), False, FileFormat(embedding=key), Roles())
    for found in (table.data, _read_matrix(with_layers(), key)):
        assert np.array_equal(found.toarray() if sparse.issparse(found) else found, expected)
    assert list(table.feature_names) == list("abcd")[: expected.shape[1]]


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize(
    ("part", "value"), [("indices", 10**9), ("indices", -5), ("indptr", 10**6)]
)
def test_a_bad_sparse_index_is_refused(tmp_path, layout, part, value):
    anndata.AnnData(layout(X)).write_h5ad(tmp_path / "t.h5ad")
    with pytest.importorskip("h5py").File(tmp_path / "t.h5ad", "r+") as file:
        file["X"][part][1] = value
    with pytest.raises(InputError, match="damaged"):
        read_table(str(tmp_path / "t.h5ad"), False, FileFormat(), Roles())


def test_a_rerun_leaves_no_stale_label_and_spares_the_user_s_own():
    named = np.repeat(["B", "T"], 15)
    obs = pd.DataFrame({"a": named, "b": named, "c": named, "x": np.repeat([0, 1, 2], 10)})
    data = anndata.AnnData(obs=obs.assign(y=obs["x"] + 7, mine_label="kept").rename(index=str))
    consensus_anndata(data, ["a", "b", "c"])
    assert data.obs["consensus_label"].tolist() == named.tolist()
    consensus_anndata(data, ["x", "y"], n_clusters=3)
    consensus_anndata(data, ["x", "y"], n_clusters=3, key_added="mine")
    assert "consensus_label" not in data.obs
    assert "mine_label" in data.obs


def test_a_model_of_a_layer_is_not_applied_to_x(cli):
    with_layers().write_h5ad("t.h5ad")
    assert cli("cluster", "t.h5ad", "--layer", "counts", "-k", 2, "--save", "m.model").status == 0
    assert "was read with --embedding counts" in cli("assign", "m.model", "t.h5ad").err
    assert cli("assign", "m.model", "t.h5ad", "--layer", "counts").status == 0
