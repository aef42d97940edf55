import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics

from deapclust import Ensemble, InputError, Objective, consensus, register_objective
from deapclust.experiments import performance
from deapclust.objectives import OBJECTIVES, make_objective
from deapclust.objectives.davies_bouldin import WORST_RATIO
from tests import helpers
from tests.helpers import ALL_OBJECTIVES, PAIRWISE, VOTE_OBJECTIVES, planted, random_table, seeds


def problem(name, seed, most_rows=40, weights=False):
    rng = np.random.default_rng(seed)
    labels = random_table(seed, most_rows)
    X, truth = rng.normal(size=(len(labels), 3)), rng.integers(3, size=len(labels))
    member_weights = rng.uniform(0.1, 3, labels.shape[1]) if weights else None
    objective = make_objective(name, Ensemble(labels, member_weights), 3, X, truth)
    genes = rng.integers(3, size=len(objective.ensemble), dtype=np.int32)
    genes[:3] = 0, 1, 2
    return objective, genes, labels, member_weights


@pytest.mark.parametrize("name", PAIRWISE)
@given(seed=seeds)
def test_means_over_members(name, seed):
    objective, genes, labels, weights = problem(name, seed, weights=True)
    found = genes[objective.ensemble.row_of]
    expected = helpers.mean_over_members(PAIRWISE[name], labels, found, weights)
    assert objective.score(genes) == pytest.approx(expected, abs=1e-10)


@given(seeds)
def test_information_follows_its_definition(seed):
    _, genes, labels, weights = problem("information", seed, weights=True)
    ensemble = Ensemble(labels, weights, use_names=False)
    expected = helpers.plain_information(labels, genes[ensemble.row_of], ensemble, 3)
    assert make_objective("information", ensemble, 3).score(genes) == pytest.approx(
        expected, abs=1e-7
    )


@given(seeds)
def test_information_is_the_ari_where_groups_are_equal_and_slips_independent(seed):
    labels, truth = planted(n=400, k=4, noise=0.5, seed=seed)
    expected = helpers.mean_over_members(metrics.adjusted_rand_score, labels, truth)
    assert performance(truth, labels) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("name", VOTE_OBJECTIVES)
@given(seed=seeds)
def test_merge_deltas_equal_a_full_recomputation(name, seed):
    objective, genes, _, _ = problem(name, seed, weights=True)
    genes[3:] = np.minimum(genes[3:], 1)  # cluster 2 is too small to be supported
    for kept, merged in [(0, 1), (0, 2), (1, 2)]:
        change = objective.score(np.where(genes == merged, kept, genes)) - objective.score(genes)
        assert objective.merge_deltas(genes)[kept, merged] == pytest.approx(change, abs=1e-9)


BY_ROW = {
    "sse": lambda X, truth, genes: helpers.plain_sse(X, genes),
    "davies_bouldin": lambda X, truth, genes: metrics.davies_bouldin_score(X, genes),
    "ari_to_truth": lambda X, truth, genes: metrics.adjusted_rand_score(truth, genes),
}


