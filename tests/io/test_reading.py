import re

import numpy as np
import pandas as pd
import pytest

from deapclust import InputError
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from deapclust.tables.numbers import read_number

SIZES = [1.5, 20.25, 3.0, 1400.5, 5.75, 6.5]
COLOURS = ["café", "red", "red", "café", "red", "café"]
CLEAN = "name,size,count,colour\n" + "".join(
    f"s{row},{size},{row % 3},{colour}\n"
    for row, (size, colour) in enumerate(zip(SIZES, COLOURS, strict=True))
)


@pytest.fixture
def load(tmp_path):
    def load(content, holds_labels=False, known=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(str(path), holds_labels, known or FileFormat(), Roles(**options))

    return load


RESAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "spaces": CLEAN.replace(",", ", "),
    "title": "My samples\n\n" + CLEAN,
    "padded title": "My samples,,,\nExported,2024-01-01,,\n,,,\n" + CLEAN,
    "comment": "# made by a script\n" + CLEAN,
    "empty rows": CLEAN.replace("s3", "\n,,,\ns3") + ",,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty first column": re.sub(r"(?m)^(?=.)", ",", CLEAN),
    "no header": CLEAN.partition("\n")[2],
    "write.csv": CLEAN.replace("name", '""'),
    "write.table": CLEAN.replace("name,", ""),
    "thousands": CLEAN.replace("1400.5", '"1,400.5"'),
    "currency": re.sub(r"\d+\.\d+", r"$\g<0>", CLEAN),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
def test_a_resaved_file_reads_as_the_clean_one(load, content):
    samples = load(content)
    assert samples.ids.tolist() == [f"s{row}" for row in range(6)]
    assert [column.tolist() for _, column in samples.data.items()] == [
        SIZES,
        [0, 1, 2] * 2,
        COLOURS,
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("a,b\n", "holds no table"),
        (CLEAN.replace("5.75", "5.7x5"), "row 6, column 'size' holds '5.7x5' among numbers"),
        (CLEAN.replace("5.75", "-inf"), "row 6, column 'size' is infinite"),
        (CLEAN.replace("5.75", "5.75 kg"), "mixes units"),
        (CLEAN.replace("5.75", "5,75"), "row 6 has 5 cells but row 1 has 4"),
        (CLEAN.replace("5.75,", ""), "row 6 has 3 cells"),
        (CLEAN.replace("s4", '"s4'), "unclosed quote"),
        (CLEAN + CLEAN, "row 8 repeats the header"),
        (CLEAN + "Total,1437.5,6,\n", "row 8 .* is a summary"),
        ("a;b\n1,234;1\n987;5\n", "'1,234' in column 'a' .* --decimal"),
        ("2019,2020\n1.5,2.5\n3.5,1.5\n", "--header or --no-header"),
    ],
)
def test_what_cannot_be_read_is_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.234), (".", 1234)])
def test_the_decimal_option_settles_it(load, decimal, value):
    assert load("a;b\n1,234;1\n987;5\n", known=FileFormat(decimal=decimal)).data["a"].tolist() == [
        value,
        987,
    ]


@pytest.mark.parametrize("index", [False, True])
def test_pandas_numbered_header_is_not_data(load, index):
    labels = np.arange(60).reshape(12, 5) % 3
    samples = load(pd.DataFrame(labels).to_csv(index=index), holds_labels=True)
    assert samples.data.astype(int).to_numpy().tolist() == labels.tolist()


@pytest.mark.parametrize("content", ["1,0,2\n1,1,0\n0,1,2\n0,0,0\n", "a,x\nb,x\na,y\nb,y\n"])
def test_a_label_table_without_a_header_keeps_its_first_row(load, content):
    assert len(load(content, holds_labels=True).data) == 4


def test_a_first_row_that_could_be_either_is_asked_about(load):
    content = "0,1,2\n1,1,0\n0,0,2\n"
    with pytest.raises(InputError, match="--no-header"):
        load(content, holds_labels=True)
    assert len(load(content, True, FileFormat(header=False)).data) == 3


def test_one_column(load):
    assert load("size\n1.5\n2\n7\n").data["size"].tolist() == [1.5, 2, 7]


def test_an_empty_row_among_labels_is_a_row_with_no_vote(load):
    assert len(load("a,b\n0,0\n,\n0,0\n1,1\n,\n", holds_labels=True).data) == 4
    assert len(load("a,b\n0,\n0,0\n1,1\n,\n", holds_labels=True).data) == 4


