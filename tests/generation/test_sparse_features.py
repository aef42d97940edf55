import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import deapclust as dc
from deapclust._base.arrays import canonical
from deapclust.geometry.feature_space import FeatureSpace
from deapclust.tables.profile import ranges


@pytest.fixture(scope="module")
def cells():
    """With a type of 0.2%."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat(np.arange(4), [4000, 3000, 984, 16]))
    rates = np.where(rng.random((4, 600)) < 0.08, 2, 0.05)
    return csr_array(rng.poisson(rates[truth]).astype(float)), truth


def test_the_leading_axes_of_a_large_sparse_matrix_are_the_exact_ones(cells, rng):
    X, _ = cells
    exact = PCA(3, svd_solver="covariance_eigh").fit(X.toarray()).components_
    axes = FeatureSpace(X, rng).axes
    np.testing.assert_allclose(axes @ axes.T, np.eye(100), atol=1e-5)
    assert np.abs((axes[:2] * exact[:2]).sum(axis=1)).min() > 0.999
    assert np.linalg.norm(axes @ exact[2]) > 0.99


def test_a_rare_type_is_found_on_any_number_of_threads(cells, monkeypatch):
    X, truth = cells
    found = []
    for n_threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", n_threads)
        found.append(dc.EnsembleClustering(4).fit_predict(X).tolist())
    assert found[0] == found[1]
    assert adjusted_rand_score(truth, found[0]) > 0.999


@given(st.integers(0, 1000), st.sampled_from([0.1, 0.9, 1.0]))
def test_sparse_ranges_are_the_dense_ones(seed, density):
    X = random_array((5, 7), density=density, format="csr", rng=seed)
    X.data -= 0.3
    np.testing.assert_array_equal(ranges(X), np.ptp(X.toarray(), axis=0))


def test_cells_stored_twice_are_summed_in_a_copy():
    X = csr_array(([1.0, 2.0, np.nan, 0.0], [1, 1, 0, 1], [0, 2, 4]), (2, 2))
    assert canonical(X).toarray().tolist() == [[0, 3], [0, 0]]
    assert (canonical(X).nnz, X.nnz) == (1, 4)


def test_threads_change_neither_the_axes_nor_the_choice_of_k(cells, monkeypatch):
    monkeypatch.setattr("deapclust.geometry.feature_space.PART_CELLS", 1)
    fits = []
    for n_threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", n_threads)
        fits.append(dc.EnsembleClustering("auto").fit(cells[0][:500]))
    assert (fits[0].embed(cells[0]) == fits[1].embed(cells[0])).all()
    assert fits[0].result_.k_scan.table.equals(fits[1].result_.k_scan.table)
    assert (fits[0].labels_ == fits[1].labels_).all()
