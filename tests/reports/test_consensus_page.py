import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from sklearn.metrics import silhouette_score

from deapclust import consensus
from deapclust.assessment.markers import profile
from deapclust.reports import consensus as plots
from deapclust.reports.consensus_page import consensus_page
from deapclust.reports.figures import new_figure
from tests.helpers import features_for, planted

LABELS, TRUTH = planted(n=90)
HOSTILE = "<img src=x onerror=alert(1)>$\\frac$"
BROWSER = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)


@pytest.fixture
def report(cli):
    frame = pd.DataFrame(features_for(TRUTH, spread=0.3), columns=["a", HOSTILE, "c"])
    frame.assign(id=[f"<b>{row}" for row in range(90)]).to_csv("my data.csv", index=False)
    done = cli("cluster", "my data.csv", "-k", "2-4", "--report", "report.html")
    assert done.status == 0, done.err
    return done


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome on PATH")
def test_in_a_browser(report, cli):
    address, requests = Path("report.html").resolve().as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page(
            viewport={"width": 400, "height": 800}
        )
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert "fall into 3 clusters" in page.locator("p").first.inner_text()
        assert (
            page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        page.get_by_text("The least certain samples").click()
        assert HOSTILE in page.inner_text("body")
        assert "<b>" in page.inner_text("body")
        command = page.inner_text("pre")
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert cli(*shlex.split(command, comments=True)[1:]).out == report.out


def test_users_text_stays_text(report):
    html = Path("report.html").read_text(encoding="utf-8")
    assert "<img src=x" not in html
    assert "&lt;img src=x" in html


@pytest.mark.parametrize("k", [1, 3, "auto"])
def test_combine_reports_even_without_structure(cli, k, rng):
    pd.DataFrame(rng.integers(-1, 3, size=(60, 3)), columns=list("abc")).to_csv(
        "t.csv", index=False
    )
    assert cli("combine", "t.csv", "-k", k, "--report", "r.html").status == 0
    assert "no more than chance" in Path("r.html").read_text(encoding="utf-8")


def test_the_heatmap_is_the_co_association_and_plots_take_axes():
    result = consensus(LABELS, range(2, 5), objective="ari")
    rows = plots.shown_rows(result, 400)
    ax = new_figure()[1][0]
    assert plots.plot_heatmap(result, ax=ax) is ax
    assert np.asarray(ax.images[0].get_array()) == pytest.approx(
        (LABELS[rows, None] == LABELS[rows]).mean(axis=2)
    )
    assert "To reproduce" not in consensus_page(result)


def test_profiles_name_what_sets_a_cluster_apart(rng):
    result = consensus(TRUTH, 3)
    data = pd.DataFrame(
        {
            "noise": rng.normal(size=90),
            "size": 5.0 * (result.labels == 0),
            "kind": np.where(result.labels == 1, "odd", "even"),
        }
    )
    found = profile(result, data)
    assert [found.strongest(0, 1), found.strongest(1, 1)] == [["size"], ["kind = odd"]]
    page = consensus_page(result, data)
    assert "size: 5 against 0" in page
    assert "kind = odd: 100% against 0%" in page


def sparse_votes(n_raters, shared):
    """300 rows of three classes, with six votes each."""
    rng = np.random.default_rng(0)
    votes = np.full((300, n_raters), None, object)
    for row in range(300):
        for rater in rng.choice(n_raters, 6, replace=False):
            label = ["cat", "dog", HOSTILE][row % 3 if rng.random() < 0.85 else rng.integers(3)]
            votes[row, rater] = label if shared else f"{label} {rater}"
    return pd.DataFrame(votes)


@pytest.mark.parametrize(("n_raters", "shared"), [(60, False), (60, True), (400, True)])
def test_the_heatmap_and_the_map_show_the_clusters_in_sparse_votes(n_raters, shared):
    result = consensus(sparse_votes(n_raters, shared), 3)
    assert (result.cluster_names is not None) == shared
    heatmap, scatter = new_figure(2)[1]
    shares = plots.plot_heatmap(result, heatmap).images[0].get_array()
    labels = result.labels[plots.shown_rows(result, 400)]
    inside = labels[:, None] == labels
    assert shares.count() > 0.95 * shares.size
    assert shares[inside].mean() > 0.7
    assert shares[~inside].mean() < 0.2
    points = plots.plot_map(result, ax=scatter).collections[0]
    colours = np.unique(points.get_facecolors()[:, :3], axis=0, return_inverse=True)[1]
    assert silhouette_score(points.get_offsets(), colours) > 0.5


def test_shared_labels_stand_beside_the_clusters_numbers():
    votes = sparse_votes(60, shared=True)
    result = consensus(votes, 3)
    cat = f"{result.cluster_names.index('cat')} (cat)"
    page = consensus_page(result, votes)
    assert "<img src=x" not in page
    assert [cat in table for table in page.split("<table>")[1:4]] == [True] * 3
    heatmap, scatter, profiles = new_figure(3)[1]
    for texts in (
        plots.plot_heatmap(result, heatmap).get_yticklabels(),
        plots.plot_map(result, ax=scatter).texts,
        plots.plot_profiles(result, votes, profiles).get_xticklabels(),
    ):
        assert cat in [text.get_text() for text in texts]


def test_a_report_does_not_import_the_studies_statistics(tmp_path):
    script = (
        "import sys; from deapclust.cli.main import main\n"
        "assert main(['cluster', 'sklearn:iris', '-k', '3', '--report', 'r.html']) == 0\n"
        "assert not {'scikit_posthocs', 'seaborn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
