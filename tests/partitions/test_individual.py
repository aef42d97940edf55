import pickle
from copy import deepcopy
from itertools import permutations

import numpy as np
import pytest
from deap import tools
from hypothesis import given

from deapclust import Individual, InputError
from deapclust.partitions import align
from tests.helpers import same_partition, seeds


def test_slices_and_labels_are_copies():
    individual = Individual([0, 1, 2], 3)
    part = individual[:2]
    individual[:2] = [2, 2]
    individual.labels[0] = 1
    assert (part, list(individual)) == ([0, 1], [2, 2, 2])


def test_deaps_two_point_crossover_changes_both_children():
    first, second = tools.cxTwoPoint(Individual([0] * 9, 2), Individual([1] * 9, 2))
    assert 0 < sum(first) == 9 - sum(second)


def test_equality_ignores_names():
    assert Individual([0, 0, 1], 2) == Individual([1, 1, 0], 2) != Individual([0, 1, 1], 2)


@pytest.mark.parametrize("duplicate", [deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_independent(duplicate):
    original = Individual([0, 1], 2, row_of=np.array([1, -1, 0, 1]))
    original.fitness.values = (0.5,)
    twin = duplicate(original)
    assert (twin.labels.tolist(), twin.fitness.values) == ([1, -1, 0, 1], (0.5,))
    twin[0] = 1
    twin.invalidate()
    assert (original[0], original.fitness.valid) == (0, True)


def test_length_is_fixed():
    with pytest.raises(InputError, match="one gene a row"):
        Individual([0, 1], 2).append(1)


@given(seeds)
def test_alignment_is_the_best_renaming(seed):
    rng = np.random.default_rng(seed)
    labels, reference = rng.integers(4, size=(2, 15), dtype=np.int32)
    counts = rng.integers(1, 9, size=15)
    aligned = align(labels, reference, 4, counts)
    best = max(
        counts[np.array(names)[labels] == reference].sum() for names in permutations(range(4))
    )
    assert same_partition(aligned, labels)
    assert counts[aligned == reference].sum() == best
