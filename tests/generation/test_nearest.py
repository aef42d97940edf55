import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.impute import KNNImputer

from deapclust.geometry.nearest import nearest_among
from deapclust.geometry.neighbours import Anchors
from deapclust.views.gaps import fill_gaps
from tests.helpers import seeds


@given(seeds, st.sampled_from([0, 3, 1e3, 1e9]), st.sampled_from([1e-100, 1, 1e80]))
def test_the_nearest_are_exact_however_far_apart_the_groups_lie(seed, apart, unit):
    rng = np.random.default_rng(seed)
    n_points, n_columns = rng.integers(1, 400), rng.choice([2, 6, 40])
    centres = apart * rng.normal(size=(3, n_columns))
    rows = rng.normal(size=(n_points + 300, n_columns))
    rows += centres[rng.integers(3, size=len(rows))]
    points, X = np.split(unit * rows, [n_points])
    width = min(n_points, rng.choice([1, 10, 31]))
    found, squares = nearest_among(points, X, width)
    exact = cdist(X, points, "sqeuclidean")
    assert (found == exact.argsort()[:, :width]).all()
    np.testing.assert_allclose(squares, np.sort(exact)[:, :width])


@pytest.mark.parametrize("n_columns", [2, 9])
def test_an_anchor_is_not_its_own_neighbour_even_among_many_copies(n_columns):
    points = np.repeat(np.eye(2, n_columns), 20, axis=0)
    found, distances = Anchors(points).nearest(5)
    assert (found != np.arange(40)[:, None]).all()
    assert (found // 20 == np.arange(40)[:, None] // 20).all()
    assert not distances.any()


@given(seeds, st.sampled_from([0.05, 0.4, 0.8]))
def test_gaps_are_filled_as_scikit_learn_does(seed, share):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(2, 300), rng.integers(1, 8)))
    X[1:][rng.random(X[1:].shape) < share] = np.nan
    expected = KNNImputer(n_neighbors=5).fit_transform(X)
    fill_gaps(X, np.isnan(X))
    np.testing.assert_allclose(X, expected, atol=1e-9)
