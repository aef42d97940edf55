"""A random table in a random spelling gives the clean table, or a clear error."""

import csv
import io
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deapclust import InputError
from deapclust.cli.main import main
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import as_ensemble, read_table
from deapclust.io.roles import Roles
from deapclust.tables.table import feature_table
from deapclust.views.view import Coding, make_view
from tests.helpers import planted, seeds

SITES = ["north field", "café", "None", "south"]
SPELLINGS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "grouped": st.booleans(),
        "date": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
        "gap": st.sampled_from(["", "NA", "N/A", "?"]),
        "case": st.sampled_from([str, str.upper, str.title, " {} ".format]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "newline": st.sampled_from(["\n", "\r\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "title": st.sampled_from([[], [["Plant survey"], []]]),
        "footer": st.sampled_from([[], [[], ["Source: the field book"]]]),
    }
)


def random_features(rng):
    n = int(rng.integers(8, 40))
    frame = pd.DataFrame(
        {
            "name": [f"plant {row}" for row in range(n)],
            "height": rng.uniform(0, 9, n).round(rng.integers(1, 4)),
            "weight": rng.uniform(500, 5000, n).round(rng.integers(0, 3)),
            "sown": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "site": rng.choice(SITES, n),
        }
    )
    for column in frame.columns[1:]:
        frame.loc[rng.integers(1, n), column] = None
    return frame


def spelled(cell, spelling, rng):
    if pd.isna(cell):
        return spelling["gap"]
    if isinstance(cell, pd.Timestamp):
        return cell.strftime(spelling["date"])
    if isinstance(cell, float):
        text = f"{cell:,g}" if spelling["grouped"] else f"{cell:g}"
        return text if spelling["decimal"] == "." else text.translate(str.maketrans(".,", ",."))
    return spelling["case"](cell) if cell in SITES and rng.random() < 0.3 else str(cell)


def write(frame, spelling, path, rng):
    rows = [[spelled(cell, spelling, rng) for cell in row] for row in frame.itertuples(index=False)]
    with path.open("w", encoding=spelling["encoding"], newline="") as file:
        writer = csv.writer(
            file,
            delimiter=spelling["separator"],
            quoting=spelling["quoting"],
            lineterminator=spelling["newline"],
        )
        writer.writerows([*spelling["title"], list(frame), *rows, *spelling["footer"]])


def read_or_settle(path, holds_labels, spelling):
    """An error must name an option, and that option must settle it."""
    try:
        return read_table(str(path), holds_labels, FileFormat(), Roles())
    except InputError as error:
        message = str(error)
    assert "--decimal" in message or "--dates" in message
    dates = "mdy" if spelling["date"].startswith("%m") else "dmy"
    known = FileFormat(decimal=spelling["decimal"], dates=dates)
    return read_table(str(path), holds_labels, known, Roles())


@settings(max_examples=150)
@given(seeds, SPELLINGS)
def test_features_in_any_spelling(seed, spelling):
    rng = np.random.default_rng(seed)
    frame = random_features(rng)
    with tempfile.TemporaryDirectory() as folder:
        write(frame, spelling, Path(folder, "t.csv"), rng)
        table = read_or_settle(Path(folder, "t.csv"), False, spelling)
    assert table.ids.tolist() == frame["name"].tolist()
    ours, clean = (
        make_view(one, Coding("none", plain=True)) for one in (table, feature_table(frame))
    )
    assert ours.features == pytest.approx(clean.features)


@settings(max_examples=100)
@given(seeds, SPELLINGS, st.sampled_from([SITES, [0, 1, 2, 3], ["0", "1,0", "1,1", "2"]]))
def test_labels_in_any_spelling(seed, spelling, names):
    rng = np.random.default_rng(seed)
    labels, _ = planted(n=30, k=4, members=int(rng.integers(2, 7)), missing=0.1, seed=seed)
    labels[:, 0] = np.maximum(labels[:, 0], 0)
    frame = pd.DataFrame(np.array([*names, None], object)[labels]).add_prefix("run ")
    frame.insert(0, "cell", [f"c{row}" for row in range(30)])
    with tempfile.TemporaryDirectory() as folder:
        write(frame, spelling, Path(folder, "t.csv"), rng)
        ensemble = as_ensemble(read_or_settle(Path(folder, "t.csv"), True, spelling), Roles())
    found = np.column_stack([ensemble.member_labels(m) for m in range(ensemble.n_members)])
    expected = [
        pd.factorize(column.where(column >= 0))[0] for _, column in pd.DataFrame(labels).items()
    ]
    assert found[ensemble.row_of].T.tolist() == np.array(expected).tolist()


CELLS = st.sampled_from(
    [
        *("", " ", "a", "A", "id", "item", "rater", "answer", "x", "0", "1", "-1", "2.5", "1,5"),
        *("1,250", "1e999", "NA", "None", "01/02/2024", "31/02/2024", "12:00", "5 kg", '"', "#"),
        *("Total", "9" * 30, "0001-01-01", "\0"),
    ]
)


@settings(max_examples=300)
@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=7),
    st.sampled_from(",;\t"),
    st.sampled_from(["cluster", "combine", "kmeans"]),
    st.sampled_from([[], ["--header"], ["--no-header"], ["--transpose"], ["--truth", "a"]]),
)
def test_no_table_gives_a_traceback(rows, separator, command, options):
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()) as said:
        path, out = Path(folder, "t.csv"), Path(folder, "out.csv")
        path.write_text("".join(separator.join(row) + "\n" for row in rows))
        quick = ["-k", "2", "--iterations", "1", "--out", str(out)]
        status = main([command, str(path), *quick, *options])
        assert (status, out.exists()) in [(0, True), (2, False)]
        assert status == 0 or said.getvalue().splitlines()[-1].startswith("deapclust: ")
