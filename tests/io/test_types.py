"""A column's type and role, in a file, its DataFrame and its array alike."""

import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from deapclust import EnsembleClustering, InputError
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from deapclust.tables.table import feature_table
from deapclust.views.view import Coding, make_view
from tests.helpers import features_for, same_partition

DAYS = pd.Series(pd.to_datetime(["2024-03-01", "2023-11-25", "2024-01-02", "2019-07-09"] * 3))
SECONDS = (DAYS - pd.Timestamp(0)).dt.total_seconds().tolist()
TRUTH = np.arange(45) % 3
X = features_for(TRUTH, spread=0.3)


@pytest.fixture
def read(tmp_path):
    def read(frame, known=None, sep=",", **roles):
        pd.DataFrame(frame).to_csv(tmp_path / "t.csv", index=False, sep=sep)
        return read_table(str(tmp_path / "t.csv"), False, known or FileFormat(), Roles(**roles))

    return read


@pytest.fixture(params=["file", "frame", "array"])
def typed(request, read):
    """The Table of one column, beside another of numbers, through each door."""

    def typed(cells, fraction=0.5):
        frame = pd.DataFrame({"a": cells, "b": np.arange(len(cells)) % 3 + fraction})
        if request.param == "file":
            return read(frame, FileFormat(header=True), "\t")
        return feature_table(frame if request.param == "frame" else frame.to_numpy(object))

    return typed


def first(table):
    return table.data.iloc[:, 0].tolist()


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%d%b%Y", "%Y-%m-%dT%H:%M:%SZ"),
        *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%Y-%m-%d %H:%M:%S+00:00"),
    ],
)
def test_dates_in_every_usual_spelling(typed, spelling):
    assert first(typed(DAYS.dt.strftime(spelling))) == SECONDS


@pytest.mark.parametrize("days", [DAYS, DAYS.dt.date, DAYS.dt.tz_localize("UTC")])
def test_dates_that_are_typed_already(typed, days):
    assert first(typed(days)) == SECONDS


def test_times_of_day_do_not_depend_on_today(typed):
    assert first(typed(["01:00", "00:01:30", "1:00 PM"] * 2)) == [3600, 90, 46800] * 2


def test_an_open_order_of_day_and_month_is_asked_about(typed, read):
    cells = ["01/02/2024", "03/04/2024"] * 3
    with pytest.raises(InputError, match=r"'01/02/2024' .* --dates dmy"):
        typed(cells)
    february = datetime.datetime(2024, 2, 1, tzinfo=datetime.UTC).timestamp()
    assert first(read({"a": cells, "b": 1}, FileFormat(dates="dmy")))[0] == february
    assert first(read({"a": cells, "b": "25/12/2020"}))[0] == february


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["25/02/2024", "02/25/2024"], "day first in '25/02/2024', and the month first"),
        (["2024-02-31", "2024-02-01"], "'2024-02-31' among dates"),
        (["1,25", "2.5", "1,250"], "both decimal marks"),
        (["1,234", "987"], "'1,234' .* --decimal"),
    ],
)
def test_a_column_that_cannot_be_settled_is_named(typed, cells, message):
    with pytest.raises(InputError, match=message):
        typed(cells * 3, fraction=0)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,25", "1,250", "1,5"], [1.25, 1.25, 1.5]),
        (["1,250", "987", "7"], [1250, 987, 7]),
        (["1,250", "1,250.5", "7"], [1250, 1250.5, 7]),
        (["1.250", "1.250,5", "7"], [1250, 1250.5, 7]),
    ],
)
def test_a_column_has_one_decimal_mark(typed, cells, values):
    assert first(typed(cells * 2)) == values * 2


def test_years_and_distinct_dates_are_features(typed):
    assert first(typed(range(1990, 2010))) == list(range(1990, 2010))
    days = pd.date_range("2020-01-01", periods=20)
    assert np.diff(first(typed(days.strftime("%d %b %Y")))).tolist() == [86400] * 19


