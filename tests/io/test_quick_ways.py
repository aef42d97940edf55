"""Each quick way of reading gives what the careful one does, or the same message."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from deapclust import InputError
from deapclust.io.constraint_files import read_pairs
from deapclust.io.datasets import load_sheet
from deapclust.io.formats import text
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from deapclust.tables import dates
from deapclust.tables.table import feature_table

GAPS = ["", "NA", "nan", "-", ".", "None", "?", "-999"]
STRAYS = ["inf", "-nan", "1e999", "1_0", " 7 ", "1,234", "1.234", "x", "007", "1e", "5 kg", "+.5"]


def outcome(read):
    """All that a Table says, in a form that can be compared."""
    try:
        table = read()
    except InputError as error:
        return str(error)
    parts = table.data, table.ids, table.truth, table.annotations
    frames = [pd.DataFrame(part) for part in parts if part is not None]
    cells = [(frame.to_csv(float_format="%r"), list(map(str, frame.dtypes))) for frame in frames]
    return cells, table.notes, [(at, one.kind, one.missing) for at, one in table.types]


def some_numbers(rng, n_rows):
    makers = [
        lambda: rng.normal(size=n_rows).round(rng.integers(1, 18)),
        lambda: rng.normal(size=n_rows) * 10.0 ** rng.integers(-30, 30),
        lambda: rng.integers(-5, 10 ** rng.integers(1, 7), size=n_rows),
        lambda: np.arange(n_rows) + rng.choice([0, 1990]),
        lambda: [f"{code:03}" for code in rng.integers(400, size=n_rows)],
        lambda: rng.choice(["north", "south"], n_rows),
    ]
    cells = np.array([str(one) for one in rng.choice(makers)()], object)
    cells[rng.random(n_rows) < rng.choice([0, 0.1, 0.7])] = rng.choice(GAPS)
    if rng.random() < 0.15:
        cells[rng.integers(n_rows)] = str(rng.choice(STRAYS))
    return [str(cell) for cell in cells]


def take_care_with_numbers(monkeypatch):
    for module in ("columns", "table"):
        monkeypatch.setattr(f"deapclust.tables.{module}.plain_numbers", lambda *_: None)
    monkeypatch.setattr("deapclust.tables.ids._is_measured", lambda *_: False)


@pytest.mark.parametrize("seed", range(150))
def test_numbers_with_gaps(tmp_path, monkeypatch, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "t.csv"
    names = rng.choice(["a", "b", "c", "year", "subject", "store_id"], 4, replace=False)
    frame = pd.DataFrame({name: some_numbers(rng, 30) for name in names})
    separator = str(rng.choice([",", ";", "\t"]))
    if separator != "," and rng.random() < 0.5:
        frame = frame.map(lambda cell: cell.replace(".", ","))
    frame.to_csv(path, sep=separator, index=False)
    known = FileFormat(header=True, separator=separator)
    roles = Roles(missing=["-999", "NA"] if seed % 5 == 0 else [])
    ways = [
        lambda: read_table(str(path), False, known, roles),
        lambda: feature_table(frame),
        lambda: feature_table(pd.read_csv(path, sep=separator)),
        lambda: feature_table(pd.read_csv(path, sep=separator, dtype_backend="numpy_nullable")),
    ]
    quick = list(map(outcome, ways))
    take_care_with_numbers(monkeypatch)
    assert quick == list(map(outcome, ways))


# Each changes a file's lines. With those of the first kind, pandas may still read it.
REGULAR = {
    "plain": lambda lines: lines,
    "no header": lambda lines: lines[1:],
    "quoted header": lambda lines: ['"id","a","b","c","kind"', *lines[1:]],
    "row names": lambda lines: [",a,b,c,kind", *lines[1:]],
    "mark of UTF-8": lambda lines: ["\ufeff" + lines[0], *lines[1:]],
    "title": lambda lines: ["Our runs,,,,", *lines],
    "spaces": lambda lines: [line.replace(",", ", ") for line in lines],
    "padding": lambda lines: [line + "," for line in lines],
    "late column": lambda lines: [*(line + "," for line in lines[:-1]), lines[-1] + ",4"],
    "empty row": lambda lines: [*lines[:70], ",,,,", *lines[70:]],
    "header again": lambda lines: [*lines[:70], *lines],
    "stray word": lambda lines: [*lines[:70], "s,1,oops,1,1", *lines[70:]],
    "total": lambda lines: [*lines, "Total,1,1,1,1"],
    "blank end": lambda lines: [*lines, "", ""],
}
IRREGULAR = {
    "short row": lambda lines: [*lines[:70], "s,1", *lines[70:]],
    "long row": lambda lines: [*lines[:70], "s,1,1,1,1,1", *lines[70:]],
    "blank line": lambda lines: [*lines[:70], "", *lines[70:]],
    "stray quote": lambda lines: [*lines[:70], '"s"t,1,1,1,1', *lines[70:]],
    "comma in a name": lambda lines: ['id,"a,b",c,kind', *lines[1:]],
    "footer": lambda lines: [*lines, "Source: us,,,,"],
    "count": lambda lines: [*lines, f"Count,{len(lines) - 1},,,"],
    "last line of a word": lambda lines: [*lines, "end"],
}


@pytest.mark.parametrize("change", REGULAR | IRREGULAR)
@pytest.mark.parametrize("seed", range(4))
def test_a_long_file_of_labels(tmp_path, monkeypatch, change, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "t.csv"
    choices = [["1", "2", "-1", "01", "", "NA"], ["1", "2", "3"], ["é", "b", ""], ["1", "2"]]
    rows = [",".join([f"s{row}", *map(rng.choice, choices)]) for row in range(100)]
    lines = (REGULAR | IRREGULAR)[change](["id,a,b,c,kind", *rows])
    separator, line_end = ",,\t;"[seed], "\r\n" if seed % 2 else "\n"
    path.write_bytes(line_end.join([*lines, ""]).replace(",", separator).encode())
    roles = [Roles(), Roles(truth="kind"), Roles(describe=["kind"]), Roles(id="kind")][seed]
    known = FileFormat(separator=separator)
    careful = outcome(lambda: read_table(str(path), True, known, roles))
    monkeypatch.setattr(text, "_FIRST_ROWS", 40)
    assert outcome(lambda: read_table(str(path), True, known, roles)) == careful
    if change in REGULAR:
        cells = text.read_text(path.read_bytes(), replace(known, holds_labels=True))
        assert cells.all_rows is not None


@pytest.mark.parametrize("seed", range(200))
def test_a_long_file_of_features(tmp_path, monkeypatch, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "t.csv"
    columns = [[f"s{row}" for row in range(100)], *(some_numbers(rng, 100) for _ in "ab")]
    columns += [["" if rng.random() < 0.1 else str(rng.normal()) for _ in range(100)] for _ in "ck"]
    if seed % 4 == 0:
        columns[0] = columns[4]
    if seed % 3 == 0:
        columns[3][70] = rng.choice([*STRAYS, *GAPS, "True", "NaN", "Infinity"])
    rows = [",".join(row) for row in zip(*columns, strict=True)]
    header = rng.choice(["id", "name", "size"]) + ",a,b,c,kind"
    change = rng.choice([*REGULAR.values(), *[REGULAR["plain"]] * 10])
    separator = str(rng.choice([",", ",", "\t", ";"]))
    path.write_text("\n".join(change([header, *rows])).replace(",", separator), "utf-8")
    named = [{}, {"truth": "Kind"}, {"id": "kind"}, {"describe": ["c"]}, {"categorical": ["k*"]}]
    roles, known = Roles(**rng.choice([*named, {"missing": ["-999"]}])), FileFormat(True, 1)
    careful = outcome(lambda: read_table(str(path), False, known, roles))
    monkeypatch.setattr(text, "_FIRST_ROWS", 40)
    assert outcome(lambda: read_table(str(path), False, known, roles)) == careful


def test_a_long_file_takes_no_text_for_its_measurements(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_FIRST_ROWS", 40)
    (tmp_path / "t.csv").write_text("name,a,b\n" + "x,0.10,7\ny,,8\n" * 50)
    frame = load_sheet(str(tmp_path / "t.csv"), FileFormat(), Roles()).frame
    assert frame.loc[100].tolist() == ["x", 0.1, "7"]


@pytest.mark.filterwarnings("error")
def test_a_long_file_gives_every_digit_and_no_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_FIRST_ROWS", 40)
    values = np.random.default_rng(0).normal(size=(300, 2))
    pd.DataFrame(values, columns=["a", "b"]).to_csv(tmp_path / "t.csv", index=False)
    frame = load_sheet(str(tmp_path / "t.csv"), FileFormat(), Roles()).frame
    assert frame.to_numpy()[-200:].tolist() == values[-200:].tolist()


@pytest.mark.parametrize("late", ["1.5", "inf"])
@pytest.mark.parametrize("roles", [Roles(), Roles(describe=["3"])])
def test_a_long_file_may_start_with_a_gap_and_no_header(tmp_path, monkeypatch, roles, late):
    path = tmp_path / "t.csv"
    path.write_text("0.5,,1.1\n" + "0.7,0.2,1.10\n0.3,0.4,1.1\n" * 50 + f"0.1,0.1,{late}\n")
    careful = outcome(lambda: read_table(str(path), False, FileFormat(), roles))
    monkeypatch.setattr(text, "_FIRST_ROWS", 40)
    assert outcome(lambda: read_table(str(path), False, FileFormat(), roles)) == careful


def test_a_long_file_of_pairs_is_read_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_FIRST_ROWS", 40)
    pairs = [[row, row + 1] for row in range(100)]
    lines = ["first,second,link", *(f"{a},{b},must" for a, b in pairs)]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    must, _ = read_pairs(str(tmp_path / "t.csv"), feature_table(np.zeros((101, 2))))
    assert np.asarray(must).tolist() == pairs


@pytest.mark.parametrize("order", ["dmy", "mdy"])
def test_dates_in_numbers(order):
    rng, texts = np.random.default_rng(0), []
    for _ in range(2000):
        day, month, hour = rng.integers(1, 33), rng.integers(1, 13), rng.integers(26)
        parts = (day, month) if order == "dmy" else (month, day)
        year = rng.choice(["05", "68", "1066", "1999", "2024", "2900"])
        date = rng.choice(["/", "-", "."]).join([*(f"{n:0{rng.integers(3)}}" for n in parts), year])
        clock = rng.choice([":07", ":07:59", ":07 pm", ":07:08 AM", ":07:08.5", ":07-05:00"])
        texts.append(date + rng.choice(["", f" {hour}{clock}"]))
    texts = list(filter(dates.is_date, texts))
    for written, seconds in zip(texts, dates.read_dates(texts, order), strict=True):
        if np.isnan(seconds):
            with pytest.raises(ValueError, match=r"day|hour|month|string"):
                dates._read_date(written, order)
        else:
            assert seconds == dates._read_date(written, order)
