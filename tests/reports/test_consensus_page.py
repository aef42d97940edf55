"""What the report holds. test_browser.py tests what it does."""

import json
import re
import subprocess
import sys
import zlib
from base64 import b64decode
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from deapclust import EnsembleClustering, InputError, consensus
from deapclust.reports.consensus_page import consensus_page
from tests.helpers import features_for, planted

LABELS, TRUTH = planted(n=90)


@pytest.fixture(scope="module")
def result():
    return consensus(np.column_stack([TRUTH] * 3), 3)


def words_of(page):
    body = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", "", body).split())


def samples_of(page):
    return json.loads(zlib.decompress(b64decode(re.search(r'zlib">(.*?)<', page)[1])))


def test_it_says_what_sets_a_cluster_apart_in_the_users_units(result):
    first, second, third = (result.labels == cluster for cluster in range(3))
    data = pd.DataFrame(
        {
            "born": np.where(first, 1971, 1990) + np.arange(90) % 3 // 2 * ~first,
            "postcode": np.where(first, 90210.0, 10115.0),
            "kind": np.where(second, "odd", "even"),
            "joined": pd.to_datetime(np.where(third, "2024-03-05", "2019-01-01")),
        }
    )
    text = words_of(consensus_page(result, data))
    assert "Lower born typically 1971, against 1990 elsewhere" in text
    assert "90210, against 10115 elsewhere" in text
    assert "kind is odd in 100%, against 0% elsewhere" in text
    assert re.search(r"Later joined [a-z ]+ 2024-03-05, against 2019-01-01 elsewhere", text)
    assert "To reproduce" not in text


def test_a_sparse_matrix_is_described_by_its_names(result):
    counts = csr_array(7.0 * np.eye(3)[result.labels])
    text = words_of(consensus_page(result, counts, counts, names=["CD3D", "LYZ", "PPBP"]))
    assert re.search(r"Cluster 1 [^%]*% of all Higher LYZ [a-z ]+ 7, against 0 ", text)


def test_a_match_is_told_before_the_clusters_are_described(result, rng):
    known = pd.DataFrame({"sex": rng.choice(["f", "m"], 90), "plate": result.labels.astype(str)})
    known["name"] = [f"Person {row}" for row in range(90)]
    page = consensus_page(result, annotations=known)
    text = words_of(page)
    assert text.index("The clusters largely match “plate”.") < text.index("Cluster 0")
    assert "batch" not in text
    assert "Person 1" not in page
    assert "largely match" not in words_of(consensus_page(result, annotations=known[["sex"]]))


def test_folders_and_dropped_columns_stay_out(cli, tmp_path):
    folder = tmp_path / "Ann's private"
    folder.mkdir()
    table = pd.DataFrame(features_for(TRUTH, spread=0.3), columns=["km/h", "b", "c"])
    table.assign(pin=[f"secret{row % 3}" for row in TRUTH]).to_csv(folder / "a.csv", index=False)
    options = ["-k", 3, "--drop", "pin", "--weight", "km/h=2", f"--out={folder}/out.csv"]
    assert cli("cluster", folder / "a.csv", *options, "--report", "r.html").status == 0
    page = Path("r.html").read_text(encoding="utf-8")
    assert "cluster a.csv -k 3 --drop pin --weight km/h=2 --out=out.csv" in page
    assert [word for word in (tmp_path.name, "s private", "secret0") if word in page] == []


def test_the_rows_take_the_room_that_is_left(monkeypatch, rng):
    groups = np.minimum(np.arange(20_000) // 9_999, 2)
    result = consensus(np.column_stack([groups] * 3), 3)
    ids = [rng.bytes(30).hex() for _ in groups]
    whole = consensus_page(result, ids=ids)
    assert samples_of(whole)[:2] == [ids, result.labels.tolist()]
    assert "Download all 20,000 rows" in whole

    monkeypatch.setattr("deapclust.reports.consensus_page.MOST_BYTES", len(whole) - 300_000)
    part = consensus_page(result, ids=ids)
    names, clusters = samples_of(part)[:2]
    assert len(part) <= len(whole) - 299_000
    assert f"only a random {len(names):,} of the 20,000 samples" in words_of(part)
    assert set(clusters) == {0, 1, 2}
    assert set(zip(names, clusters, strict=True)) < set(zip(ids, result.labels, strict=True))


def test_the_same_result_gives_the_same_page(result):
    X = features_for(TRUTH)
    assert consensus_page(result, X, X) == consensus_page(result, X, X)


@pytest.mark.parametrize("name", ["data", "X", "ids"])
def test_rows_that_do_not_fit_are_refused(result, name):
    with pytest.raises(InputError, match=f"{name} has 5 rows, but the result has 90"):
        consensus_page(result, **{name: np.arange(10.0).reshape(5, 2)})


@pytest.mark.parametrize("k", [1, 3, "auto"])
def test_combine_reports_even_without_structure(cli, k, rng):
    pd.DataFrame(rng.integers(-1, 3, size=(60, 3)), columns=list("abc")).to_csv(
        "t.csv", index=False
    )
    assert cli("combine", "t.csv", "-k", k, "--report", "r.html").status == 0
    assert "no more than chance" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("X", "k"),
    [([[1.5, 2.5, 3.5]], 1), ([[1.5], [3.5]], 2), ([[0.5, 1], [0.6, 1], [9, np.nan], [9, 7]], 2)],
)
def test_tiny_tables_get_a_report(X, k):
    model = EnsembleClustering(k, random_state=0).fit(X)
    assert model.result_.verdict in consensus_page(model.result_, X, model.embed(X))


