"""Label tables as people bring them."""

import numpy as np
import pandas as pd
import pytest

from deapclust import Ensemble, EnsembleClustering, InputError, consensus, make_toolbox
from deapclust.experiments import performance
from tests.helpers import features_for, planted, same_partition

LABELS, TRUTH = planted(n=300, members=6, noise=0.1)
NAMES = [f"s{row}" for row in range(300)]
FRAME = pd.DataFrame(LABELS, NAMES).add_prefix("run")
GRADES = np.array(["None", "Mild", "Severe"])[TRUTH]


def test_none_is_a_label_among_words(cli):
    pd.DataFrame({f"rater{n}": GRADES for n in range(3)}).to_csv("t.csv", index=False)
    assert cli("combine", "t.csv").table["label"].tolist() == GRADES.tolist()


def test_missing_labels_are_counted_and_can_be_set(cli):
    regions = np.array(["EU", "NA", "AS"])[TRUTH]
    pd.DataFrame({"a": regions, "b": regions, "truth": regions}).to_csv("t.csv", index=False)
    assert "'NA' in 200 cells" in cli("combine", "t.csv", "--truth", "truth").err
    done = cli("combine", "t.csv", "--truth", "truth", "--missing", "?")
    assert done.table["label"].tolist() == regions.tolist()
    assert "missing" not in done.err


def test_raters_who_capitalise_differently_share_their_labels():
    table = {"a": GRADES, "b": GRADES, "c": np.char.upper(GRADES), "d": np.char.lower(GRADES)}
    assert consensus(table).named_labels.tolist() == GRADES.tolist()


def test_noise_repeats(cli):
    table = FRAME.copy()
    table.iloc[:100, :4], table.iloc[100:120, 4] = -2, -1
    table.to_csv("t.csv")
    done = cli("combine", "t.csv", "-k", 3, "--noise=-1", "--noise=-2")
    expected = consensus(table.where(table >= 0), 3)
    assert done.table["cluster"].tolist() == expected.labels.tolist()
    assert consensus(table, 3, noise=[-1, -2]).score == expected.score


@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_subclusters_with_commas_are_names(cli, separator):
    subclusters = np.array(["1,0", "1,1", "1"])[TRUTH]
    pd.DataFrame({"a": subclusters, "b": subclusters}, NAMES).to_csv("t.csv", sep=separator)
    assert same_partition(cli("combine", "t.csv", "-k", 3).table["cluster"], TRUTH)


def test_whole_numbers_with_a_decimal_comma_are_numbers(cli):
    table = FRAME.astype(float)
    table.iloc[0] = -1
    table.to_csv("t.csv", sep=";", decimal=",")
    expected = consensus(table, 3).labels.tolist()
    assert cli("combine", "t.csv", "-k", 3).table["cluster"].tolist() == expected


def test_measurements_beside_labels_do_not_vote(cli, rng):
    table = FRAME.assign(
        x=90 * TRUTH + rng.integers(90, size=300),
        east=100 * TRUTH + rng.integers(100, size=300),
        score=rng.random(300),
    )
    table.to_csv("t.csv", sep=";", decimal=",")
    done, result = cli("combine", "t.csv", "-k", 3), consensus(table, 3)
    assert "'x', 'east', 'score': measurements" in done.err
    assert result.member_weights[-3:].tolist() == [0, 0, 0]
    assert done.table["cluster"].tolist() == result.labels.tolist()
    assert result.score == consensus(FRAME, 3).score
    assert consensus(table, 3, member_weights={"east": 1}).member_weights[-2] > 0


def test_a_fine_clustering_is_no_measurement():
    fine = 20 * TRUTH + np.arange(300) // 15
    assert consensus(FRAME.assign(fine=fine), 3).member_weights[-1] > 0


def long_form(rng, names):
    long = FRAME.rename_axis("a").reset_index().melt("a").set_axis(names, axis=1)
    return long.drop(rng.choice(np.arange(300, len(long)), 500, replace=False))


@pytest.mark.parametrize("names", [["item", "rater", "answer"], ["photo", "who", "said"]])
def test_a_long_table_is_combined_by_item(cli, rng, names):
    long = long_form(rng, names)
    long.pivot(index=names[0], columns=names[1], values=names[2]).loc[NAMES].to_csv("wide.csv")
    long.assign(gold=TRUTH[long.index % 300]).iloc[:, ::-1].to_csv("long.csv")
    done = cli("combine", "long.csv", "-k", 3, "--truth", "gold")
    assert done.out == cli("combine", "wide.csv", "-k", 3).out
    assert "ARI 0.9" in done.err or "ARI 1.0" in done.err
    assert consensus(long, 3).labels.tolist() == done.table["cluster"].tolist()


def test_a_long_table_with_unclear_roles_is_asked_about(cli, rng):
    long = long_form(rng, ["a", "b", "c"])
    long.assign(d=rng.integers(4, size=len(long))).to_csv("t.csv", index=False)
    assert "--long ITEM,RATER,ANSWER" in cli("combine", "t.csv").err
    assert cli("combine", "t.csv", "--long", "a,b,c").table["a"].tolist() == NAMES


def test_a_rater_with_two_answers_for_an_item_is_named(cli, rng):
    long = long_form(rng, ["item", "rater", "answer"])
    pd.concat([long, long[:1]]).to_csv("repeated.csv", index=False)
    assert len(cli("combine", "repeated.csv", "-k", 3).table) == 300
    pd.concat([long, long[:1].assign(answer=7)]).to_csv("conflict.csv", index=False)
    assert f"row {len(long) + 2}, column 'answer' differs" in cli("combine", "conflict.csv").err


