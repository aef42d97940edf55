"""Files as survey tools, statistics offices and instruments write them."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from deapclust import EnsembleClustering, InputError
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles

RNG = np.random.default_rng(0)
ANSWERS = pd.DataFrame(RNG.integers(1, 6, (40, 4)), [f"R_{row}x" for row in range(40)])
ANSWERS = ANSWERS.add_prefix("Q").rename_axis("ResponseId")
WORDS = ANSWERS.map(dict(enumerate(["Never", "Seldom", "At times", "Often", "Always"], 1)).get)
COUNTS = RNG.poisson(0.7, (12, 8))


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content=None, name="t.csv", roles=None, **known):
        if content is not None:
            Path(name).write_text(content, encoding="utf-8")
        return read_table(name, False, FileFormat(**known), roles or Roles())

    return read


def same(table, other):
    return np.array_equal(table.data, other.data) and list(table.data) == list(other.data)


def with_header_rows(frame, *rows):
    head, body = frame.to_csv().split("\n", 1)
    return head + "\n" + pd.DataFrame(rows).to_csv(header=False, index=False) + body


QUESTIONS = ["Response ID", *(f"Look at picture {n}.\n\nSay how much, if at all" for n in range(4))]
IMPORTS = [f'{{"ImportId":"QID{n}"}}' for n in range(5)]


@pytest.mark.parametrize("frame", [ANSWERS, WORDS], ids=["numbers", "words"])
@pytest.mark.parametrize("rows", [[["", *["Response"] * 4]], [QUESTIONS], [QUESTIONS, IMPORTS]])
def test_further_header_rows_are_named_and_then_read(read, frame, rows):
    text = with_header_rows(frame, *rows)
    with pytest.raises(InputError, match=f"--header-rows {len(rows) + 1},"):
        read(text)
    table = read(text, header_rows=len(rows) + 1)
    assert same(table, read(frame.to_csv()))
    assert table.ids.tolist() == frame.index.tolist()


def test_one_header_row_makes_an_odd_first_row_a_sample(read):
    assert len(read(with_header_rows(WORDS, ["?", *["Other"] * 4]), header_rows=1).data) == 41
    assert len(read(with_header_rows(WORDS, ["R_99x", *["Other"] * 4])).data) == 41


def test_a_sparse_upper_header_row_counts_and_a_title_does_not(read):
    sparse_top = read(",Health,,,\n" + ANSWERS.to_csv(), header_rows=2)
    assert list(sparse_top.data) == ["Health", "Q1", "Q2", "Q3"]
    titled = read("Wave 3\n" + with_header_rows(ANSWERS, QUESTIONS), header_rows=2)
    assert len(sparse_top.data) == len(titled.data) == 40


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_long_quoted_cells_do_not_decide_the_separator(read, separator):
    wide = pd.DataFrame(RNG.integers(1, 6, (20, 500))).add_prefix("Say how much\n\nyou like it ")
    assert read(wide.to_csv(sep=separator, index=False)).data.shape == (20, 500)


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("1 - Not at all", "5 - Very much"),
        ("1=Poor", "5 (Excellent)"),
        ("Strongly disagree (1)", "5 Strongly agree"),
    ],
)
def test_labelled_ends_of_a_scale_are_its_numbers(read, low, high):
    labelled = ANSWERS.astype(object).map(lambda point: {1: low, 5: high}.get(point, point))
    assert same(read(labelled.to_csv()), read(ANSWERS.to_csv()))
    model = EnsembleClustering(2).fit(labelled)
    assert [model.predict(labelled[row : row + 1])[0] for row in range(40)] == list(model.labels_)


@pytest.mark.parametrize("code", ["9 - Refused", "6 - Not known", "-99 - Refused", "2 weeks ago"])
def test_a_labelled_code_past_the_scale_is_no_point_of_it(read, code):
    labelled = ANSWERS.astype(object).map(lambda point: "5 - Very much" if point == 5 else point)
    labelled.iloc[7, 1] = code
    with pytest.raises(InputError, match="among numbers"):
        read(labelled.to_csv())


@pytest.mark.parametrize("units", ["bedroom bedrooms", "child children", "city cities", "day days"])
def test_a_plural_is_no_other_unit(read, units):
    one, many = units.split()
    worded = ANSWERS.map(lambda count: f"{count} {one if count == 1 else many}")
    assert same(read(worded.to_csv()), read(ANSWERS.to_csv()))


def test_like_units_stay_apart(read):
    with pytest.raises(InputError, match="mixes units"):
        read(ANSWERS.map(lambda count: f"{count} {'m' if count == 1 else 'ms'}").to_csv())


def test_flags_after_numbers_are_named(read):
    years = ANSWERS.set_axis(range(2010, 2014), axis=1).astype(str).rename_axis("geo\\time")
    years.iloc[::7, 2] += " p"
    with pytest.raises(InputError, match=r"'2012' has flags .* p'"):
        read(years.to_csv(sep="\t"))


@pytest.mark.parametrize("name", ["LFQ intensity {}", "{} MaxLFQ Intensity"])
def test_a_table_with_several_measures_of_each_sample_needs_columns(read, name):
    samples, proteins = [f"A{n}" for n in range(8)], pd.Index([f"P{n}" for n in range(12)])
    levels = pd.DataFrame(RNG.integers(1e6, 1e8, (12, 8)), proteins, map(name.format, samples))
    peptides = pd.DataFrame(COUNTS, proteins, samples).add_prefix("Peptides ")
    text = pd.concat([peptides.assign(Score=1.5), levels], axis=1).to_csv(index_label="Protein IDs")
    with pytest.raises(InputError, match="Name the samples with --columns"):
        read(text, transpose=True)
    table = read(text, roles=Roles(columns=[name.format("*")]), transpose=True)
    assert np.array_equal(table.data, levels.T)
    assert len(read(text, roles=Roles(columns=["*"]), transpose=True).data) == 17
    both = read(text, roles=Roles(columns=[name.format("*") + ",P1,P2"]), transpose=True)
    assert both.data.shape == (8, 2)


def test_a_gct_description_may_open_with_a_quote(read):
    genes = pd.DataFrame(COUNTS, [f"g{n}" for n in range(12)]).add_prefix("S")
    genes.insert(0, "Description", "na")
    text = "#1.2\n12\t8\n" + genes.to_csv(sep="\t", index_label="Name")
    table = read(text.replace("g3\tna", "g3\t\"5' cap"), "t.gct", transpose=True)
    assert np.array_equal(table.data, COUNTS.T)


def test_free_text_and_codes_are_left_out_and_named(read):
    words = np.array(["card", "lost", "please", "help", "rate", "loan", "late"])
    extra = ANSWERS.reset_index(drop=True).assign(
        remark=[" ".join(RNG.choice(words, 7)) for _ in range(40)],
        postcode=RNG.choice(["02134", "60608", "94116"], 40),
    )
    table = read(extra.to_csv(index=False))
    assert table.ids is None
    assert same(table, read(ANSWERS.to_csv()))
    for notes in (table.notes, EnsembleClustering(2).fit(extra).result_.notes):
        assert "free text: 'remark'" in " ".join(notes)
        assert "leading zeros: 'postcode'" in " ".join(notes)
    declared = read(extra.to_csv(index=False), roles=Roles(categorical=["postcode"]))
    assert "02134" in declared.data["postcode"].cat.categories


def test_a_scale_of_long_phrases_and_padded_ids_keep_their_roles(read):
    phrases = WORDS.map("I would say so: {}".format).set_axis([f"{n:03}" for n in range(40)])
    table = read(phrases.to_csv(index_label="no"))
    assert table.data.shape == (40, 4)
    assert table.ids.iloc[7] == "007"


@pytest.mark.parametrize("matrix", [sparse.coo_array(COUNTS), COUNTS], ids=["sparse", "dense"])
def test_matrix_market_is_read_either_way_round(read, matrix):
    io.mmwrite("t.mtx", matrix)
    for transpose, expected in [(False, COUNTS), (True, COUNTS.T)]:
        data = read(name="t.mtx", transpose=transpose).data
        assert np.array_equal(data.toarray() if sparse.issparse(data) else data, expected)


@pytest.mark.parametrize(("prefix", "packed"), [("", ".gz"), ("GSM1_", "")])
def test_a_10x_folder_gives_cells_by_genes(read, prefix, packed):
    def write(name, text):
        data = gzip.compress(text.encode()) if packed else text.encode()
        Path(f"run/{prefix}{name}{packed}").write_bytes(data)

    Path("run").mkdir()
    io.mmwrite("t.mtx", sparse.coo_array(COUNTS))
    write("matrix.mtx", Path("t.mtx").read_text())
    kinds = ["Gene Expression"] * 10 + ["Antibody Capture"] * 2
    write("features.tsv", "".join(f"ENSG{n}\tG{n}\t{kind}\n" for n, kind in enumerate(kinds)))
    write("barcodes.tsv", "".join(f"AAC{n}-1\n" for n in range(8)))
    for table in (read(name="run"), read(name=f"run/{prefix}matrix.mtx{packed}", transpose=True)):
        assert np.array_equal(table.data.toarray(), COUNTS[:10].T)
        assert (table.ids.iloc[3], table.feature_names[3]) == ("AAC3-1", "G3")
    write("barcodes.tsv", "AAC0-1\n" + "\n" * 6 + "AAC1-1\n")
    with pytest.raises(InputError, match="has 2 lines, and should have 8"):
        read(name="run")


@pytest.mark.parametrize(
    ("body", "cause"),
    [("3 3 1\n9 1 1\n", "cannot be read"), ("900000000 3 1\n1 1 1\n", "rows, over the limit")],
)
def test_a_damaged_matrix_market_file_is_named(read, body, cause):
    with pytest.raises(InputError, match=cause):
        read("%%MatrixMarket matrix coordinate integer general\n" + body, "t.mtx")


def test_a_sparse_matrix_with_a_bad_index_is_refused():
    X = sparse.csc_array(COUNTS.astype(float))
    X.indices[3] = 10**8
    with pytest.raises(InputError, match="damaged"):
        EnsembleClustering(2).fit(X)
