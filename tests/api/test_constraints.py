from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from deap import algorithms as deap_algorithms
from deap import tools
from hypothesis import given, settings
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

import deapclust as dc
from deapclust.algorithms.registry import ALGORITHMS
from deapclust.selection.allowed_k import _count_large_clusters
from deapclust.selection.scans import KScan
from tests.helpers import (
    ALL_OBJECTIVES,
    PAIRWISE,
    all_partitions,
    features_for,
    mean_over_members,
    planted,
    same_partition,
    seeds,
)

SHORT = {"population": 6, "iterations": 2}


def holds(labels, k, must_link=(), cannot_link=(), min_size=1):
    sizes = np.bincount(labels[labels >= 0])
    return (
        len(sizes) == k
        and sizes.min() >= min_size
        and all(labels[a] == labels[b] >= 0 for a, b in must_link)
        and all(0 <= labels[a] != labels[b] >= 0 for a, b in cannot_link)
    )


def pairs_of(hidden, n_pairs, seed=0):
    pairs = np.random.default_rng(seed).integers(len(hidden), size=(n_pairs, 2))
    is_same = hidden[pairs[:, 0]] == hidden[pairs[:, 1]]
    return {"must_link": pairs[is_same], "cannot_link": pairs[~is_same]}


@pytest.fixture(scope="module")
def contrary():
    """Constraints that the base partitions know nothing of."""
    labels, truth = planted(60, 3, 6)
    labels[:25] = labels[0]
    return labels, truth, pairs_of(np.arange(60) % 3, 50) | {"min_size": 17}


