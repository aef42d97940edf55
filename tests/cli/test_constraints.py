from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import features_for, planted


@pytest.fixture
def tables(cli):
    labels, truth = planted(30, 3, noise=0)
    order = truth.argsort()
    for name, values in {"combine": labels, "cluster": features_for(truth, spread=0.3)}.items():
        frame = pd.DataFrame(values[order]).add_prefix("c").rename(index="s{:02}".format)
        frame.to_csv(f"{name}.csv", index_label="sample")
    frame.to_csv("no-ids.csv", index=False)


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize("command", ["cluster", "combine"])
def test_both_commands_keep_the_pairs_and_the_size(cli, command):
    Path("pairs.csv").write_text("a,b,link\ns00,s29,must\ns10,s11,cannot\n")
    done = cli(command, f"{command}.csv", "-k", 3, "--constraints", "pairs.csv", "--min-size", 10)
    clusters = done.table.set_index("sample")["cluster"]
    assert clusters["s00"] == clusters["s29"]
    assert clusters["s10"] != clusters["s11"]
    assert clusters.value_counts().tolist() == [10, 10, 10]
    assert "Kept 1 must-link and 1 cannot-link" in done.err


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize(
    "text",
    [
        "s00,s29,must\ns10,s11,cannot",
        "\ufefftype;first;second\r\nMust-link;s00;s29\r\n\r\nCANNOT_LINK; s10 ;s11\r\n;;\r\n",
        "# from the lab\ns00\tS29\t1\ns10\ts11\t-1\n",
        ",a,b,link\n0,s00,s29,same\n1,s10,s11,different\n",
        "a,b,link,why\ns00,s29,must,twins\ns10,s11,can't link,\n",
        "s00,s29,must,\ns10,s11,cannot,checked\n",
        "Known pairs,,\n\na,b,link\ns00,s29,must\ns10,s11,cannot\n",
        "s00 must s29\ns10 cannot s11\n",
    ],
)
def test_the_file_may_be_written_in_many_ways(cli, text):
    Path("clean.csv").write_text("a,b,link\ns00,s29,must\ns10,s11,cannot\n")
    Path("pairs.csv").write_bytes(text.encode())
    run = ["combine", "combine.csv", "-k", 3, "--constraints"]
    assert cli(*run, "pairs.csv").out == cli(*run, "clean.csv").out != ""


@pytest.mark.usefixtures("tables")
def test_a_workbook_of_positions_for_data_without_ids(cli):
    pytest.importorskip("openpyxl")
    pd.DataFrame({"a": [0], "b": [29], "link": ["must"]}).to_excel("pairs.xlsx", index=False)
    done = cli("cluster", "no-ids.csv", "-k", 3, "--constraints", "pairs.xlsx")
    assert done.table["cluster"][0] == done.table["cluster"][29]


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize(
    ("data", "text", "message"),
    [
        ("cluster", "s00,s01,must\ns00,s99,must\n", "row 2 names 's99'"),
        ("cluster", "s00,s01,mist\ns00,s02,must\n", "row 1 says 'mist'"),
        ("cluster", "s00,s99,mist\ns00,s02,must\n", "row 1 says 'mist'"),
        ("cluster", "s00,s01,s02,must\n", "has 4 columns"),
        ("cluster", "s00,s01\n", "has 2 columns"),
        ("cluster", "a,b,link\n", "holds no pair"),
        ("cluster", "\n", "is empty"),
        ("cluster", "s00,s01,must\ns01,s02,must\ns02,s00,cannot\n", "('s00', 's01'), ('s01', "),
        ("no-ids", "1,30,must\n", "from 0 to 29"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(cli, data, text, message):
    Path("pairs.csv").write_text(text)
    done = cli("cluster", f"{data}.csv", "-k", 3, "--constraints", "pairs.csv")
    assert (done.status, done.out) == (2, "")
    assert message in done.err
