import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from deapclust import InputError
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat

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
        return load_sheet(str(tmp_path / "t.h5ad"), FileFormat(**known))

    return load


@pytest.mark.parametrize("obs", [None, {"leiden": list("001122")}, {"id": range(6)}])
def test_obs_names_are_the_ids(load, obs):
    sheet = load(obs=obs)
    assert sheet.frame.pop(sheet.row_names).tolist() == CELLS
    assert list(sheet.frame) == list(obs or ())
    assert sheet.features().equals(pd.DataFrame(X, columns=list("abcd")))


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix])
def test_a_sparse_matrix_stays_sparse_and_its_zeros_do_not_count(load, layout, monkeypatch):
    monkeypatch.setattr("deapclust.io.formats.base.MAX_CELLS", 10)
    features = load(layout(X)).features()
    assert isinstance(features, sparse.csr_array)
    np.testing.assert_array_equal(features.toarray(), X)


def test_only_what_is_loaded_counts_against_the_limits(load, monkeypatch):
    monkeypatch.setattr("deapclust.io.formats.base.MAX_BYTES", 100)
    monkeypatch.setattr("deapclust.io.formats.base.MAX_CELLS", 20)
    assert list(load(embedding="X_pca").features()) == ["X_pca_1", "X_pca_2"]
    sheet = load()
    with pytest.raises(InputError, match=r"24 values, over the limit.*--embedding.*'X_pca'"):
        sheet.features()


def test_a_packed_file(load, tmp_path):
    plain = load()
    (tmp_path / "t.h5ad.gz").write_bytes(gzip.compress((tmp_path / "t.h5ad").read_bytes()))
    packed = load_sheet(str(tmp_path / "t.h5ad.gz"), FileFormat())
    assert packed.features().equals(plain.features())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embedding": "pca"}, "no key 'pca'; .obsm has 'X_pca'"),
        ({"matrix": None}, "has no X, so it needs --embedding"),
        ({"transpose": True}, "leave out --transpose"),
    ],
)
def test_what_cannot_be_read_is_named(load, options, message):
    with pytest.raises(InputError, match=message):
        load(**options).features()


def test_other_files_have_no_embedding():
    with pytest.raises(InputError, match="--embedding does not apply"):
        load_sheet("t.csv", FileFormat(embedding="X_pca"))


def test_a_file_from_before_anndata_0_7(tmp_path):
    import h5py

    def records(**columns):
        return np.rec.fromarrays(list(columns.values()), names=list(columns))

    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = X
        file["obs"] = records(index=np.array(CELLS, "S"), donor=np.arange(6, dtype="i1") % 2)
        file["var"] = records(index=np.array(list("abcd"), "S"))
        file["uns/donor_categories"] = np.array(["ann", "bo"], "S")
    sheet = load_sheet(str(tmp_path / "old.h5ad"), FileFormat())
    assert sheet.frame["donor"].tolist() == ["ann", "bo"] * 3
    assert sheet.features().to_dict("list") == dict(zip("abcd", X.T.tolist(), strict=True))
