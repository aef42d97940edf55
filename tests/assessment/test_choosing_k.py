import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs

from deapclust import Ensemble, EnsembleClustering, InputError, consensus
from deapclust.assessment.choosing_k import choose_k
from deapclust.assessment.evidence import from_labels
from deapclust.assessment.stability import Resampled, resample
from deapclust.search.consensus import ConsensusProblem
from deapclust.search.problem import solve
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


@pytest.mark.parametrize("k", [2, 6, 14])
def test_auto_finds_planted_features_beyond_its_first_range(k):
    X, truth = ring_of_blobs(k)
    assert same_partition(EnsembleClustering("auto").fit_predict(X), truth)


def test_auto_goes_below_the_base_partitions_own_counts():
    X, truth = ring_of_blobs(3)
    assert same_partition(
        EnsembleClustering("auto", base=[KMeans(k) for k in range(6, 13)]).fit_predict(X), truth
    )


@pytest.mark.parametrize("shape", ["round", "long", "uniform", "constant", "ratings"])
def test_structureless_features_have_no_clear_clusters(shape, rng):
    X = {
        "round": rng.normal(size=(300, 4)),
        "long": rng.normal(size=(300, 2)) * [9, 1],
        "uniform": rng.random((300, 3)),
        "constant": np.ones((9, 2)),
        "ratings": rng.integers(1, 6, size=(300, 3)),
    }[shape]
    model = EnsembleClustering("auto").fit(X)
    assert (model.n_clusters_, set(model.labels_)) == (1, {0})


def test_skewed_features_mostly_have_no_clear_clusters(rng):
    # A long tail passes for clusters in about one sample in twenty.
    model = EnsembleClustering("auto", base="published")
    found = [set(model.fit_predict(rng.lognormal(size=(300, 3)))) for _ in range(3)]
    assert found.count({0}) >= 2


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


def test_pac_counts_the_ambiguous_pairs(rng):
    assert Resampled(
        1, np.ones(1), np.array([0.5, 0.55, *[0.6] * 6, 0.7, 0.8, 1])
    ).pac == pytest.approx(0.15)
    ensemble = Ensemble(planted(n=3000, k=4, noise=0)[0])
    clear = resample(ensemble, np.arange(4, dtype=np.int32), 4, rng)
    assert (clear.pac, clear.stability, clear.cdf[0]) == (0, 1, pytest.approx(3 / 4, abs=0.01))


def test_an_arbitrary_split_is_unstable_and_a_border_row_has_a_runner_up(rng):
    labels = np.vstack([np.zeros((50, 12), int), rng.integers(1, 3, size=(100, 12))])
    labels[0, :4] = 1
    result = consensus(labels, 3, objective="ari")
    sure = result.labels[1]
    assert (
        result.cluster_stability[sure]
        > 0.95
        > 0.7
        > np.delete(result.cluster_stability, sure).max()
    )
    assert result.labels[0] == sure != result.runner_up[0] >= 0
    assert result.confidence[0] < result.confidence[1]


def test_says_when_the_consensus_equals_a_base_partition():
    X, _ = ring_of_blobs(3)
    model = EnsembleClustering(3, base=[AgglomerativeClustering(3), KMeans(5)]).fit(X)
    assert (
        "The consensus equals 1 base partition: 'AgglomerativeClustering 1'." in model.result_.notes
    )


def test_a_k_that_the_full_search_fills_with_a_fragment_is_struck_out(rng):
    seen_by_scan = Ensemble(np.tile(np.arange(120)[:, None] % 4, 6), use_names=False)
    problem = ConsensusProblem(Ensemble(planted(n=120, k=3, noise=0.1)[0]))
    scan = choose_k(
        from_labels(seen_by_scan), [3, 4], lambda k: solve(problem, problem.method(), k), rng
    )
    assert scan.table["fit"].idxmax() == 4
    assert scan.table["real"].to_dict() == {3: True, 4: False}
    assert scan.reason.startswith("Chose k = 3")


def test_a_list_of_ks_is_not_reported_as_a_range():
    assert consensus(planted(k=2)[0], (2, 6)).notes[0].startswith("Chose k = 2 from 2, 6.")


def test_without_clear_clusters_a_range_gives_its_most_stable_k(rng):
    model = EnsembleClustering(range(2, 6), base="published").fit(rng.normal(size=(200, 3)))
    table = model.result_.k_scan.table
    assert not table["clear"].any()
    assert model.n_clusters_ == table.query("real")["weakest_cluster"].idxmax()
