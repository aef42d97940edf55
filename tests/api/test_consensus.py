import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.metrics import adjusted_rand_score

from deapclust import InputError, Stop, consensus
from deapclust.experiments import performance
from deapclust.search.consensus import ConsensusProblem
from tests import helpers
from tests.helpers import ALL_OBJECTIVES, VOTE_OBJECTIVES, planted, same_partition, seeds


@pytest.mark.parametrize("objective", ALL_OBJECTIVES)
def test_recovers_planted_clusters(objective):
    labels, truth = planted(members=15, missing=0.1)
    X = helpers.features_for(truth, spread=0.3)
    result = consensus(labels, 3, objective=objective, X=X, truth=truth)
    assert same_partition(result.labels, truth)
    assert (result.truth_ari, result.supervised) == (1, objective == "ari_to_truth")


@pytest.mark.parametrize("operators", ["memetic", "published"])
@pytest.mark.parametrize("objective", ALL_OBJECTIVES)
@given(seed=seeds)
def test_always_exactly_k_clusters_by_falling_size(operators, objective, seed):
    labels, rng = helpers.random_table(seed, 20), np.random.default_rng(seed)
    k = int(rng.integers(1, len(np.unique(labels, axis=0)) + 1))
    X, truth = rng.integers(3, size=(len(labels), 2)), labels[:, 0]
    small = {"population": 5, "iterations": 2}
    result = consensus(labels, k, "ga", objective, operators, small, X=X, truth=truth)
    assert set(result.labels) == set(range(k))
    assert (np.diff(result.sizes) <= 0).all()
    assert np.isfinite([result.score, *result.member_agreement]).all()
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()


def test_reports_exact_figures():
    labels, _ = planted(noise=0.5, missing=0.2)
    labels = np.column_stack([np.zeros(120, int), labels])
    result = consensus(labels, 3, objective="ari")
    each = [adjusted_rand_score(c[c >= 0], result.labels[c >= 0]) for c in labels.T]
    assert result.member_agreement == pytest.approx(each)
    assert result.score == pytest.approx(np.mean(each[1:]))


@pytest.mark.parametrize("objective", VOTE_OBJECTIVES)
def test_reordering_changes_nothing(objective, rng):
    labels, _ = planted(noise=0.3, missing=0.1)
    rows = rng.permutation(len(labels))
    first = consensus(labels, 3, objective=objective)
    second = consensus(labels[rows][:, ::-1], 3, objective=objective)
    assert second.score == pytest.approx(first.score)
    assert same_partition(first.labels[rows], second.labels)


@pytest.mark.parametrize("operators", ["memetic", "published"])
@pytest.mark.parametrize("objective", ["information", "sse", "ari_to_truth"])
def test_a_row_with_no_vote_gets_no_cluster(objective, operators):
    labels, truth = planted()
    labels[[5, 9]] = -1
    X = helpers.features_for(truth)
    result = consensus(labels, 3, "ga", objective, operators, X=X, truth=truth)
    assert np.flatnonzero(result.labels < 0).tolist() == [5, 9]
    assert result.confidence[[5, 9]].tolist() == [0, 0]
    assert result.notes == (
        "Took -1 as no vote in 16 cells. If it is an answer, give --noise none.",
        "2 rows had no vote: cluster -1, confidence 0.",
    )


def test_junk_columns_get_no_weight_and_are_named(rng):
    labels, truth = planted(n=600, members=10)
    table = pd.DataFrame(labels).assign(batch=rng.integers(2, size=600), fine=np.arange(600) % 590)
    result = consensus(table, 3, truth=truth)
    assert result.member_weights[-2:].tolist() == [0, 0]
    assert "'batch', 'fine': agreement with the rest is only by chance" in result.notes[0]
    assert result.confidence == pytest.approx(consensus(labels, 3).confidence)
    assert result.truth_ari > 0.97


def test_thinly_voted_rows_follow_their_few_votes():
    labels, truth = planted(n=300, members=10, noise=0)
    labels[:60, 1:] = -1
    assert same_partition(consensus(labels, 3).labels, truth)


