import errno
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.sparse import csr_array

from deapclust import EnsembleClustering, EvolutionaryKMeans, InputError, Recipe, consensus
from deapclust.experiments import run_study
from deapclust.generation.base_partitions import check_base_partitions
from deapclust.generation.recipes import RECIPES
from deapclust.io.output import to_csv, to_workbook
from deapclust.tables.table import Table
from deapclust.tuning import tune
from tests.helpers import features_for, planted, same_partition

LABELS, TRUTH = planted(n=60, members=5)
FEATURES = features_for(TRUTH, spread=0.3)
LONG = np.random.default_rng(0).random((30_000, 2))
AWKWARD = ["007", "1e5", "=A1", "12345678901234567890123", "-x", "#DIV/0!", "TRUE", "2024-03-01"]
IDS = [*AWKWARD, *(f"s{row}" for row in range(52))]
COMBINE = ["combine", "labels.csv", "-k", 3]
READERS = {
    ".xlsx": lambda path: pd.read_excel(path, engine="calamine", dtype=object),
    ".parquet": pd.read_parquet,
}
needs_descriptors = pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="no /dev/fd")


@pytest.fixture(autouse=True)
def files(cli):
    pd.DataFrame(LABELS, columns=list("abcde")).assign(id=IDS).to_csv("labels.csv", index=False)
    pd.DataFrame(FEATURES, columns=list("xyz")).assign(id=IDS).to_csv("features.csv", index=False)


@pytest.fixture
def given(monkeypatch):
    """Have every command read this Table."""
    return lambda table: monkeypatch.setattr("deapclust.cli.common.read_table", lambda *_: table)


@pytest.mark.parametrize("ending", READERS)
@pytest.mark.parametrize("command", ["combine labels.csv", "kmeans features.csv"])
def test_typed_formats_hold_the_csv_s_numbers_and_the_ids_as_they_were(cli, command, ending):
    words = [*command.split(), "-k", 3]
    assert "Escaped" not in cli(*words, "--out", f"out{ending}").err
    written, expected = READERS[ending](f"out{ending}"), cli(*words).table
    assert written.to_dict("list") == expected.assign(id=IDS).to_dict("list")


def test_a_workbook_holds_no_formula(cli):
    names = np.array(["=cat", "+dog", "@eel"])[TRUTH]
    pd.DataFrame({"=who": IDS, "a": names, "b": names}).to_csv("votes.csv", index=False)
    cli("combine", "votes.csv", "--id", "=who", "--out", "out.XLSX")
    ids, _, _, labels = openpyxl.load_workbook("out.XLSX").active.columns
    assert {(cell.data_type, cell.quotePrefix) for cell in (*ids, *labels)} == {("s", False)}
    assert [cell.value for cell in labels] == ["label", *names]


def test_a_workbook_holds_any_character():
    texts = ["a\x01b", "_x0041_", " a ", "a\r\nb", "é<&>"]
    Path("out.xlsx").write_bytes(to_workbook(pd.DataFrame({"id": texts})))
    assert READERS[".xlsx"]("out.xlsx")["id"].tolist() == texts


@pytest.mark.parametrize("ids", [2**62 + np.arange(60), np.arange(60) / 7])
def test_ids_that_are_numbers_lose_no_digit(cli, given, ids):
    given(Table(pd.DataFrame(LABELS), pd.Series(ids, range(60, 0, -1), name="id")))
    for ending in (".csv", *READERS):
        assert cli(*COMBINE, "--out", f"out{ending}").status == 0
    texts = list(map(str, ids.tolist()))
    assert pd.read_csv("out.csv", dtype=str)["id"].tolist() == texts
    assert READERS[".xlsx"]("out.xlsx")["id"].tolist() == texts
    assert pd.read_parquet("out.parquet")["id"].tolist() == ids.tolist()


def test_whole_labels_beside_a_gap_stay_whole():
    frame = pd.DataFrame({"cluster": [0, -1], "label": np.array([7, None], object)})
    assert to_csv(frame, "%.4f") == "cluster,label\n0,7\n-1,\n"


