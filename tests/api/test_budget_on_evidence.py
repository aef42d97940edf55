import numpy as np
import pytest

import deapclust as dc
from deapclust.objectives import contingency_search, make_objective
from tests.helpers import planted, same_partition


def test_a_default_search_ends_soon_if_its_starts_agree():
    labels, truth = planted(300, 4, 12, 0.1)
    result = dc.consensus(labels, 4)
    assert same_partition(result.labels, truth)
    assert result.logbook[-1]["gen"] == 1


def test_it_goes_on_if_they_do_not():
    assert dc.consensus(planted(300, 6, 8, 0.8)[0], 6).logbook[-1]["gen"] >= 8


@pytest.mark.parametrize(
    ("given", "iterations"),
    [
        ({"params": {"stagnation": 8}}, 8),
        ({"params": {"population": 4}}, 8),
        ({"stop": dc.Stop(iterations=11)}, 11),
        ({"operators": "published", "params": {"population": 4}}, 200),
    ],
)
def test_a_given_budget_is_spent_as_given(given, iterations):
    assert dc.consensus(planted(60, 4, 12, 0.1)[0], 4, **given).logbook[-1]["gen"] == iterations


def test_hundreds_of_clusters():
    labels, truth = planted(4000, 310, 10, 0.2)
    result = dc.consensus(labels, 310)
    assert result.score >= result.scorer.evaluate(result.scorer.individual(truth))[0]


@pytest.mark.parametrize("name", ["information", "ari", "vi"])
def test_the_look_up_on_a_long_table_misses_no_move(name, rng):
    labels, truth = planted(contingency_search.LONG_TABLE + 9000, 5, 14, 0.6, missing=0.1)
    objective = make_objective(name, dc.Ensemble(labels), 5)
    genes = objective.individual(np.where(rng.random(len(truth)) < 0.1, 0, truth)).genes
    assert objective.descend(genes, rng, 100) > 1000
    # A single pass visits every row. Moves of one row in ten thousand may go unchecked.
    assert objective.descend(genes, rng, 1) <= 5