@pytest.mark.parametrize("name", BY_ROW)
@given(seed=seeds)
def test_objectives_on_features_and_classes(name, seed):
    objective, genes, _, _ = problem(name, seed)
    expected = BY_ROW[name](objective.X, objective.truth, genes)
    assert objective.score(genes) == pytest.approx(expected, rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("name", ALL_OBJECTIVES)
def test_no_overflow_at_200_000_rows(name):
    labels, truth = planted(n=200_000, k=2, members=3)
    X, found = helpers.features_for(truth), (labels[:, 0] + labels[:, 1]) // 2
    objective = make_objective(name, Ensemble(labels), 2, X, truth)
    genes = np.empty(len(objective.ensemble), np.int32)
    genes[objective.ensemble.row_of] = found
    if name == "information":
        expected = helpers.plain_information(labels, found, objective.ensemble, 2)
    elif name == "binder":
        expected = 1 - helpers.mean_over_members(metrics.rand_score, labels, found)
    elif name in PAIRWISE:
        expected = helpers.mean_over_members(PAIRWISE[name], labels, found)
    else:
        expected = BY_ROW[name](X, truth, found)
    assert objective.score(genes) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("name", sorted(set(ALL_OBJECTIVES) - {"davies_bouldin"}))
@given(seed=seeds)
def test_path_deltas_equal_a_full_recomputation(name, seed):
    objective, genes, _, _ = problem(name, seed, weights=True)
    for row in range(len(genes)):
        recomputed = objective.move_deltas(genes, row)
        for target in {0, 1, 2} - {genes[row]}:
            (change,) = objective.path_deltas(genes, np.array([row]), np.array([target], np.int32))
            assert change == pytest.approx(recomputed[target], abs=1e-9)

    rows, targets = np.arange(len(genes)), (genes + 1) % 3
    scores = [objective.score(np.where(rows <= step, targets, genes)) for step in rows]
    changes = objective.path_deltas(genes, rows, targets)
    assert objective.score(genes) + changes == pytest.approx(scores, abs=1e-8)


@pytest.mark.parametrize("name", sorted(set(ALL_OBJECTIVES) - {"davies_bouldin"}))
@given(seed=seeds)
def test_descent_ends_where_no_move_helps(name, seed):
    objective, genes, _, _ = problem(name, seed, most_rows=400)
    objective.descend(genes, np.random.default_rng(seed), passes=10_000)
    sizes = np.bincount(genes, minlength=3)
    assert sizes.min() >= 1
    for row in np.flatnonzero(sizes[genes] > 1):
        assert (objective.sign * objective.move_deltas(genes, row)).max() < 1e-8


@pytest.mark.parametrize("name", ALL_OBJECTIVES)
def test_scores_are_finite_with_empty_clusters(name):
    objective, genes, _, _ = problem(name, 1)
    assert np.isfinite(objective.score(np.zeros_like(genes)))


@pytest.mark.parametrize("name", ALL_OBJECTIVES)
@pytest.mark.parametrize("gene", [-1, 3])
def test_genes_out_of_range_are_refused(name, gene):
    objective, genes, _, _ = problem(name, 1)
    with pytest.raises(ValueError, match="number of genes"):
        objective.score(genes[1:].copy())
    genes[0] = gene
    with pytest.raises(ValueError, match="not a label"):
        objective.score(genes)


def test_davies_bouldin_counts_coincident_centroids_as_worst():
    X = [[-1.0], [1.0], [-2.0], [2.0]]
    objective = make_objective("davies_bouldin", Ensemble([0, 0, 1, 1]), 2, X)
    assert objective.score(np.array([0, 0, 1, 1], np.int32)) == WORST_RATIO


def test_davies_bouldin_screens_by_the_true_first_order_change(rng):
    labels, truth = planted(n=3000)
    X = helpers.features_for(truth, spread=3)
    objective = make_objective("davies_bouldin", Ensemble(labels), 3, X)
    genes = truth.astype(np.int32)
    promise = objective.promise(genes, rng)
    guessed = [(promise[row] - promise[row, genes[row]]) / -3 for row in range(20)]
    exact = [objective.move_deltas(genes, row) for row in range(20)]
    assert np.array(guessed) == pytest.approx(np.array(exact), rel=0.05, abs=2e-5)


@pytest.mark.parametrize("operators", ["memetic", "published"])
def test_davies_bouldin_does_not_isolate_an_outlier(operators):
    labels, truth = planted(n=200, k=2)
    X = helpers.features_for(truth)
    X[0] += 1000
    result = consensus(labels, 2, objective="davies_bouldin", operators=operators, X=X)
    assert result.sizes.min() >= 10


@pytest.mark.parametrize(
    ("name", "given_data", "message"),
    [
        ("sse", {}, "needs the features"),
        ("sse", {"X": np.zeros((3, 2))}, "3 rows but the labels have 4"),
        ("davies_bouldin", {"X": [[0], [1], [np.nan], [2]]}, "nan in row 2"),
        ("ari_to_truth", {}, "needs the true classes"),
        ("ari_to_truth", {"truth": [0, 1]}, "each of the 4 rows"),
        ("entropy", {}, "choose from information, ari"),
    ],
)
def test_missing_or_bad_data_is_refused(name, given_data, message):
    with pytest.raises(InputError, match=message):
        make_objective(name, Ensemble([0, 0, 1, 1]), 2, **given_data)


def test_a_users_function_is_maximised_over_all_rows():
    labels, truth = planted(n=40, noise=0)
    target = truth.copy()
    target[:3] = (target[:3] + 1) % 3  # the votes alone cannot tell these rows apart
    result = consensus(
        labels, 3, objective=lambda z: -helpers.pair_disagreement(z.tolist(), target.tolist())
    )
    assert helpers.same_partition(result.labels, target)


@pytest.mark.parametrize("value", [np.nan, None, "high"])
def test_a_users_function_must_return_a_number(value):
    with pytest.raises(InputError, match="finite number"):
        consensus(planted()[0], 3, objective=lambda labels: value)


def test_a_registered_objective_is_found_by_name_and_never_sees_the_classes(monkeypatch):
    monkeypatch.setattr("deapclust.objectives.OBJECTIVES", dict(OBJECTIVES))

    @register_objective
    class Largest(Objective):
        name, maximise = "largest", False

        def score(self, genes):
            assert self.truth is None
            return float(np.bincount(genes).max())

    labels, truth = planted(n=30)
    assert consensus(labels, 2, objective="largest", truth=truth).score == 15
    with pytest.raises(InputError):
        register_objective(type("Impostor", (Largest,), {"name": "ari"}))


@pytest.mark.parametrize("name", ["information", *PAIRWISE, "ari_to_truth"])
@given(seed=seeds)
def test_merge_deltas_equal_rescoring(name, seed):
    objective, genes, _, _ = problem(name, seed, weights=True)
    deltas = objective.merge_deltas(genes)
    for kept, merged in [(0, 1), (0, 2), (1, 2)]:
        after = objective.score(np.where(genes == merged, kept, genes).astype(np.int32))
        assert deltas[kept, merged] == pytest.approx(after - objective.score(genes), abs=1e-9)