@pytest.mark.parametrize(
    ("limit", "message"), [("SHEET_ROWS", "60 rows is over"), ("CELL_CHARACTERS", "characters")]
)
def test_what_a_sheet_cannot_hold_is_refused_before_the_search(cli, monkeypatch, limit, message):
    monkeypatch.setattr(f"deapclust.io.output.{limit}", 20)
    monkeypatch.delattr("deapclust.cli.combine.combine_ensemble")
    assert message in cli(*COMBINE, "--out", "out.xlsx").err


@pytest.mark.parametrize("n_rows", [100, 5000])
def test_a_workbook_on_a_full_disk_gives_one_message(n_rows):
    resource = pytest.importorskip("resource")
    pd.DataFrame(planted(n=n_rows, members=5)[0]).add_prefix("run").to_csv("v.csv", index=False)
    program = (
        "import resource, sys; from deapclust.cli.main import main\n"
        "main(sys.argv[1:-2])  # so that the kernels' cache is written first\n"
        f"resource.setrlimit({resource.RLIMIT_FSIZE}, (2000, 2000)); sys.exit(main())"
    )
    words = ["combine", "v.csv", "-k", "3", "-q", "--out", "out.xlsx"]
    python = [sys.executable, "-B"]  # or it would leave bytecode that is cut short
    done = subprocess.run([*python, "-c", program, *words], capture_output=True, text=True)
    assert done.stderr == "deapclust: out.xlsx cannot be written: File too large\n"


