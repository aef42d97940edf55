import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score as ari

import deapclust as dc
from deapclust._base.errors import InputError
from deapclust.tables.blocks import join_tables
from deapclust.tables.profile import as_values
from deapclust.views.blocks import view_of
from deapclust.views.view import Coding
from tests.helpers import OnlyWhole

N = 120
IDS = pd.Index([f"P{row:03}" for row in range(N)])
GROUPS = np.arange(N) % 4


def patients(seed=0, n_genes=600):
    """Four groups. The genes tell two pairs apart, and the proteins tell the rest."""
    rng = np.random.default_rng(seed)
    means = np.tile(rng.lognormal(2, 1, n_genes), (N, 1))
    means[GROUPS < 2, : n_genes // 10] *= 4
    counts = rng.poisson(means * rng.lognormal(0, 0.5, (N, 1)))
    protein = rng.normal(size=(N, 12)) + 2.5 * np.outer(GROUPS % 2, np.arange(12) < 8)
    return {
        "rna": pd.DataFrame(counts, IDS).add_prefix("gene"),
        "protein": pd.DataFrame(protein, IDS).add_prefix("p"),
    }


def survey(seed=0):
    rng = np.random.default_rng(seed)
    is_high = (GROUPS % 2 == 1) ^ (rng.random((3, N)) < 0.03)
    columns = {
        "plan": np.where(is_high[0], "gold", "basic"),
        "spend": rng.lognormal(3 + 2 * (GROUPS % 2), 0.3),
        "renews": np.where(is_high[1], "yes", "no"),
        "age": rng.normal(40 + 20 * (GROUPS % 2), 4),
    }
    return pd.DataFrame(columns, IDS)


@pytest.fixture(scope="module")
def model():
    return dc.EnsembleClustering(4).fit(patients())


def test_many_genes_do_not_drown_a_few_proteins(model):
    assert ari(GROUPS, model.labels_) > 0.95
    assert model.result_.index.equals(IDS)
    assert any(note.startswith("rna: Took the numbers for counts") for note in model.result_.notes)


def test_each_table_says_how_far_it_bears_the_clusters_out(model):
    tables = model.result_.tables
    assert tables[["rows", "columns", "weight"]].to_numpy().tolist() == [[N, 600, 1], [N, 12, 1]]
    # Either table alone confuses two of the four groups.
    assert tables["agreement"].between(0.4, 0.65).all()
    assert tables["chance"].tolist() == pytest.approx([29 / 119] * 2, abs=0.01)
    assert dc.EnsembleClustering(2).fit(patients()["protein"]).result_.tables is None


def test_markers_name_their_table_and_compare_only_counts_at_equal_totals(model):
    tables = patients()
    markers = model.markers(tables).set_index(["cluster", "table", "feature"])
    is_first, rna = model.labels_ == 0, tables["rna"]
    scaled = rna["gene0"] / rna.sum(axis=1) * rna.sum(axis=1).median()
    assert markers.loc[(0, "rna", "gene0"), "inside"] == pytest.approx(scaled[is_first].median())
    protein = tables["protein"]["p0"][is_first].median()
    assert markers.loc[(0, "protein", "p0"), "inside"] == pytest.approx(protein)


@pytest.mark.parametrize(("width", "factor"), [(1, 0), (3, 0), (40, 0), (500, 0), (4, 2), (80, 1)])
def test_a_table_of_noise_changes_nothing(model, width, factor):
    rng = np.random.default_rng(width)
    noise = rng.normal(size=(N, width)) + factor * rng.normal(size=(N, 1))
    noisy = dc.EnsembleClustering(4).fit(patients() | {"noise": noise})
    assert noisy.labels_.tolist() == model.labels_.tolist()
    assert noisy.result_.tables.loc["noise", "weight"] == 0
    assert any(note.startswith("noise: Left out") for note in noisy.result_.notes)
    assert noisy.predict(patients() | {"noise": noise}).tolist() == model.labels_.tolist()


def test_a_lone_column_with_groups_of_its_own_is_kept():
    dose = np.random.default_rng(0).normal(8 * (GROUPS % 2))[:, None]
    labels = dc.EnsembleClustering(4).fit_predict({"rna": patients()["rna"], "dose": dose})
    assert ari(GROUPS, labels) > 0.95


@pytest.mark.parametrize(("name", "truth"), [("rna", GROUPS < 2), ("protein", GROUPS % 2)])
def test_a_weight_takes_a_tables_name(name, truth):
    labels = dc.EnsembleClustering(2, column_weights={name: 3}).fit_predict(patients())
    assert ari(truth, labels) > 0.95


def test_rows_are_joined_on_ids_in_an_index_or_a_column(model):
    tables = patients()
    shuffled = tables["protein"].sample(frac=1, random_state=0)
    for protein in (shuffled, shuffled.reset_index(names="patient")):
        again = dc.EnsembleClustering(4).fit(tables | {"protein": protein})
        assert again.labels_.tolist() == model.labels_.tolist()


def test_absent_rows_go_by_the_other_tables_and_make_no_cluster():
    tables = {"survey": survey().iloc[30:], "protein": patients()["protein"].iloc[:-30]}
    result = dc.EnsembleClustering("auto").fit(tables).result_
    assert set(result.index) == set(IDS)
    assert ari(pd.Series(GROUPS % 2, IDS)[result.index], result.labels) > 0.95
    assert result.tables["rows"].tolist() == [90, 90]


def test_a_row_is_unsure_if_it_lacks_the_table_that_would_place_it():
    tables = patients()
    result = dc.EnsembleClustering(4).fit(tables | {"protein": tables["protein"].iloc[20:]}).result_
    assert result.confidence[:20].mean() < 0.7  # the genes leave two clusters open
    assert result.confidence[20:].mean() > 0.95
    enough = {"protein": tables["protein"], "survey": survey().iloc[20:]}
    assert dc.EnsembleClustering(2).fit(enough).confidence_[:20].mean() > 0.95


def test_a_row_that_lacks_a_table_is_unsure_even_if_the_repeats_only_merge():
    tables = patients()
    tables["protein"] = tables["protein"].iloc[20:]
    result = dc.EnsembleClustering(4, base=[OnlyWhole(4, n_rows=N)]).fit(tables).result_
    assert not result.is_refitted
    assert result.confidence[:20].mean() < 0.7
    assert result.confidence[20:].mean() > 0.95


@pytest.mark.parametrize("names", [["survey", "protein"], ["survey", "rna", "more", "protein"]])
def test_the_coder_gives_new_rows_the_features_of_the_view(names):
    tables = patients() | {"survey": survey(), "more": survey(1)}
    table = join_tables({name: tables[name] for name in names})
    view = view_of(table, Coding())
    coded = view.coder(as_values(table.data.iloc[:, view.inputs]))
    if view.reduction:
        centre, axes = view.reduction
        coded = (coded - centre) @ axes.T
    np.testing.assert_allclose(coded, view.features, atol=1e-8)


def test_a_saved_model_places_rows_from_all_tables_or_some(tmp_path):
    tables = patients() | {"survey": survey()}
    first = {name: one.iloc[:80] for name, one in tables.items()}
    later = {name: one.iloc[80:] for name, one in tables.items()}
    fitted = dc.EnsembleClustering(4).fit(first)
    fitted.save(tmp_path / "m.model")
    for model in (fitted, dc.load(tmp_path / "m.model"), pickle.loads(pickle.dumps(fitted))):
        assert model.predict(first).tolist() == fitted.labels_.tolist()
        placed = model.assign(later | {"rna": later["rna"].iloc[::-1, ::-1]})
        assert placed.index.equals(IDS[80:][::-1])
        assert ari(GROUPS[80:], placed["cluster"][IDS[80:]]) > 0.9
        without_survey = model.predict({"rna": later["rna"], "protein": later["protein"]})
        assert ari(GROUPS[80:], without_survey) > 0.9
    with pytest.raises(InputError, match="knows no 'dna'"):
        fitted.predict({"dna": later["rna"]})


def test_arrays_and_sparse_matrices_are_joined_by_place(model):
    rna, protein = (one.to_numpy() for one in patients().values())
    tables = {"rna": csr_array(rna), "protein": protein}
    fitted = dc.EnsembleClustering(4).fit(tables)
    assert fitted.labels_.tolist() == model.labels_.tolist()
    assert fitted.predict(tables).tolist() == model.labels_.tolist()
    assert fitted.result_.index is None


@pytest.mark.parametrize(
    ("change", "weights", "message"),
    [
        (lambda one: one.rename("x{}".format), None, "none of its ids"),
        (lambda one: pd.concat([one, one]), None, "protein: the id 'P000' occurs more than once"),
        (lambda one: one.to_numpy()[:50], None, "row numbers do not say"),
        (lambda one: one.T.corr(), None, "protein: a similarity matrix cannot be joined"),
        (
            lambda one: one.set_axis([*IDS[:4], *(IDS[4:] + "b")]),
            {"rna": 1, "protein": 1},
            "only 4 of its 120",
        ),
        (lambda one: one, {"dna": 2}, "the tables are 'rna', 'protein'"),
        (lambda one: one, {"rna": -1}, "from 0 up"),
        (lambda one: one, {"rna": 0, "protein": 0}, "has the weight 0"),
    ],
)
def test_bad_input_names_its_cause(change, weights, message):
    tables = patients(n_genes=60)
    tables["protein"] = change(tables["protein"])
    with pytest.raises(InputError, match=message):
        dc.EnsembleClustering(2, column_weights=weights).fit(tables)
