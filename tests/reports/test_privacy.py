"""What the manual says that a report does not hold is searched for, in its packed table too."""

import re
import zlib
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.helpers import features_for, planted

LABELS, TRUTH = planted(n=45, noise=0.1)
IDS = pd.Index([f"SECRET{row:03}x" for row in range(45)])
FEATURES = pd.DataFrame(features_for(TRUTH, spread=0.3), IDS).add_prefix("x").round(3)
VOTES = pd.DataFrame(LABELS, IDS).add_prefix("run")


def readable(cli, *command):
    """All that the reader of a report can get at, and the finished command."""
    done = cli(*command, "-k", 3, "--report", "page.html")
    assert done.status == 0, done.err
    page = Path("page.html").read_text(encoding="utf-8")
    packed = re.findall(r"\beJ[A-Za-z0-9+/]{40,}={0,2}", page[page.index("<body") :])
    tables = [zlib.decompress(b64decode(one)).decode() for one in packed if len(one) < 5000]
    assert len(tables) == 1
    return page + tables[0], done


def in_csv():
    emails = [f"SECRET{row}@example.org" for row in range(45)]
    FEATURES.assign(email=emails).to_csv("t.csv", index_label="customer")
    return "cluster", "t.csv", "--drop", "customer"


def in_unnamed_column():
    FEATURES.to_csv("t.csv")
    return "cluster", "t.csv", "--drop", ""


def in_named_column():
    FEATURES.to_csv("t.csv", index_label="who")
    return "cluster", "t.csv", "--id", "who", "--drop", "w*"


def in_parquet_index():
    pytest.importorskip("pyarrow")
    FEATURES.rename_axis("patient").to_parquet("t.parquet")
    return "cluster", "t.parquet", "--drop", "patient"


def in_header(name="sample"):
    FEATURES.T.to_csv("t.csv", index_label="gene")
    return "cluster", "t.csv", "--transpose", "--drop", name


def in_header_by_its_corner():
    return in_header("gene")


def in_obs_names():
    anndata, sparse = pytest.importorskip("anndata"), pytest.importorskip("scipy.sparse")
    anndata.AnnData(sparse.csr_matrix(FEATURES), FEATURES[[]]).write_h5ad("t.h5ad")
    return "cluster", "t.h5ad", "--drop", "id"


def in_joined_files():
    VOTES.iloc[:, :4].to_csv("a.csv", index_label="who")
    VOTES.iloc[::-1, 4:].to_csv("b.csv", index_label="who")
    return "combine", "a.csv", "b.csv", "--drop", "who"


def in_long_table():
    VOTES.rename_axis(index="who", columns="by").stack().rename("said").to_csv("t.csv")
    return "combine", "t.csv", "--long", "who,by,said", "--drop", "who"


@pytest.mark.parametrize(
    "write",
    [
        *[in_csv, in_unnamed_column, in_named_column, in_parquet_index, in_header],
        *[in_header_by_its_corner, in_obs_names, in_joined_files, in_long_table],
    ],
)
def test_dropped_ids_are_nowhere(cli, write):
    command = write()
    page, done = readable(cli, *command)
    assert "SECRET" not in page + done.out
    assert len(done.table) == 45
    if write is in_csv:  # the search can find them
        assert "SECRET044x" in readable(cli, *command[:-2])[0]


def test_dropped_ids_still_join_the_annotations_and_no_note_names_one(cli):
    known = pd.DataFrame({"site": np.array([*"abc"])[TRUTH]}, IDS)
    known.loc["SECRETonlyhere"] = "a"
    known.iloc[:1:-1].to_csv("known.csv", index_label="who")
    FEATURES.to_csv("t.csv", index_label="who")
    page, done = readable(cli, "cluster", "t.csv", "--drop", "who", "--annotations", "known.csv")
    assert "'site' explains the clusters" in done.err
    assert "SECRETonlyhere" in done.err
    assert "Ignored the annotations of 1 id that the data lack." in page
    assert "SECRET" not in page


def test_footers_and_misspelt_cells_are_not_quoted(cli):
    footer = "Contact: SECRET person\n"
    table = FEATURES.reset_index(drop=True).assign(agent=np.array(["Ann", "Bob", "Cyd"])[TRUTH])
    table.loc[:2, "agent"] = ["Secret Name", "Secret Name", "secret name"]
    Path("t.csv").write_text(table.to_csv(index_label="id") + footer)
    Path("known.csv").write_text(pd.DataFrame({"s": TRUTH}).to_csv(index_label="id") + footer)
    page, done = readable(cli, "cluster", "t.csv", "--annotations", "known.csv")
    assert " ".join(done.err.split()).count("SECRET person") == 2
    assert page.count("Skipped 1 footer row") == 2
    assert "SECRET" not in page
    assert "secret name" not in page