def test_a_missing_writer_is_named_before_the_data_is_read(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert ".[files]" in cli("combine", "nowhere.csv", "--out", "out.xlsx").err


@pytest.mark.parametrize("command", ["combine labels", "cluster features", "kmeans features"])
def test_the_summary_counts_escaped_cells(cli, command):
    assert "Escaped 2 cells of 'id'" in cli(*f"{command}.csv -k 3".split()).err


@pytest.mark.parametrize(
    "command", ["combine - --out", "cluster - --report", "kmeans - --out", "tune - --plot"]
)
def test_standard_input_is_never_overwritten(cli, monkeypatch, command):
    path = Path("features.csv").rename("in.svg" if "plot" in command else "in")
    before = path.read_bytes()
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        done = cli(*command.split(), path, "-k", 3)
    assert (done.status, path.read_bytes()) == (2, before)
    assert "is an input" in done.err


@pytest.mark.parametrize("source", ["labels.csv", "-"])
def test_standard_output_is_never_added_to_an_input(source):
    path = Path("labels.csv")
    before = path.read_bytes()
    with path.open() as reading, path.open("a") as adding:
        command = [sys.executable, "-m", "deapclust", "combine", source]
        done = subprocess.run(command, stdin=reading, stdout=adding, stderr=subprocess.PIPE)
    assert (done.returncode, path.read_bytes()) == (2, before)
    assert b"standard output goes to an input" in done.stderr


@needs_descriptors
def test_dev_stdout_appends(cli):
    Path("all.csv").write_text("old\n")
    with Path("all.csv").open("a") as file:
        command = [sys.executable, "-m", "deapclust", *map(str, COMBINE), "--out", "/dev/stdout"]
        subprocess.run(command, stdout=file, check=True)
    assert Path("all.csv").read_text() == "old\n" + cli(*COMBINE).out


@needs_descriptors
def test_an_open_file_is_written_where_it_stands(cli):
    with Path("all.csv").open("wb", buffering=0) as file:
        Path("link.csv").symlink_to(f"/dev/fd/{file.fileno()}")
        file.write(b"before\n")
        for name in (f"/dev/fd/{file.fileno()}", "link.csv"):
            cli(*COMBINE, "--out", name)
        file.write(b"after\n")
    assert Path("all.csv").read_text() == f"before\n{cli(*COMBINE).out * 2}after\n"


@needs_descriptors
def test_a_destination_that_cannot_take_the_rows_is_refused_first(cli, monkeypatch):
    monkeypatch.delattr("deapclust.cli.common.read_table")
    with Path("labels.csv").open("a") as an_input, Path("features.csv").open() as read_only:
        assert "is an input" in cli(*COMBINE, "--out", f"/dev/fd/{an_input.fileno()}").err
        assert "cannot be written" in cli(*COMBINE, "--out", f"/dev/fd/{read_only.fileno()}").err
    for name in ("/dev/fd/987", "x" * 300):
        assert "cannot be written" in cli(*COMBINE, "--out", name).err


@pytest.mark.parametrize(
    "step",
    ["reports.consensus_page.consensus_page", "cli.consensus_output.summarise_consensus"],
)
def test_a_later_failure_loses_no_labels(cli, monkeypatch, step):
    def fail(*_):
        raise MemoryError

    expected = cli(*COMBINE).out
    monkeypatch.setattr(f"deapclust.{step}", fail)
    done = cli(*COMBINE, "--out", "out.csv", "--report", "report.html")
    assert (done.status, Path("out.csv").read_text()) == (2, expected)
    assert "the labels were written to out.csv, but" in done.err


@pytest.fixture
def full_disk_for(monkeypatch):
    """Have the files of these names fail when they are written, after every early check."""
    names, replace = set(), Path.replace

    def replace_or_fail(draft, target):
        if target.name in names:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    return names.update


OUTPUTS = {
    "cluster features.csv -k 2-3": (
        "--out out.csv --markers markers.csv --report page.html --save model.npz --all-k ks.csv"
    ),
    "tune labels.csv --task combine -k 3 --trials 2 --seeds 2": "--out best.json --plot plot.svg",
}


@pytest.mark.parametrize("command", OUTPUTS)
@pytest.mark.parametrize("failing", [slice(None), slice(0, None, 2), slice(1, None, 2)], ids=str)
def test_each_failed_output_is_named_and_the_others_are_written(
    cli, full_disk_for, command, failing
):
    options = OUTPUTS[command].split()
    files = options[1::2]
    full_disk_for(files[failing])
    done = cli(*command.split(), *options)
    assert done.status == 2
    assert re.findall(r"(\S+) cannot be written: No space", done.err) == files[failing]
    assert [name for name in files if not Path(name).exists()] == files[failing]
    assert ("the labels were written" in done.err) == Path("out.csv").exists()


@pytest.mark.usefixtures("blank_figures")
def test_a_study_names_each_file_that_failed_and_writes_the_others(full_disk_for):
    full_disk_for(["runs.csv", "traces.csv"])
    study = {"datasets": ["sklearn:iris"], "algorithms": ["lwea"], "k": [3], "runs": 1}
    with pytest.raises(InputError, match=r"runs.csv cannot be .*\n.*traces.csv cannot be"):
        run_study(study, "out", n_jobs=1)
    assert Path("out/report.html").exists()


def test_a_closed_pipe_does_not_cost_the_report():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "deapclust", *map(str, COMBINE), "--report", "report.html"]
    assert subprocess.run(command, stdout=writing).returncode == 141
    os.close(writing)
    assert Path("report.html").exists()


def test_sparse_features_are_clustered_and_reported(cli, given):
    given(Table(csr_array(FEATURES), has_names=False))
    for command in (["cluster", "--report", "report.html"], ["kmeans"]):
        assert same_partition(cli(*command, "features.csv", "-k", 3).table["cluster"], TRUTH)
    assert "fall into 3 clusters" in Path("report.html").read_text()


def test_kmeans_refuses_a_sparse_matrix_too_large_to_fill_in(cli, given):
    given(Table(csr_array((np.ones(2), ([0, 1], [0, 1])), (20_000, 20_000)), has_names=False))
    assert "k-means needs dense features" in cli("kmeans", "features.csv", "-k", 2).err


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.delattr("deapclust.generation.members._fit_named")


