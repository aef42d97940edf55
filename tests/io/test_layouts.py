import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deapclust import InputError
from deapclust.io.datasets import load_sheet
from deapclust.io.formats.base import Cells, FileFormat
from deapclust.io.layouts import find_sheet
from deapclust.io.roles import Roles
from deapclust.io.sheets import empty_rows

HEADER = "name,height,weight,site\n"
ROWS = "".join(f"s{row},{row % 5}.5,{row % 7}.25,{'ab'[row % 2]}\n" for row in range(12))
SAMPLES = [f"S{place}" for place in range(6)]
GENES = [f"g{row}" for row in range(12)]
VALUES = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (12, 6)).round(2), GENES, SAMPLES)
CODES = [7919 * row % 1000 + 1 for row in range(12)]


@pytest.fixture
def load(tmp_path):
    def load(content, expected=(), drop=(), **known):
        path = tmp_path / "table.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_sheet(str(path), FileFormat(**known), Roles(expected=expected, drop=drop))

    return load


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "footer",
    [
        "Source: field survey 2024,,,\n",
        "Source: field survey 2024\n",
        "Source: Smith, Jones, Brown, Green, White\n",
        "Source:,field survey,,\n",
        ",,,\nNotes,,,\nheights,,,\n,,,\n",
        "\n(12 rows)\n",
        "n = 12,,,\n",
        "Count,12,,\n",
        "* measured twice,,,\n",
        "# end\n",
        "Figures are provisional.\n",
        "All plants were measured in the spring,,,\n",
    ],
)
def test_a_footer_is_skipped_with_a_note(load, footer, separator):
    sheet = load(("A survey\n" + HEADER + ROWS + footer).replace(",", separator))
    assert sheet.frame.index[~empty_rows(sheet.frame)].tolist() == list(range(3, 15))
    assert "title row" in sheet.notes[0]
    assert "footer row" in sheet.notes[1]


@pytest.mark.parametrize(
    "row",
    [
        "s12,,,\n",
        "Rio de Janeiro,,,\n",
        "Source Creek,,,\n",
        "Count,3,,\n",
        "Updated,,,a\n",
        "#13,,,\n",
        "s12,NA,?,\n",
        "s12,m,,\n",
        "s12,-,-,\n",
        ",,,a\n",
        ",,,by the old wall near the gate\n",
        "Note: late,1.5,,\n",
    ],
)
def test_a_partly_filled_sample_stays(load, row):
    assert len(load(HEADER + ROWS + row).frame) == 13
    assert len(load(HEADER + ROWS + row + "Source: a survey,,,\n").frame) == 13
    assert len(load(HEADER + row + ROWS).frame) == 13


def test_a_row_cut_short_is_no_footer(load):
    with pytest.raises(InputError, match="row 14 has 1 cell"):
        load(HEADER + ROWS + "s12\n")


@pytest.mark.parametrize(
    "units", [",cm,kg,", ",(cm),(kg),", "unit,[m],[g/l],-", ",°C,,", ",-,-,", ",mg/dL,score,text"]
)
def test_a_row_of_units_is_skipped_with_a_note(load, units):
    sheet = load(f"{HEADER}{units}\n{ROWS}")
    assert list(sheet.frame) == HEADER.strip().split(",")
    assert sheet.frame.index.tolist() == list(range(3, 15))
    assert sheet.notes[0].startswith("Skipped row 2, which gives units")


@pytest.mark.parametrize("above", ["", "\n"])
@pytest.mark.parametrize("below", ["", "\n\n", "\nSource: a survey\n"])
def test_a_blank_line_in_one_column_is_a_missing_value(load, above, below):
    frame = load(f"{above}height\n1.5\n1.6\n\n7.1\n7.2\n{below}").frame
    assert frame["height"].tolist() == ["1.5", "1.6", "", "7.1", "7.2"]
    assert not empty_rows(frame).any()


def test_a_double_spaced_column_has_no_missing_values(load):
    sheet = load("height\n\n1.5\n\n1.6\n\n7.1\n")
    assert len(sheet.frame) == 3
    assert "blank lines" in sheet.notes[0]


@pytest.mark.parametrize("name", ["José", "Müller", "Åsa", "5 µg", "Œuf"])
def test_one_accented_cell_in_cp1252(load, name):
    content = HEADER + ROWS.replace("s3", name)
    sheet = load(content.encode("cp1252"))
    assert sheet.frame["name"].iloc[3] == name
    assert "Windows-1252" in sheet.notes[0]
    assert not load(content).notes


def test_another_encoding_can_be_named(load):
    sheet = load((HEADER + ROWS.replace("s3", "Москва")).encode("cp1251"), encoding="cp1251")
    assert sheet.frame["name"].iloc[3] == "Москва"


def genes(corner="gene", **annotations):
    table = pd.concat([pd.DataFrame(annotations, GENES), VALUES], axis=1)
    return table.rename_axis(corner)