def test_a_column_that_the_user_names_is_no_id(read):
    frame = {"sample": range(20), "x": X[:20, 0]}
    assert list(read(frame, columns=["sample,x"]).data) == ["sample", "x"]
    assert list(read(frame, columns=["*"]).data) == ["x"]


def test_none_is_a_word_among_words_and_a_gap_among_numbers(typed):
    assert first(typed(["None", "Mild", "Severe"] * 2)) == ["None", "Mild", "Severe"] * 2
    assert np.isnan(first(typed(["1", "None", "2"] * 2))[1])


def test_missing_words_are_counted_and_can_be_set(typed, read):
    regions = ["EU", "NA", "AS", "NA", "?", "EU"]
    assert "Took as missing: 'NA' in 2 cells, '?' in 1 cell." in " ".join(typed(regions).notes)
    table = read({"a": regions, "b": [1, -999, 2, 3, 4, "NA"]}, missing=["?", "-999"])
    assert table.data["a"].isna().tolist() == [region == "?" for region in regions]
    assert table.data["b"].isna().tolist() == [False, True, False, False, False, True]


def test_in_plain_features_a_missing_word_is_the_commonest(typed):
    table = typed(["EU", "EU", "EU", "AS", "NA", "AF"])
    features = make_view(table, Coding("none", plain=True)).features
    assert features[4, 1:].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("cells", "n_words"),
    [
        (["red", "Red", "RED", "blue"], 2),
        (["north field", "North  Field", "northfield ", "south field"], 2),
        (["yes", "Yes", "no", "No"], 2),
        (["M", "F"] * 10 + ["m"], 2),
        (["hid", "hId", "hed", "hEd"], 4),
        (["AA", "Aa", "aa"], 3),
    ],
)
def test_case_and_spacing_matter_only_where_they_may(typed, cells, n_words):
    table = typed(cells * 2)
    assert table.data.iloc[:, 0].nunique() == n_words
    assert ("as different" in " ".join(table.notes)) == (n_words > 2)


def test_new_rows_are_read_as_the_fitted_ones_were():
    frame = pd.DataFrame(
        {
            "size": np.array(["1,5", "2,25", "3,125"])[TRUTH],
            "day": np.array(["25/01/2020", "01/06/2020", "01/12/2020"])[TRUTH],
            "site": np.array(["north", "south", "east"])[TRUTH],
        }
    )
    model = EnsembleClustering(3).fit(frame)
    new = pd.DataFrame({"size": ["3,125"], "day": ["01/12/2020"], "site": ["East"]})
    assert model.embed(new) == pytest.approx(model.embed(frame)[[2]])


def test_an_object_array_works_as_its_dataframe_does():
    frame = pd.DataFrame(X).assign(
        name=[f"s{n}" for n in range(45)], kind=np.array([*"abc"])[TRUTH]
    )
    frame = frame.rename(columns=str)
    models = [EnsembleClustering(3).fit(data) for data in (frame, frame.to_numpy())]
    assert models[0].confidence_.tolist() == models[1].confidence_.tolist()
    assert models[1].predict(frame.to_numpy()).tolist() == models[0].predict(frame).tolist()


DISTANCES = cdist(X, X)
MATRICES = {
    "distance": DISTANCES,
    "rounded": DISTANCES.round(2),
    "triangle": np.where(np.tri(45), DISTANCES, np.nan),
    "open triangle": np.where(np.tri(45, k=-1), DISTANCES, np.nan),
    "kernel": np.exp(-(DISTANCES**2) / 20),
    "covariance": X @ X.T,
}


