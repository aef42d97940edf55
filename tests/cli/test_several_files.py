import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import deapclust as dc
from tests.api.test_several_tables import GROUPS, IDS, patients, survey

TABLES = patients(n_genes=200)
TRUTH = pd.Series(GROUPS, IDS)


@pytest.fixture
def files(cli):
    TABLES["rna"].to_csv("rna.csv", index_label="patient")
    TABLES["protein"].iloc[::-1].to_csv("protein.tsv", sep="\t", index_label="sample")


def agreement(done):
    assert done.status == 0, done.err
    return ari(TRUTH[done.table.iloc[:, 0]], done.table["cluster"])


def test_files_give_what_python_does(cli, files):
    done = cli("cluster", "rna.csv", "protein.tsv", "-k", 4)
    assert done.table["patient"].tolist() == IDS.tolist()
    assert done.table["cluster"].tolist() == dc.EnsembleClustering(4).fit_predict(TABLES).tolist()


@pytest.mark.parametrize("is_first", [True, False])
def test_a_later_file_is_turned_to_match_the_first(cli, is_first):
    TABLES["rna"].T.to_csv("rna.csv", index_label="gene")
    survey().to_csv("survey.csv", index_label="patient")
    words = ["rna.csv", "survey.csv", "--transpose"] if is_first else ["survey.csv", "rna.csv"]
    done = cli("cluster", *words, "-k", 4, "--save", "m")
    assert agreement(done) > 0.95
    assert "for the samples, to match" in done.err
    assert cli("assign", "m", *words).table["cluster"].equals(done.table["cluster"])


def test_dropped_ids_stay_out_of_the_report(cli, files, tmp_path):
    done = cli(
        "cluster",
        "rna.csv",
        "protein.tsv",
        "-k",
        2,
        "--drop",
        "patient,sample",
        "--report",
        "r.html",
    )
    assert done.status == 0
    assert "P017" not in done.out + (tmp_path / "r.html").read_text("utf-8")


def test_an_id_column_in_common_goes_before_each_files_own(cli):
    orders = TABLES["protein"].reset_index(names="customer_id")
    answers = survey().sample(frac=1, random_state=0).reset_index(names="customer_id")
    answers.insert(0, "response_id", IDS)
    orders.to_csv("orders.csv")
    answers.to_csv("answers.csv")
    done = cli("cluster", "orders.csv", "answers.csv", "-k", 2)
    assert done.table["customer_id"].tolist() == IDS.tolist()
    assert ari(GROUPS % 2, done.table["cluster"]) > 0.95
    result = dc.EnsembleClustering(2).fit({"orders": orders, "answers": answers}).result_
    assert result.labels.tolist() == done.table["cluster"].tolist()
    orders.assign(response_id=IDS).to_csv("orders.csv")
    assert "match the rows differently" in cli("cluster", "orders.csv", "answers.csv").err


@pytest.mark.parametrize("name", ["customer_id", "text"])
def test_clusterings_are_joined_on_their_shared_id_and_not_on_row_numbers(cli, name):
    runs = pd.DataFrame({name: IDS, "a": GROUPS, "b": (GROUPS + 1) % 4})
    runs.to_csv("first.csv")
    others = runs.rename(columns={"a": "c", "b": "d"}).assign(e=GROUPS)
    others.sample(frac=1, random_state=0, ignore_index=True).to_csv("second.csv")
    done = cli("combine", "first.csv", "second.csv", "-k", 4)
    assert done.table[name].tolist() == IDS.tolist()
    assert agreement(done) == 1
    assert (done.table["confidence"] == 1).all()


def write_runs(columns, row_names=None):
    """Three files of one clustering, each in its own order."""
    for run in range(3):
        order = np.random.default_rng(run).permutation(len(IDS))
        known = {"order": np.arange(len(IDS)) + 1, "time": np.arange(len(IDS)) * 7 + run}
        known["day"] = pd.date_range("2020-01-01", periods=len(IDS))
        known |= dict.fromkeys(["id", "own"], IDS[order])
        frame = pd.DataFrame({name: known[name] for name in columns}).assign(label=GROUPS[order])
        frame.index = {"names": IDS[order], "kept": order}.get(row_names, frame.index)
        frame = frame.rename(columns={"own": ["sample", "name", "cell"][run]})
        frame.to_csv(f"{run}.csv", index=row_names is not None)
    return ["0.csv", "1.csv", "2.csv"]


@pytest.mark.parametrize("extra", ["order", "time", "day"])
@pytest.mark.parametrize("first", ["names", "own", "id"])
def test_an_order_or_a_time_does_not_displace_the_ids_of_clusterings(cli, first, extra):
    files = write_runs([extra], first) if first == "names" else write_runs([first, extra])
    for options in ([], ["--drop", extra], ["--columns", "label"]):
        done = cli("combine", *files, "-k", 4, *options)
        assert agreement(done) == 1
        assert (done.table["confidence"] == 1).all()


@pytest.mark.parametrize("extra", ["order", "time", "day"])
def test_row_numbers_that_moved_with_their_rows_go_before_a_dropped_column(cli, extra):
    done = cli("combine", *write_runs([extra], "kept"), "-k", 4, "--drop", extra)
    assert ari(GROUPS[done.table.iloc[:, 0]], done.table["cluster"]) == 1
    assert (done.table["confidence"] == 1).all()