def test_a_k_that_cannot_be_solved_is_left_out(monkeypatch):
    def refuse(self, k):
        raise InputError("no such partition")

    result = consensus(LABELS, [3, 4])
    monkeypatch.setattr("deapclust.api.result.ConsensusResult._solve", refuse)
    page = consensus_page(result)
    assert "leaves out k = 4: no such partition" in page
    assert "<nav" not in page


def test_a_front_is_drawn():
    result = consensus(LABELS, 3, algorithm="nsga2")
    assert "The Pareto front" in consensus_page(result)


def test_heavy_libraries_are_imported_only_when_needed(tmp_path):
    script = (
        "import sys; from deapclust.cli.main import main\n"
        "import deapclust.reports.consensus_page\n"
        "assert 'bokeh' not in sys.modules\n"
        "assert main(['cluster', 'sklearn:iris', '-k', '3', '--report', 'r.html']) == 0\n"
        "assert not {'scikit_posthocs', 'seaborn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_lone_sample_is_neither_stable_nor_given_a_trait_by_chance():
    groups = np.repeat([0, 1, 2], [20, 19, 1])
    result = consensus(np.column_stack([groups] * 3), 3)
    words = words_of(consensus_page(result, annotations=pd.DataFrame({"site": groups > 0})))
    assert "stable Cluster 1" in words
    assert "alone Cluster 2" in words
    assert words.count("though not clustered on") == 2


def test_the_reader_is_told_of_constraints_before_the_clusters():
    result = consensus(LABELS, 3, cannot_link=[(0, 1)], min_size=5)
    lead = words_of(consensus_page(result)).split("Cluster 0")[0]
    assert "keep 1 given pair of samples apart. Each had to hold at least 5 samples." in lead


def report_on(cli, command, table, *options):
    table.to_csv("t.csv", index=False)
    done = cli(command, "t.csv", "-k", 3, *options, "--report", "r.html")
    assert done.status == 0, done.err
    return Path("r.html").read_text(encoding="utf-8")


def test_cards_keep_units_flags_and_batches_and_the_top_says_what_was_left_out(cli, rng):
    def around(*typical):
        return np.array(typical)[TRUTH] * rng.uniform(0.99, 1.01, 90)

    table = {
        "sales": [f"${value:,.2f}" for value in around(50, 900, 1_219_000)],
        "off": [f"{value:.1f}%" for value in around(30, 5, 15)],
        "left": (TRUTH == 1).astype(int),
        "pay": [f"€{value:.2f}" for value in around(2000, 3000, 4000)],
        "batch": TRUTH + 1,
        "same": 1,
        "pin": 2,
    }
    page = report_on(
        cli, "cluster", pd.DataFrame(table), "--describe", "pay,batch", "--drop", "pin"
    )
    text = words_of(page)
    assert re.search(r"Higher sales typically \$1,2\d\d,\d\d\d, against \$", text)
    assert re.search(r"Higher off typically [\d.]+%, against [\d.]+% ", text)
    assert re.search(r"Higher pay typically €[34],\d\d\d, against", text)
    assert "More often left in 100%, against 0% elsewhere" in text
    assert "batch is 2 in 100%" in text
    assert page.count('class="scale"') == 1  # for pay, and not for the batch
    top = unescape(text.split("Cluster 0")[0])
    assert "Left out 'pin'" in top
    assert "'same'" in top


def test_combine_leads_with_which_clusterings_agree(cli, rng):
    shares = {"fair": 0.3, "best": 0, "good": 0.1, "fine": 0.2}
    votes = {
        name: np.where(rng.random(90) < share, 2 - TRUTH, TRUTH) for name, share in shares.items()
    }
    top = words_of(report_on(cli, "combine", pd.DataFrame(votes).assign(flat=1))).split(
        "Cluster 0"
    )[0]
    assert "5 clusterings were given, and 1 of them got no weight" in top
    listed = re.findall(r"([a-z]{4}) ?(-?\d\.\d{3})", top.split("agreement weight")[1])
    assert {name for name, _ in listed} == {*shares, "flat"}
    assert [float(ari) for _, ari in listed] == sorted(
        (float(ari) for _, ari in listed), reverse=True
    )


def test_the_least_certain_samples_are_named():
    votes = np.column_stack([TRUTH] * 6)
    votes[17, :3] = (TRUTH[17] + 1) % 3
    page = consensus_page(consensus(votes, 3), ids=[f"s{row}" for row in range(90)])
    assert re.search(r"The least certain samples? (is|are) “s17” \(confidence 0\.", words_of(page))