@pytest.mark.parametrize("objective", VOTE_OBJECTIVES)
def test_weights_decide_between_two_views(objective):
    labels = np.column_stack([np.arange(40) // 20, np.arange(40) // 14 > 0])
    for favoured in (0, 1):
        weights = np.where(np.arange(2) == favoured, 9, 1)
        result = consensus(labels, 2, objective=objective, member_weights=weights)
        assert same_partition(result.labels, labels[:, favoured])


def test_too_many_clusters_gives_both_numbers():
    with pytest.raises(InputError, match=r"5 clusters .* only 2 distinct rows"):
        consensus([0, 0, 1, 1, 1, 1], 5, operators="published")


@pytest.mark.parametrize("k", [0, -1, 2.0, "3", True])
def test_k_must_be_a_positive_whole_number(k):
    with pytest.raises(InputError, match="n_clusters"):
        consensus([0, 0, 1, 1], k)


@pytest.fixture(scope="module")
def large_with_a_tiny_cluster():
    labels, truth = planted(n=100_000, k=4, members=14, noise=0.3)
    labels[500:503], truth[500:503] = 4, 4
    return labels, truth


def test_sampling_keeps_a_tiny_agreed_cluster_and_scores_all_rows(large_with_a_tiny_cluster):
    labels, truth = large_with_a_tiny_cluster
    result = consensus(labels, 5, truth=truth)
    assert np.flatnonzero(result.labels == 4).tolist() == [500, 501, 502]
    assert result.truth_ari > 0.99
    assert result.notes == ()
    assert result.score == pytest.approx(
        helpers.plain_information(labels, result.labels, result.ensemble, 5)
    )


def test_says_when_an_agreed_cluster_is_merged(large_with_a_tiny_cluster):
    (note,) = consensus(large_with_a_tiny_cluster[0], 4).notes
    assert "3 rows that every base partition keeps apart was merged" in note


@pytest.mark.parametrize("operators", ["memetic", "published"])
def test_a_seed_fixes_the_result_and_nothing_else_is_touched(operators):
    labels, truth = planted(k=5, noise=0.8)
    labels.setflags(write=False)
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, second, other = (
        consensus(labels, 5, operators=operators, stop=Stop(iterations=3), **options)
        for options in ({}, {"truth": truth}, {"random_state": 1})
    )
    assert first.logbook == second.logbook != other.logbook
    assert np.array_equal(first.labels, second.labels)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_copies_of_one_junk_column_are_outvoted(rng):
    labels, truth = planted(n=600, members=10, noise=0.4)
    result = consensus(
        np.hstack([labels, np.tile(rng.integers(3, size=(600, 1)), 5)]), 3, truth=truth
    )
    assert result.member_weights[10:].tolist() == [0] * 5
    assert result.truth_ari == pytest.approx(consensus(labels, 3, truth=truth).truth_ari, abs=0.01)


@pytest.mark.parametrize("objective", ["information", "ari"])
def test_hundreds_of_members_are_all_scored(objective):
    labels, truth = planted(n=60, members=400, noise=0.6, missing=0.3)
    result = consensus(labels, 3, objective=objective)
    assert same_partition(result.labels, truth)
    assert result.score == pytest.approx(performance(truth, labels, objective))


def test_a_search_waits_longer_where_the_objective_cannot_steer_the_mutation():
    def stagnation(**options):
        return ConsensusProblem.method(**options).budget.stop.stagnation

    assert (stagnation(), stagnation(objective="sse"), stagnation(objective=max)) == (8, 30, 30)
    assert stagnation(objective="sse", params={"stagnation": 5}) == 5
    assert stagnation(objective="sse", operators="published") is None


def test_base_partitions_coarser_than_k_give_their_overlaps_and_not_single_rows(rng):
    truth = np.arange(240) % 8
    labels = np.column_stack([rng.permutation(8)[truth] % 3 for _ in range(20)])
    labels = np.where(rng.random(labels.shape) < 0.03, rng.integers(3, size=labels.shape), labels)
    assert same_partition(consensus(labels, 8).labels, truth)
