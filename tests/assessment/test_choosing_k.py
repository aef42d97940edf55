import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

from deapclust import EnsembleClustering, InputError, consensus
from deapclust.selection.settings import LADDER
from tests.helpers import planted, same_partition


def ring_of_blobs(k, n=240):
    angles = 2 * np.pi * np.arange(k) / k
    return make_blobs(
        n, centers=4 * k * np.column_stack([np.cos(angles), np.sin(angles)]), random_state=0
    )


@pytest.mark.parametrize("k", [2, 5, 24])
def test_auto_finds_planted_labels_and_equals_asking_for_that_k(k):
    labels, _ = planted(n=600, k=k, noise=0.15)
    result = consensus(labels)
    assert result.n_clusters == result.k_scan.k == k
    assert result.notes[0].startswith(f"Chose k = {k}")
    assert np.array_equal(result.confidence, consensus(labels, k).confidence)


@pytest.mark.parametrize(("k", "n_rows"), [(2, 8), (3, 12), (6, 240), (14, 240), (40, 400)])
def test_auto_finds_planted_features_and_equals_asking_for_that_k(k, n_rows):
    X, truth = make_blobs(n_rows, 40, centers=k, random_state=0)
    model = EnsembleClustering("auto").fit(X)
    assert same_partition(model.labels_, truth)
    assert model.base_partitions_.equals(EnsembleClustering(k).fit(X).base_partitions_)


@pytest.mark.parametrize("n_rows", [6, 10, 15])
def test_a_range_up_to_the_number_of_rows_does_not_end_in_single_rows(n_rows):
    X, truth = make_blobs(n_rows, 40, centers=2, cluster_std=3, random_state=0)
    assert same_partition(EnsembleClustering(range(2, n_rows + 1)).fit_predict(X), truth)


def test_auto_follows_shapes_and_no_seed_or_row_order_changes_its_mind(rng):
    X, ring = make_circles(400, noise=0.03, factor=0.4, random_state=0)
    for seed in range(3):
        rows = rng.permutation(400)
        labels = EnsembleClustering("auto", random_state=seed).fit_predict(X[rows])
        assert same_partition(labels, ring[rows])


def test_thin_lines_are_not_cut_into_stable_pieces(rng):
    line = np.arange(250) % 2
    X = np.column_stack([np.linspace(0, 10, 250), 2 * line + rng.normal(0, 0.05, 250)])
    assert same_partition(EnsembleClustering("auto").fit_predict(X), line)


def test_two_real_levels_are_both_reported():
    corners = np.array([[0, 0], [100, 0], [50, 87]])
    X, _ = make_blobs(450, centers=(corners[:, None] + corners / 8).reshape(9, 2), random_state=0)
    scan = EnsembleClustering("auto").fit(X).result_.k_scan
    assert {scan.k, *scan.other_ks} == {3, 9}
    assert f"level, k = {scan.other_ks[0]}" in scan.reason


def test_a_combination_of_words_is_not_a_cluster_by_itself(rng):
    X, kind = make_blobs(400, 3, centers=6 * np.eye(3), random_state=0)
    table = pd.DataFrame(X, columns=list("xyz"))
    for name in ("site", "sex", "diet"):
        table[name] = np.where(rng.random(400) < 0.25 + 0.25 * kind, "a", "b")
    assert adjusted_rand_score(kind, EnsembleClustering("auto").fit_predict(table)) > 0.95


@pytest.mark.parametrize(
    ("rows", "k"),
    [
        ([[0, 1.5], [4.2, 0], [9, 9.1]], 3),
        ([[0, 0, 0], [10, 20, 5]], 2),
        ([[0], [1], [2], [50], [51], [52], [100], [101], [102]], 3),
    ],
)
def test_a_few_rows_many_times_over_can_be_clusters(rows, k):
    assert EnsembleClustering("auto").fit(np.repeat(rows, 30, axis=0)).n_clusters_ == k


@pytest.mark.parametrize(("k", "n_items"), [(2, 4), (3, 8)])
def test_patterns_of_answers_are_not_clusters_but_latent_classes_are(k, n_items, rng):
    kind = rng.integers(k, size=500)
    usual = (kind[:, None] + np.arange(n_items)) % 3
    codes = np.where(rng.random(usual.shape) < 0.7, usual, rng.integers(3, size=usual.shape))
    model = EnsembleClustering("auto").fit(pd.DataFrame(np.array(["red", "tan", "jet"])[codes]))
    assert model.n_clusters_ == k
    assert adjusted_rand_score(kind, model.labels_) > 0.7


def test_flags_get_the_latent_classes_that_they_hold():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=1000)
    chances = np.where([[1, 1, 0, 0, 1, 0], [0, 0, 1, 1, 1, 0], [1, 0, 1, 0, 0, 0]], 0.85, 0.15)
    flags = (rng.random((1000, 6)) < chances[kind]) * 1
    likeliest = (flags @ np.log(chances.T) + (1 - flags) @ np.log(1 - chances.T)).argmax(axis=1)
    labels = EnsembleClustering("auto").fit_predict(flags)
    assert adjusted_rand_score(kind, labels) > adjusted_rand_score(kind, likeliest) - 0.05


