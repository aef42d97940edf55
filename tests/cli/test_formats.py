import gzip
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse

from deapclust import consensus
from deapclust.io.files import READERS
from tests.helpers import features_for, planted, same_partition

LABELS, TRUTH = planted(n=40, members=4)
IDS = pd.Index([f"s{row}" for row in range(40)], name="id")
FEATURES = pd.DataFrame(features_for(TRUTH).round(2), IDS, ["x", "y", "z"])
ARFF = (
    "@relation r\n@attribute id string\n"
    + "".join(f"@attribute {name} numeric\n" for name in "xyz")
    + "@data\n"
)
SAVED = {
    "t.tsv": lambda path: FEATURES.to_csv(path, sep="\t"),
    "t.txt": lambda path: FEATURES.to_csv(path, sep=" ", index_label=False),
    "t.csv.gz": FEATURES.to_csv,
    "t.xlsx": lambda path: FEATURES.to_excel(path, startrow=2, startcol=1),
    "t.parquet": FEATURES.to_parquet,
    "t.arff": lambda path: Path(path).write_text(ARFF + FEATURES.to_csv(header=False)),
    "t.npy": lambda path: np.save(path, FEATURES.to_numpy()),
    "t.csv --transpose": FEATURES.T.to_csv,
    "t.xlsx --transpose": FEATURES.T.to_excel,
    "t.parquet --transpose": FEATURES.T.to_parquet,
    "t.npy --transpose": lambda path: np.save(path, FEATURES.T.to_numpy()),
    "t.csv --columns x,[yz]": FEATURES.assign(w=np.arange(40) % 7).to_csv,
    "t.csv --drop w*": FEATURES.assign(w1=np.arange(40) % 7, w2=np.arange(40) % 2).to_csv,
}
RUN = ["-k", 3, "--base", "published", "-q"]


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_clean_files_result(cli, name):
    FEATURES.to_csv("clean.csv")
    SAVED[name](name.split()[0])
    done, clean = cli("cluster", *name.split(), *RUN), cli("cluster", "clean.csv", *RUN).table
    assert done.status == 0, done.err
    columns = ["cluster", "confidence"] if "npy" in name else list(clean)
    assert done.table[columns].equals(clean[columns])


def test_standard_input(cli, monkeypatch):
    FEATURES.to_csv("clean.csv")
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(FEATURES.to_csv().encode("utf-16")))
    )
    assert cli("cluster", "-", *RUN).out == cli("cluster", "clean.csv", *RUN).out != ""


def test_several_sheets_must_be_chosen_among(cli):
    with pd.ExcelWriter("t.xlsx") as book:
        FEATURES[:5].to_excel(book, sheet_name="old")
        FEATURES.to_excel(book, sheet_name="new")
    assert "'old', 'new'; choose one with --sheet" in cli("cluster", "t.xlsx", *RUN).err
    assert len(cli("cluster", "t.xlsx", "--sheet", "new", *RUN).table) == 40


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 4], ids=["empty", "binary"])
@pytest.mark.parametrize("ending", [*READERS, ".h5ad", ".gct", ".csv.gz", ".csv"])
def test_a_damaged_file_gets_one_message(cli, ending, content):
    Path(f"t{ending}").write_bytes(content)
    done = cli("cluster", f"t{ending}", *RUN)
    assert (done.status, done.err.count("\n")) == (2, 1)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.npy", "t.csv.gz"])
def test_a_file_cut_short_gets_one_message(cli, name):
    SAVED[name](name)
    Path(name).write_bytes(Path(name).read_bytes()[:-100])
    done = cli("cluster", name, *RUN)
    assert (done.status, done.err.count("\n")) == (2, 1)


