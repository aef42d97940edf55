"""Votes without their empty cells, against the same operations on a full table."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from deapclust import Ensemble, InputError, consensus
from deapclust.partitions.collapsing import thin
from deapclust.partitions.sparse_votes import SparseVotes, owners, take_members
from tests.helpers import planted, random_table, seeds


@given(seeds)
def test_each_operation_agrees_with_the_full_table(seed):
    ensemble, rng = Ensemble(random_table(seed)), np.random.default_rng(seed)
    votes, full, offsets = ensemble.sparse_votes, ensemble.votes, ensemble.offsets
    member_of, n_members = ensemble.member_of, ensemble.n_members
    assert votes.n_votes == np.count_nonzero(full >= 0)

    rows = rng.integers(-1, len(full), size=9)
    expected = np.where(rows[:, None] < 0, -1, full[rows])
    assert np.array_equal(votes.of_rows(rows).to_table(member_of, n_members), expected)

    members = np.unique(rng.integers(n_members, size=2))
    taken, own_offsets = take_members(votes, offsets, members)
    shifted = full[:, members] - offsets[members] + own_offsets[:-1]
    expected = np.where(full[:, members] < 0, -1, shifted)
    assert np.array_equal(taken.to_table(owners(own_offsets), len(members)), expected)

    is_in = (full[:, :, None] == np.arange(offsets[-1])).any(axis=1)
    assert np.array_equal(votes.incidence(offsets[-1]).toarray(), is_in)
    assert np.array_equal(ensemble.rows_of_clusters.incidence(len(full)).toarray(), is_in.T)

    added = rng.integers(-1, 2, size=len(full), dtype=np.int32)
    wider = votes.beside(SparseVotes.of_labels(added), offsets[-1])
    assert np.array_equal(wider.labels_between(offsets[-1], offsets[-1] + 2), added)
    assert np.array_equal(wider.labels_between(0, offsets[1]), full[:, 0])


def test_thinning_keeps_the_share_of_a_common_row():
    rows, counts = thin(np.array([1] * 500 + [9000] + [1] * 500), 100)
    assert (counts.sum(), counts[rows == 500].tolist()) == (100, [90])


def long_table(labels, names=("item", "rater", "answer")):
    items, raters = np.nonzero(labels >= 0)
    columns = (
        [f"i{item}" for item in items],
        [f"r{rater}" for rater in raters],
        labels[items, raters],
    )
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


@pytest.mark.parametrize("names", [("item", "rater", "answer"), ("photo", "who", "said")])
def test_python_takes_a_long_table(names):
    labels, truth = planted(n=200, missing=0.3)
    labels[0] = np.abs(labels[0])  # so that the raters appear in order
    long, expected = long_table(labels, names), consensus(labels, truth=truth)
    of_item = pd.Series(truth, [f"i{item}" for item in range(200)])
    for given_truth in (truth, of_item[::-1], long[names[0]].map(of_item)):
        result = consensus(long, truth=given_truth)
        assert result.labels.tolist() == expected.labels.tolist()
        assert (result.score, result.truth_ari) == (expected.score, expected.truth_ari)
    assert result.index.tolist() == of_item.index.tolist()
    assert result.member_names == tuple(f"r{rater}" for rater in range(8))
    assert np.array_equal(Ensemble(long).votes, Ensemble(labels).votes)


def test_the_columns_of_a_long_table_can_be_named(rng):
    long = long_table(planted(n=200)[0], "abc").assign(d=rng.integers(4, size=1600))
    with pytest.raises(InputError, match="long="):
        consensus(long, 3)
    assert len(consensus(long, 3, long=("a", "b", "c")).labels) == 200
    assert Ensemble(long, long=False).n_samples == 1600
    with pytest.raises(InputError, match="three of the columns"):
        consensus(long, 3, long=("a", "b", "e"))


def test_raters_of_a_long_file_can_be_dropped_weighted_and_joined(cli):
    labels, _ = planted(n=200, noise=0.4)
    long = long_table(labels)
    long.to_csv("long.csv", index=False)
    wide = pd.DataFrame(labels).add_prefix("r").rename(index="i{}".format).rename_axis("item")
    wide.to_csv("wide.csv")
    for options in (["--drop", "r1,r2"], ["--columns", "r[0-4]"], ["--weight", "r3=5"]):
        words = "-k", 3, *options
        assert cli("combine", "long.csv", *words).out == cli("combine", "wide.csv", *words).out
    long[long["rater"] < "r5"].to_csv("first.csv", index=False)
    wide.iloc[::-1, 5:].to_csv("rest.csv")
    joined = cli("combine", "first.csv", "rest.csv", "-k", 3, "--markers", "joined.csv")
    assert joined.out == cli("combine", "wide.csv", "-k", 3, "--markers", "whole.csv").out
    assert pd.read_csv("joined.csv").equals(pd.read_csv("whole.csv"))


def test_memory_follows_the_answers_and_not_items_times_raters(rng):
    n_items, n_raters = 60_000, 6000
    truth, items = rng.integers(3, size=n_items), np.repeat(np.arange(n_items), 4)
    raters = (rng.integers(n_raters, size=n_items)[:, None] + [0, 7, 100, 999]).ravel() % n_raters
    # One item that every rater saw must not make every row long.
    items, raters = np.append(items, [0] * n_raters), np.append(raters, np.arange(n_raters))
    answers = np.where(rng.random(len(items)) < 0.1, rng.integers(3, size=len(items)), truth[items])
    long = pd.DataFrame({"item": items, "rater": raters, "answer": answers})
    long = long.drop_duplicates(["item", "rater"])
    consensus(long[:4000]).confidence  # noqa: B018 (compiling takes memory too)
    tracemalloc.start()
    result = consensus(long)
    confidence, peak = result.confidence, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n_items * n_raters / 2  # a full table takes four bytes a cell
    assert np.mean(result.named_labels == truth) > 0.98
    assert confidence.mean() > 0.9
    with pytest.raises(InputError, match="full table of votes"):
        consensus(long, 3, operators="published")


def test_numbered_items_are_never_matched_to_the_numbers_of_answers():
    labels, truth = planted(n=60, noise=0)
    long = long_table(labels)
    long["item"] = long["item"].str[1:].astype(int) + 100
    gold = pd.DataFrame({"gold": truth[long["item"] - 100]})
    result = consensus(long, 3, truth=gold, long=long.columns)
    assert result.truth_ari == 1
    for mismatch in (
        lambda: consensus(Ensemble(long), 3, truth=gold),
        lambda: consensus(long, 3, objective="sse", X=gold),
        lambda: result.describe(gold),
    ):
        with pytest.raises(InputError, match="480 rows for the data's 60, and row numbers do not"):
            mismatch()
