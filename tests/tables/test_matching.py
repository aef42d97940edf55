"""Rows are matched rightly at every door, or the user is told of both readings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deapclust import Ensemble, EnsembleClustering, InputError, consensus, make_toolbox
from deapclust.assessment.markers import find_markers
from deapclust.reports.consensus_page import consensus_page
from deapclust.tables.matching import match_rows
from tests.helpers import features_for, planted

LABELS, TRUTH = planted(n=120, noise=0)
TABLE = pd.DataFrame(features_for(TRUTH, spread=0.3)).add_prefix("x").assign(batch=TRUTH)
BOTH_WAYS = "by index .* or by place"


def labels_of(table):
    """As an analyst builds them: from arrays, so with a fresh index."""
    return pd.DataFrame(LABELS[table.index])


DOORS = {
    "truth": lambda labels, table: consensus(labels, 3, truth=table["batch"]).truth_ari,
    "scored": lambda labels, table: consensus(labels, 3).scored_against(table["batch"]).truth_ari,
    "describe": lambda labels, table: consensus(labels, 3).describe(table[["batch"]])["effect"][0],
    "markers": lambda labels, table: abs(
        find_markers(labels.iloc[:, 0], table[["batch"]])["effect"]
    ).max(),
}


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_a_fresh_index_beside_a_sorted_one_is_refused_and_each_remedy_works(door):
    table = TABLE.sort_values("x0")
    fresh, whole = labels_of(table), labels_of(TABLE)
    for labels, other in [(fresh, table), (fresh.set_axis(table.index), TABLE)]:
        with pytest.raises(InputError, match=BOTH_WAYS):
            door(labels, other)
    assert door(fresh.set_axis(table.index), table) == pytest.approx(1)
    assert door(whole.rename_axis("id"), table.rename_axis("id")) == pytest.approx(1)


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_a_filtered_table_is_matched_in_the_one_way_that_it_can_be(door):
    table = TABLE[TABLE.index % 5 > 0].sort_values("x0")
    assert door(labels_of(table), table) == pytest.approx(1)
    assert door(labels_of(table).set_axis(table.index), table.sort_index()) == pytest.approx(1)


def test_renumbered_rows_are_not_taken_for_the_first_of_a_longer_table():
    table = TABLE[TABLE.index % 5 > 0]
    with pytest.raises(InputError, match=BOTH_WAYS):
        consensus(labels_of(table), 3).describe(TABLE)
    with pytest.raises(InputError, match=BOTH_WAYS):
        consensus(labels_of(TABLE), 3).describe(table.reset_index(drop=True))
    kept = consensus(labels_of(table).set_axis(table.index), 3, truth=TABLE["batch"])
    assert kept.truth_ari == kept.describe(TABLE[["batch"]])["effect"].round(9)[0] == 1


def test_features_in_another_order_are_refused_by_searches_and_pages():
    table = TABLE.sort_values("x0")
    labels = labels_of(table)
    for use in (
        lambda: consensus(labels, 3, objective="sse", X=table),
        lambda: make_toolbox(Ensemble(labels), 3, "sse", X=table),
        lambda: consensus_page(consensus(labels, 3), table),
    ):
        with pytest.raises(InputError, match=BOTH_WAYS):
            use()


@settings(max_examples=400)
@given(st.integers(0, 10_000), st.booleans(), st.sampled_from([0, 1]), st.sampled_from([0, 1]))
def test_row_numbers_are_matched_rightly_or_not_at_all(seed, is_first, start, start_of_whole):
    """One table has all the rows, and the other some, in any order. Each is from pandas or R."""
    rng = np.random.default_rng(seed)
    whole = np.arange(rng.integers(3, 9))
    part = rng.permutation(whole)[: rng.integers(2, len(whole) + 1)]
    sides = [(whole, pd.Index(whole + start_of_whole)), (part, pd.Index(part + start))]
    (rows, ids), (own_rows, own) = sides if is_first else sides[::-1]
    try:
        places = match_rows(ids, own, "it", in_files=True).places
    except InputError:
        return
    assert np.where(places < 0, -1, own_rows[places]).tolist() == [
        row if row in own_rows else -1 for row in rows
    ]


@pytest.mark.parametrize("first", ["pandas.csv", "r.csv"])
def test_row_numbers_from_r_with_a_gap_are_not_joined_one_apart(cli, first):
    frame = pd.DataFrame(LABELS).add_prefix("run")
    frame.iloc[:, :2].assign(truth=TRUTH).to_csv("pandas.csv")
    from_r = frame.iloc[:, 2:].set_axis(range(1, 121))
    files = sorted(["pandas.csv", "r.csv"], key=first.__ne__)
    from_r.drop([7, 50]).to_csv("r.csv")
    done = cli("combine", *files, "-k", 3, "--truth", "truth")
    assert "in 120 rows" in done.err
    assert "ARI 1.000 against" in done.err
    from_r.drop([7, 120]).to_csv("r.csv")  # these could be pandas' numbers too
    assert "as they stand (head both columns 'id'), or one apart" in cli("combine", *files).err


def test_annotations_from_r_with_a_gap_are_not_joined_one_apart(cli):
    TABLE.drop(columns="batch").to_csv("data.csv")
    from_r = TABLE[["batch"]].set_axis(range(1, 121))
    command = ["cluster", "data.csv", "-k", 3, "--annotations", "r.csv"]
    from_r.drop([7, 50]).to_csv("r.csv")
    assert "'batch' explains the clusters (effect 1.00" in cli(*command).err
    from_r.drop([7, 120]).to_csv("r.csv")
    assert "or one apart" in cli(*command).err
    TABLE[["batch"]].sort_values("batch").to_csv("r.csv")
    assert "or by place" in cli(*command).err


def test_files_that_only_count_different_numbers_of_rows_are_not_joined(cli):
    frame = pd.DataFrame(LABELS).add_prefix("run")
    frame.iloc[:, :4].to_csv("all.csv")
    frame.iloc[1::2, 4:].reset_index(drop=True).to_csv("some.csv")
    assert "do not say which is which" in cli("combine", "all.csv", "some.csv").err


def test_numbers_in_pairs_that_may_be_ids_or_positions_are_refused():
    X = TABLE.drop(columns="batch").set_axis(range(1, 121))
    first, second = np.flatnonzero(np.diff(TRUTH, prepend=-1) != 0)[1:3].tolist()

    def linked(X, *pair):
        return EnsembleClustering(3).fit(X, must_link=[pair]).labels_

    with pytest.raises(InputError, match=r"by position .* or by the index"):
        linked(X, first + 1, second + 1)
    by_position = linked(X.reset_index(drop=True), first, second)
    assert by_position[first] == by_position[second]
    assert (linked(X, str(first + 1), str(second + 1)) == by_position).all()
    far = X.set_axis(range(1000, 1120))
    assert (linked(far, first, second) == by_position).all()
    assert (linked(far, 1000 + first, 1000 + second) == by_position).all()


def test_a_file_of_pairs_is_not_misread_when_the_ids_are_dropped(cli, tmp_path):
    data = TABLE.drop(columns="batch")
    command = ["cluster", "data.csv", "-k", 3, "--drop", "id", "--constraints", "pairs.csv"]
    (tmp_path / "pairs.csv").write_text("5,9,cannot\n")
    data.set_axis(range(1, 121)).to_csv("data.csv", index_label="id")
    assert "by the dropped ids" in cli(*command).err
    data.rename(index="s{}".format).to_csv("data.csv", index_label="id")
    by_position = cli(*command)
    (tmp_path / "pairs.csv").write_text("s5,s9,cannot\n")
    assert cli(*command).out == by_position.out
    assert by_position.table["cluster"][5] != by_position.table["cluster"][9]


def test_a_sorted_table_that_lacks_a_row_and_dicts_of_columns_are_refused_too():
    table = TABLE.sort_values("x0")
    result, fresh = consensus(labels_of(table), 3), pd.Series(table["batch"].to_numpy())
    for use in (
        lambda: result.describe(table[:-1]),
        lambda: result.describe({"sorted": table["batch"], "fresh": fresh}),
        lambda: consensus({"sorted": table["batch"], "fresh": fresh}, 3),
    ):
        with pytest.raises(InputError, match=BOTH_WAYS):
            use()


@pytest.mark.parametrize("name", ["The Acme Trading Company of Town {}", "0{:04}7"])
def test_texts_or_codes_that_two_files_share_still_join_them(cli, name):
    named = TABLE.rename(index=name.format).rename_axis("firm")
    named.drop(columns="batch").to_csv("data.csv")
    named[["batch"]].sort_values("batch").to_csv("known.csv")
    done = cli("cluster", "data.csv", "-k", 3, "--annotations", "known.csv", "--truth", "batch")
    assert "ARI 1.000 against" in done.err


def test_dropping_the_id_never_changes_the_column_that_files_are_joined_on(cli):
    command = ["cluster", "data.csv", "-k", 3, "--annotations", "known.csv", "--truth", "batch"]
    numbers = np.random.default_rng(0).permutation(120)
    for ids, is_joined in [(numbers, True), (np.arange(120), False)]:
        table = TABLE.set_axis(ids).rename_axis("id").assign(sample_id=numbers[::-1])
        table.drop(columns="batch").to_csv("data.csv")
        table[["batch"]].sort_values("batch").to_csv("known.csv")
        said = cli(*command, "--drop", "id").err
        assert ("ARI 1.000 against" if is_joined else "Name them with --id") in said
        assert "ARI 1.000 against" in cli(*command, "--drop", "id", "--id", "id").err
