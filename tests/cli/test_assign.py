import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs

import deapclust as dc
from deapclust.cli.main import main
from tests.api.models.cases import customers

FRAME, SEGMENT = customers()
NEW, _ = customers(30, seed=1)
QUICK = ("-k", 3, "--base", "published", "--save", "model")
GERMAN = {"index": False, "sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model from a file with decimal commas and the day first."""
    folder = tmp_path_factory.mktemp("saved")
    FRAME.assign(segment=SEGMENT, note="private").to_csv(folder / "old.csv", **GERMAN)
    paths = {"--save": folder / "model", "--out": folder / "labels.csv"}
    words = ["cluster", folder / "old.csv", "-k", 3, "--truth", "segment", "--drop", "note", "-q"]
    assert main([str(word) for word in (*words, *sum(paths.items(), ()))]) == 0
    return folder


def test_the_training_file_gets_its_labels_back(cli, folder):
    done, labels = (
        cli("assign", folder / "model", folder / "old.csv"),
        pd.read_csv(folder / "labels.csv"),
    )
    assert list(done.table) == ["customer_id", "cluster", "confidence"]
    assert done.table.iloc[:, :2].equals(labels.iloc[:, :2])
    assert "warning" not in done.err
    assert dc.load(folder / "model").predict(FRAME).tolist() == labels["cluster"].tolist()


@pytest.mark.parametrize("how", [GERMAN, {"index": False}, {"date_format": "%m/%d/%Y"}])
@pytest.mark.parametrize("rows", [slice(None), slice(2, None, 3)])
def test_a_new_file_is_read_in_its_own_way_with_the_models_types(cli, folder, how, rows):
    NEW[rows].iloc[:, ::-1].assign(extra=1.5).to_csv("new.csv", **how)  # in part, the plan is 01
    found = cli("assign", folder / "model", "new.csv").table
    expected = dc.load(folder / "model").assign(NEW[rows])
    assert found["customer_id"].tolist() == NEW["customer_id"][rows].tolist()
    assert found.iloc[:, 1:].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-4)


def test_one_row_is_read_by_the_training_files_habits(cli, folder):
    Path("new.csv").write_text(
        "customer_id;age;spend;visits;plan;joined\n007;;19,125;3;basic;01/06/2020"
    )
    done = cli("assign", folder / "model", "new.csv")
    row = NEW[:1].assign(age=None, spend=19.125, visits=3, joined=pd.Timestamp("2020-06-01"))
    cluster, confidence = dc.load(folder / "model").assign(row).iloc[0]
    assert done.out.splitlines()[1] == f"007,{cluster:.0f},{confidence:.4f}"
    assert confidence > 0.9
    assert "1 missing value, in 'age'" in done.err


def test_cents_are_warned_of_even_when_quiet(cli, folder):
    NEW.assign(spend=100 * NEW["spend"]).to_csv("new.csv", index=False)
    done = cli("assign", folder / "model", "new.csv", "--quiet")
    assert (done.status, done.table["confidence"].max()) == (0, 0)
    assert "30 far out of range in 'spend'" in done.err


def test_a_model_from_python_serves_the_command(cli):
    model = dc.EnsembleClustering(3, base="published").fit(FRAME)
    model.save("model")
    FRAME.to_csv("old.csv")
    assert cli("assign", "model", "old.csv").table["cluster"].tolist() == model.labels_.tolist()


def test_a_row_in_no_cluster_is_written_and_told_of(cli):
    X = np.vstack([make_blobs(60, centers=[[0, 0], [20, 0]], random_state=0)[0], [[80, 80]]])
    frame = pd.DataFrame(X, columns=["x", "y"])
    dc.EnsembleClustering(2, base=[DBSCAN(eps=3)]).fit(frame).save("model")
    frame.to_csv("old.csv", index=False)
    done = cli("assign", "model", "old.csv")
    assert (done.status, len(done.table), done.table.iloc[-1].tolist()) == (0, 61, [-1, 0])
    assert "Placed 60 rows" in done.err
    assert "Gave -1 to 1 row" in done.err


