from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from deapclust.io.annotation_files import AnnotationFile
from deapclust.io.formats.base import FileFormat
from deapclust.io.joining import join_files
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from tests.helpers import features_for, planted

LABELS, TRUTH = planted(n=60, members=5)
IDS = [f"s{row}" for row in range(60)]
LABS = np.array(["north", "south", "west"])[TRUTH]
CLUSTER = ["cluster", "data.csv", "-k", 3, "--base", "published"]


@pytest.fixture(autouse=True)
def files(cli):
    data = pd.DataFrame(features_for(TRUTH, spread=0.3), columns=["x", "y", "=z"])
    data["seen"] = pd.to_datetime(TRUTH * 400, unit="D", origin="2020-01-01")
    data.assign(id=IDS, lab=LABS).to_csv("data.csv", index=False)
    pd.DataFrame(LABELS, columns=list("abcde")).assign(id=IDS).to_csv("votes.csv", index=False)
    known = pd.DataFrame({"sample": IDS, "site": LABS, "coin": ["h", "t"] * 30})
    known.sample(frac=1, random_state=0).to_csv("known.csv", index=False)


def joined(data, known, **roles):
    Path("d.csv").write_text(data)
    Path("k.csv").write_text(known)
    file = AnnotationFile.open("k.csv", FileFormat(), Roles(**roles))
    return read_table("d.csv", False, FileFormat(), Roles(**roles), file)


def cells(column):
    return column.astype(object).where(column.notna(), None).tolist()


def test_annotations_never_reach_the_clustering(cli):
    plain = cli(*CLUSTER, "--drop", "lab")
    told = cli(*CLUSTER, "--describe", "l*", "--annotations", "known.csv", "--truth", "site")
    assert told.out == plain.out
    summary = " ".join(told.err.split())
    assert "Truth ARI 1.000" in summary
    assert "'lab' explains the clusters (effect 1.00, adjusted p < 0.001)." in summary
    assert "batch" not in summary
    assert "No evidence that the clusters differ in 'coin'" in summary


def test_markers_keep_their_types_in_each_format(cli):
    for name in ("m.csv", "m.xlsx", "m.parquet"):
        assert cli(*CLUSTER, "--markers", name, "-q").status == 0
    text = pd.read_csv("m.csv").set_index("feature")
    assert set(text.index) == {"x", "y", "'=z", "seen", "lab"}
    assert set(text["inside"]["seen"]) == {"2020-01-01", "2021-02-04", "2022-03-11"}
    assert not text["inside"].str.startswith("'").any()
    rows = {row[1].value: row for row in openpyxl.load_workbook("m.xlsx").active}
    assert [rows[name][5].data_type for name in ("=z", "seen")] == ["n", "d"]
    assert rows["=z"][1].data_type == "s"
    assert pd.read_parquet("m.parquet")["effect"].tolist() == pytest.approx(text["effect"], 1e-5)


def test_combine_writes_every_k_and_the_labels_that_mark_each_cluster(cli):
    files = ["--all-k", "k.csv", "--markers", "m.csv", "--annotations", "known.csv"]
    run = cli("combine", "votes.csv", "-k", "2-4", "--noise", 0, *files)
    every, markers = pd.read_csv("k.csv"), pd.read_csv("m.csv")
    assert list(every) == ["id", "k2", "k3", "k4"]
    assert every[f"k{run.table['cluster'].max() + 1}"].equals(run.table["cluster"])
    assert set(markers["kind"]) == {"word"}
    assert 0 not in markers["value"].tolist()
    assert "'site' explains" in run.err


