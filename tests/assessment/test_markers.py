import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, csr_matrix, random_array
from scipy.stats import mannwhitneyu

from deapclust import InputError
from deapclust.assessment.markers import find_markers, naming_markers, rank_markers
from deapclust.tables.table import feature_table, typed_table


@pytest.mark.parametrize("seed", range(12))
def test_effects_and_typical_values_match_scipy_and_numpy(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(8, 40))
    labels = np.append(rng.integers(-1, 3, n - 4), [0, 1, 2, 5])
    X = np.column_stack([rng.normal(size=n), rng.poisson(1, n), rng.integers(-2, 3, n)])
    found = find_markers(labels, X)
    assert len(found) == 12
    for row in found.itertuples():
        inside = X[labels == row.cluster, row.feature]
        outside = X[(labels != row.cluster) & (labels >= 0), row.feature]
        wins = mannwhitneyu(inside, outside, method="asymptotic").statistic
        assert row.effect == pytest.approx(2 * wins / len(inside) / len(outside) - 1)
        typical = getattr(np, row.statistic)
        assert (row.inside, row.outside) == pytest.approx((typical(inside), typical(outside)))
    assert (found.effect.abs().groupby(found.cluster).diff().dropna() <= 1e-12).all()
    pd.testing.assert_frame_equal(find_markers(labels, csr_matrix(X)), found)


def test_words_dates_and_durations_keep_their_units():
    frame = pd.DataFrame(
        {
            "name": list("abcdef"),
            "plan": ["gold", "gold", "free", "free", "free", "free"],
            "joined": [f"20{year}-03-01" for year in range(10, 16)],
            "wait": pd.to_timedelta([1, 2, 3, 4, 5, 6], "h"),
            "member": [True, True, True, False, False, False],
            "same": 1.0,
        }
    )
    labels = [0, 0, 0, 1, 1, 1]
    found = find_markers(labels, frame)
    first = found[found.cluster == 0].set_index("feature")
    assert set(first.index) == {"plan", "joined", "wait", "member"}
    assert first.loc["plan", ["value", "inside", "outside"]].tolist() == ["gold", 2 / 3, 0]
    assert first.inside["joined"] == pd.Timestamp("2011-03-01")
    assert first.outside["wait"] == pd.Timedelta(hours=5)
    assert first.value["member"] == "True"
    table = feature_table(frame)
    pd.testing.assert_frame_equal(find_markers(labels, table), found)


def test_a_one_row_cluster_leaves_the_others_their_markers():
    rng = np.random.default_rng(0)
    labels, X = np.repeat([0, 1, 2], [20, 20, 1]), rng.normal(size=(41, 200))
    X[:20, 0] += 6
    X[20:40, 1] += 6
    X[40, 2:] += 50
    X[40, 7] += 500
    assert find_markers(labels, X, top=1).feature.tolist()[2] == 7
    assert find_markers(labels, X, top=2).query("cluster < 2").feature.isin([0, 1]).all()


def test_a_column_that_is_mostly_gaps_does_not_lead():
    labels = np.repeat([0, 1], 20)
    frame = pd.DataFrame({"rare": np.nan, "full": np.arange(40.0) + 8 * (labels == 0)})
    frame.loc[[0, 39], "rare"] = [1, 2]
    frame["word"] = ["a", "b"] + [None] * 38
    found = find_markers(labels, frame)
    assert found.feature.tolist() == ["full", "rare", "word"] * 2


def test_a_sparse_matrix_too_large_to_be_dense():
    X = random_array((200_000, 100_000), density=1e-7, rng=np.random.default_rng(0)).tolil()
    X[:1000, 5] = 3
    labels = (np.arange(200_000) >= 1000).astype(int)
    found = find_markers(labels, csr_array(X), 1, [f"g{i}" for i in range(100_000)])
    assert found[["feature", "effect"]].to_numpy().tolist() == [["g5", 1], ["g5", -1]]


def test_one_cluster_has_no_markers():
    assert find_markers([0, 0, -1], np.eye(3)).empty


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 1], {}, "2 labels for 3 rows"),
        (["a", "b", "a"], {}, "whole numbers"),
        ([0, 1, 1], {"top": 0}, "top"),
        ([0, 1, 1], {"names": ["a"]}, "1 names for 3 columns"),
    ],
)
def test_bad_arguments_are_named(labels, options, message):
    with pytest.raises(InputError, match=message):
        find_markers(labels, np.eye(3), **options)


@pytest.mark.parametrize("written", [np.asarray, np.log2, lambda X: np.log2(X) - 12])
def test_ties_go_to_the_larger_change(rng, written):
    labels, X = np.repeat([0, 1], 5), rng.lognormal(6, 0.01, (10, 300))
    X[:, :100] /= 200  # as logs, these have the largest ratio
    X[:5, :200] *= 3
    X[:5, 250] *= 1000 * rng.lognormal(0, 0.5, 5)
    assert find_markers(labels, written(X), top=1).feature.tolist() == [250, 250]


def test_the_fold_change_is_the_ratio_of_the_means():
    frame = pd.DataFrame({"a": [9, 3, 1, 2.0], "b": [1, 0.1, 0, 0], "c": [-1, 1, 2, 3.0]})
    found = find_markers([0, 0, 1, 1], frame.assign(d=list("xxyy")))
    folds = found.pivot(index="cluster", columns="feature", values="fold_change")
    assert folds[["a", "b"]].to_numpy().tolist() == [[4, np.inf], [0.25, 0]]
    assert folds[["c", "d"]].isna().all(axis=None)


@pytest.mark.parametrize("kind", [np.asarray, csr_array, lambda X: pd.DataFrame(X).assign(w="x")])
def test_counts_are_compared_after_equal_totals(rng, kind):
    labels, rates = np.repeat([0, 1], 20), np.tile(rng.lognormal(3, 1.5, 200), (40, 1))
    rates[:, 7] = np.where(labels == 1, 200, 50)
    X = rng.poisson(rates * np.where(labels == 0, 8, 1)[:, None])
    best = find_markers(labels, kind(X)).query("cluster == 1").iloc[0]
    shares = X[:, 7] / X.sum(axis=1)
    assert (best.feature, best.effect) == (7, 1)
    assert best.fold_change == pytest.approx(shares[20:].mean() / shares[:20].mean())
    assert best.inside == pytest.approx(np.median(shares[20:]) * np.median(X.sum(axis=1)))


def test_flags_are_not_scaled(rng):
    labels, X = np.repeat([0, 1], 20), (rng.random((40, 200)) < 0.1).astype(int)
    X[:, 3] = labels
    assert find_markers(labels, X, top=1).inside.tolist() == [0, 1]


def test_a_cluster_is_named_by_what_it_has_unless_that_is_chance(rng):
    def named(X):
        found = rank_markers(labels, typed_table(X), 3, to_name=True).query("cluster == 0")
        return [(one.feature, one.effect > 0) for one in naming_markers(found, 3)]

    labels, X = np.repeat([0, 1], 30), rng.normal(size=(60, 500))
    X[30:, :40] += 9
    assert not any(is_raised for _, is_raised in named(X))
    X[:30, 100:102] += 2
    assert set(named(X)[:2]) == {(100, True), (101, True)}
    assert named(X)[2][0] < 40
