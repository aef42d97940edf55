"""Raw tables, and small changes to a table that must not change its clusters."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import zscore
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

import deapclust as dc
from deapclust.tables.table import feature_table
from deapclust.views.view import Coding, make_view

GROUP = np.arange(150) % 3


def blobs(rng, n_columns=4):
    centres = 6 * np.eye(3)[:, np.arange(n_columns) % 3]
    return 20 + centres[GROUP] + rng.normal(size=(150, n_columns))


def unlike_units(rng):
    return blobs(rng) * [1, 100, 0.01, 10]


def money(rng):
    return np.exp(blobs(rng) / 2 - 8)


def wide(rng):
    return blobs(rng, 80)


def counts(rng, n_columns=120, mean=20):
    rates = rng.lognormal(0, 1, n_columns) * rng.lognormal(0, 0.6, (3, n_columns))
    return rng.poisson(mean * rates[GROUP] * rng.lognormal(0, 1, (150, 1))).astype(float)


def with_cell(value_for):
    def change(X, rng):
        column = rng.integers(X.shape[1])
        X[rng.integers(len(X)), column] = value_for(X[:, column])
        return X

    return change


def with_codes(X, rng):
    return np.where(rng.random(X.shape) < 0.02, -999, X)


def in_another_unit(X, rng):
    return X * 1000


def with_faint_column(X, rng):
    noise = rng.random(len(X)) * (rng.random(len(X)) > 0.15)
    return np.column_stack([X, noise * np.ptp(X, axis=0).min() / 20])


def with_repeated_column(X, rng):
    return np.column_stack([X, X[:, rng.integers(X.shape[1])]])


def with_names(X, rng):
    return pd.DataFrame(X).add_prefix("count ").rename(columns={"count 0": "total"})


CHANGES = {
    "typo": with_cell(lambda column: 100 * column.max()),
    "one code": with_cell(lambda _: -999),
    "minus one": with_cell(lambda _: -1),
    "codes": with_codes,
    "unit": in_another_unit,
    "faint": with_faint_column,
    "repeated": with_repeated_column,
    "renamed": with_names,
}


def fitted(X, k=3, **options):
    return dc.EnsembleClustering(k, random_state=0, **options).fit(X)


def ari(model, truth=GROUP):
    return adjusted_rand_score(truth, model.labels_)


def said(model):
    return " ".join(model.result_.notes)


def features(X, scale="auto"):
    return make_view(feature_table(X), Coding(scale)).features


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("make", [blobs, unlike_units, money, wide, counts])
def test_a_small_change_leaves_the_clusters(make, change, rng):
    assert ari(fitted(CHANGES[change](make(rng), rng))) > 0.9


def test_stray_cells_are_named_and_are_gaps_to_a_saved_model(rng, tmp_path):
    table = pd.DataFrame(blobs(rng), columns=list("abcd"))
    table.loc[3, "b"], table.loc[:9, "d"] = 2500, -999
    model = fitted(table)
    assert "Took -999 as a code for missing, in 10 cells of 'd'." in said(model)
    assert "1 value far from all others, such as 2500 in 'b'." in said(model)
    model.save(tmp_path / "m.model")
    new = pd.DataFrame(blobs(rng), columns=list("abcd")).assign(d=-999)
    assert adjusted_rand_score(GROUP, dc.load(tmp_path / "m.model").predict(new)) > 0.95


@pytest.mark.parametrize("n_questions", [5, 60])
@pytest.mark.parametrize("codes", [[9], [99], [98, 99], [-1], [-9]])
def test_a_code_on_a_scale_is_a_gap(codes, n_questions, rng):
    answers = rng.integers(1, 6, (150, n_questions)).astype(float)
    is_gap = rng.random(answers.shape) < 0.05
    coded = np.where(is_gap, rng.choice(codes, answers.shape), answers)
    assert features(coded) == pytest.approx(features(np.where(is_gap, np.nan, answers)))


@pytest.mark.parametrize("values", [[-1, 0, 1], [-1, 1], [0.5, 99], range(10), range(60, 100)])
def test_a_value_among_its_neighbours_is_no_code(values, rng):
    assert "missing" not in said(fitted(rng.choice(values, (150, 3)), 2))


def test_the_scale_minmax_keeps_every_value(rng):
    X = blobs(rng)
    X[0, 0] = -999
    assert features(X, "minmax")[1:, 0].min() > 0.98


def test_a_row_that_is_far_in_every_column_is_a_cluster(rng):
    X = blobs(rng)
    X[0] += 500
    assert np.count_nonzero((labels := fitted(X, 4).labels_) == labels[0]) == 1


def test_a_faint_column_leaves_the_rings(rng):
    points, ring = make_circles(400, noise=0.04, factor=0.4, random_state=0)
    assert ari(fitted(with_faint_column(points, rng), 2), ring) == 1


def test_a_narrow_column_that_holds_the_groups_counts(rng):
    X = rng.normal(size=(150, 3)) * [100, 100, 0.01]
    X[:, 2] += 0.2 * GROUP
    assert ari(fitted(X)) > 0.9


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(("n_columns", "mean"), [(40, 100), (120, 20), (400, 0.5)])
def test_counts_are_not_clustered_by_their_depth(n_columns, mean, form, rng):
    model = fitted(form(counts(rng, n_columns, mean)))
    assert ari(model) > 0.9
    assert "follow the rows' totals" not in said(model)


def test_common_flags_are_not_drowned_by_rare_ones(rng):
    flags = np.hstack([np.eye(3)[GROUP], rng.random((150, 60)) < 0.03])
    assert ari(fitted(flags)) > 0.9


def test_clusters_that_follow_the_totals_are_said_to(rng):
    few = counts(rng, 8, 100)
    assert "follow the rows' totals. The scale 'counts'" in said(fitted(few, scale="none"))
    assert ari(fitted(few, scale="counts")) > 0.9
    deep = counts(rng, mean=2) * 100 ** GROUP[:, None]
    assert "although those were made equal" in said(fitted(deep, scale="counts"))


def test_long_tails_around_zero_get_arcsinh(rng):
    is_bright = np.eye(3)[GROUP]
    model = fitted(is_bright * rng.lognormal(8.5, 0.8, (150, 3)) + rng.normal(0, 80, (150, 3)))
    assert ari(model) == 1
    assert "Took arcsinh" in said(model)


@pytest.mark.parametrize("centre", [0, 10])
@pytest.mark.parametrize(("n_far", "distance"), [(1, 30), (30, 30), (20, 10)])
def test_a_small_far_group_is_no_long_tail(centre, n_far, distance, rng):
    X = rng.normal(centre, 1, (1400, 8))
    X[:n_far] += distance
    assert features(X) == pytest.approx(X)


def test_the_scale_rows_is_scipys_zscore(rng):
    curves = rng.normal(size=(20, 8)) * rng.lognormal(size=(20, 1))
    assert features(curves, "rows") == pytest.approx(zscore(curves, axis=1))
    assert features(np.vstack([curves, np.full(8, 0.1)]), "rows")[-1].tolist() == [0] * 8


@pytest.mark.parametrize("scale", ["counts", "rows"])
def test_a_saved_model_scales_new_rows_alike(scale, rng, tmp_path):
    X = counts(rng)
    model = fitted(X[:90], scale=scale)
    model.save(tmp_path / "m.model")
    labels = [*model.labels_, *dc.load(tmp_path / "m.model").assign(X[90:])["cluster"]]
    assert adjusted_rand_score(GROUP, labels) > 0.9


def test_the_scales_refuse_what_they_cannot_take(rng):
    with pytest.raises(dc.InputError, match="'counts' takes no negative value"):
        fitted(rng.normal(size=(50, 4)), scale="counts")
    with pytest.raises(dc.InputError, match="would fill a sparse matrix"):
        fitted(csr_array(counts(rng)), scale="rows")