def test_a_stray_word_among_numeric_labels_is_named(load):
    content = "a,b\n" + "0,0\n1,1\n" * 6 + "1,#REF!\n"
    with pytest.raises(InputError, match="row 14, column 'b' holds '#REF!'"):
        load(content, holds_labels=True)
    assert len(load(content, holds_labels=True, noise=["#REF!"]).data) == 13


def test_a_clustering_named_like_an_id_stays_a_clustering(load):
    assert load("cluster_id,b\n0,0\n0,1\n1,1\n", holds_labels=True).ids is None


def test_a_mixed_column_can_be_declared_categorical(load):
    samples = load("doors,x\n2,1.5\n4,2.5\n5more,1\n2,3\n", categorical=["doors"])
    assert samples.data["doors"].tolist() == ["2", "4", "5more", "2"]


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("1e-3", ".", (0.001, "")),
        ("\u22121.5", ".", (-1.5, "")),
        ("(1,200.50)", ".", (-1200.5, "")),
        ("1.200,5 €", ",", (1200.5, "€")),
        ("1 200", ".", (1200, "")),
        ("12%", ".", (12, "%")),
        ("1,5", ".", None),
        ("1.2.3", ".", None),
        ("90-100", ".", None),
        ("1_000", ".", None),
    ],
)
def test_numbers_as_people_write_them(text, decimal, expected):
    assert read_number(text, decimal) == expected


ROWS = [(f"s{row}", f"{row % 3}.5", f"{row % 4}.25") for row in range(12)]


def joined(rows):
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("corner", ["sample", ""])
def test_a_header_of_falling_numbers_is_a_header(load, corner):
    assert len(load(joined([(corner, "4000", "3998"), *ROWS])).data) == 12
    with pytest.raises(InputError, match="--header"):
        load(joined([("4000", "3998"), *(row[1:] for row in ROWS)]))


@pytest.mark.parametrize(("name", "ids"), [("", [0, 1, 2] * 4), ("patient", range(1001, 1013))])
def test_row_numbers_are_never_features(load, name, ids):
    rows = [(str(number), *row[1:]) for number, row in zip(ids, ROWS, strict=True)]
    assert list(load(joined([(name, "ID_score", "ID_score"), *rows])).data) == [
        "ID_score",
        "ID_score (2)",
    ]


def test_a_sparse_first_row_is_not_a_title(load):
    assert len(load(",\n2,1\n2,1\n0,0\n0,0\n", holds_labels=True).data) == 5
    content = "s0,2,,\n" + "".join(f"s{row},{row % 3},1,0\n" for row in range(1, 9))
    with pytest.raises(InputError, match="could be a title"):
        load(content, holds_labels=True)
    assert len(load(content, True, FileFormat(header=False)).data) == 9


def test_one_column_with_decimal_commas_is_not_split(load):
    content = "a\n1,04\n4,03\n2,50\n1,22\n"
    with pytest.raises(InputError, match="--separator"):
        load(content)
    assert load(content, known=FileFormat(separator=";")).data["a"].tolist() == [
        1.04,
        4.03,
        2.5,
        1.22,
    ]


def test_subclusters_with_commas_are_labels(load):
    assert load('a,b\n"0,0",1\n"0,1",1\n1,0\n1,0\n', holds_labels=True).data["a"].tolist()[:2] == [
        "0,0",
        "0,1",
    ]


def test_a_workbooks_numbers_keep_their_value_beside_text_with_decimal_commas(tmp_path):
    pd.DataFrame({"a": ["1,5", "2,5"], "b": [1.234, 2.345]}).to_excel(
        tmp_path / "t.xlsx", index=False
    )
    data = read_table(str(tmp_path / "t.xlsx"), False, FileFormat(), Roles()).data
    assert data.to_numpy().tolist() == [[1.5, 1.234], [2.5, 2.345]]


def test_a_line_of_spaces_is_not_a_sample(load):
    assert len(load("a,b\n0,0\n   \n0,0\n1,1\n", holds_labels=True).data) == 3


def test_another_spelling_is_pointed_out(load):
    samples = load(CLEAN.replace("red", "Red", 1))
    assert "In column 'colour', read 'Red' as 'red'." in samples.notes
