from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from sklearn.metrics import adjusted_rand_score

from deapclust import Ensemble
from deapclust.ensembles.sampling import sample_rows
from deapclust.ensembles.slips import slip_correlation
from deapclust.partitions.comparing import adjusted_rand, compare_with_judges
from tests.helpers import label_entropy, planted, random_table, seeds


def compare_all(labels):
    ensemble = Ensemble(labels)
    judges = np.arange(ensemble.n_members)
    return compare_with_judges(ensemble.sparse_votes, ensemble.counts, ensemble.offsets, judges)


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
    position, ks = rng.random(600), [6, 6, 6, 4]
    borders = [np.sort(rng.random(k - 1)) for k in ks]
    labels = np.column_stack([np.searchsorted(own, position) for own in borders])
    of_cluster = np.empty(labels.shape)
    for row, member in np.ndindex(labels.shape):
        inside = labels[labels[:, member] == labels[row, member]]
        nats = np.average([*map(label_entropy, inside.T)], weights=np.sqrt(ks))
        of_cluster[row, member] = np.exp(-nats / np.log(2) / 0.2)
    share_with_same_k = (3 / 4) ** 2 + (1 / 4) ** 2
    of_member = of_cluster.mean(axis=0) ** (0.7 + 3.8 * share_with_same_k)
    ensemble = Ensemble(labels, use_names=False)
    assert ensemble.reliability.dependence > 0
    expected = (of_cluster**0.45 * of_member) ** (ensemble.reliability.dependence * 600 / 850)
    found = ensemble.reliability.cluster_weights[ensemble.votes[ensemble.row_of]]
    assert found == pytest.approx(expected / expected.sum())


def test_independent_slips_leave_the_weights_equal():
    weights = Ensemble(
        planted(n=600, noise=np.linspace(0.05, 0.4, 8))[0]
    ).reliability.cluster_weights
    assert weights == pytest.approx(1 / (600 * 8))


@given(seeds)
def test_slip_correlation_is_that_of_centred_co_memberships(seed):
    labels, classes = planted(n=30, k=3, members=4, noise=0.6, seed=seed)
    products = np.zeros((4, 4))
    for group in range(3):
        inside = labels[classes == group]
        together = (inside[:, None] == inside).astype(float)
        together += (
            together.mean(axis=(0, 1)) - together.mean(axis=0) - together.mean(axis=1)[:, None]
        )
        pairs = together[~np.eye(len(inside), dtype=bool)]
        pairs -= pairs.mean(axis=0)
        products += pairs.T @ pairs / len(inside)
    deviations, apart = np.sqrt(np.diag(products)), ~np.eye(4, dtype=bool)
    expected = products[apart].sum() / np.outer(deviations, deviations)[apart].sum()
    ensemble = Ensemble(labels).uncollapsed()
    votes, genes = ensemble.sparse_votes, classes.astype(np.int32)
    found = slip_correlation(votes, ensemble.counts, ensemble.offsets, genes)
    assert found == pytest.approx(expected)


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
