"""The matplotlib plots of a consensus."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

from deapclust import consensus
from deapclust.reports import consensus as plots
from deapclust.reports.consensus_page import consensus_page
from deapclust.reports.figures import new_figure
from tests.helpers import planted

LABELS, TRUTH = planted(n=90)
HOSTILE = "<img src=x onerror=alert(1)>$\\frac$"


def test_the_heatmap_is_the_co_association_and_plots_take_axes():
    result = consensus(LABELS, range(2, 5), objective="ari")
    rows = plots.shown_rows(result, 400)
    ax = new_figure()[1][0]
    assert plots.plot_heatmap(result, ax=ax) is ax
    assert np.asarray(ax.images[0].get_array()) == pytest.approx(
        (LABELS[rows, None] == LABELS[rows]).mean(axis=2)
    )


def test_the_cdf_counts_tied_pairs():
    result = consensus(np.column_stack([TRUTH] * 3), 3)
    x, y = plots.plot_cdf(result, new_figure()[1][0]).lines[0].get_data()
    assert y[x == 0].max() == pytest.approx(2 / 3, abs=0.02)


def test_profiles_show_each_clusters_distance_from_the_mean(rng):
    result = consensus(TRUTH, 3)
    size, kind = 5.0 * (result.labels == 0), np.where(result.labels == 1, "odd", "even")
    data = pd.DataFrame({"noise": rng.normal(size=90), "size": size, "kind": kind})
    ax = plots.plot_profiles(result, data, new_figure()[1][0])
    assert [text.get_text() for text in ax.get_yticklabels()][:2] == ["size", "kind: odd"]
    expected = (np.array([5, 0, 0]) - size.mean()) / size.std(ddof=1)
    assert np.asarray(ax.images[0].get_array())[0] == pytest.approx(expected)


def test_one_cluster_has_no_profile(rng):
    ax = plots.plot_profiles(consensus(LABELS, 1), rng.normal(size=(90, 2)), new_figure()[1][0])
    assert ax.get_title() == "no column sets a cluster apart"


def test_a_tiny_cluster_does_not_crowd_the_others_out_of_the_profiles(rng):
    groups = np.repeat([0, 1, 2], [40, 30, 1])
    genes = rng.normal(size=(71, 300)) + np.diag([2, 2, 30])[groups].repeat(100, axis=1)
    result = consensus(np.column_stack([groups] * 3), 3)
    ax = plots.plot_profiles(result, genes, new_figure()[1][0])
    owners = [int(text.get_text().removeprefix("column ")) // 100 for text in ax.get_yticklabels()]
    assert len(owners) == 20
    assert owners.count(2) <= 7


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
    assert f'Cluster <bdi dir="ltr">{cat}</bdi>' in page
    assert f'<td dir="auto">{cat}</td>' in page
    heatmap, scatter, profiles = new_figure(3)[1]
    for texts in (
        plots.plot_heatmap(result, heatmap).get_yticklabels(),
        plots.plot_map(result, ax=scatter).texts,
        plots.plot_profiles(result, votes, profiles).get_xticklabels(),
    ):
        assert cat in [text.get_text() for text in texts]