@pytest.mark.parametrize("kind", MATRICES)
def test_a_square_matrix_is_used_as_one(cli, kind):
    names = [f"s{row}" for row in range(45)]
    frame = pd.DataFrame(MATRICES[kind], names, names)
    frame.iloc[:, ::-1].to_csv("matrix.csv")
    done = cli("cluster", "matrix.csv", "-k", 3, "--report", "report.html")
    said = "similarity" if kind in ("kernel", "covariance") else "distance"
    assert f"as a {said} matrix" in done.err
    assert same_partition(done.table["cluster"], TRUTH)
    assert f"as a {said} matrix" in " ".join(EnsembleClustering(3).fit(frame).result_.notes)


def test_distances_are_kept_and_place_new_rows():
    model = EnsembleClustering(3, scale="minmax").fit(DISTANCES[:30, :30])
    points = model.embed(DISTANCES[:, :30])
    assert cdist(points, points) == pytest.approx(DISTANCES, abs=0.7)
    assert same_partition(model.predict(DISTANCES[:, :30]), TRUTH)


def test_a_square_table_that_could_be_either_is_asked_about(cli):
    affinities = MATRICES["kernel"] - np.eye(45)
    pd.DataFrame(affinities).add_prefix("s").to_csv("matrix.csv", index=False)
    assert "--matrix" in cli("cluster", "matrix.csv", "-k", 3).err
    done = cli("cluster", "matrix.csv", "-k", 3, "--matrix", "similarity")
    assert same_partition(done.table["cluster"], TRUTH)
    assert "Used 45 features" in cli("cluster", "matrix.csv", "-k", 3, "--matrix", "features").err
    with pytest.raises(InputError, match="graph"):
        EnsembleClustering(3).fit(csr_array(affinities))


def test_a_square_table_of_features_stays_one(rng):
    assert feature_table(pd.DataFrame(rng.normal(size=(8, 8)))).matrix is None


@pytest.mark.parametrize(
    ("cells", "moments"),
    [
        (["Jan-24", "Mar-99"], ["2024-01-01", "1999-03-01"]),
        (["2024Q1", "Q3 2023"], ["2024-01-01", "2023-07-01"]),
        (["25/03/55", "26/03/05"], ["1955-03-25", "2005-03-26"]),
        (["03.01.2024", "03.25.2024"], ["2024-03-01", "2024-03-25"]),
        (["1650-03-01", "9999-12-31"], ["1650-03-01", "9999-12-31"]),
        (["2024-03-05 10:00:00 EST", "Tue Mar 5 10:00:00 2024"], ["2024-03-05T10"] * 2),
        (["20240305T100000", "05MAR2024:10:00:00"], ["2024-03-05T10"] * 2),
        (["March 5, 2024 at 10:00 AM", "2024-03-05T12:00+02:00"], ["2024-03-05T10"] * 2),
    ],
)
def test_rarer_spellings_of_dates(typed, cells, moments):
    assert first(typed(cells * 3)) == np.array(moments * 3, "M8[s]").astype(float).tolist()


@pytest.mark.parametrize(
    "codes",
    [
        ["2009-10", "2010-11", "2012-13"],
        ["1:10", "1:20", "1:100"],
        ["1/500", "1/1000", "1/2000"],
        ["Marketing 2020", "Junior 2020", "Decor 2021"],
        ["SEPT2", "MARCH1", "DEC1"],
        ["AABBCC", "AaBbCc", "aabbcc"],
        ["AA"] * 20 + ["aa"],
    ],
)
def test_codes_stay_the_words_that_they_are(typed, codes):
    assert first(typed(codes * 2)) == codes * 2


def test_a_declared_category_keeps_its_spelling(read):
    assert first(read({"a": ["CAT", "Cat"] * 3, "b": 1}, categorical=["a"])) == ["CAT", "Cat"] * 3


def test_flags_and_spans_are_typed_alike_at_every_door(typed):
    assert first(typed([True, False] * 3)) == ["True", "False"] * 3
    spans = pd.DataFrame({"a": pd.to_timedelta([1, 2, 1], "h"), "b": [*"xyx"]}).to_numpy(object)
    assert first(feature_table(spans)) == [3600, 7200, 3600]