ANNOTATIONS = [
    {"Description": [f"gene {row}" for row in range(12)]},
    {"Description": "na", "Entrez_Gene_Id": CODES},
    {"role": ["kinase", "", "pump"] * 4},
    {"code": CODES},
    {"Chr": 1, "Start": CODES, "End": 5000, "Strand": "+", "Length": 300},
]


@pytest.mark.parametrize("corner", ["gene", "Hugo_Symbol", "analyte"])
@pytest.mark.parametrize("annotations", ANNOTATIONS)
def test_annotation_columns_are_never_samples(load, corner, annotations):
    sheet = load(genes(corner, **annotations).to_csv(sep="\t"), transpose=True)
    assert sheet.row_names == "sample"
    assert sheet.frame.set_index("sample").astype(float).T.equals(VALUES)
    assert all(repr(name) in sheet.notes[0] for name in annotations)


def test_annotations_in_a_typed_file(tmp_path):
    table = genes(role="pump", entrez=CODES).reset_index()
    table.to_parquet(tmp_path / "t.parquet")
    sheet = load_sheet(str(tmp_path / "t.parquet"), FileFormat(transpose=True), Roles(drop=["S0"]))
    assert sheet.frame.set_index(sheet.row_names).T.equals(VALUES.iloc[:, 1:])
    assert "'role', 'entrez'" in sheet.notes[0]


def test_samples_that_only_look_like_annotations_stay(load):
    counts = pd.DataFrame({"start": CODES, "mid": CODES[::-1], "end": 3}, GENES)
    content = counts.rename_axis("gene").to_csv() + "class,a,b,a\n"
    assert load(content, transpose=True).frame["sample"].tolist() == ["start", "mid", "end"]


def test_features_may_be_named_by_numbers_in_order(load):
    spectra = VALUES.set_axis(range(400, 412)).rename_axis("nm")
    assert load(spectra.to_csv(), transpose=True).frame["sample"].tolist() == SAMPLES


@pytest.mark.parametrize(
    ("entry", "samples", "n_genes"),
    [("S1", 5, 12), ("S[12]", 4, 12), ("g3", 6, 11), ("role,S1,g1*", 5, 9), ("*1", 5, 12)],
)
def test_drop_names_what_the_file_shows(load, entry, samples, n_genes):
    sheet = load(genes(role="pump").to_csv(), drop=[entry, "absent"], transpose=True)
    assert sheet.frame.shape == (samples, 1 + n_genes)
    assert sheet.met == set(entry.split(","))


GCT = "#1.2\n12\t6\n" + genes("Name", Description="na").to_csv(sep="\t")
_HEAD, _BODY = genes("id", symbol="x", score=0.5).to_csv(sep="\t").split("\n", 1)
_DOSE, _KIND = "dose\tna\tna" + "\t1\t2" * 3, "kind\tna\tna" + "\ta\tb" * 3
GCT_3 = f"#1.3\n12\t6\t2\t2\n{_HEAD}\n{_DOSE}\n{_KIND}\n{_BODY}"
GEO = (
    '!Series_title\t"The "best" study"\n\n!Sample_title\t"a"\t"b"\n!series_matrix_table_begin\n'
    + genes("ID_REF").to_csv(sep="\t", quoting=2)
    + "!series_matrix_table_end\n"
)
MATRICES = {"gct 1.2": GCT, "gct 1.3": GCT_3, "geo": GEO, "crlf": GCT.replace("\n", "\r\n")}


@pytest.mark.parametrize("content", MATRICES.values(), ids=MATRICES)
def test_expression_matrices(load, content):
    turned = load(content, transpose=True)
    assert turned.frame.set_index("sample").astype(float).T.equals(VALUES)
    assert "--transpose" not in " ".join(turned.notes)
    unturned = load(content)
    assert unturned.frame.set_index(unturned.row_names).astype(float).equals(VALUES)
    assert "--transpose" in " ".join(unturned.notes)


def test_a_gct_annotation_is_kept_if_it_is_asked_for(load):
    frame = load(GCT_3, expected=["kind"], transpose=True).frame
    assert list(frame) == ["sample", "kind", *GENES]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GCT[: GCT.index("g9")], "promises 12 rows and 6 samples, but the file has 9 and 6"),
        (GCT.replace("#1.2", "#1.3"), "four counts"),
        (GEO[: GEO.index('"g9')], "cut short"),
        (GEO[: GEO.index('"g0')] + "!series_matrix_table_end\n", "no values"),
    ],
)
def test_a_broken_matrix_is_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content, transpose=True)


CELLS = st.sampled_from(["", " ", "1", "2.5", "a", "id", "cm", "NA", "#", "Source: x", "gene"])


@given(st.lists(st.lists(CELLS, max_size=3), max_size=6), st.booleans(), st.none() | st.booleans())
def test_any_cells_give_a_sheet_or_a_message(rows, transpose, header):
    try:
        sheet = find_sheet(Cells(rows), FileFormat(header=header, transpose=transpose), Roles())
    except InputError:
        return
    assert sheet.frame.shape[1]
