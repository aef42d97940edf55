"""The default budget is spent only where starts disagree, and a given one as given."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from deapclust import EvolutionaryKMeans, Stop
from tests.helpers import plain_sse, same_partition

LONG, TRUTH = make_blobs(30_000, 5, centers=4, random_state=0)


def test_an_easy_long_table_costs_few_passes():
    model = EvolutionaryKMeans(4).fit(LONG)
    assert same_partition(model.labels_, TRUTH)
    assert model.inertia_ == pytest.approx(plain_sse(LONG, TRUTH))
    assert model.logbook_[-1]["best"] == model.inertia_
    assert model.work_ < 4 * 150


def test_a_short_table_ends_when_its_founders_agree(rng):
    far_apart, _ = make_blobs(300, 10, centers=4, random_state=0)
    assert EvolutionaryKMeans(4).fit(far_apart).n_iter_ == 5
    assert EvolutionaryKMeans(2).fit(rng.normal(size=(50, 1))).n_iter_ == 15  # not far apart
    assert EvolutionaryKMeans(15).fit(rng.normal(size=(100, 8))).n_iter_ > 40


@pytest.mark.parametrize("n_rows", [300, 6000])
@pytest.mark.parametrize("given", [{"stop": Stop(iterations=7)}, {"params": {"iterations": 7}}])
def test_a_given_budget_is_spent(n_rows, given):
    assert EvolutionaryKMeans(4, **given).fit(LONG[:n_rows]).n_iter_ == 7


@pytest.mark.parametrize("seed", range(5))
def test_tiny_far_clusters_survive_the_summary(seed):
    far = np.repeat([[150.0] * 5, [-150.0] * 5], [1, 2], axis=0) + LONG[:3]
    model = EvolutionaryKMeans(6, random_state=seed).fit(np.vstack([LONG, far]))
    assert same_partition(model.labels_, np.append(TRUTH, [4, 5, 5]))


def test_light_rows_beside_heavy_ones_do_not_mislead_the_swaps():
    rng = np.random.default_rng(1)
    far = 150 * rng.normal(size=(3, 10)).repeat(5, axis=0) + rng.normal(size=(15, 10))
    X = np.vstack([make_blobs(100_000, 10, centers=4, random_state=1)[0], far])
    model = EvolutionaryKMeans(7, random_state=1).fit(X)
    assert np.bincount(model.labels_).tolist() == [25_000] * 4 + [5] * 3
    assert len(model.logbook_) == 1  # the starts agreed


def test_a_close_choice_is_not_left_to_a_sample(rng):
    """Two of three blobs must merge, and the nearer pair is nearer by only 0.1%."""
    truth = np.arange(9000) % 3
    noise = rng.normal(size=(3000, 1)).repeat(3, axis=0)
    X = np.array([[0], [30], [60.03]])[truth] + noise
    for seed in range(5):
        assert same_partition(EvolutionaryKMeans(2, random_state=seed).fit(X).labels_, truth == 2)


@pytest.mark.parametrize("kind", ["skewed", "one heavy row", "some zero"])
def test_weights_on_a_long_table(kind, rng):
    X = LONG[:12_000]
    weights = {
        "skewed": rng.lognormal(0, 3, len(X)),
        "one heavy row": np.append(1e9, np.ones(len(X) - 1)),
        "some zero": rng.integers(3, size=len(X)),
    }[kind]
    ours = EvolutionaryKMeans(4).fit(X, sample_weight=weights)
    theirs = KMeans(4, n_init=10, random_state=0).fit(X, sample_weight=weights)
    assert ours.inertia_ <= theirs.inertia_ * (1 + 1e-9)


def test_order_repeats_and_threads_change_nothing_on_a_long_table(rng, monkeypatch):
    X, counts = rng.random((6000, 2)), rng.integers(1, 4, size=6000)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    weighted = EvolutionaryKMeans(3).fit(X, sample_weight=counts)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    repeated = EvolutionaryKMeans(3).fit(rng.permutation(X.repeat(counts, axis=0)))
    assert weighted.logbook_ == repeated.logbook_
    assert np.array_equal(weighted.cluster_centers_, repeated.cluster_centers_)


def test_a_long_table_without_clusters_ends_when_its_gains_are_slight(rng):
    X = rng.normal(size=(8000, 10))
    model = EvolutionaryKMeans(8).fit(X)
    assert model.n_iter_ <= 15  # ten of them are the founders'
    assert model.inertia_ <= KMeans(8, n_init=10, random_state=0).fit(X).inertia_
