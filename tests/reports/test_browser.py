"""The report in a real browser."""

import re
import shlex
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from deapclust.cli.main import main
from tests.browser import BROWSER, new_page, wait_for_charts

pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome on PATH")

HOSTILE = [
    "</script><img src=x onerror=alert(1)>",
    "$$x^2$$ $x$ @{x} @name %{x}",
    "=1+1 \"a\", 'b'",
    "收入 الدخل 😀",
]
# Where a point of a chart's data is on the screen.
ON_SCREEN = """([box, x, y]) => {
  const view = [...Bokeh.index].find((view) => box.contains(view.el));
  const { left, top } = view.canvas_view.el.getBoundingClientRect();
  return [left + view.frame.x_scale.compute(x), top + view.frame.y_scale.compute(y)];
}"""
SHOWN_DOTS = """(box) => {
  const plot = [...Bokeh.index].find((view) => box.contains(view.el)).model;
  const shown = plot.renderers.filter((one) => one.visible && one.glyph.type === "Scatter");
  const { data } = shown[0].data_source;
  const cluster = [...data[shown[0].glyph.fill_color.field]];
  return [shown.length, { x: [...data.x], y: [...data.y], name: data.name, cluster }];
}"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [16, 12, 8])
    table = pd.DataFrame(rng.normal(size=(36, 4)) + 9 * np.eye(4)[groups], columns=HOSTILE)
    table["id"] = [f"{HOSTILE[row % 4]} {row}" for row in range(36)]
    table["@x <b>"] = np.array(HOSTILE)[groups]
    table["$t$ <i>"], table["died"] = rng.exponential(9, 36), rng.integers(2, size=36)
    folder = tmp_path_factory.mktemp("report")
    table.to_csv(folder / "my <data>.csv", index=False)
    words = ["cluster", "my <data>.csv", "-k", "2-4", "--describe", "@x <b>", "--quiet"]
    words += ["--survival", "$t$ <i>,died"]
    words += ["--out", "labels.csv", "--all-k", "all.csv", "--report", "report.html"]
    with chdir(folder):
        assert main(words) == 0
    every_k = pd.read_csv(folder / "all.csv").iloc[:, 1:].set_axis([2, 3, 4], axis=1)
    return SimpleNamespace(
        address=(folder / "report.html").as_uri(),
        words=words,
        labels=every_k.set_index(table["id"]),
    )


@pytest.fixture(scope="module")
def opened(report):
    with new_page(1100) as page:
        faults = []
        page.on("request", lambda request: faults.append(request.url))
        page.on("console", lambda line: line.type != "log" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.goto(report.address)
        yield page, faults


@pytest.fixture
def page(opened, report):
    """Every test also shows that nothing was fetched, and that the console holds no error."""
    page, faults = opened
    page.get_by_role("button", name="3 · chosen").click()
    wait_for_charts(page)
    yield page
    assert [one for one in faults if not str(one).startswith(("data:", report.address))] == []


def shown_dots(page):
    n_layers, dots = page.locator(".map").evaluate(SHOWN_DOTS)
    assert n_layers == 1
    return pd.DataFrame(dots).set_index("name")


def tip_at(page, chart, x, y, point=None):
    chart.scroll_into_view_if_needed()
    (point or page.mouse.move)(*page.evaluate(ON_SCREEN, [chart.element_handle(), x, y]))
    return expect(page.locator(".bk-tooltip-content:visible").first)


def downloaded(page, box):
    with page.expect_download() as download:
        box.locator(".download").click()
    path = Path(download.value.path())
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    return pd.read_csv(path)


def test_it_leads_with_the_answer_and_users_text_stays_text(page, report):
    assert page.inner_text("h1") == "Clusters in my <data>.csv"
    assert "fall into 3 clusters" in page.locator("p").first.inner_text()
    assert set(HOSTILE[:3]) < set(page.locator(".names:visible div").all_inner_texts())
    assert shlex.split(page.inner_text("pre"), comments=True)[1:] == report.words
    dots = shown_dots(page)
    for name in report.labels.index[:4]:
        x, y = dots.loc[name, ["x", "y"]].tolist()
        tip_at(page, page.locator(".map"), x, y).to_contain_text(name)
    tip = tip_at(page, page.locator(".heatmap:visible .chart"), 20.5, 1)
    tip.to_contain_text(f"cluster 1 @x <b>: {HOSTILE[1]}")


def test_the_switch_changes_all_that_depends_on_k(page, report):
    for k in (4, 2, 3):
        page.click(f"nav button[value='{k}']")
        wait_for_charts(page)
        labels = report.labels[k]
        assert f"into {k} clusters" in page.locator(".lead:visible").inner_text()
        assert page.locator(".card:visible").count() == k
        assert page.locator(".heatmap:visible canvas").count() > 0
        followed = page.locator(".survival:visible + .table td:nth-child(2)").all_inner_texts()
        assert list(map(int, followed)) == labels.value_counts().sort_index().tolist()
        assert shown_dots(page)["cluster"].to_dict() == labels.to_dict()
        lines = page.locator("#samples tbody tr").all_inner_texts()
        listed = {name: int(cluster) for name, cluster, *_ in (one.split("\t") for one in lines)}
        assert listed == labels.to_dict()


def test_tables_sort_search_and_download(page, report):
    clusters = page.locator("h3:text-is('Clusters') + .table:visible")
    for expected in (["8", "12", "16"], ["16", "12", "8"]):
        clusters.get_by_role("button", name="samples").click()
        assert clusters.locator("td:nth-child(2)").all_inner_texts() == expected
    assert downloaded(page, clusters)["share"].tolist() == pytest.approx([16 / 36, 1 / 3, 8 / 36])

    page.fill("#samples input", "收入")
    assert page.locator("#samples tbody tr").count() == 9
    page.fill("#samples input", "")
    samples = downloaded(page, page.locator("#samples"))
    escaped = [f"'{name}" if name.startswith("=") else name for name in report.labels.index]
    assert samples["sample"].tolist() == escaped
    labels = samples[["cluster at k = 2", "cluster", "cluster at k = 4"]]
    assert labels.to_numpy().tolist() == report.labels.to_numpy().tolist()


def test_a_downloads_plain_cluster_is_the_one_on_show(page, report):
    page.click("nav button[value='4']")
    samples = downloaded(page, page.locator("#samples"))
    assert samples["cluster"].tolist() == report.labels[4].tolist()
    assert samples["cluster at k = 3"].tolist() == report.labels[3].tolist()
    assert "confidence at k = 3" in samples


def test_a_tip_closes_at_a_tap_elsewhere_a_scroll_or_a_switch(page):
    page.mouse.move(0, 0)
    page.set_viewport_size({"width": 390, "height": 700})
    touch, tips = page.context.new_cdp_session(page), page.locator(".bk-tooltip-content:visible")
    swipe = {"x": 200, "y": 400, "yDistance": -80, "gestureSourceType": "touch"}
    ways = [
        lambda: page.touchscreen.tap(5, 300),
        lambda: touch.send("Input.synthesizeScrollGesture", swipe),
        lambda: page.tap("nav button[value='2']"),
    ]
    for close in ways:
        x, y = shown_dots(page).iloc[0][["x", "y"]].tolist()
        tip_at(page, page.locator(".map"), x, y, page.touchscreen.tap).to_contain_text("cluster")
        close()
        expect(tips).to_have_count(0)
    heatmap = page.locator(".heatmap:visible .chart")
    for x, cluster in ((1.5, 0), (34.5, "[12]")):
        tip = tip_at(page, heatmap, x, 1, page.touchscreen.tap)
        tip.to_contain_text(re.compile(f"cluster {cluster}"))
    page.tap("nav button[value='3']")
    expect(tips).to_have_count(0)


def test_a_phone_shows_names_and_figures_whole(page):
    page.set_viewport_size({"width": 390, "height": 700})
    for part in page.locator(".names:visible div, .stacked .scroll:visible").all():
        assert part.evaluate("(one) => one.scrollWidth <= one.clientWidth")
    heights = {
        round(one.bounding_box()["height"]) for one in page.locator(".heatmap:visible > *").all()
    }
    assert len(heights) == 1


def test_it_fits_a_phone(page):
    page.mouse.move(0, 0)
    page.set_viewport_size({"width": 340, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    page.locator(".matrix.drawn").wait_for()
    page.wait_for_function("() => document.documentElement.scrollWidth <= 340", timeout=5000)
    assert page.evaluate("[...document.images].map((one) => one.naturalWidth > 0)") == [True] * 6
    heatmap = page.locator(".heatmap:visible .chart")
    tip_at(page, heatmap, 32.5, 1, page.touchscreen.tap).to_contain_text("cluster 2")
