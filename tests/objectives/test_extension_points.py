"""Objectives written as a user would write them."""

import numpy as np
import pytest
from sklearn import metrics

from deapclust import Ensemble, InputError, Objective, Stop, consensus, make_toolbox
from deapclust.objectives import OBJECTIVES, ContingencyObjective, kinds_of, x_log_x
from tests import helpers

LABELS, TRUTH = helpers.planted(n=40, noise=0.5, missing=0.1)
# Unrelated to the votes, so that only the deltas can lead the search to it.
COSTS = np.random.default_rng(1).random((40, 3))


class Assignment(Objective):
    maximise = False

    def score(self, genes):
        return float(COSTS[np.arange(len(genes)), genes].sum())

    def move_deltas(self, genes, row):
        return COSTS[row] - COSTS[row, genes[row]]


def improved(objective, operators="published"):
    toolbox = make_toolbox(Ensemble(LABELS), 3, objective, operators, X=helpers.features_for(TRUTH))
    (individual,) = toolbox.population(1)
    return toolbox.improve(individual)[0]


@pytest.mark.parametrize("operators", ["memetic", "published"])
def test_one_local_search_follows_move_deltas_to_the_optimum(operators):
    assert improved(Assignment, operators).genes.tolist() == COSTS.argmin(axis=1).tolist()


def test_consensus_takes_an_objective_with_move_deltas():
    found = consensus(LABELS, 3, objective=Assignment, stop=Stop(iterations=1))
    assert found.logbook[0]["best"] == pytest.approx(COSTS.min(axis=1).sum())


@pytest.mark.parametrize("name", ["ari", "sse", "davies_bouldin"])
def test_move_deltas_replaces_an_inherited_search(name):
    asked = set()

    class Mine(OBJECTIVES[name]):
        def move_deltas(self, genes, row):
            asked.add(row)
            return super().move_deltas(genes, row)

    n_genes = len(improved(Mine))
    assert len(asked) > 0.9 * n_genes  # a cluster of the least size keeps its rows


def test_a_subclasss_own_descend_comes_before_its_move_deltas():
    class Idle(Assignment):
        def descend(self, genes, rng, passes):
            return 0

    assert improved(Idle) != improved(Assignment)


def test_move_deltas_cannot_shrink_a_cluster_below_min_size():
    class Crowding(Objective):
        min_size = 4

        def score(self, genes):
            return float(np.count_nonzero(genes == 0))

        def move_deltas(self, genes, row):
            return [float(cluster == 0) - float(genes[row] == 0) for cluster in range(3)]

    assert np.bincount(improved(Crowding, "memetic").genes).tolist() == [32, 4, 4]


@pytest.mark.parametrize(
    ("spoil", "message"), [(np.negative, "new score - old score"), (np.diff, "3 numbers")]
)
def test_wrong_move_deltas_are_reported(spoil, message):
    class Wrong(Assignment):
        def move_deltas(self, genes, row):
            return spoil(super().move_deltas(genes, row))

    with pytest.raises(InputError, match=message):
        improved(Wrong, "memetic")


INDICES = {"davies_bouldin", "davies_bouldin_unguarded", "silhouette", "calinski_harabasz", "dunn"}


@pytest.mark.parametrize(
    ("declaration", "names"),
    [
        ("needs_features", {"sse", "connectivity", *INDICES}),
        ("compares_across_k", {*helpers.PAIRWISE, "ari_to_truth", *INDICES}),
        ("ignores_junk", {"information"}),
        ("merges_exactly", {*helpers.VOTE_OBJECTIVES, "ari_to_truth"}),
    ],
)
def test_objectives_declare_what_they_need_and_support(declaration, names):
    assert {name for name in OBJECTIVES if getattr(*kinds_of(name), declaration)} == names
    assert not getattr(Assignment, declaration)


class FowlkesMallows(ContingencyObjective):
    @staticmethod
    def term(joint, consensus, base, whole, rows):
        return joint / max(consensus * base, 1.0) ** 0.5


class MutualInformation(ContingencyObjective):
    f = x_log_x

    def term(joint, consensus, base, whole, rows):  # the decorator is optional
        return (joint + whole - consensus - base) / rows


@pytest.mark.parametrize(
    ("objective", "measure"),
    [
        (FowlkesMallows, metrics.fowlkes_mallows_score),
        (MutualInformation, metrics.mutual_info_score),
    ],
)
def test_a_term_counts_pairs_unless_it_asks_for_entropies(objective, measure):
    found = consensus(LABELS, 3, objective=objective)
    assert found.score == pytest.approx(helpers.mean_over_members(measure, LABELS, found.labels))
    assert found.score >= helpers.mean_over_members(measure, LABELS, TRUTH)