def test_mistakes_are_refused_and_nothing_is_overwritten(cli, folder):
    NEW.drop(columns="age").to_csv("new.csv", index=False)
    pd.DataFrame(cdist(*[NEW[["spend", "visits"]]] * 2)).add_prefix("s").to_csv(
        "d.csv", index=False
    )
    model, before = folder / "model", Path("new.csv").read_bytes()
    for words, message in [
        (
            ("assign", model, "new.csv"),
            "new.csv: the model needs 1 column that the data lack: 'age'",
        ),
        (("assign", "new.csv", model), "not a model"),
        (("assign", model, "new.csv", "--out", model), "is an input"),
        (("cluster", "new.csv", "--save", "new.csv"), "is an input"),
        (("cluster", "new.csv", "--save", "a.csv", "--out", "a.csv"), "another output"),
        (("cluster", "d.csv", "--save", "model"), "matrix cannot be saved"),
    ]:
        done = cli(*words)
        assert (done.status, done.out) == (2, "")
        assert message in done.err
    assert Path("new.csv").read_bytes() == before


def test_samples_in_columns(cli, rng):
    genes = pd.DataFrame(
        rng.normal(size=(70, 24)) + rng.normal(0, 2, (70, 3))[:, np.arange(24) % 3]
    )
    genes = genes.add_prefix("s").rename("g{}".format).rename_axis("gene")
    genes.to_csv("old.csv")
    genes.iloc[::-1, 4:5].to_csv("new.csv")
    labels = cli("cluster", "old.csv", "--transpose", *QUICK).table
    found = cli("assign", "model", "new.csv", "--transpose").table
    assert found.iloc[0, :2].tolist() == labels.iloc[4, :2].tolist()
    assert "was read with --transpose" in cli("assign", "model", "new.csv").err


@pytest.mark.parametrize("options", [(), ("--embedding", "X_pca")])
def test_cells_with_their_genes_in_another_order(cli, rng, options):
    anndata = pytest.importorskip("anndata")
    counts = rng.poisson(rng.gamma(0.3, 1, (3, 80))[np.arange(60) % 3]).astype(np.float32)
    cells = anndata.AnnData(csr_array(counts), obsm={"X_pca": counts[:, :9] + rng.random((60, 9))})
    cells.var_names = [f"g{gene}" for gene in range(80)]
    turned = cells[::-1, ::-1].copy()
    dense = anndata.AnnData(turned.X.toarray(), turned.obs, turned.var, obsm=dict(turned.obsm))
    with anndata.settings.override(allow_write_nullable_strings=True):
        for name, one in {"old": cells, "turned": turned, "dense": dense}.items():
            one.write_h5ad(f"{name}.h5ad")
    labels = cli("cluster", "old.h5ad", *QUICK, *options).table.iloc[::-1, :2]
    for name in ("turned", "dense"):
        done = cli("assign", "model", f"{name}.h5ad", *options)
        assert pd.read_csv(io.StringIO(done.out)).iloc[:, :2].equals(labels.reset_index(drop=True))


def test_the_model_outlives_a_failed_report(cli, monkeypatch):
    monkeypatch.setattr("deapclust.cli.cluster.write_report", lambda *_: 1 / 0)
    done = cli("cluster", "sklearn:iris", "-k", 3, "--report", "r.html", "--save", "iris.model")
    assert done.status == 2
    assert (
        cli("assign", "iris.model", "sklearn:iris").table["cluster"].equals(done.table["cluster"])
    )


def test_codes_with_a_point_stay_apart_in_a_long_file(cli, monkeypatch):
    monkeypatch.setattr("deapclust.io.formats.text._FIRST_ROWS", 40)
    rows = [f"s{row},250.1{'0' * (row % 2)},{row % 2}.{row % 7}1" for row in range(100)]
    Path("t.csv").write_text("\n".join(["id,code,dose", *rows]))
    fitted = cli("cluster", "t.csv", "-k", 2, "--categorical", "code", "--save", "m").table
    assert fitted["cluster"].tolist() in ([0, 1] * 50, [1, 0] * 50)
    Path("t.csv").write_text("\n".join(["id,code,dose", *(row[:-4] for row in rows)]))
    assert cli("assign", "m", "t.csv").table["cluster"].equals(fitted["cluster"])
