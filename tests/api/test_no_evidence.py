"""What says nothing about the rows must not change a consensus."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import load_wine, make_moons
from sklearn.preprocessing import scale

from deapclust import Ensemble, InputError, consensus
from deapclust.experiments import performance
from tests.helpers import planted, same_partition, seeds

WINE = scale(load_wine().data)


def kmeans_runs(ks):
    """With one seed, the runs tend to give a cluster the same number."""
    return np.column_stack([KMeans(k, n_init=1, random_state=0).fit_predict(WINE) for k in ks])


def raters(rng, scale, n=300, members=5, noise=0.15):
    truth = rng.choice(scale, n)
    slips = rng.choice(scale, (n, members))
    return np.where(rng.random((n, members)) < noise, slips, truth[:, None]), truth


def assert_same(one, other):
    assert one.labels.tolist() == other.labels.tolist()
    assert one.score == other.score
    assert one.confidence.tolist() == other.confidence.tolist()
    assert one.cluster_names == other.cluster_names


@pytest.mark.parametrize("ks", [range(2, 9), [3, 3, 4, 4, 5, 5], [3, 3, 3, 4, 6]])
@pytest.mark.parametrize("spell", [int, "cluster {}".format, "ABCDEFGH".__getitem__])
def test_numbers_are_no_names_where_the_columns_differ_in_k(ks, spell, rng):
    labels = kmeans_runs(ks)
    renumbered = np.column_stack([rng.permutation(run.max() + 1)[run] for run in labels.T])
    result = consensus(pd.DataFrame(labels).map(spell))
    assert result.cluster_names is None
    assert_same(result, consensus(renumbered))


def test_raters_share_their_labels_though_one_never_gives_the_last(rng):
    answers, _ = raters(rng, [1, 2, 3, 4], members=6)
    answers[:, 0] = np.minimum(answers[:, 0], 3)
    assert sorted(consensus(answers).cluster_names) == [1, 2, 3, 4]


def test_words_stay_names_where_the_columns_differ_in_k(rng):
    answers, _ = raters(rng, ["B cell", "T cell", "NK cell"], noise=0.05)
    answers[:, :2][answers[:, :2] == "NK cell"] = "T cell"
    assert consensus(answers, 3).cluster_names is not None


LEFT_OUT = {
    "near-singleton": lambda n, rng: rng.permutation(n) % (n - 3),
    "random": lambda n, rng: rng.integers(3, size=n),
    "constant": lambda n, rng: np.ones(n, int),
    "distinct": lambda n, rng: np.arange(n),
    "measurement": lambda n, rng: rng.normal(size=n),
}


@pytest.mark.parametrize("k", [3, "auto"])
@pytest.mark.parametrize("kind", ["pool", "planted", "raters"])
@pytest.mark.parametrize("make", LEFT_OUT.values(), ids=LEFT_OUT)
def test_a_column_that_is_left_out_changes_nothing(make, kind, k, rng):
    labels = {
        "pool": lambda: kmeans_runs([3, 3, 4, 6, 9]),
        "planted": lambda: planted(n=400, members=4, noise=0.1)[0],
        "raters": lambda: raters(rng, [0, 1, 2])[0],
    }[kind]()
    table = pd.DataFrame(labels)
    table.insert(0, "extra", make(len(table), rng))
    result = consensus(table, k)
    assert result.member_weights[0] == 0
    assert_same(result, consensus(labels, k))
    assert performance(result.labels, table) == pytest.approx(result.score)


def test_a_row_that_only_a_left_out_column_labels_has_no_vote(rng):
    labels, _ = planted(n=400)
    labels[7] = -1
    assert_same(
        consensus(np.column_stack([labels, rng.integers(3, size=400)]), 3), consensus(labels, 3)
    )


@pytest.mark.parametrize("pattern", ["Column{}", "column_{}", "PC{}", "row{}", "x{}", "age {}"])
def test_a_header_changes_nothing(pattern, cli):
    labels, _ = planted(n=600, k=12, members=6)
    table = pd.DataFrame(labels).rename(columns=pattern.format)
    table.to_csv("t.csv", index=False)
    expected = consensus(labels, 12)
    assert_same(consensus(table, 12), expected)
    assert cli("combine", "t.csv", "-k", 12).table["cluster"].tolist() == expected.labels.tolist()


@pytest.mark.parametrize("name", ["x", "age", "leiden", "cluster_score"])
def test_a_column_is_judged_by_its_values(name, rng):
    labels, truth = planted(n=300)
    table = pd.DataFrame(labels)
    for values, takes_part in [
        (10 * truth + rng.integers(10, size=300), True),
        (truth + rng.integers(1, 4, size=300) / 10, True),
        (100 * truth + rng.integers(100, size=300), False),
        (truth + rng.integers(10, size=300) / 10, False),
    ]:
        assert (8 in Ensemble(table.assign(**{name: values})).columns) == takes_part


@pytest.mark.parametrize("points", [[-1, 0, 1], [-2, -1, 0, 1, 2], [-2, -1, 1, 2]])
def test_a_scale_through_minus_one_is_asked_about(points, cli, rng):
    answers, truth = raters(rng, points)
    with pytest.raises(InputError, match="noise=None"):
        consensus(answers)
    assert np.mean(consensus(answers, noise=None).named_labels == truth) > 0.97

    pd.DataFrame(answers).add_prefix("rater").to_csv("t.csv", index=False)
    refused = cli("combine", "t.csv")
    assert (refused.status, "--noise none" in refused.err) == (2, True)
    as_answers = cli("combine", "t.csv", "--noise", "none")
    assert sorted(set(as_answers.table["label"])) == points
    assert "No cell holds" not in as_answers.err
    count = np.count_nonzero(answers == -1)
    assert f"Took -1 as no vote in {count} cells." in cli("combine", "t.csv", "--noise=-1").err


@given(seeds)
def test_gaps_written_as_minus_one_are_counted_and_not_asked_about(seed):
    rng = np.random.default_rng(seed)
    answers, _ = raters(rng, range(rng.integers(2, 5)), members=rng.integers(5, 40))
    answers[rng.random(answers.shape) < rng.uniform(0.05, 0.9)] = -1
    ensemble = Ensemble(answers)
    assert f"Took -1 as no vote in {np.count_nonzero(answers == -1):,} cells" in ensemble.notes[-1]
    assert ensemble.table.n_votes.tolist() == (answers >= 0).sum(axis=0).tolist()


def test_a_rater_who_only_ever_said_one_did_not_say_minus_one(rng):
    answers, _ = raters(rng, [0, 1], members=30)
    answers[rng.random(answers.shape) < 0.8] = -1
    answers[:, 0] = np.where(np.arange(300) < 5, 1, -1)
    assert Ensemble(answers).table.n_votes[0] == 5


def test_on_a_scale_of_two_signs_minus_one_is_an_answer_in_every_column(rng):
    answers, truth = raters(rng, [-1, 1], members=9)
    table = pd.DataFrame(answers)
    table[9] = np.where(np.arange(300) < 4, -1, np.nan)
    result = consensus(table, 2)
    assert result.ensemble.table.n_votes[-1] == 4
    assert same_partition(result.labels, truth)


def test_rare_positives_keep_their_minus_ones_beside_another_label(rng):
    answers, truth = raters(rng, [-1, -1, -1, 1], members=7, noise=0.05)
    clustering = np.append(-1, rng.integers(3, size=299))
    mistyped = answers.copy()
    mistyped[0, 0] = 0
    for table in (np.column_stack([answers, clustering]), mistyped):
        assert same_partition(consensus(table, 2).labels, truth)


def test_a_column_that_is_left_out_has_no_say_on_minus_one(rng):
    answers, _ = raters(rng, [0, 1, 2])
    amounts = np.arange(300) // 2 * 3 - 61
    assert_same(consensus(np.column_stack([answers, amounts]), 3), consensus(answers, 3))
    ratings = np.column_stack([answers - 1, np.arange(300) % 6 - 1])
    with pytest.raises(InputError, match="run through -1"):
        consensus(ratings, member_weights={5: 0})


def test_a_column_of_weight_zero_makes_no_other_a_measurement(rng):
    answers, truth = raters(rng, [0, 1, 2], n=200)
    fine = 20 * truth + 2 * rng.integers(10, size=200)
    table = np.column_stack([fine, fine, answers])
    assert Ensemble(table, [1, 1, 1, 0, 0, 0, 0]).columns.tolist() == [0, 1, 2]


def test_a_mistyped_rating_does_not_hide_a_scale(rng):
    answers, _ = raters(rng, [-1, 0, 1])
    answers[0, 0] = 2
    with pytest.raises(InputError, match="run through -1"):
        consensus(answers)


def test_the_noise_of_dbscan_is_no_rating(rng):
    X = np.vstack([make_moons(300, noise=0.06, random_state=0)[0], rng.uniform(-2, 3, (20, 2))])
    runs = np.column_stack([DBSCAN(eps, min_samples=6).fit_predict(X) for eps in (0.14, 0.17, 0.2)])
    assert set(runs.ravel()) == {-1, 0, 1}
    assert np.array_equal(consensus(runs, 2).labels < 0, (runs < 0).all(axis=1))


def test_half_points_are_labels(rng):
    answers, truth = raters(rng, [1, 1.5, 2], noise=0.05)
    assert same_partition(consensus(answers).labels, truth)