@pytest.mark.usefixtures("no_fitting")
@pytest.mark.parametrize("command", ["cluster", "tune"])
def test_too_many_clusters_are_refused_before_any_base_partition(cli, command):
    pd.DataFrame(LONG, columns=["x", "y"]).to_csv("long.csv", index=False)
    done = cli(command, "long.csv", "-k", 5000)
    assert done.status == 2
    assert "base clusters times k" in done.err


@pytest.mark.usefixtures("no_fitting")
@pytest.mark.parametrize(
    ("base", "k", "cause"),
    [
        ("default", 1500, "'mixture'"),
        ("published", 4000, "'em'"),
        (["hierarchical"], 8000, "'hierarchical'"),
        (Recipe(["kmeans"], repeats=300), 1000, "300,000 base clusters"),
    ],
)
def test_each_recipe_has_its_own_limit(base, k, cause):
    with pytest.raises(InputError, match=cause):
        EnsembleClustering(k, base=base).fit(LONG)


@pytest.mark.usefixtures("no_fitting")
def test_the_largest_of_several_ks_is_checked_first():
    pd.DataFrame(LONG, columns=["x", "y"]).to_csv("long.csv", index=False)
    ks = [3, 5000]
    for start in (
        lambda: EnsembleClustering(ks).fit(LONG),
        lambda: tune(LONG, ks),
        lambda: run_study({"datasets": ["long.csv"], "algorithms": ["ga"], "k": ks}, "out"),
        lambda: consensus(np.tile(np.arange(30_000)[:, None] // 3, 5), [3, 9000]),
    ):
        with pytest.raises(InputError, match="base clusters times"):
            start()


@pytest.mark.usefixtures("no_fitting")
def test_tables_of_all_rows_are_refused_before_the_first_population(monkeypatch):
    monkeypatch.delattr("deapclust.search.method.Method.run")
    monkeypatch.setattr("deapclust._base.limits.MAX_TABLE_CELLS", 80_000)
    for model in (
        EvolutionaryKMeans(3, algorithm="mptaco"),
        EnsembleClustering(3, algorithm="aco", operators="published"),
        EnsembleClustering(3, objective="davies_bouldin"),
    ):
        with pytest.raises(InputError, match="30,000 rows times 3 clusters"):
            model.fit(LONG)


def test_the_k_that_is_advised_is_the_largest_allowed():
    check_base_partitions(LONG, 1333, RECIPES["default"])
    with pytest.raises(InputError, match="at most 1,333"):
        check_base_partitions(LONG, 1334, RECIPES["default"])


def test_pairs_of_clusters_are_limited():
    with pytest.raises(InputError, match="limit of 14,142"):
        EvolutionaryKMeans(20_000).fit(LONG)
    with pytest.raises(InputError, match="limit of 14,142"):
        consensus(np.random.default_rng(0).integers(50, size=(30_000, 3)), 15_000, objective="ari")


def test_the_population_is_limited():
    labels, params = np.random.default_rng(0).integers(50, size=(30_000, 3)), {"population": 10**5}
    with pytest.raises(InputError, match="smaller population"):
        consensus(labels, 3, operators="published", params=params)
    with pytest.raises(InputError, match="smaller population"):
        EvolutionaryKMeans(3, params=params).fit(LONG)


@pytest.mark.parametrize(
    "method",
    [
        {"algorithm": "aco"},
        {"algorithm": "mptaco"},
        {"algorithm": "grasp", "operators": "published"},
        {"objective": "davies_bouldin"},
    ],
)
def test_tables_of_rows_by_clusters_are_limited(monkeypatch, method):
    labels, truth = planted(n=600, members=8, noise=0.5)
    monkeypatch.setattr("deapclust._base.limits.MAX_TABLE_CELLS", 200)
    assert consensus(labels, 3).n_clusters == 3
    with pytest.raises(InputError, match="rows times 3 clusters"):
        consensus(labels, 3, X=features_for(truth), **method)