def test_row_numbers_from_pandas_and_from_r_are_not_joined_one_apart(cli):
    numbered = FRAME.reset_index(drop=True)
    numbered.to_csv("whole.csv")
    numbered.iloc[:, :3].to_csv("pandas.csv")
    from_r = numbered.iloc[:, 3:].set_axis(range(1, 301))
    from_r.to_csv("r.csv")
    assert (
        cli("combine", "pandas.csv", "r.csv", "-k", 3).out
        == cli("combine", "whole.csv", "-k", 3).out
    )
    from_r[:-1].to_csv("r.csv")
    assert (
        "row numbers do not say which is which"
        in cli("combine", "pandas.csv", "r.csv", "-k", 3).err
    )


@pytest.mark.parametrize("index", [NAMES, pd.RangeIndex(300, name="id"), range(900, 0, -3)])
def test_features_and_classes_are_matched_by_their_index(index):
    labels = FRAME.set_axis(index)
    X = pd.DataFrame(features_for(TRUTH, spread=0.3), labels.index).sample(frac=1, random_state=0)
    truth = pd.Series(TRUTH, labels.index).sample(frac=1, random_state=1)
    result = consensus(labels, 3, objective="sse", X=X, truth=truth)
    assert result.truth_ari == result.scored_against(truth).truth_ari == 1
    assert performance(truth, labels, "sse", X) == pytest.approx(result.score)
    toolbox = make_toolbox(Ensemble(labels), 3, "sse", X=X)
    assert toolbox.evaluate(toolbox.individual(TRUTH))[0] == pytest.approx(result.score)

    model = EnsembleClustering(3).fit(X)
    assert model.result_.scored_against(truth).truth_ari == 1
    assert consensus(model.base_partitions_, 3, truth=truth).truth_ari == 1


def test_an_index_that_does_not_match_is_refused():
    with pytest.raises(InputError, match="index of truth lacks the row 's0'"):
        consensus(FRAME, 3, truth=pd.Series(TRUTH, ["other", *NAMES[1:]]))
    assert consensus(FRAME, 3, truth=pd.Series(TRUTH)).truth_ari > 0.95


@pytest.mark.parametrize(
    "index_sets",
    [
        [{0, 1, 2}, {3, 4}],
        [[0, 1, 2], [3, 4, 5]],
        [[0, 1, 2], [3, 4, 5], [0, 1, 3], [2, 4, 5]],
        [[1, 2, 3], [4, 5, None], [1, 2, None], [3, 4, 5]],
        [[[0, 1], [2, 3]], [[0, 2], [1, 3]]],
        [[{0, 1}, {2, 3}], [{0, 1}, {2, 3}]],
        [[frozenset({0, 1}), frozenset({2})], [frozenset({0}), frozenset({1, 2})]] * 2,
        [[0, 1, 2], [3]],
    ],
)
def test_index_sets_are_never_read_as_labels(index_sets):
    with pytest.raises(InputError, match=r"one row a sample|each sample a row"):
        consensus(index_sets, 2)


@pytest.mark.parametrize("names", [["subject", "run"], ["x", "y"]])
def test_a_design_beside_several_clusterings_is_no_long_table(cli, names):
    design = dict(zip(names, np.divmod(np.arange(300), 15), strict=True))
    FRAME.rename(columns={"run0": "cluster"}).assign(**design).to_csv("t.csv", index=False)
    found = cli("combine", "t.csv", "-k", 3).table["cluster"]
    assert found.tolist() == consensus(FRAME, 3).labels.tolist()


def test_a_long_table_may_be_small_or_have_more_columns(cli, rng):
    small = FRAME[:12].rename_axis("photo").reset_index().melt("photo", None, "who", "says")
    small.to_csv("small.csv", index=False)
    assert len(cli("combine", "small.csv", "-k", 3).table) == 12
    export = long_form(rng, ["HITId", "WorkerId", "Answer"])
    extras = {name: rng.integers(9, size=len(export)) for name in ("Seconds", "Batch", "Pay")}
    export.assign(**extras).to_csv("export.csv", index=False)
    assert cli("combine", "export.csv", "-k", 3).table["HITId"].tolist() == NAMES


@pytest.mark.parametrize("name", ["cluster_x", "leiden_all_genes", "kmeans_counts", "subcluster"])
def test_a_clustering_with_a_name_like_a_measurements_votes(name):
    finer = (
        TRUTH + np.arange(300) % 4 / 10 if name == "subcluster" else 4 * TRUTH + np.arange(300) % 4
    )
    assert consensus(FRAME.assign(**{name: finer}), 3).member_weights[-1] > 0


def test_ids_that_the_user_names_are_never_shifted(cli):
    for name, start in (("a", 0), ("b", 1)):
        FRAME.set_axis(range(start, 300 + start)).rename_axis("id").to_csv(f"{name}.csv")
    assert len(cli("combine", "a.csv", "b.csv", "-k", 3, "--id", "id").table) == 301


def test_plain_row_numbers_select_nothing_from_a_longer_truth():
    with pytest.raises(InputError, match="index of truth has 300 rows"):
        consensus(pd.DataFrame(LABELS[100:]), 3, truth=pd.Series(TRUTH))


@pytest.mark.parametrize(
    "labels", [[[0, 1], [0, 1], [1, 2], [1, 2], [2, 0], [2, 0]], [[1, 3]] * 3 + [[2, 4]] * 3]
)
def test_nested_lists_of_labels_are_no_index_sets(labels):
    assert Ensemble(labels).n_members == 2
