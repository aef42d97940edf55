import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_circles

from deapclust import EnsembleClustering
from deapclust.tables.profile import as_values, profile_numbers, profile_table
from deapclust.tables.table import feature_table
from tests.helpers import same_partition

RNG, N = np.random.default_rng(0), 2000
COLUMNS = {
    "amount": RNG.lognormal(size=N),
    "count": RNG.poisson(30, N),
    "scale": RNG.integers(1, 6, N),
    "flag": RNG.integers(2, size=N),
    "category": RNG.choice(["oak", "elm", "fir"], N),
    "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(900, size=N), "D"),
}


def profile_of(frame):
    table = feature_table(frame)
    return profile_table(as_values(table.data), table.kinds)


def test_each_kind_is_told_with_or_without_gaps():
    frame = pd.DataFrame(COLUMNS)
    for one in (frame, frame.mask(RNG.random(frame.shape) < 0.1)):
        assert profile_of(one).kinds.tolist() == list(COLUMNS)
        assert profile_of(one).is_discrete[[0, 2, 3, 4, 5]].tolist() == [0, 1, 1, 1, 0]


def test_the_figures_are_those_of_all_pairs_and_of_numpy():
    X = load_iris().data
    profile = profile_numbers(X)
    assert profile.ties == pytest.approx((X[:, None] == X).mean(axis=(0, 1)))
    assert profile.steps == pytest.approx(0.1)
    low, middle, high = np.quantile(X, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
    assert profile.centres == pytest.approx(middle, abs=0.11)
    assert profile.spreads == pytest.approx(high - low)


@given(st.integers(0, N - 1), st.sampled_from([-999, -1, 0.5, 99, 1e6]))
def test_one_wild_cell_moves_no_kind_step_centre_or_spread(row, value):
    X = np.column_stack(list(COLUMNS.values())[:3])
    clean, X[row] = profile_numbers(X), value
    wild = profile_numbers(X)
    assert wild.kinds.tolist() == clean.kinds.tolist()
    assert wild.steps[1:].tolist() == [1, 1]
    assert wild.centres == pytest.approx(clean.centres, rel=0.01)
    assert wild.spreads == pytest.approx(clean.spreads, rel=0.01)


def test_sparse_counts_stay_counts_with_one_stray_cell():
    X = RNG.poisson(0.2, (300, 80)).astype(float)
    X[5, 7] = -0.5
    assert profile_numbers(X).are_counts
    assert set(profile_numbers(X).kinds) == {"count"}
    assert not profile_numbers(X * 0.3).are_counts


def test_some_zeros_in_a_faint_column_do_not_hide_rings():
    X, truth = make_circles(600, factor=0.4, noise=0.03, random_state=0)
    faint = RNG.uniform(0.05, 0.1, 600) * (RNG.random(600) > 0.15)
    assert same_partition(EnsembleClustering(2, scale="none").fit_predict(np.c_[X, faint]), truth)
