import numpy as np
import pytest
from hypothesis import given
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from deapclust import EnsembleClustering, EvolutionaryKMeans, InputError, Stop
from deapclust.algorithms.registry import KMEANS_ALGORITHMS
from tests.helpers import all_partitions, plain_sse, same_partition, seeds

IRIS = load_iris().data
QUICK = Stop(iterations=30)


@parametrize_with_checks([EvolutionaryKMeans(), EvolutionaryKMeans(algorithm="mptaco", stop=QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("k", "optimum"), [(3, 78.8514), (7, 34.2982), (10, 25.834)])
def test_reaches_the_optima_that_aloise_hansen_and_liberti_proved(k, optimum):
    assert EvolutionaryKMeans(k).fit(IRIS).inertia_ == pytest.approx(optimum, rel=2e-5)


@given(seeds)
def test_finds_the_optimum_of_a_tiny_instance_with_duplicates(seed):
    X = np.random.default_rng(seed).integers(4, size=(7, 2)).astype(float)
    k = min(3, len(np.unique(X, axis=0)))
    optimum = min(plain_sse(X, labels) for labels in all_partitions(7, k))
    assert EvolutionaryKMeans(k).fit(X).inertia_ == pytest.approx(optimum, abs=1e-12)


@pytest.mark.parametrize("algorithm", KMEANS_ALGORITHMS)
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e9)])
def test_inertia_is_the_true_sse_in_any_units(algorithm, unit, offset):
    X = np.column_stack([np.vstack([IRIS, IRIS[:20]]), np.ones(170)]) * unit + offset
    model = EvolutionaryKMeans(3, algorithm=algorithm, stop=QUICK).fit(X)
    plain = X - offset
    assert model.inertia_ == pytest.approx(plain_sse(plain, model.labels_), rel=1e-9)
    means = [plain[model.labels_ == cluster].mean(axis=0) for cluster in range(3)]
    assert model.cluster_centers_ - offset == pytest.approx(np.array(means), rel=1e-5)
    reference = KMeans(3, n_init=10, random_state=0).fit(plain).inertia_
    assert model.inertia_ <= reference * (2 if algorithm == "kmeans" else 1.001)


@pytest.mark.parametrize("algorithm", KMEANS_ALGORITHMS)
def test_every_row_on_a_centroid(algorithm):
    X = np.repeat(IRIS[:4], 3, axis=0)
    assert EvolutionaryKMeans(4, algorithm=algorithm, stop=QUICK).fit(X).inertia_ < 1e-25
    with pytest.raises(InputError, match=r"5 clusters .* 4 distinct rows"):
        EvolutionaryKMeans(5, algorithm=algorithm).fit(X)


def test_methods_agree_with_kmeans_at_the_same_centres(rng):
    weights = rng.integers(4, size=150)
    ours = EvolutionaryKMeans(4).fit(IRIS, sample_weight=weights)
    theirs = KMeans(4, init=ours.cluster_centers_).fit(IRIS, sample_weight=weights)
    new = IRIS + rng.normal(size=IRIS.shape)
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert np.array_equal(ours.predict(new), theirs.predict(new))
    assert ours.transform(new) == pytest.approx(theirs.transform(new))
    assert ours.score(new, sample_weight=weights) == pytest.approx(
        theirs.score(new, sample_weight=weights)
    )


def test_threads_change_nothing(monkeypatch):
    X, _ = make_blobs(1500, 3, centers=8, cluster_std=3, random_state=0)
    logs = []
    for n_threads in "123":
        monkeypatch.setenv("OMP_NUM_THREADS", n_threads)
        logs.append(
            EvolutionaryKMeans(8, algorithm="mptaco", stop=Stop(iterations=5)).fit(X).logbook_
        )
    assert logs[0] == logs[1] == logs[2]


def test_a_local_search_helps_the_ants():
    plain, helped = (
        EvolutionaryKMeans(
            10, algorithm="mptaco", params={"local_search": chance, "iterations": 2}
        ).fit(IRIS)
        for chance in (0, 1)
    )
    assert helped.inertia_ < plain.inertia_


def test_serves_as_a_base_clusterer():
    X, truth = make_blobs(90, centers=3, cluster_std=0.3, random_state=1)
    base = [EvolutionaryKMeans(k, stop=Stop(iterations=2)) for k in (3, 4, 5)]
    assert same_partition(EnsembleClustering(3, base=base).fit_predict(X), truth)


@pytest.mark.parametrize(
    ("scale", "said"), [("none", "2370689.7, on raw"), ("minmax", "scaled to [0, 1]")]
)
def test_the_command_says_which_features_it_used(cli, scale, said):
    done = cli("kmeans", "sklearn:wine", "-k", 3, "--scale", scale)
    assert said in done.err
    assert done.table["cluster"].nunique() == 3