@pytest.mark.parametrize("n_rows", [14, 16, 24])
def test_chance_gaps_among_a_few_rows_make_no_level(n_rows, rng):
    X = rng.normal(0, 0.2, (n_rows, 2)) + 10 * (np.arange(n_rows) % 2)[:, None]
    scan = EnsembleClustering("auto").fit(X).result_.k_scan
    assert (scan.k, scan.other_ks) == (2, ())


def test_tiny_far_groups_are_counted_and_the_huge_one_is_left_whole(rng):
    group = np.repeat(range(4), [400, 15, 12, 10])
    X = rng.normal(size=(len(group), 4)) + 15 * np.eye(4)[group]
    assert same_partition(EnsembleClustering("auto").fit_predict(X), group)


def test_the_fringe_of_a_long_table_makes_no_clusters(monkeypatch):
    monkeypatch.setitem(vars(LADDER), "most_k", 12)
    X, truth = make_blobs(40_000, centers=[[0, 0], [0, 12], [12, 0]], random_state=0)
    model = EnsembleClustering("auto").fit(X)
    assert same_partition(model.labels_, truth)
    assert model.result_.k_scan.other_ks == ()


def test_auto_goes_below_the_base_partitions_own_counts():
    X, truth = ring_of_blobs(3)
    assert same_partition(
        EnsembleClustering("auto", base=[KMeans(k) for k in range(6, 13)]).fit_predict(X), truth
    )


@pytest.mark.parametrize(
    "shape",
    [
        "round",
        "long",
        "uniform",
        "skewed",
        "wide",
        "words",
        "constant",
        "ratings",
        "copies",
        "depths",
    ],
)
def test_structureless_features_have_no_clear_clusters(shape, rng):
    X = {
        "round": rng.normal(size=(300, 4)),
        "long": rng.normal(size=(300, 2)) * [9, 1],
        "uniform": rng.random((300, 3)),
        "skewed": rng.lognormal(size=(300, 3)),
        "wide": rng.normal(size=(50, 2000)),
        "words": pd.DataFrame(rng.choice(list("abc"), (300, 3))),
        "copies": np.repeat(rng.normal(size=(40, 3)), 6, axis=0),
        "depths": rng.poisson(rng.gamma(0.2, 50, 200) * rng.lognormal(0, 1, (150, 1))),
        "constant": np.ones((9, 2)),
        "ratings": rng.integers(1, 6, size=(300, 3)),
    }[shape]
    model = EnsembleClustering("auto").fit(X)
    assert (model.n_clusters_, set(model.labels_)) == (1, {0})
    assert model.result_.verdict.endswith("show no clear clusters.")
    scan = model.result_.k_scan
    if shape != "constant":
        best = scan.table["fit"].idxmax()
        assert (f"the best is {best}" in scan.reason) == (scan.table["stable"][best] > best / 2)


def test_a_range_is_kept_to_even_without_structure(rng):
    labels = rng.integers(4, size=(300, 8))
    assert consensus(labels).n_clusters == 1
    result = consensus(labels, range(2, 5))
    assert result.k_scan.table.index.tolist() == [2, 3, 4]
    assert result.n_clusters > 1
    assert "no clear clusters" in result.notes[0]
    assert "no more than chance" in result.notes[1]


@pytest.mark.parametrize("k", ["many", [], [0, 3], range(2, 10**9), [50, 60]])
def test_a_bad_range_is_refused(k):
    with pytest.raises(InputError):
        consensus([0, 0, 1, 1], k)


def test_says_when_the_consensus_equals_a_base_partition():
    X, _ = ring_of_blobs(3)
    model = EnsembleClustering(3, base=[AgglomerativeClustering(3), KMeans(5)]).fit(X)
    assert (
        "The consensus equals 1 base partition: 'AgglomerativeClustering 1'." in model.result_.notes
    )


def test_a_list_of_ks_is_not_reported_as_a_range():
    assert consensus(planted(k=2)[0], (2, 6)).notes[0].startswith("Chose k = 2 from 2, 6.")


def test_without_clear_clusters_a_range_gives_its_best_k_and_says_so(rng):
    result = EnsembleClustering(range(2, 6)).fit(rng.normal(size=(200, 3))).result_
    assert result.n_clusters == result.k_scan.table["fit"].idxmax()
    assert "no clear clusters" in result.notes[0]
    assert "noise would split as well" in result.verdict


def test_one_poor_member_does_not_hide_many_clusters():
    labels, truth = planted(n=2000, k=40, members=7, noise=0.02)
    chained = truth // 6  # as single linkage joins neighbours
    chained[:33] = np.arange(7, 40)
    assert consensus(np.column_stack([labels[:, :5], chained])).n_clusters == 40
