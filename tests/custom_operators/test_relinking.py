from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given

from deapclust import Ensemble
from deapclust.custom_operators import block_relinking, path_relinking, relinking_path
from deapclust.objectives import make_objective
from tests.helpers import ALL_OBJECTIVES, features_for, planted, seeds


def two_ends(name, seed):
    labels, truth = planted(n=30, noise=0.5, missing=0.1, seed=seed)
    objective = make_objective(name, Ensemble(labels), 3, features_for(truth, spread=3), truth)
    rng, n = np.random.default_rng(seed), len(objective.ensemble)
    return objective, *(objective.individual(rng.permutation(n) % 3) for _ in "12")


@pytest.mark.parametrize("name", ALL_OBJECTIVES)
@given(seed=seeds)
def test_a_path_ends_at_its_guide_and_its_best_point_is_returned(name, seed):
    objective, start, guide = two_ends(name, seed)
    point, scores = deepcopy(start), []
    for row, target in zip(
        *relinking_path(start, guide, objective, np.random.default_rng(1)), strict=True
    ):
        point[row] = target
        scores.append(objective.sign * objective.score(point.genes))
    assert point == guide
    path_relinking(start, guide, objective, np.random.default_rng(1))
    found = objective.sign * objective.score(start.genes)
    assert min(abs(found - score) for score in scores) < 1e-9
    # Davies-Bouldin only estimates the way, so it may miss the very best.
    assert found >= (scores[-1] if name == "davies_bouldin" else max(scores)) - 1e-9


@pytest.mark.parametrize("name", ALL_OBJECTIVES)
def test_a_path_is_not_scored_afresh_at_each_step(name, rng):
    objective, start, guide = two_ends(name, 0)
    calls, score = [], objective.score
    objective.score = lambda genes: calls.append(1) or score(genes)
    path_relinking(start, guide, objective, rng)
    assert len(calls) <= 2


@given(seeds)
def test_block_relinking_stops_in_the_middle(seed):
    objective, start, guide = two_ends("ari", seed)
    rng = np.random.default_rng(seed)
    length = len(relinking_path(start, guide, objective, rng)[0])
    (end,) = block_relinking(deepcopy(start), guide, objective, rng)
    assert length // 4 < (end.genes != start.genes).sum() <= length - length // 4
