from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from deapclust import InputError
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.roles import Roles


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.append(["name", "x", "y"])
    for row in range(30):
        book.active.append([f"s{row}", row / 4, row % 3])
    return book


@pytest.fixture
def load(book, tmp_path):
    def load(**known):
        book.save(tmp_path / "t.xlsx")
        return load_sheet(str(tmp_path / "t.xlsx"), FileFormat(**known), Roles())

    return load


@pytest.mark.parametrize(
    ("cell", "value"), [("XFD1048576", 7), ("Z1048576", " "), ("A500", "x"), ("AB3", 7)]
)
def test_a_stray_cell_is_ignored_and_named(book, load, cell, value):
    book.active[cell] = value
    sheet = load()
    assert sheet.frame.shape == (30, 3)
    assert sheet.notes == [f"Ignored 1 cell far from the table: {cell!r}."]


def test_a_far_cell_with_only_a_format_is_nothing(book, load):
    book.active["XFD1048576"].number_format = "0.00"
    assert load().frame.shape == (30, 3)


def test_many_far_cells_are_an_error_that_names_the_last(book, load):
    for row in range(900_000, 900_030):
        book.active.cell(row, 26, 1)
    with pytest.raises(InputError, match="as far as Z900029"):
        load()


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(book, load, state):
    vast, lists = book.create_sheet("vast"), book.create_sheet("lists")
    vast["A1"] = vast["XFD1048576"] = 1
    for row in [["a"], [1], [2]]:
        lists.append(row)
    vast.sheet_state = lists.sheet_state = state
    book.create_sheet("empty")
    assert load().notes == ["Did not read 2 hidden sheets: 'vast', 'lists'."]
    assert load(sheet="lists").frame["a"].tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (date(2024, 3, 1), "2024-03-01"),
        (datetime(2024, 3, 1, 13, 5), "2024-03-01T13:05:00"),
        (time(13, 5), "13:05:00"),
        (timedelta(hours=26, minutes=5), "26:05:00"),
        ("#DIV/0!", "#DIV/0!"),
        (True, "True"),
    ],
)
def test_cells_arrive_as_text(book, load, value, text):
    book.active["C5"] = value
    assert load().frame.loc[5, "y"] == text