def test_files_past_the_limits_are_refused(cli, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save("far.xlsx")
    assert "over the limit" in cli("cluster", "far.xlsx").err
    monkeypatch.setattr("deapclust.io.formats.base.MAX_BYTES", 10_000)
    Path("big.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 10_000))
    assert "over the limit" in cli("cluster", "big.csv.gz").err


def test_files_are_joined_on_their_ids(cli):
    table = pd.DataFrame(LABELS, IDS, list("abab"))
    table.iloc[:30, :2].to_csv("one.csv")
    table.iloc[:9:-1, 2:].to_excel("two.xlsx")
    done = cli("combine", "one.csv", "two.xlsx", "-k", 3, "--runner-up", "--weight", "two:a=3")
    joined = LABELS.copy()
    joined[30:, :2] = joined[:10, 2:] = -1
    order = [*range(30), *range(39, 29, -1)]
    expected = consensus(joined[order], 3, member_weights=[1, 1, 3, 1])
    assert done.table["id"].tolist() == IDS[order].tolist()
    assert done.table["cluster"].tolist() == expected.labels.tolist()
    assert done.table["runner_up"].tolist() == expected.runner_up.tolist()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("id,b\nx,0\nx,1\n", "occurs more than once"),
        ("id,b\np,0\nq,1\n", "none of its ids"),
        ("b\n0\n0\n1\n", "no id column"),
    ],
)
def test_files_that_cannot_be_joined(cli, second, message):
    Path("one.csv").write_text("id,a\nx,0\ny,0\nz,1\n")
    Path("two.csv").write_text(second)
    assert message in cli("combine", "one.csv", "two.csv", "-k", 2).err


def test_openml_goes_through_scikit_learn(cli, monkeypatch):
    from inspect import signature

    from sklearn import datasets

    def fetch(real=datasets.fetch_openml, **options):
        assert signature(real).bind(**options).arguments["name"] == "iris"
        return datasets.load_iris(as_frame=options["as_frame"])

    monkeypatch.setattr(datasets, "fetch_openml", fetch)
    assert cli("cluster", "openml:iris", *RUN).out == cli("cluster", "sklearn:iris", *RUN).out != ""


def test_classes_never_slip_in_through_a_second_file(cli):
    table = pd.DataFrame(LABELS, IDS, list("abcd"))
    table[["a", "b"]].assign(**{"class": TRUTH}).to_csv("one.csv")
    table[["c", "d"]].assign(Class=TRUTH).to_csv("two.csv")
    assert (
        "from 4 base partitions"
        in cli("combine", "one.csv", "two.csv", "-k", 3, "--truth", "class").err
    )
    assert "named 'Clas'" in cli("combine", "one.csv", "two.csv", "--drop", "class,Clas").err


def test_a_column_of_lists_is_named(cli):
    FEATURES.assign(extra=[[1, 2]] * 40).to_parquet("t.parquet")
    assert "'extra' holds lists" in cli("cluster", "t.parquet", *RUN).err
    assert cli("cluster", "t.parquet", "--drop", "extra", *RUN).status == 0


def test_a_turned_table_drops_by_the_names_in_the_file(cli):
    FEATURES.to_csv("clean.csv")
    turned = FEATURES.assign(w=np.arange(40) % 7).T.assign(blank=0.5, Entrez=[7157, 1956, 4609, 1])
    turned.rename_axis("gene").to_csv("t.csv")
    done = cli("cluster", "t.csv", "--transpose", "--drop", "blank,w", *RUN)
    assert done.out == cli("cluster", "clean.csv", *RUN).out.replace("id,", "sample,", 1)
    assert "named 'v'" in cli("cluster", "t.csv", "--transpose", "--drop", "blank,v").err


def test_an_h5ad_file_gives_the_results_of_its_tables(cli):
    anndata = pytest.importorskip("anndata")
    labels = pd.DataFrame(LABELS, IDS, list("abcd"))
    labels.to_csv("labels.csv")
    FEATURES.to_csv("clean.csv")
    values = FEATURES.to_numpy()
    anndata.AnnData(values, labels).write_h5ad("dense.h5ad")
    anndata.AnnData(sparse.csr_matrix(values), labels, obsm={"e": values}).write_h5ad("t.h5ad")
    clean = cli("cluster", "clean.csv", *RUN).out
    assert cli("cluster", "dense.h5ad", *RUN).out == clean
    assert cli("cluster", "t.h5ad", "--embedding", "e", *RUN).out == clean
    assert same_partition(cli("cluster", "t.h5ad", *RUN).table["cluster"], TRUTH)
    assert cli("combine", "t.h5ad", "-k", 3).out == cli("combine", "labels.csv", "-k", 3).out


def test_options_name_the_columns_of_joined_files_as_they_do_those_of_one(cli):
    labels = pd.DataFrame(LABELS, IDS, ["a", "b", "c", "ward,k3"])
    labels[["a", "b"]].to_csv("one.csv")
    labels[["c", "ward,k3"]].to_csv("two.csv")
    combine = ["combine", "one.csv", "two.csv", "-k", 3]
    assert "from 3 base partitions" in cli(*combine, "--drop", "ward,k3").err
    assert "no file has a column named 'A'" in cli(*combine, "--drop", "A").err
