"""Samples that resemble a footer or an annotation stay, and only those."""

import pytest

from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles

ROWS = "".join(f"s{row},{row % 3}.5,{row % 4}\n" for row in range(12))


@pytest.fixture
def read(tmp_path):
    def read(text, **known):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_table(str(tmp_path / "t.csv"), False, FileFormat(**known), Roles())

    return read


@pytest.mark.parametrize(
    ("last", "n_samples"),
    [
        ("Democratic Republic of the Congo,,", 13),
        ("* provisional,,", 12),
        ("Source - WHO 2020,,", 12),
        (",,\nPreliminary data,,", 12),
    ],
)
def test_the_last_row(read, last, n_samples):
    assert len(read(f"name,a,b\n{ROWS}{last}\n").data) == n_samples


def test_units_in_words(read):
    assert len(read(f"name,a,b\n,inches,pounds\n{ROWS}").data) == 12


def test_average_may_be_a_grade(read):
    assert len(read("grade,a\n" + "Good,1\nPoor,2\n" * 4 + "Average,3\n").data) == 9


@pytest.mark.parametrize(
    "header", ["attr,Anna,Gene,Bob,Hugo", "ORF,ctrl,ctrl,trt,trt", "mz,s1,s2,s3,s4"]
)
def test_turned_samples_under_any_names(read, header):
    name = "{}.5" if header.startswith("mz") else "g{}"
    rows = [
        f"{name.format(row * 7 % 12)},{row}.5,{row % 3}.25,{row + 1},0.{row}" for row in range(12)
    ]
    table = read("\n".join([header, *rows]), transpose=True)
    assert table.ids.tolist() == header.split(",")[1:]
    assert table.data.shape == (4, 12)
