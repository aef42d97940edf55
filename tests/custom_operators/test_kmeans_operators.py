import numpy as np
import pytest
from hypothesis import given
from sklearn.cluster import KMeans

from deapclust import Stop, make_kmeans_toolbox
from deapclust.algorithms import acs, mptaco
from deapclust.custom_operators import PheromoneTables, Rule
from deapclust.custom_operators.ants.transition import by_distance
from deapclust.geometry.lloyd import converge
from tests.helpers import plain_sse, seeds


def genes(*values):
    return np.array(values, np.int32)


@given(seeds)
def test_bounds_do_not_change_lloyds_result(seed):
    rng = np.random.default_rng(seed)
    X, k = rng.normal(size=(400, rng.integers(1, 5))), rng.integers(2, 20)
    weights = rng.uniform(0.5, 2, 400)
    theirs = KMeans(k, init=X[:k], tol=0, max_iter=9999).fit(X, sample_weight=weights)
    assert np.array_equal(converge(X, weights, X[:k].copy(), 9999, False)[0], theirs.labels_)


@given(seeds)
def test_no_single_move_helps_after_hartigan(seed):
    X = np.random.default_rng(seed).normal(size=(25, 2))
    labels, _ = converge(X, np.ones(25), X[:6].copy(), 9999, True)
    for row, target in np.ndindex(25, 6):
        moved = labels.copy()
        moved[row] = target
        assert plain_sse(X, moved) >= plain_sse(X, labels) - 1e-9


def test_matching_crossover_ignores_names(rng):
    toolbox = make_kmeans_toolbox(rng.normal(size=(200, 2)), 8)
    (parent,) = toolbox.improve(toolbox.population(1)[0])
    children = toolbox.mate(toolbox.clone(parent), toolbox.individual((parent.genes + 3) % 8))
    assert children[0] == children[1] == parent


def test_local_update():
    tables = PheromoneTables(2, 2)
    tables.positive[:] = 1
    tables.local_update([genes(0, 0), genes(0, 1)], rho=0.1)
    # 0.9 x 1 + 0.1 x 0.1 = 0.91, and once more: 0.9 x 0.91 + 0.01 = 0.829
    assert tables.positive == pytest.approx(np.array([[0.829, 1], [0.91, 0.91]]))
    assert (tables.negative == 1).all()


def test_global_updates():
    tables = PheromoneTables(2, 2)
    tables.discourage(genes(0, 0), gamma=0.2)
    assert tables.negative == pytest.approx(np.array([[0.8, 1], [0.8, 1]]))
    tables.reinforce(genes(0, 1), quality=2, alpha=0.1, gamma=0.2)
    # 0.9 x 0.1 + 0.1 x 2 = 0.29; 1.2 x 0.8 = 0.96; 1.2 x 1 is capped at 1
    assert tables.positive == pytest.approx(np.array([[0.29, 0.1], [0.1, 0.29]]))
    assert tables.negative == pytest.approx(np.array([[0.96, 1], [0.8, 1]]))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (Rule(2.0, 1.0, 0.0), 0),
        (Rule(2.0, 0.0, 1.0), 0.5 / 1.5),
        (Rule(0.5, 0.0, 1.0), 2**0.5 / (1 + 2**0.5)),
        # Kept alone (0.8 x 0.5), or beside the first (0.2 x 0.5); if none is kept, the first wins.
        (Rule(2.0, 0.0, 0.0), 0.4 + 0.1 / 3),
        (Rule(2.0, 0.5, 0.0), (0.4 + 0.1 / 3) / 2),
    ],
)
def test_transition_odds(rule, expected, rng):
    """Rows at 0, centroids at 1 and 2, pheromone 1 and 2, negative pheromone 0.2 and 0.5."""
    n = 10_000
    colony, centroids = np.zeros((2, n), np.int32), np.array([[[1.0], [2.0]]] * 2)
    positive, negative = np.repeat([[1.0], [2.0]], n, 1), np.repeat([[0.2], [0.5]], n, 1)
    by_distance(
        np.zeros((1, n)), centroids, positive, negative, rule, rng.integers(2**63, size=2), colony
    )
    assert colony.mean() == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize(
    ("algorithm", "greedy"), [(mptaco, [0.25, 0.5, 0.75, 1]), (acs, [0.9] * 4)]
)
def test_schedule_and_which_ants_update_the_tables(algorithm, greedy, rng):
    toolbox = make_kmeans_toolbox(rng.normal(size=(50, 2)), 4, "published")
    seen, march = [], toolbox.march
    toolbox.register("march", lambda ants, *rest: seen.append(rest) or march(ants, *rest))
    algorithm(toolbox.population(5), toolbox, stop=Stop(iterations=4))
    assert [rule.greedy for _, rule in seen] == greedy
    tables = seen[0][0]
    assert (tables.positive.max(axis=1) > 0.1).all()
    assert (tables.negative < 1).any() == (algorithm is mptaco)
