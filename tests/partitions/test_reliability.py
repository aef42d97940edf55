from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from sklearn.metrics import adjusted_rand_score

from deapclust import Ensemble
from deapclust.partitions.comparing import adjusted_rand, compare_with_judges
from deapclust.partitions.sampling import sample_rows
from tests.helpers import label_entropy, planted, random_table, seeds


def compare_all(labels):
    ensemble = Ensemble(labels)
    judges = np.arange(ensemble.n_members)
    return compare_with_judges(ensemble.votes, ensemble.counts, ensemble.offsets, judges)


@given(seeds)
def test_members_are_compared_on_the_rows_that_both_saw(seed):
    labels = random_table(seed)
    ari = compare_all(labels).ari
    for first, second in np.ndindex(ari.shape):
        both = (labels[:, [first, second]] >= 0).all(axis=1)
        expected = adjusted_rand_score(labels[both, first], labels[both, second])
        assert ari[first, second] == pytest.approx(expected, abs=1e-12)
        columns = labels.T.astype(np.int32)
        assert adjusted_rand(columns[first], columns[second]) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("first", "second"), [([0, 0, 0, 0, 1, 1, 2], [0, 0, 0, 0, 0, 1, 1]), ([0, 0, 1], [0, 1, 1])]
)
def test_chance_deviation_is_that_of_all_shuffles(first, second):
    scores = [adjusted_rand_score(first, shuffled) for shuffled in set(permutations(second))]
    assert compare_all(np.array([first, second]).T).chance_deviation[0, 1] == pytest.approx(
        np.std(scores)
    )


def test_gate_follows_mean_agreement(rng):
    labels, truth = planted(n=2000, noise=0.1)
    weak = np.where(rng.random(2000) < 0.65, rng.integers(3, size=2000), truth)
    labels = np.column_stack([labels, weak])
    agreement = np.array(
        [(sum(adjusted_rand_score(a, b) for b in labels.T) - 1) / 8 for a in labels.T]
    )
    gate = Ensemble(labels).reliability.gate
    assert 0 < gate[-1] < 1
    assert gate == pytest.approx(np.clip(4 * agreement / agreement.max(), 0, 1))


def test_cluster_weights_follow_their_definition(rng):
    truth = np.arange(600) % 6
    labels = np.column_stack(
        [
            np.where(
                rng.random(600) < noise, rng.integers(k, size=600), rng.permutation(6)[truth] % k
            )
            for k, noise in [(6, 0.05), (6, 0.1), (6, 0.2), (5, 0.1)]
        ]
    )
    of_cluster = np.empty(labels.shape)
    for row, member in np.ndindex(labels.shape):
        inside = labels[labels[:, member] == labels[row, member]]
        of_cluster[row, member] = np.exp(
            -np.mean([*map(label_entropy, inside.T)]) / np.log(2) / 0.2
        )
    of_member = np.minimum(of_cluster.mean(axis=0), np.sort(of_cluster.mean(axis=0))[-3])
    share_with_same_k = (3 / 4) ** 2 + (1 / 4) ** 2
    expected = (of_cluster**0.6 * of_member ** (0.5 + 4.5 * share_with_same_k)) ** (600 / 850)

    ensemble = Ensemble(labels)
    found = ensemble.reliability.cluster_weights[ensemble.votes[ensemble.row_of]]
    assert found == pytest.approx(expected / expected.sum())


def test_strength_does_not_count_fineness_as_disagreement():
    nested = np.column_stack([np.arange(640) // size for size in (5, 40, 320)])
    assert adjusted_rand_score(nested[:, 0], nested[:, 2]) < 0.05
    assert Ensemble(nested).reliability.strength == 1
    assert Ensemble(planted(n=640, noise=0.6)[0]).reliability.strength == 0


def test_a_member_that_no_other_overlaps_keeps_its_weight():
    labels, _ = planted(members=3)
    labels[:60, 0] = labels[60:, 1:] = -1
    assert Ensemble(labels).reliability.gate.tolist() == [1, 1, 1]


def test_judges_do_not_depend_on_column_order(rng):
    labels, _ = planted(n=30, members=250, noise=0.5)
    order = rng.permutation(250)
    gate = Ensemble(labels).reliability.gate
    assert Ensemble(labels[:, order]).reliability.gate == pytest.approx(gate[order])


def test_a_sample_stands_for_all_rows_and_keeps_a_rare_pattern(rng):
    labels, _ = planted(n=50_000, k=5, members=12, noise=0.4)
    labels[123] = 99
    ensemble = Ensemble(labels)
    rows, sample = sample_rows(ensemble, 2000, rng)
    assert ensemble.row_of[123] in rows
    assert len(rows) == pytest.approx(2000, rel=0.1)
    assert sample.cluster_sizes == pytest.approx(ensemble.cluster_sizes, rel=0.2)
