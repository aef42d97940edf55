import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import deapclust as dc
from deapclust.partitions.alignment import numbered_from
from deapclust.search.analysis import Analysis
from deapclust.search.settings import SETTINGS
from deapclust.selection.settings import LADDER
from tests.helpers import planted, same_partition

LABELS, _ = planted(n=60, members=5)
X = make_blobs(60, 3, centers=3, cluster_std=0.6, random_state=1)[0]
QUICK = {"params": {"population": 6, "iterations": 2}, "random_state": 3}


def fit(k, data=X, **options):
    return dc.EnsembleClustering(k, **QUICK, **options).fit(data).result_


def combine(k, data=LABELS, **options):
    return dc.consensus(data, k, **QUICK, **options)


@pytest.mark.parametrize("door", [fit, combine])
def test_each_column_is_what_asking_for_its_k_gives(door):
    result = door(range(1, 6))
    partitions = result.partitions
    assert list(partitions) == result.ks == [1, 2, 3, 4, 5]
    assert np.array_equal(partitions[result.n_clusters], result.labels)
    for k in partitions:
        assert partitions[k].nunique() == k
        assert same_partition(partitions[k].to_numpy(), door(k).labels)


@pytest.mark.parametrize("n_rows", [60, 200])
def test_autos_ladder_labels_all_rows_with_no_further_search(n_rows, monkeypatch):
    monkeypatch.setitem(vars(LADDER), "most_k", 6)  # its sample is then 120 rows
    data, truth = make_blobs(n_rows, centers=[[0, 0], [0, 9], [40, 0], [40, 9]], random_state=0)
    result = fit("auto", data)
    loaded = pickle.loads(pickle.dumps(fit("auto", data)))
    monkeypatch.delattr(Analysis, "solve")
    pd.testing.assert_frame_equal(partitions := result.partitions, loaded.partitions)
    assert partitions.nunique().tolist() == result.ks
    assert same_partition(partitions[2].to_numpy(), truth // 2)
    assert same_partition(partitions[4].to_numpy(), truth)


def test_one_k_gives_one_column_under_the_rows_names():
    result = combine(3, pd.DataFrame(LABELS, [f"s{row}" for row in range(60)]))
    assert list(result.partitions) == [3]
    assert result.partitions.index[5] == "s5"
    with pytest.raises(dc.InputError, match="k = 4 was not tried"):
        result.partitions_at([4])


def test_a_cluster_keeps_its_number_and_the_smaller_part_gets_the_new_one():
    by_size = {
        2: [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, -1],
        3: [0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, -1],
        4: [3, 3, 1, 1, 1, 0, 0, 0, 0, 2, 2, 2, -1],
    }
    numbered = numbered_from(3, {k: np.array(labels) for k, labels in by_size.items()})
    assert numbered[2].tolist() == [0] * 9 + [2] * 3 + [-1]
    assert numbered[4].tolist() == [3, 3, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, -1]


def test_only_what_is_asked_for_is_solved_and_callbacks_are_not_called_again():
    calls, steps = [], []
    result = combine(range(2, 7), callbacks=[lambda run: calls.append(run.iteration)])
    n_calls = len(calls)
    assert list(result.partitions_at([5, 4], lambda *step: steps.append(step))) == [4, 5]
    assert steps == [("Every k", 0, 2), ("Every k", 1, 2), ("Every k", 2, 2)]
    assert len(calls) == n_calls


@pytest.mark.parametrize("scale", ["auto", "none"])
def test_neither_a_pickle_nor_later_changes_alter_them(scale):
    mine, rng = X.copy(), np.random.default_rng(3)
    model = dc.EnsembleClustering(range(2, 5), scale=scale, **QUICK | {"random_state": rng})
    model.fit(mine, on_progress=lambda *_: None)
    mine[:] = rng.normal(size=mine.shape)
    expected = fit(range(2, 5), scale=scale).partitions
    for copy in (pickle.loads(pickle.dumps(model)), deepcopy(model)):
        pd.testing.assert_frame_equal(copy.result_.partitions, expected)


def test_a_pickle_leaves_out_a_wide_matrix(rng):
    wide = rng.normal(size=(40, 300)) + 3 * np.repeat(rng.normal(size=(2, 300)), 20, axis=0)
    model = dc.EnsembleClustering(range(2, 4), scale="none", **QUICK).fit(wide)
    stored = pickle.dumps(model)
    assert wide[7, :2].tobytes() not in stored
    assert wide[7:9, 0].tobytes() not in stored
    pd.testing.assert_frame_equal(pickle.loads(stored).result_.partitions, model.result_.partitions)


def test_a_pickle_of_a_long_table_keeps_what_was_solved(monkeypatch):
    monkeypatch.setitem(vars(SETTINGS), "feature_rows", 50)
    result = fit(range(2, 5))
    solved = result.partitions_at([2, 3])
    loaded = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(loaded.partitions_at([2, 3]), solved)
    with pytest.raises(dc.InputError, match="Read `partitions` first"):
        loaded.partitions_at([4])
