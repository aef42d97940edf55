"""Which members are made, which family wins, and which rows they see."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from deapclust import EnsembleClustering
from deapclust.generation.base_partitions import make_base_partitions
from deapclust.generation.graph_clusterers import GRAPH_CLUSTERERS
from deapclust.generation.recipes import RECIPES, compact_recipe
from deapclust.generation.rows import Rows
from tests.helpers import same_partition

DEFAULT = RECIPES["default"]


def groups(sizes, n_columns, distance, rng):
    """Gaussian groups of unit variance, each two of them `distance` apart."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    axes = np.linalg.qr(rng.normal(size=(n_columns, len(sizes))))[0].T
    return axes[group] * distance / 2**0.5 + rng.normal(size=(len(group), n_columns)), group


def is_connected(X, k, rng):
    return make_base_partitions(Rows(X, rng), k, DEFAULT, rng).is_connected


@pytest.mark.parametrize("seed", range(4))
def test_tiny_far_groups_are_not_outvoted(seed):
    X, group = groups([1400, 20, 20, 15, 10], 5, 10, np.random.default_rng(seed))
    assert same_partition(EnsembleClustering(5, random_state=seed).fit_predict(X), group)


def test_a_few_stray_rows_do_not_switch_the_family(rng):
    X, _ = groups([300, 300], 3, 3, rng)
    X[:3] += 15
    assert not is_connected(X, 2, rng)


def test_a_loose_island_in_wide_data_does_not_switch_the_family():
    rng = np.random.default_rng(2)
    X, group = groups([220, 220, 60], 120, 3, rng)
    X[group == 2, :40] += 1.4
    assert not is_connected(X, 2, rng)


@pytest.mark.parametrize("n_columns", [50, 51, 120])
def test_shapes_are_followed_in_any_number_of_columns(n_columns, rng):
    points, moon = make_moons(600, noise=0.09, random_state=0)
    axes = np.linalg.qr(rng.normal(size=(n_columns, 2)))[0].T
    X = points @ axes + 0.01 * rng.normal(size=(600, n_columns))
    assert adjusted_rand_score(moon, EnsembleClustering(2, random_state=0).fit_predict(X)) > 0.95


def test_one_more_column_changes_few_members():
    recipes = [compact_recipe(DEFAULT, n_columns) for n_columns in range(50, 101)]
    on_graph = [sum(name in GRAPH_CLUSTERERS for name in one.clusterers) for one in recipes]
    assert (recipes[0], recipes[-1]) == (DEFAULT.narrow, DEFAULT.wide)
    assert set(np.diff(on_graph)) == {0, 1}


@pytest.mark.parametrize("n_columns", [50, 55])
def test_small_groups_survive_a_few_more_columns(n_columns, rng):
    X, group = groups([1400, 20, 20, 15, 10], n_columns, 11, rng)
    assert adjusted_rand_score(group, EnsembleClustering(5, random_state=0).fit_predict(X)) > 0.9


@pytest.mark.parametrize("n_columns", [10, 60])
def test_a_sample_holds_a_neighbourhood_of_every_rare_group(n_columns, rng):
    X, group = groups([12_000, 7000, 100, 60, *[20] * 6], n_columns, 20, rng)
    X[group == 2] += 20  # the farthest rows are all of one group
    rows = Rows(X, rng)
    sample = np.unique(rows.sample(rows.usable, 4000, rng))
    assert np.bincount(group[sample], minlength=10).min() > 10


def test_a_long_table_of_few_distinct_rows_is_sampled_without_its_empty_ones(rng):
    X = np.eye(3)[np.arange(7500) % 3]
    X[:20] = 9
    rows = Rows(X, rng, empty=X[:, 0] == 9)
    assert rows.sample(rows.usable, 100, rng).min() >= 20