def test_a_sparse_h5ad_file_names_its_genes_and_describes_by_obs(cli, rng):
    anndata = pytest.importorskip("anndata")
    counts = csr_matrix(np.eye(3)[TRUTH] * rng.integers(20, 30, (60, 1)))
    obs, var = pd.DataFrame({"lab": LABS}, IDS), pd.DataFrame(index=["CD3", "CD19", "LYZ"])
    anndata.AnnData(counts, obs, var).write_h5ad("cells.h5ad")
    run = cli("cluster", "cells.h5ad", *CLUSTER[2:], "--describe", "lab", "--markers", "m.csv")
    assert set(pd.read_csv("m.csv").groupby("cluster")["feature"].first()) == set(var.index)
    assert "'lab' explains" in run.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--markers", "data.csv"], "is an input"),
        (["--annotations", "known.csv", "--all-k", "known.csv"], "is an input"),
        (["--annotations", "known.csv", "--out", "known.csv"], "is an input"),
        (["--markers", "a.csv", "--all-k", "a.csv"], "another output"),
        (["--markers", "m.json"], "would hold CSV"),
        (["--all-k", "no/k.csv"], "does not exist"),
        (["--describe", "nope"], "--describe: no column is named 'nope'"),
        (["--annotations", "nope.csv"], "nope.csv: cannot be read"),
    ],
)
def test_mistakes_are_refused_before_the_work(cli, options, message):
    run = cli(*CLUSTER, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize(
    ("ids", "known", "expected"),
    [
        ("id a b c", "id,g\nc,z\nq,w\na,x\na,x\n", ["x", None, "z"]),
        ("id a b c", "Title\ng;patient\nz;c\ny; b\nx;a\n", ["x", "y", "z"]),
        ("id a b c", "id,g\nA,x\nB,y\nC,z\nq,1\nq,2\n", ["x", "y", "z"]),
        ("id 007 008 010", "id,g\n10.0,z\n7.0,x\n8.0,y\n", ["x", "y", "z"]),
        ("id 01 1 2", "id,g\n1,y\n01,x\n", ["x", "y", None]),
        ("id a a b", "id,g\nb,y\na,x\n", ["x", "x", "y"]),
        ("id 1 2 3", ",sample,g\n1,3,z\n2,1,x\n3,2,y\n", ["x", "y", "z"]),
        (" 0 1 2", ",g\n1,x\n2,y\n3,z\n", ["x", "y", "z"]),
    ],
)
def test_a_file_is_joined_on_its_ids(ids, known, expected):
    rows = zip(ids.split(" "), ["v", "0.5", "1.5", "2.5"], strict=True)
    table = joined("".join(f"{name},{value}\n" for name, value in rows), known)
    assert list(table.annotations) == ["g"]
    assert cells(table.annotations["g"]) == expected


@pytest.mark.parametrize(
    ("data", "known", "message"),
    [
        ("id,v\na,1.5\nb,2.5\n", "id,g\na,x\na,y\n", "'a' more than once"),
        ("id,v\na,1.5\nb,2.5\n", "id,g\nc,x\nd,y\n", "no column holds the data's ids"),
        ("id,v\na,1.5\nb,2.5\n", "id\na\nb\n", "no annotations"),
        ("id,v\na,1.5\nb,2.5\n", "left,right\na,b\nb,a\n", "could each be the ids"),
        ("id,v\n1,1.5\n2,2.5\n", ",g\n0,x\n1,y\n", "no column holds the data's ids"),
        ("u,v\n0.5,1.5\n1,2.5\n", "id,g\na,x\nb,x\n", "the data have no ids"),
        ("u,v\n0.5,1.5\n1,2.5\n", "g\nx\nx\ny\n", "has 3 rows and the data have 2"),
    ],
)
def test_a_join_in_doubt_is_refused(data, known, message):
    with pytest.raises(ValueError, match=message):
        joined(data, known)


def test_files_without_ids_are_matched_by_order():
    table = joined("u,v\n0.5,1.5\n1,2.5\n3,1\n4,1\n", "g\nx\n\nx\ny\n")
    assert cells(table.annotations["g"]) == ["x", None, "x", "y"]


def test_options_may_name_the_files_columns():
    data, known = "id,v,g\na,1.5,p\nb,2.5,p\n", "id,g,plate,stage\nb,y,1,2\na,x,2,3b\n"
    assert list(joined(data, known, describe=["g"]).annotations) == ["g", "g (2)", "plate", "stage"]
    assert list(joined(data, known, drop=["g,stage"]).annotations) == ["g", "plate"]
    table = joined(data, known, describe=["plate"], categorical=["plate"])
    assert table.annotations.to_dict("list") == {"plate": ["2", "1"]}


def test_long_and_joined_tables_of_labels_have_annotations_too():
    Path("long.csv").write_text("item,rater,answer,g\na,p,1,x\na,q,1,x\nb,p,2,y\nb,q,2,y\n")
    roles = Roles(long="item,rater,answer", describe=["g"])
    table = read_table("long.csv", True, FileFormat(), roles)
    assert (list(table.data.columns), cells(table.annotations["g"])) == (["p", "q"], ["x", "y"])
    Path("1.csv").write_text("id,p,g\na,1,x\nb,2,y\n")
    Path("2.csv").write_text("id,q,g\nc,1,z\nb,2,y\n")
    table = join_files(["1.csv", "2.csv"], True, FileFormat(), Roles(describe=["g"]))
    assert (list(table.data.columns), cells(table.annotations["g"])) == (
        ["p", "q"],
        ["x", "y", "z"],
    )


def test_a_repeating_code_is_not_the_id():
    rows = "".join(f"{row % 3},n{row},{row / 7}\n" for row in range(12))
    Path("sales.csv").write_text(f"StoreID,buyer,price\n{rows}")
    table = read_table("sales.csv", False, FileFormat(), Roles())
    assert (table.ids.name, list(table.data)) == ("buyer", ["price"])


def test_a_column_that_was_clustered_on_gets_no_p_value(cli):
    run = cli(*CLUSTER, "--describe", "lab", "--annotations", "data.csv")
    summary = " ".join(run.err.split())
    assert summary.count("adjusted p") == 1
    assert "Did not test 'x', 'y', '=z', 'seen'" in summary


def test_one_cluster_gives_files_with_nothing_to_tell(cli):
    run = cli("cluster", "data.csv", "-k", 1, "--describe", "lab", "--markers", "m.csv")
    assert "Not tested, as there is one cluster" in run.err
    assert Path("m.csv").read_text().count("\n") == 1


def test_a_match_on_few_rows_is_neither_a_batch_nor_passed_over(cli):
    Path("few.csv").write_text("a,b,lab\n" + "0,0,x\n" * 3 + "1,1,y\n" * 3)
    assert "seem to follow 'lab'" in cli("combine", "few.csv", "-k", 2, "--describe", "lab").err


@pytest.mark.parametrize(("truth", "describe"), [("grade", ["grade"]), ("stage", [])])
def test_true_classes_that_are_numbers_describe_as_groups(truth, describe):
    data, known = "id,x,grade\na,1.5,1\nb,2.5,2\nc,4.5,3\n", "id,stage\na,3\nb,1\nc,2\n"
    assert (
        joined(data, known, describe=describe, truth=truth).annotations[truth].dtype == "category"
    )


@pytest.fixture
def followed(rng):
    """One hazard for all, but the labs followed their patients for very unlike times."""
    death, end = rng.exponential(60, 60), np.array([3, 30, 200])[TRUTH] * rng.uniform(0.2, 1, 60)
    status = np.where(death < end, "1:DECEASED", "0:LIVING")
    known = pd.DataFrame({"id": IDS, "t": np.minimum(death, end), "s": status, "site": LABS})
    known[::-1].to_csv("followed.csv", index=False)
    return known


@pytest.mark.parametrize("command", [CLUSTER, ["combine", "votes.csv", "-k", 3]])
def test_survival_is_read_from_either_file_and_never_clustered_or_tested_as_an_amount(
    cli, followed, command
):
    plain, joined = cli(*command), ["--annotations", "followed.csv", "--survival", "t,s"]
    runs = [cli(*command, *joined)]
    pd.read_csv(command[1]).merge(followed[["id", "t", "s"]]).to_csv(command[1], index=False)
    runs += [cli(*command, "--survival", "t,s"), cli(*command, *joined)]
    n_events = (followed["s"] == "1:DECEASED").sum()
    for run in runs:
        summary = " ".join(run.err.split())
        assert run.out == plain.out
        assert "No evidence that the clusters differ in survival (log-rank p = 0." in summary
        assert f"{n_events} events in 60 rows" in summary
        assert summary.count("adjusted p") == (run is not runs[1])
        assert ("'site' explains" in summary) == (run is not runs[1])


def test_what_may_be_a_follow_up_time_explains_nothing(cli, followed):
    summary = " ".join(cli(*CLUSTER, "--annotations", "followed.csv").err.split())
    assert "'t' explains" not in summary
    assert "says nothing of survival: use --survival t,s." in summary


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--survival", "t"], "does not name two columns"),
        (["--survival", "t,s"], "--survival: no column is named 't'"),
        (["--survival", "t,q", "--annotations", "followed.csv"], "'q'; there are 'id', 't'"),
        (["--survival", "t,site", "--annotations", "followed.csv"], "the event 'site' holds"),
        (["--survival", "t,s", "--annotations", "followed.csv", "--drop", "s"], "was dropped"),
    ],
)
def test_mistakes_in_survival_are_refused_before_the_work(cli, followed, options, message):
    run = cli(*CLUSTER, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize("k", [1, 3])
def test_a_report_stands_without_events(cli, followed, k):
    followed.assign(s=0).to_csv("followed.csv", index=False)
    options = ["--annotations", "followed.csv", "--survival", "t,s", "--report", "r.html"]
    run = cli("combine", "votes.csv", "-k", k, *options)
    assert run.status == 0
    assert "Survival    Not tested" in run.err


@pytest.mark.parametrize("kind", [csr_matrix, np.asarray, None])
def test_an_embeddings_markers_are_genes(cli, rng, kind):
    anndata = pytest.importorskip("anndata")
    X = kind and kind(np.eye(3)[TRUTH] * rng.integers(20, 30, (60, 1)))
    obs, var = pd.DataFrame(index=IDS), pd.DataFrame(index=["CD3", "CD19", "LYZ"])
    obsm = {"X_pca": features_for(TRUTH, spread=0.3)}
    anndata.AnnData(X, obs, var, obsm=obsm).write_h5ad("cells.h5ad")
    files = ["--markers", "m.xlsx", "--report", "r.html"]
    run = cli("cluster", "cells.h5ad", *CLUSTER[2:], "--embedding", "X_pca", *files)
    best, name = pd.read_excel("m.xlsx").iloc[0], "CD19" if kind else "X_pca_2"
    assert f"{name}'" in run.err.split("Note")[0]
    assert f"<bdi>{name}" in Path("r.html").read_text(encoding="utf-8")
    assert not kind or float(best["fold_change"]) == np.inf
