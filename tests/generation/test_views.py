import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import chi2_contingency, rankdata
from sklearn.preprocessing import QuantileTransformer, minmax_scale, normalize

from deapclust import InputError
from deapclust.generation.clusterers import fit_mixture
from deapclust.tables.profile import profile_numbers
from deapclust.tables.table import feature_table
from deapclust.views.discrete import associations
from deapclust.views.view import Coding, make_view
from tests.helpers import same_partition


def view_of(data, *coding, **more):
    return make_view(feature_table(data), Coding(*coding, **more))


def centred(X):
    return X - X.mean(axis=0)


def test_columns_in_one_unit_keep_their_spreads(rng):
    genes = rng.normal(size=(30, 300)) * rng.uniform(0.3, 3, 300)
    far_cluster = rng.normal(size=(90, 2)) + np.repeat([[0, 0], [5000, 0]], [70, 20], axis=0)
    pixels = rng.integers(256, size=(40, 100)) * (rng.random((40, 100)) < 0.2)
    for X in (genes, far_cluster, pixels):
        assert view_of(X).features == pytest.approx(X)


def test_columns_in_different_units_are_scaled(rng):
    X = rng.normal([40, 50_000, 0.5], [10, 9000, 0.1], (200, 3))
    assert view_of(X).features == pytest.approx(minmax_scale(X))


def test_a_wide_table_is_logged_as_one_and_a_far_cluster_is_not_logged(rng):
    X = rng.lognormal(size=(20, 99))
    assert centred(view_of(X).features) == pytest.approx(centred(np.log(X + np.quantile(X, 0.25))))
    X = rng.normal(5, 1, (200, 2)) + np.repeat([0, 40], [165, 35])[:, None]
    assert view_of(X).features == pytest.approx(X)


@pytest.mark.parametrize(("scale", "shape"), [("auto", (999, 3)), ("log", (9, 2))])
def test_skewed_values_are_logged(scale, shape, rng):
    logs = rng.normal(size=shape)
    assert centred(view_of(np.exp(logs), scale).features) == pytest.approx(centred(logs), abs=2e-3)


def as_counts(counts):
    totals = counts.sum(axis=1, keepdims=True)
    equal = counts / np.maximum(totals, 1) * np.median(totals)
    return normalize(np.log1p(equal) * np.hypot(1, np.log(61 / (counts > 0).sum(axis=0))))


def test_counts_get_tf_idf_whether_dense_or_sparse(rng):
    counts = rng.poisson(0.2, (60, 80))
    expected = as_counts(counts)
    assert view_of(counts).features == pytest.approx(expected)
    with_gap = counts.astype(float)
    with_gap[tuple(np.argwhere(counts == 0)[0])] = np.nan
    assert view_of(with_gap).features == pytest.approx(expected)
    assert view_of(csr_array(with_gap)).features.toarray() == pytest.approx(expected)


def test_ranks_are_scipys(rng):
    X = rng.lognormal(size=(50, 2))
    assert view_of(X, "rank").features == pytest.approx((rankdata(X, axis=0) - 1) / 49)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_weights_multiply_and_the_filter_keeps_the_most_variable(form, rng):
    X = rng.normal(size=(500, 4)) * [1, 2, 1.2, 3]
    features = view_of(form(X), weights={1: 0, 2: 5}, top_features=2).features
    assert csr_array(features).toarray() == pytest.approx(X[:, [2, 3]] * [5, 1])


@pytest.mark.parametrize(
    ("coding", "message"),
    [
        ({"scale": "log"}, "negative value.*'a'"),
        ({"scale": "robust"}, "choose from auto"),
        ({"weights": {"c": 1}}, "'c'; the features are 'a', 'b'"),
        ({"weights": {"a": -1}}, "from 0 up"),
        ({"weights": {"a": "much"}}, "from 0 up"),
        ({"weights": [1]}, "give 2 column weights"),
        ({"weights": [0, 0]}, "every feature"),
        ({"top_features": 0}, "at least 1"),
    ],
)
def test_a_bad_coding_is_refused(coding, message):
    with pytest.raises(InputError, match=message):
        view_of(pd.DataFrame({"a": [-1.5, 2, 3], "b": [4, 6.5, 5]}), **coding)


