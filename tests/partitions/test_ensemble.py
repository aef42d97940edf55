from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.sparse import csr_array

from deapclust import Ensemble, InputError
from tests.helpers import planted, random_table, same_partition, seeds


@given(seeds)
def test_collapsing_loses_nothing(seed):
    labels = random_table(seed)
    ensemble = Ensemble(labels)
    assert len(ensemble) == len(np.unique(labels, axis=0))
    assert np.array_equal(np.bincount(ensemble.row_of), ensemble.counts)
    for member, column in enumerate(labels.T):
        held = ensemble.member_labels(member)[ensemble.row_of]
        assert same_partition(held, column)
        assert np.array_equal(held < 0, column < 0)


SPELLINGS = {
    "words": lambda a: np.array(["x", "Y", "y"])[a],
    "padded words": lambda a: [
        [" xyz"[c + 1] + " " * (i % 2) for c in row] for i, row in enumerate(a)
    ],
    "floats": lambda a: a + 2.0,
    "numeric text": lambda a: [[f"{c}{'.0' * (i % 2)}" for c in row] for i, row in enumerate(a)],
    "subclusters": lambda a: np.array(["1_2", "12", "3"])[a],
    "categoricals": lambda a: pd.DataFrame(a).astype(pd.CategoricalDtype([9, 2, 1, 0])),
    "nullable": lambda a: pd.DataFrame(a).astype("Int64"),
    "huge": lambda a: [[10**30 + int(c) for c in row] for row in a],
    "huge text": lambda a: [[str(10**30 + int(c)) for c in row] for row in a],
    "huge unsigned": lambda a: a.astype(np.uint64) + np.uint64(2**63),
    "decimals": lambda a: [[Decimal(int(c)) for c in row] for row in a],
    "gappy": lambda a: a * 1000 - 7,
    "bytes": lambda a: a.astype("S1"),
    "dict": lambda a: dict(enumerate(a.T)),
    "column-major": np.asfortranarray,
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_labels_are_only_names(spell):
    labels, _ = planted()
    assert np.array_equal(Ensemble(spell(labels)).votes, Ensemble(labels).votes)


@pytest.mark.parametrize("mark", [None, np.nan, pd.NA, "", " ", "NA", "NaN", -1, "-1", -1.0])
@pytest.mark.parametrize("names", [[0, 1, 2], ["a", "b", "c"]])
def test_missing_marks_cast_no_vote(mark, names):
    labels, _ = planted(missing=0.2)
    marked = [[mark if cell < 0 else names[cell] for cell in row] for row in labels]
    assert np.array_equal(Ensemble(marked).votes, Ensemble(labels).votes)
    assert (Ensemble(marked).uncollapsed().votes < 0).sum() == (labels < 0).sum()


def test_masked_cells_cast_no_vote():
    labels, _ = planted(missing=0.2)
    masked = np.ma.array(np.abs(labels), mask=labels < 0)
    assert np.array_equal(Ensemble(masked).votes, Ensemble(labels).votes)


def test_minus_one_is_a_label_beside_one_alone():
    assert Ensemble([-1, 1, 1, -1, None]).row_of.tolist() == [0, 1, 1, 0, -1]
    assert Ensemble([-1, 1, 1, 0, 0]).row_of.tolist() == [-1, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("noise", "row_of"), [(0, [0, 0, -1, 1]), ("0", [0, 0, -1, 1]), (None, [0, 0, 1, 2])]
)
def test_noise_names_another_value(noise, row_of):
    assert Ensemble([-1, -1, 0, 5], noise=noise).row_of.tolist() == row_of


def test_useless_columns_are_left_out_and_named():
    table = pd.DataFrame({"good": [0, 0, 1, 1], "one": 7, "none": None, "each": list("abcd")})
    ensemble = Ensemble(table)
    assert ensemble.columns.tolist() == [0]
    assert ensemble.notes == [
        "Left out base partition 'one': only one cluster.",
        "Left out base partition 'none': no labels.",
        "Left out base partition 'each': a different label for every row.",
    ]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[0, 1], [0, 2]], "no usable base partition"),
        ([], "empty"),
        (3, "must be a table"),
        (np.zeros((2, 2, 2)), "must be a table"),
        ([[0, 1], [0]], "differ in length"),
        (csr_array(np.eye(3)), "sparse"),
        ({"a": [[0], [1]]}, "not a label"),
        ({"a": [0, 0, 1], "age": [0.5, 1, 2]}, "continuous .* in 'age'"),
        ({"a": [0, 0, 1], "b": [0, 1, np.inf]}, "continuous .* in 'b'"),
        (np.linspace(0, 1, 12).reshape(4, 3), "deapclust cluster"),
    ],
)
def test_bad_tables_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        Ensemble(labels)


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [0, 0], {"c": 1}, ["a", "b"]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weight"):
        Ensemble({"a": [0, 0, 1], "b": [0, 1, 1]}, member_weights=weights)


@pytest.mark.parametrize("weights", [[2, 1], {"a": 2}, pd.Series({"b": 1, "a": 2})])
def test_weights_go_by_position_or_name(weights):
    ensemble = Ensemble({"a": [0, 0, 1], "b": [0, 1, 1]}, member_weights=weights)
    assert ensemble.member_weights.tolist() == [1, 0.5]


def test_a_dash_among_numeric_labels_casts_no_vote():
    assert Ensemble(["0", "-", "1", "1"]).row_of.tolist() == [0, -1, 1, 1]
    assert Ensemble(["+", "-", "-"]).row_of.tolist() == [0, 1, 1]