@pytest.mark.parametrize("operators", ["memetic", "published"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_they_hold_under_every_algorithm(contrary, algorithm, operators):
    labels, _, known = contrary
    result = dc.consensus(labels, 3, algorithm, None, operators, SHORT, **known)
    assert holds(result.labels, 3, **known)
    assert all(holds(point.labels, 3, **known) for point in result.front)


@pytest.mark.parametrize("objective", [*ALL_OBJECTIVES, "connectivity", lambda x: -float(x.var())])
def test_they_hold_under_every_objective(contrary, objective):
    labels, truth, known = contrary
    given = {"X": features_for(truth), "truth": truth, "params": SHORT}
    assert holds(dc.consensus(labels, 3, objective=objective, **given, **known).labels, 3, **known)


def test_a_users_objective_gets_no_more_calls_than_its_budget(contrary):
    labels, _, known = contrary
    calls = []
    stop = dc.Stop(evaluations=40)
    dc.consensus(labels, 3, objective=lambda x: calls.append(1) or x.var(), stop=stop, **known)
    assert len(calls) == 40


@pytest.mark.parametrize("operators", ["memetic", "published"])
def test_every_slot_of_the_toolbox_keeps_them(contrary, operators):
    labels, _, known = contrary
    toolbox = dc.make_toolbox(dc.Ensemble(labels), 3, operators=operators, **known)
    first, second, third = toolbox.population(3)
    made = [first, second, third, toolbox.scout(), toolbox.construct(0.5)]
    made += toolbox.mate(first.clone(), third.clone())
    made += [*toolbox.mutate(first.clone()), *toolbox.perturb(first.clone(), 0.5)]
    made += [*toolbox.relink(first.clone(), third), *toolbox.improve(third.clone())]
    made += toolbox.repair(toolbox.individual([0] * 60))
    made += deap_algorithms.varAnd([first, second, third], toolbox, 1, 1)
    made += toolbox.repair(tools.mutUniformInt(first.clone(), 0, 2, 0.5)[0])
    assert all(holds(individual.labels, 3, **known) for individual in made)


@settings(max_examples=60)
@given(seeds)
def test_brute_force_agrees_on_what_is_possible_and_on_the_optimum(seed):
    rng = np.random.default_rng(seed)
    n, k = 7, int(rng.integers(2, 4))
    labels = np.column_stack([rng.permutation(np.arange(n) % 3) for _ in range(3)])
    known = {
        "must_link": [rng.choice(n, 2, replace=False) for _ in range(rng.integers(4))],
        "cannot_link": [rng.choice(n, 2, replace=False) for _ in range(rng.integers(6))],
        "min_size": int(rng.integers(1, 4)),
    }
    allowed = [each for each in all_partitions(n, k) if holds(each, k, **known)]
    if not allowed:
        with pytest.raises(dc.InputError, match=r"link|min_size"):
            dc.consensus(labels, k, objective="binder", **known)
        return
    result = dc.consensus(labels, k, objective="binder", **known)
    assert holds(result.labels, k, **known)
    best = min(mean_over_members(PAIRWISE["binder"], labels, each) for each in allowed)
    assert result.score == pytest.approx(best)


def cycle(rows):
    return list(zip(rows, [*rows[1:], rows[0]], strict=True))


@pytest.mark.parametrize(
    ("k", "known", "message"),
    [
        (3, {"must_link": [(0, 4), (4, 9)], "cannot_link": [(9, 0)]}, r"\(0, 4\), \(4, 9\)"),
        (3, {"cannot_link": [(5, 5)]}, "row 5 is cannot-linked to itself"),
        (2, {"cannot_link": [*cycle([1, 2, 3]), (3, 8)]}, "among rows 1, 2, 3 need more than 2"),
        (2, {"cannot_link": cycle([1, 2, 3, 4, 5]) + cycle([5, 6, 7, 8])}, "1, 2, 3, 4, 5 need"),
        (
            3,
            {"cannot_link": [*cycle([1, 2, 3, 4, 5]), *((0, n) for n in range(1, 9))]},
            "rows 0, 1, 2, 3, 4, 5 need more than 3",
        ),
        (1, {"cannot_link": [(1, 2)]}, "rows 1, 2 need more than 1 cluster"),
        (3, {"min_size": 11}, "would take 33 rows, and there are 30"),
        (3, {"must_link": [(0, n) for n in range(29)]}, "2 groups, too few for 3"),
        (2, {"must_link": [(0, n) for n in range(20)], "min_size": 11}, "must-links join 20 rows"),
        (2, {"must_link": [(0, 30)]}, "from 0 to 29"),
        (2, {"must_link": [(0, -1)]}, "from 0 to 29"),
        (2, {"must_link": [(0, 1.5)]}, "from 0 to 29"),
        (2, {"must_link": [(0, "ann")]}, "'ann', which is not the name"),
        (2, {"cannot_link": (0, 1)}, "must list pairs"),
        (2, {"cannot_link": [(0, 1, 2)]}, "must list pairs"),
        (2, {"min_size": 0}, "min_size must be a whole number"),
    ],
)
def test_an_impossible_set_is_named(k, known, message):
    with pytest.raises(dc.InputError, match=message):
        dc.consensus(planted(30)[0], k, **known)


@pytest.mark.parametrize(
    ("k", "conflict", "message"),
    [
        (2, cycle(list(range(1001))), "rows 0, 1, 2, .* and 989 more need more than 2"),
        (3, [*cycle([1, 2, 3, 4, 5]), *((0, n) for n in range(1, 6))], "0, 1, 2, 3, 4, 5 need"),
    ],
)
def test_a_conflict_is_found_among_many_sound_pairs(k, conflict, message):
    labels, truth = planted(4000, k)
    sound = 1001 + pairs_of(truth[1001:], 11_000)["cannot_link"]
    with pytest.raises(dc.InputError, match=message):
        dc.consensus(labels, k, cannot_link=[*sound, *conflict])


@pytest.mark.parametrize(
    "holder", [set, iter, np.array, pd.DataFrame, pd.Series, pd.MultiIndex.from_tuples]
)
def test_pairs_come_in_any_container(holder):
    pairs = [(0, 1), (2, 7), (3, 4)]
    assert holds(dc.consensus(planted(30)[0], 3, must_link=holder(pairs)).labels, 3, pairs)


def test_rows_are_named_by_their_index():
    labels = pd.DataFrame(planted(30)[0]).rename(index="s{}".format)
    assert holds(dc.consensus(labels, 3, must_link=[("s0", "s1")]).labels, 3, [(0, 1)])
    with pytest.raises(dc.InputError, match="'s0' and 's1' are cannot-linked"):
        dc.consensus(labels, 3, must_link=[(0, 1)], cannot_link=[("s1", "s0")])


def test_sizes_count_rows_and_identical_rows_can_part():
    labels = np.repeat([[0, 0], [1, 1]], [90, 10], axis=0)
    assert dc.consensus(labels, 2, min_size=10).sizes.tolist() == [90, 10]
    assert dc.consensus(labels, 2, min_size=30).sizes.tolist() == [70, 30]
    parted = dc.consensus(labels, 2, cannot_link=[(0, 1)]).labels
    assert sorted(np.bincount(parted)) == [11, 89]


def test_a_row_with_no_vote_follows_its_pairs():
    labels, truth = planted(60, 2, noise=0)
    labels[:3] = -1
    result = dc.consensus(labels, 2, must_link=[(0, 10)], cannot_link=[(1, 10)])
    assert holds(result.labels, 2, [(0, 10)], [(1, 10)])
    assert result.labels[2] == -1
    assert same_partition(result.labels[3:], truth[3:])
    assert np.isfinite(result.confidence).all()


@pytest.mark.parametrize("joined", [(0, 1), (0, 2), (1, 2)])
def test_one_pair_settles_which_clusters_merge(joined):
    labels, truth = planted(150, 3, noise=0.05)
    rows = [np.flatnonzero(truth == cluster)[0] for cluster in joined]
    found = dc.consensus(labels, 2, must_link=[rows]).labels
    assert adjusted_rand_score(np.isin(truth, joined), found) > 0.95


def test_one_contrary_pair_does_not_join_two_clear_clusters():
    labels, truth = planted(150, 3, noise=0)
    rows = [np.flatnonzero(truth == cluster)[0] for cluster in (0, 1)]
    found = dc.consensus(labels, 3, must_link=[rows]).labels
    assert same_partition(np.delete(found, rows), np.delete(truth, rows))


def test_pairs_pull_rows_that_are_in_none():
    """Most members see the rows' shape, and two see their colour, which the pairs are about."""
    shapes, _ = planted(400, 3, 6, 0.1, seed=1)
    colours, colour = planted(400, 3, 3, 0.1, seed=2)
    labels, known = np.hstack([shapes, colours]), pairs_of(colour[:200], 300)
    assert adjusted_rand_score(colour, dc.consensus(labels, 3).labels) < 0.1
    assert adjusted_rand_score(colour[200:], dc.consensus(labels, 3, **known).labels[200:]) > 0.85


def test_the_order_of_the_pairs_changes_nothing(contrary):
    labels, _, known = contrary
    turned = {name: known[name][::-1, ::-1].tolist() for name in ("must_link", "cannot_link")}
    first, second = (dc.consensus(labels, 3, **each).labels for each in (known, known | turned))
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize("k", [2, 3, 6])
def test_dense_pairs_that_the_members_know_nothing_of(k):
    known = pairs_of(np.arange(150) % k, 900)
    assert holds(dc.consensus(planted(150, k)[0], k, params=SHORT, **known).labels, k, **known)


def test_they_hold_on_a_table_that_is_searched_on_a_sample():
    labels, truth = planted(14_000, 4, 12, 0.3)
    truth[:60] = 4
    labels[:60] = 4
    known = pairs_of(truth, 300) | {"min_size": 50}
    result = dc.consensus(labels, 5, **known)
    assert holds(result.labels, 5, **known)
    assert adjusted_rand_score(truth, result.labels) > 0.97
    assert result.sizes[-1] == 60


def test_a_tiny_cluster_gives_way_to_a_real_split():
    labels, truth = planted(200, 3, 8, 0.02)
    labels[:, :3] = np.where(truth == 0, 0, 1)[:, None]
    labels[:3] = 9
    assert same_partition(dc.consensus(labels, 3, min_size=20).labels[3:], truth[3:])


@pytest.fixture(scope="module")
def blobs():
    truth = np.arange(90) % 3
    return pd.DataFrame(features_for(truth, spread=0.5), columns=list("xyz")), truth


def test_the_estimator_keeps_them_in_fit_predict_and_every_k(blobs):
    X, _ = blobs
    X = X.mask(X.index.to_series() == 5, axis=0)  # an empty row
    pairs = {"must_link": [(0, 1), (5, 2)], "cannot_link": cycle([3, 6, 9])}
    model = dc.EnsembleClustering(range(1, 7), min_size=17).fit(X, **pairs)
    partitions = model.result_.partitions
    assert list(partitions) == [3, 4, 5]
    for k, labels in partitions.items():
        assert holds(pd.factorize(labels)[0], k, **pairs, min_size=17)
    assert model.predict(X).tolist() == model.labels_.tolist()
    assert model.result_.is_refitted


def test_auto_leaves_no_place_for_a_cluster_under_the_least_size():
    labels, truth = planted(120, 3, noise=0.02)
    labels[:8] = 9
    assert dc.consensus(labels).n_clusters == 4
    result = dc.consensus(labels, min_size=15)
    assert same_partition(result.labels[8:], truth[8:])
    assert "to suit the constraints" in result.notes[0]


def test_outliers_under_the_least_size_do_not_hide_a_finer_level():
    def labels_at(k):
        return np.repeat(range(k), {2: [90, 2], 4: [30, 30, 30, 2]}[k])

    scan = KScan(2, 2, (4,), "", pd.DataFrame())
    assert _count_large_clusters(scan, 5, labels_at) == 3


@pytest.mark.parametrize("classes", [[0, 1, 2, 3], [0, 0, 1, 1]])
def test_the_pairs_settle_which_level_auto_takes(classes):
    fine = np.arange(120) % 4
    X = np.array([[0, 0], [0, 7], [25, 0], [25, 7]])[fine]
    X = X + np.random.default_rng(0).normal(size=X.shape)
    truth = np.array(classes)[fine]
    model = dc.EnsembleClustering(range(2, 7)).fit(X, **pairs_of(truth, 40))
    assert same_partition(model.labels_, truth)


def test_true_pairs_do_not_make_auto_worse():
    X, species = load_iris(return_X_y=True)
    model = dc.EnsembleClustering(range(2, 7)).fit(X, **pairs_of(species, 60))
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(species, model.labels_) > 0.85


def test_auto_takes_as_many_clusters_as_the_cannot_links_need():
    rivals = list(combinations(range(9), 2))
    assert holds(dc.consensus(planted(60, 2)[0], cannot_link=rivals).labels, 9, (), rivals)
    with pytest.raises(dc.InputError, match="need more than"):
        dc.consensus(planted(60, 2)[0], range(2, 5), cannot_link=rivals)


@pytest.mark.parametrize("source", [{"use_rep": "X"}, {"obs_keys": ["a", "b", "c"]}])
def test_anndata_takes_the_names_of_cells(blobs, source):
    anndata, (X, truth) = pytest.importorskip("anndata"), blobs
    obs = pd.DataFrame(dict.fromkeys("abc", truth)).rename(index="cell{}".format)
    adata = anndata.AnnData(X.to_numpy(), obs)
    known = {"must_link": [("cell0", "cell1")], "cannot_link": [(2, 5)], "min_size": 30}
    dc.consensus_anndata(adata, n_clusters=3, **source, **known)
    assert holds(adata.obs["consensus"].cat.codes.to_numpy(), 3, [(0, 1)], [(2, 5)], 30)
    with pytest.raises(dc.InputError, match="'cell0' and 'cell1' are cannot-linked"):
        dc.consensus_anndata(adata, **source, must_link=[(0, 1)], cannot_link=[(0, 1)])