def test_association_is_scipys_chi_square_on_the_rows_in_common(rng):
    first = rng.integers(-1, 3, size=400)
    second = np.where(rng.random(400) < 0.5, first, rng.integers(-1, 4, size=400))
    pairs, links = associations([first, second, rng.integers(2, size=400)])
    both = (first >= 0) & (second >= 0)
    test = chi2_contingency(pd.crosstab(first[both], second[both]))
    assert pairs[0, 1] == pytest.approx((test.statistic - test.dof) / both.sum() / 2)
    assert np.argwhere(links).tolist() == [[0, 1], [1, 0]]


def test_a_gap_is_filled_from_similar_rows(rng):
    group = np.repeat([0, 1], [80, 20])
    frame = pd.DataFrame({"x": 10 * group + rng.random(100), "y": 10 * group + rng.random(100)})
    frame["word"] = np.array(["common", "rare"])[group]
    frame.loc[98, "y"] = frame.loc[99, "word"] = None
    features = view_of(frame).features
    assert features[98, 1] > 10
    assert features[99, 2] == pytest.approx(features[90, 2])


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_few_top_features_of_counts_keep_tf_idf(form, rng):
    counts = rng.poisson(0.2, (60, 80))
    view = view_of(form(counts), top_features=20)
    expected = as_counts(counts[:, view.inputs])
    assert csr_array(view.features).toarray() == pytest.approx(expected)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_ranks_of_new_rows_are_scikit_learns_and_may_be_negative(form, rng):
    X, new = rng.poisson(1.0, (2, 50, 3)) * np.array([1.0, 1.5])[:, None, None]
    coder = view_of(form(X), "rank").coder
    expected = QuantileTransformer(n_quantiles=50).fit(X).transform(new)
    assert csr_array(coder(form(new))).toarray() == pytest.approx(expected)
    assert coder(form(-new)).sum() == 0


def test_a_gap_that_no_column_tells_of_is_not_given_a_word(rng):
    frame = pd.DataFrame({"x": rng.normal(size=300), "region": rng.choice(["EU", "US", None], 300)})
    region = view_of(frame).features[:, 1]
    is_gap = frame["region"].isna()
    assert region[is_gap] == pytest.approx(region[~is_gap].mean())


def test_a_plain_gap_takes_the_mode_of_words_and_the_mean_of_numbers():
    frame = pd.DataFrame({"x": [0, 1, 2, 9, np.nan], "town": ["Ayr", "Ely", "Ely", "Rye", None]})
    view = view_of(frame, "none", plain=True)
    assert view.features[-1].tolist() == [3, 0, 1, 0]


@pytest.mark.parametrize(
    ("words", "places"),
    [
        ("Strongly disagree,Disagree,Neutral,Agree,Strongly Agree", [0, 1, 2, 3, 4]),
        ("never,sometimes,always,don't know", [0, 2, 4, 2]),
        ("very_low,low,medium,high,very_high", [0, 1, 2, 3, 4]),
    ],
)
def test_ordered_answers_keep_their_order(words, places, rng):
    answers = rng.integers(len(places), size=100)
    frame = pd.DataFrame({"answer": np.array(words.split(","))[answers]})
    assert view_of(frame).features == pytest.approx(np.array(places)[answers, None] / 4)
    assert view_of(frame, plain=True).features.shape[1] == len(places)


def test_a_declared_order_is_kept_in_any_language(rng):
    answers, words = rng.integers(4, size=50), ["nie", "selten", "oft", "immer"]
    frame = pd.DataFrame({"answer": pd.Categorical.from_codes(answers, words, ordered=True)})
    assert view_of(frame).features == pytest.approx(answers[:, None] / 3)


def test_words_of_which_few_have_an_order_are_one_hot():
    frame = pd.DataFrame({"offer": ["low", "medium", "high", "rent", "swap"] * 4})
    assert view_of(frame).features.shape[1] == 5


def test_a_mixture_fits_rows_that_lack_a_rare_word(rng):
    group = np.arange(60) % 2
    X = np.column_stack([rng.normal(9 * group), np.arange(60) == 0])
    labels = fit_mixture(X[1:], 2, rng, profile_numbers(X)).predict(X[1:])
    assert same_partition(labels, group[1:])
