import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.mixture import GaussianMixture

from deapclust.generation import clusterers
from deapclust.geometry import mixtures
from deapclust.tables.profile import profile_numbers
from tests.helpers import same_partition

X, SPECIES = load_iris(return_X_y=True)


def fit_mixture(points, k, rng):
    return clusterers.fit_mixture(points, k, rng, profile_numbers(points))


@pytest.mark.parametrize("shape", ["full", "diag"])
def test_em_converges_where_scikit_learns_does(shape, monkeypatch):
    monkeypatch.setattr(mixtures, "TOLERANCE", 1e-12)
    monkeypatch.setattr(mixtures, "MOST_STEPS", 1000)
    ours = mixtures.expectation_maximisation(X, SPECIES, np.full(4, 0.01), shape == "diag")
    means = np.array([X[species == SPECIES].mean(axis=0) for species in range(3)])
    theirs = GaussianMixture(
        3, covariance_type=shape, reg_covar=0.01, tol=1e-12, max_iter=1000, random_state=0
    )
    theirs.set_params(means_init=means).fit(X)
    assert ours.means == pytest.approx(theirs.means_, abs=1e-4)
    assert ours.weights == pytest.approx(theirs.weights_, abs=1e-4)
    assert np.array_equal(ours.predict(X), theirs.predict(X))


def test_a_mixture_fitted_by_scikit_learn_predicts_as_there():
    theirs = GaussianMixture(7, random_state=0).fit(X)
    ours = mixtures.Mixture(theirs.weights_, theirs.means_, theirs.precisions_cholesky_)
    assert np.array_equal(ours.predict(X), theirs.predict(X))


def test_a_far_cluster_does_not_blur_two_near_ones(rng):
    points, truth = make_blobs(300, centers=[[0, 0], [12, 0], [5000, 0]], random_state=0)
    assert all(same_partition(fit_mixture(points, 3, rng).predict(points), truth) for _ in range(9))


def test_repeated_rows_and_constant_features_give_a_finite_fit(rng):
    points = np.repeat([[0.0, 1, 7], [1, 0, 7], [9, 9, 7]], 10, axis=0)
    assert same_partition(fit_mixture(points, 3, rng).predict(points), np.arange(30) // 10)
