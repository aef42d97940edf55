import numpy as np
import pandas as pd
import pytest

from deapclust import InputError
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.roles import Roles

THREE = ["n INTEGER [0,9]", "'the kind' { a, 'b c' ,1}", "text string"]


@pytest.fixture
def load(tmp_path):
    def load(attributes, rows):
        header = "".join(f"@ATTRIBUTE {attribute}\n" for attribute in attributes)
        (tmp_path / "t.arff").write_text(f"% it's a test\n@relation 'r'\n{header}@data\n{rows}\n")
        return load_sheet(str(tmp_path / "t.arff"), FileFormat(), Roles())

    return load


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,'b c','it\\'s 5%, {x}'\n0,a,?\n?,1,'?'",
        '1.5  "b c"\t"it\'s 5%, {x}" % a comment\n\n0 a ?\n? , 1 , \'?\'',
        "{0 1.5, 1 'b c', 2 'it\\'s 5%, {x}'}\n{}\n{0 ?,1 1,2 '?'}",
    ],
)
def test_dense_spaced_and_sparse_rows(load, rows):
    frame = load(THREE, rows).frame
    np.testing.assert_array_equal(frame["n"], [1.5, 0, np.nan])
    assert frame["the kind"].dtype == "category"
    assert frame["the kind"].tolist() == ["b c", "a", "1"]
    assert frame["text"].tolist() == ["it's 5%, {x}", None, "?"]


@pytest.mark.parametrize(
    ("pattern", "text", "time"),
    [
        ("", "2024-03-01T13:05:00", "2024-03-01 13:05"),
        ('"dd/MM/yy"', "01/03/24", "2024-03-01"),
        ("'d MMM yyyy h:mm a'", "'1 Mar 2024 1:05 PM'", "2024-03-01 13:05"),
        ("\"yyyyMMdd'T'HH:mm:ss.SSSZ\"", "20240301T14:05:00.250+0100", "2024-03-01 13:05:00.25"),
        ("yyyy", "1500", "1500-01-01"),
    ],
)
def test_dates_follow_their_java_pattern(load, pattern, text, time):
    column = load([f"when date {pattern}"], f"{text}\n?").frame["when"]
    assert column.dtype.kind == "M"
    assert column.tolist() == [pd.Timestamp(time), pd.NaT]


def test_instance_weights_are_noted(load):
    sheet = load(THREE, "1,a,x,{2}\n{0 2}, {0.5}\n3,a,x,{1}")
    assert sheet.frame["n"].tolist() == [1, 2, 3]
    assert sheet.notes == ["Ignored the instance weights of 2 rows."]


@pytest.mark.parametrize(
    ("attributes", "rows", "message"),
    [
        (THREE, "1,a", "line 7 has 2 values for 3 attributes"),
        (THREE, "x,a,x", "line 7: attribute 'n' holds 'x', which is not a number"),
        (THREE, "1,z,x", "'z', which is not one of 'a', 'b c', '1'"),
        (THREE, "1,a,'x", "line 7 has an unclosed quote"),
        (THREE, "{3 1}", "an index below 3"),
        (THREE, "", "holds no table"),
        (["bag relational"], "", "not 'relational'"),
        (["d date yyyy-MM"], "March", "not a date like yyyy-MM"),
        (["d date yyyy-ww"], "2024-01", "'ww' in the date pattern"),
    ],
)
def test_what_cannot_be_read_is_named(load, attributes, rows, message):
    with pytest.raises(InputError, match=message):
        load(attributes, rows)