def test_a_running_count_does_not_displace_the_row_names_of_features(cli):
    for name, table in [("a", TABLES["rna"]), ("b", TABLES["protein"].iloc[::-1])]:
        table.assign(order=range(len(table))).to_csv(f"{name}.csv")
    assert agreement(cli("cluster", "a.csv", "b.csv", "-k", 4)) > 0.95


def test_an_embedding_is_sought_only_in_an_anndata(cli, files):
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(TABLES["rna"])
    cells.obsm["X_pca"] = np.random.default_rng(0).normal(8 * (GROUPS[:, None] < 2), 1, (120, 2))
    cells.write_h5ad("cells.h5ad")
    words = ["cells.h5ad", "protein.tsv", "--embedding", "X_pca"]
    assert agreement(cli("cluster", *words, "-k", 4, "--save", "m")) > 0.95
    assert agreement(cli("assign", "m", *words)) > 0.95


@pytest.mark.parametrize("statuses", [[1, 2], ["Dead", "Alive", "Not Reported"]])
def test_a_follow_up_time_never_explains_the_clusters(cli, files, statuses):
    months = np.random.default_rng(0).exponential(np.where(GROUPS % 2, 100, 3)).round(1)
    clinical = pd.DataFrame({"months": months, "censored": np.resize(statuses, 120)}, IDS)
    clinical.to_csv("clinical.csv", index_label="id")
    words = ["cluster", "protein.tsv", "-k", 2, "--annotations", "clinical.csv"]
    assert "If it is a follow-up time" in " ".join(cli(*words).err.split())
    clinical.assign(censored=GROUPS // 2).to_csv("clinical.csv", index_label="id")
    assert "without the event" in cli(*words, "--survival", "months,censored").err


def test_roles_may_lie_in_any_file(cli, files):
    clinical = pd.DataFrame({"subtype": GROUPS, "site": GROUPS // 2}, IDS).iloc[10:]
    clinical.to_csv("clinical.csv", index_label="id")
    options = ["--truth", "subtype", "--describe", "site", "--drop", "p0", "-k", 4]
    done = cli("cluster", "rna.csv", "protein.tsv", "clinical.csv", *options)
    assert agreement(done) > 0.95
    assert "against the true classes" in done.err
    assert "'site' explains" in done.err


def test_the_summary_and_the_report_tell_of_each_table(cli, files, tmp_path):
    done = cli("cluster", "rna.csv", "protein.tsv", "-k", 4, "--report", "r.html")
    assert "In 'rna' alone" in done.err
    for line in done.err.splitlines():
        if line.startswith("  Cluster "):  # neither table alone names a cluster
            assert "'rna:gene" in line
            assert "'protein:p" in line
    assert "How far each table bears the clusters out" in (tmp_path / "r.html").read_text("utf-8")


def test_a_weight_takes_a_files_name(cli, files):
    done = cli("cluster", "rna.csv", "protein.tsv", "-k", 2, "--weight", "protein=3")
    assert ari(GROUPS % 2, done.table["cluster"]) > 0.95


def test_assign_knows_files_by_name_or_by_order(cli, files):
    labels = cli("cluster", "rna.csv", "protein.tsv", "-k", 4, "--save", "m").table
    new = patients(seed=0, n_genes=200)
    new["rna"].to_csv("a.csv", index_label="patient")
    new["protein"].iloc[:100].to_csv("b.csv", index_label="patient")
    by_name = cli("assign", "m", "protein.tsv", "rna.csv").table.set_index("sample")
    assert by_name["cluster"][IDS].tolist() == labels["cluster"].tolist()
    by_order = cli("assign", "m", "a.csv", "b.csv").table["cluster"]
    assert by_order[:100].tolist() == labels["cluster"][:100].tolist()
    alone = cli("assign", "m", "rna.csv").table["cluster"]
    assert (pd.crosstab(alone, GROUPS < 2).min(axis=1) == 0).all()
    assert "the tables 'rna', 'protein'" in cli("assign", "m", "a.csv").err


def test_files_without_ids_in_common_are_refused(cli, files):
    TABLES["protein"].to_csv("plain.csv", index=False)
    TABLES["protein"].rename("x{}".format).to_csv("others.csv", index_label="id")
    assert "plain.csv: has no id column" in cli("cluster", "rna.csv", "plain.csv").err
    assert "none of its ids" in cli("cluster", "rna.csv", "others.csv").err


def test_a_study_takes_a_list_of_files_or_an_archive(cli, files, blank_figures, tmp_path):
    pd.DataFrame({"subtype": GROUPS}, IDS).to_csv("clinical.csv", index_label="id")
    np.savez("views.npz", X0=TABLES["rna"], X1=TABLES["protein"], truth=GROUPS)
    (tmp_path / "study.toml").write_text(
        'k = "true"\nruns = 1\nalgorithms = ["ga"]\ndatasets = ["views.npz", '
        '{ source = ["rna.csv", "protein.tsv", "clinical.csv"], truth = "subtype" }]\n'
    )
    done = cli("study", "study.toml", "--out", "out", "--jobs", 1)
    assert done.status == 0, done.err
    runs = pd.read_csv("out/runs.csv")
    assert sorted(runs["dataset"]) == ["rna", "views"]
    assert runs["truth_ari"].min() > 0.95
