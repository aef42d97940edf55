"""With no option set, on data of every kind."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from deapclust import EnsembleClustering, InputError, Recipe
from tests.helpers import same_partition


def spirals(rng, n=330):
    arm, turn = np.arange(n) % 3, 8 * np.sqrt(np.linspace(0.04, 1, n))
    angle = turn + 2 * np.pi * arm / 3
    return np.column_stack([np.cos(angle), np.sin(angle)]) * turn[:, None], arm


def stripes(rng):
    stripe = np.arange(450) % 3
    return np.column_stack([rng.uniform(0, 10, 450), rng.normal(stripe, 0.06)]), stripe


def rings_in_noise(rng):
    points, ring = make_circles(500, noise=0.03, factor=0.4, random_state=0)
    return np.vstack([points, [[9, 9], [9, 9.1]]]), ring


def intensities(rng):
    kind = np.arange(45) % 3
    logs = rng.normal(6, 2, 600) + rng.normal(size=(45, 600))
    logs[:, :90] += 1.5 * rng.normal(size=(3, 90))[kind]
    return np.exp(logs), kind


def word_counts(rng):
    topic = np.arange(240) % 3
    rates = np.full((240, 600), 0.02) + 0.1 * (np.arange(600) % 10 == topic[:, None])
    rates[:, :5] = 4
    return csr_array(rng.poisson(rates * rng.uniform(1, 4, (240, 1)))), topic


def money(rng):
    segment = np.arange(300) % 3
    return np.exp(rng.normal(1.5 * segment[:, None], 0.35, (300, 3))), segment


def only_words(rng):
    kind = np.arange(200) % 3
    answers = np.where(rng.random((200, 12)) < 0.8, kind[:, None], rng.integers(3, size=(200, 12)))
    return pd.DataFrame(np.array(["x", "y", "z"])[answers]), kind


def customers(rng):
    """The words are related to the numbers a little, and to each other a lot."""
    spend, segment = money(rng)
    frame = pd.DataFrame(spend, columns=["food", "wine", "travel"])
    level = np.digitize(rng.normal(0.4 * segment), [0, 1])
    frame["education"] = np.array(["school", "college", "doctorate"])[level]
    frame["city"] = rng.choice(["Lyon", "Nice", "Bonn", "Kiel"], 300)
    frame["country"] = np.where(frame["city"].isin(["Lyon", "Nice"]), "France", "Germany")
    return frame, segment


def blobs_with_gaps(rng):
    points, blob = make_blobs(300, 4, centers=3, random_state=1)
    points[np.arange(120), rng.integers(4, size=120)] = np.nan
    return np.vstack([points, np.full((60, 4), np.nan)]), blob


KINDS = [spirals, stripes, rings_in_noise, intensities, word_counts, money, only_words]


@pytest.mark.parametrize("make", [*KINDS, customers, blobs_with_gaps])
def test_the_default_finds_the_classes_and_predicts_them(make, rng):
    X, truth = make(rng)
    model = EnsembleClustering(len(set(truth))).fit(X)
    assert adjusted_rand_score(truth, model.labels_[: len(truth)]) > 0.95
    assert np.array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("n_features", [4, 300])
def test_a_far_sample_stands_alone(n_features, rng):
    group = np.repeat([0, 1, 2], [15, 15, 1])
    X = rng.normal(size=(31, n_features)) + np.array([0, 5, 40])[group, None]
    assert same_partition(EnsembleClustering(3).fit_predict(X), group)


def test_unrelated_discrete_columns_change_nothing(rng):
    iris = load_iris(as_frame=True)
    noisy = iris.data.assign(batch=rng.choice(list("ABCD"), 150), member=rng.integers(2, size=150))
    noisy["year"] = rng.integers(2007, 2010, 150)
    model = EnsembleClustering(3).fit(noisy)
    assert np.array_equal(model.labels_, EnsembleClustering(3).fit_predict(iris.data))
    assert adjusted_rand_score(iris.target, model.labels_) > 0.9
    assert model.features_used_ == [0, 1, 2, 3]
    assert "Left out 'batch', 'member', 'year': unrelated" in " ".join(model.result_.notes)
    assert "only repeat" not in " ".join(model.result_.notes)

    insisted = EnsembleClustering(4, column_weights={"batch": 5}).fit(noisy)
    assert same_partition(insisted.labels_, noisy["batch"])
    assert "The clusters only repeat 'batch'" in " ".join(insisted.result_.notes)


@pytest.mark.parametrize("values", [(0, 100), (-1, 1), ("no", "yes")])
def test_two_discrete_columns_do_not_vouch_for_each_other(values, rng):
    iris, flips = load_iris(as_frame=True), rng.integers(2, size=150)
    noisy = iris.data.assign(first=np.array(values)[flips])
    if values[0] == "no":
        noisy["second"] = np.array(values)[flips ^ (rng.random(150) < 0.1)]
    assert adjusted_rand_score(iris.target, EnsembleClustering(3).fit_predict(noisy)) > 0.85


@pytest.mark.parametrize(
    "make", [partial(make_moons, 100), partial(make_blobs, 18, centers=[[0, 0], [9, 0], [4, 9]])]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_random_flag_does_not_take_over_a_short_table(make, seed):
    points, group = make(random_state=seed)
    table = pd.DataFrame(points, columns=["x", "y"])
    table["member"] = np.random.default_rng(seed).choice(["no", "yes"], len(table))
    model = EnsembleClustering(len(set(group))).fit(table)
    assert model.features_used_ == [0, 1]


@pytest.mark.parametrize("values", [(0.5, 100), (0, 1), ("low", "high"), ("EU", "US", "APAC")])
@pytest.mark.parametrize("n_numbers", [1, 2, 4])
def test_the_only_telling_column_is_kept_beside_one_cloud(values, n_numbers, rng):
    group = rng.integers(len(values), size=300)
    cloud = rng.normal(size=(300, n_numbers)) + 0.5 * rng.normal(size=(300, 1))
    table = pd.DataFrame(cloud.round(1)).add_prefix("x").assign(told=np.array(values)[group])
    model = EnsembleClustering(len(values)).fit(table)
    assert model.features_used_ == list(range(n_numbers + 1))
    assert adjusted_rand_score(group, model.labels_) > 0.95


@pytest.mark.parametrize(("n_genes", "present"), [(40, 1), (150, 1), (150, 0.2)])
def test_faint_markers_are_all_kept(n_genes, present, rng):
    group = np.arange(120) % 2
    rates = np.where(np.arange(n_genes) % 2 == group[:, None], 0.65, 0.35)
    genes = present * (rng.random(rates.shape) < rates)
    model = EnsembleClustering(2).fit(genes)
    assert model.features_used_ == list(range(n_genes))
    assert adjusted_rand_score(group, model.labels_) > 0.6


@pytest.mark.parametrize("seed", range(3))
def test_a_chance_gap_in_one_column_is_no_shape(seed):
    group = np.arange(200) % 2
    x = np.random.default_rng(seed).normal(3 * group)[:, None]
    assert adjusted_rand_score(x[:, 0] > 1.5, EnsembleClustering(2).fit_predict(x)) > 0.85


def test_only_rows_with_no_vote_are_in_no_cluster():
    points, _ = make_blobs(60, centers=[[0, 0], [20, 0]], random_state=0)
    points[0], points[1] = np.nan, 80
    result = EnsembleClustering(2, base=[DBSCAN(eps=3)]).fit(points).result_
    assert result.labels[:2].tolist() == [0, -1]
    assert result.confidence[:2].tolist() == [0, 0]
    assert "1 row had no vote: cluster -1, confidence 0." in result.notes


def test_numbered_answers_are_words():
    answers = pd.DataFrame({"status": ["1. Never Married", "2. Married", "3. Widowed"] * 5})
    assert same_partition(EnsembleClustering(3).fit_predict(answers), answers["status"])


def test_features_too_large_to_square_are_refused(rng):
    with pytest.raises(InputError, match="too large"):
        EnsembleClustering(2).fit(rng.normal(size=(20, 2)) * 1e160)


def test_a_shape_is_followed_beyond_the_graphs_sample():
    points, ring = make_circles(12_000, noise=0.04, factor=0.5, random_state=0)
    models = [EnsembleClustering(2, n_jobs=n_jobs).fit(points) for n_jobs in (1, 2)]
    assert same_partition(models[0].labels_, ring)
    assert models[0].base_partitions_.equals(models[1].base_partitions_)


@pytest.mark.parametrize("name", ["modularity", "spectral", "diffusion", "spanning_tree"])
def test_a_recipe_can_name_each_new_clusterer(name):
    points, blob = make_blobs(150, 4, centers=3, random_state=1)
    assert same_partition(EnsembleClustering(3, base=Recipe([name])).fit_predict(points), blob)
