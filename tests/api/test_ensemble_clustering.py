import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from deapclust import EnsembleClustering, InputError, Recipe
from deapclust.api.estimators import BaseAlgorithmWarning
from tests.helpers import same_partition

X, TRUTH = make_blobs(90, 4, centers=3, cluster_std=0.5, random_state=1)


@parametrize_with_checks([EnsembleClustering()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_wine():
    features, classes = load_wine(return_X_y=True)
    assert (
        adjusted_rand_score(classes, EnsembleClustering(3, scale="minmax").fit_predict(features))
        > 0.85
    )


def test_workers_and_classes_change_nothing():
    features, classes = load_wine(return_X_y=True)
    serial = EnsembleClustering(4).fit(features)
    parallel = EnsembleClustering(4, n_jobs=2).fit(features, classes)
    assert serial.base_partitions_.equals(parallel.base_partitions_)
    assert serial.confidence_.tobytes() == parallel.confidence_.tobytes()


@pytest.mark.parametrize("change", [lambda a: a * 1e-6, lambda a: a * 1e6, lambda a: a + 1e9])
def test_units_do_not_matter(change):
    assert same_partition(EnsembleClustering(3).fit_predict(change(X)), TRUTH)


def test_wide_and_long_tables(rng):
    wide, classes = make_blobs(60, 3000, centers=3, random_state=0)
    assert same_partition(EnsembleClustering(3).fit_predict(wide), classes)
    long, classes = make_blobs(
        [20_000, 20_000, 4], 2, centers=[[0, 0], [30, 0], [0, 900]], random_state=0
    )
    model = EnsembleClustering(3, base="published")
    assert same_partition(model.fit_predict(long), classes)


def test_a_data_frame_with_ids_words_gaps_and_constants():
    frame = pd.DataFrame(X, columns=list("abcd")).assign(
        name=[f"s{row}" for row in range(90)],
        patient_id=np.arange(90) * 1000,
        colour=np.array(["red", "green", "blue"])[TRUTH],
        same=1.0,
    )
    frame.loc[3, "a"] = frame.loc[4, "colour"] = None
    before = frame.copy()
    model = EnsembleClustering(3).fit(frame)
    assert same_partition(model.labels_, TRUTH)
    assert frame.equals(before)
    notes = " ".join(model.result_.notes)
    for said in (
        "'name', 'patient_id'",
        "constant column: 'same'",
        "1 column: 'colour'",
        "2 missing",
    ):
        assert said in notes


@pytest.mark.parametrize(("cell", "message"), [("oops", "holds 'oops'"), (np.inf, "is infinite")])
def test_a_bad_cell_is_named(cell, message):
    frame = pd.DataFrame(X, columns=list("abcd")).astype(object)
    frame.loc[7, "c"] = cell
    with pytest.raises(InputError, match=f"row 7, column 'c' {message}"):
        EnsembleClustering(3).fit(frame)


def test_the_papers_recipe_is_three_algorithms_at_k():
    base = EnsembleClustering(4, base="published").fit(X).base_partitions_
    assert base.nunique().to_dict() == {"kmeans 1": 4, "em 1": 4, "hierarchical 1": 4}


@pytest.mark.parametrize("replace", [False, True])
def test_a_users_clusterers_on_row_samples(replace):
    mine = [KMeans(3), AgglomerativeClustering(3), DBSCAN(eps=2)]
    recipe = Recipe(mine, repeats=2, row_share=0.5, replace=replace, feature_share=0.75)
    model = EnsembleClustering(3, base=recipe).fit(X)
    voted = (model.base_partitions_ >= 0).sum()
    assert voted["KMeans 1"] == 90
    assert (
        voted["AgglomerativeClustering 1"] < 45
        if replace
        else voted["AgglomerativeClustering 1"] == 45
    )
    assert same_partition(model.labels_, TRUTH)
    assert not hasattr(mine[0], "labels_")


class Broken(ClusterMixin, BaseEstimator):
    def fit(self, X):
        raise RuntimeError("no luck")


def test_goes_on_without_a_failing_algorithm():
    with pytest.warns(BaseAlgorithmWarning, match="'Broken 1' failed with RuntimeError: no luck"):
        model = EnsembleClustering(3, base=[Broken(), KMeans(3)]).fit(X)
    assert same_partition(model.labels_, TRUTH)
    with pytest.raises(InputError, match=r"no usable base partition.*no luck"):
        EnsembleClustering(3, base=[Broken()]).fit(X)


@pytest.mark.parametrize("copies", [1, 3])
def test_k_may_reach_the_number_of_distinct_rows(copies):
    rows = np.tile(X[:4], (copies, 1))
    assert EnsembleClustering(4).fit(rows).result_.sizes.tolist() == [copies] * 4
    with pytest.raises(InputError, match=r"5 clusters .* 4 distinct rows"):
        EnsembleClustering(5).fit(rows)


@pytest.mark.parametrize(
    "options",
    [{"clusterers": ["ward"]}, {"clusterers": [KMeans]}, {"row_share": 0}, {"k_range": (2, 1)}],
)
def test_bad_recipes_are_refused(options):
    with pytest.raises(InputError):
        Recipe(**options)


def test_few_rows_of_features_get_no_advice_to_transpose(rng):
    notes = EnsembleClustering(2).fit(rng.normal(size=(6, 2))).result_.notes
    assert not any("transpose" in note for note in notes)
