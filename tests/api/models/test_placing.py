import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.sparse import csr_array
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs, make_circles

import deapclust as dc
from deapclust.api.road import cluster_table
from deapclust.assessment.markers import find_markers
from deapclust.models.fingerprints import UNKNOWN, fit_fingerprints
from tests.api.models.cases import customers
from tests.helpers import same_partition

pytestmark = pytest.mark.filterwarnings("error::deapclust.StrangeRowsWarning")
FRAME, SEGMENT = customers()
NEW, NEW_SEGMENT = customers(90, seed=1)


@pytest.fixture(scope="module")
def model():
    return dc.EnsembleClustering(3).fit(FRAME)


def quick(k, **options):
    return dc.EnsembleClustering(k, base="published", **options)


def noise(kind, rng):
    """Without clusters, many rows lie near a border."""
    values = rng.normal(size=(150, 70 if kind in ("wide", "sparse") else 5))
    if kind == "gaps":
        values[rng.random(values.shape) < 0.2] = np.nan
    if kind == "words":
        return pd.DataFrame(np.array(list("abc"))[rng.integers(3, size=(150, 6))]).add_prefix("w")
    if kind == "sparse":
        return csr_array(values * (values > 1))
    changed = {"single": values.astype(np.float32), "far": values + 1e9}.get(kind, values)
    return pd.DataFrame(changed).add_prefix("x")


@pytest.mark.filterwarnings("ignore:.*no value at all")
@pytest.mark.parametrize("scale", ["auto", "rank"])
@pytest.mark.parametrize("kind", ["narrow", "wide", "sparse", "gaps", "words", "single", "far"])
def test_training_rows_get_their_own_labels_whatever_those_are(
    kind, scale, rng, tmp_path, monkeypatch
):
    X = noise(kind, rng)

    def with_some_moved(*arguments):
        found = cluster_table(*arguments)
        labels = found.result.labels.copy()
        if kind != "words":  # their rows repeat
            labels[::7] = (labels[::7] + 1) % 4
        return replace(found, result=replace(found.result, labels=labels))

    monkeypatch.setattr("deapclust.api.estimators.cluster_table", with_some_moved)
    monkeypatch.setattr(dc.ConsensusResult, "confidence", np.ones(150))
    fitted = quick(4, scale=scale).fit(X)
    fitted.save(tmp_path / "model")
    rows = rng.permutation(150)[:100]
    part = X[rows] if kind == "sparse" else X.iloc[rows, ::-1]
    for one in (fitted, dc.load(tmp_path / "model")):
        assert np.array_equal(one.predict(part), fitted.labels_[rows])
        assert np.array_equal(one.predict_proba(X).argmax(axis=1), fitted.labels_)
        assert one.predict(part[:1]) == fitted.labels_[rows[0]]
    if kind != "sparse":
        exact = "round_trip" if kind == "far" else None
        again = pd.read_csv(io.StringIO(X.to_csv()), float_precision=exact)
        assert np.array_equal(fitted.predict(again), fitted.labels_)


@given(st.integers(0, 10**6))
def test_fingerprints_mend_the_needed_rows_and_spoil_no_other(seed):
    rng = np.random.default_rng(seed)
    values = 1 + np.unique(rng.integers(-40, 40, size=(30, 1)), axis=0) * 1e-8
    labels, needed = rng.integers(-1, 3, size=len(values)), rng.random(len(values)) < 0.3
    found = fit_fingerprints(values, labels, needed, b"salt").look_up(values)
    assert ((found == labels) | ((found == UNKNOWN) & ~needed)).all()


def test_a_row_in_no_cluster_stays_in_none():
    X = np.vstack([make_blobs(60, centers=[[0, 0], [20, 0]], random_state=0)[0], [[80, 80]]])
    found = dc.EnsembleClustering(2, base=[DBSCAN(eps=3)]).fit(X).assign(X)
    assert found.iloc[-1].tolist() == [-1, 0]


def test_new_rows_join_their_segment_with_confidence_on_the_same_scale(model):
    found = model.assign(NEW.set_index("customer_id"))
    assert same_partition([*model.labels_, *found["cluster"]], [*SEGMENT, *NEW_SEGMENT])
    assert found.index.equals(pd.Index(NEW["customer_id"]))
    assert found["confidence"].mean() == pytest.approx(model.confidence_.mean(), abs=0.03)


def test_curved_clusters_take_new_rows_and_the_space_between_does_not():
    X, ring = make_circles(600, noise=0.03, factor=0.4, random_state=0)
    fitted = dc.EnsembleClustering(2).fit(X)
    new, new_ring = make_circles(2000, noise=0.03, factor=0.4, random_state=1)
    with pytest.warns(dc.StrangeRowsWarning, match="far from every cluster"):
        found = fitted.assign(np.vstack([new, [[0, 0], [0.7, 0]]]))
    assert same_partition([*fitted.labels_, *found["cluster"][:-2]], [*ring, *new_ring])
    assert found["confidence"][-2:].tolist() == [0, 0]
    assert (found["confidence"] == 0).mean() < 0.01


def test_curved_clusters_take_new_rows_among_many_columns(rng):
    X, ring = make_circles(400, noise=0.03, factor=0.3, random_state=0)
    X = X @ rng.normal(size=(2, 80)) + rng.normal(0, 0.02, (400, 80))
    fitted = dc.EnsembleClustering(2).fit(X[:200])
    assert same_partition([*fitted.labels_, *fitted.predict(X[200:])], ring)


def test_close_clusters_are_told_apart_beside_a_very_far_one():
    X, truth = make_blobs(300, centers=[[0, 0], [15, 0], [0, 1e5]], random_state=0)
    fitted = quick(3, scale="none").fit(X[:200])
    assert same_partition([*fitted.labels_, *fitted.predict(X[200:])], truth)


def test_columns_are_matched_by_name(model):
    shuffled = NEW.iloc[:, ::-1].drop(columns="customer_id").assign(note="x")
    assert model.assign(shuffled).equals(model.assign(NEW))
    assert model.assign(NEW.rename(columns=str.upper)).equals(model.assign(NEW))
    assert model.assign(NEW.astype(str).astype("category")).equals(model.assign(NEW))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (NEW.drop(columns="spend"), "1 column that the data lack: 'spend'"),
        (pd.concat([NEW, NEW["age"]], axis=1), "several columns are named 'age'"),
        (NEW.assign(age="old"), "'age' held numbers when fitted, and now holds words"),
        (NEW.assign(joined=2020), "'joined' held dates when fitted, and now holds numbers"),
        (NEW.assign(age=np.inf), "column 'age' is infinite"),
    ],
)
def test_columns_that_do_not_fit_are_named(model, rows, message):
    with pytest.raises(dc.InputError, match=message):
        model.predict(rows)


@pytest.mark.parametrize("scale", ["auto", "log", "rank", "minmax"])
@pytest.mark.parametrize("n_others", [0, 80])
def test_money_in_cents_is_noticed_under_any_scale(scale, n_others, rng):
    others = pd.DataFrame(rng.lognormal(0, 0.5, (330, n_others))).add_prefix("x")
    rows = pd.concat([FRAME, NEW], ignore_index=True).drop(columns="joined").join(others)
    fitted, new = quick(3, scale=scale).fit(rows[:240]), rows[240:]
    cents = new.assign(spend=100 * new["spend"])
    for batch in (cents, cents[2:3]):
        with pytest.warns(dc.StrangeRowsWarning, match="out of range in 'spend'"):
            assert fitted.predict_proba(batch) == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"age": 1e300}, "out of range in 'age'"),
        ({"spend": -500}, "out of range in 'spend'"),
        ({"plan": "gold"}, "unknown words in 'plan'"),
        (dict.fromkeys(NEW), "no value at all"),
    ],
)
def test_strange_rows_get_no_confidence_and_leave_the_others_alone(model, change, message):
    rows = pd.concat([NEW[:45].astype(object), NEW[45:].assign(**change).astype(object)])
    with pytest.warns(dc.StrangeRowsWarning, match=f"45 of 90 rows .*{message}"):
        found = model.assign(rows)
    pd.testing.assert_frame_equal(found[:45], model.assign(NEW[:45]))
    assert (found["confidence"][45:] == 0).all()


def test_a_row_of_unknown_words_is_not_taken_for_an_empty_training_row(rng):
    words = noise("words", rng)
    words.iloc[0] = None
    with pytest.warns(dc.StrangeRowsWarning, match="unknown words"):
        quick(2).fit(words).predict(words[1:2] + "z")


def test_an_outlier_in_training_is_known_and_hides_no_other(rng):
    X = make_blobs(200, 3, centers=[[0, 0, 0], [20, 0, 0]], random_state=0)[0]
    X[0, 1] = 15
    fitted = quick(2, scale="none").fit(X)
    assert np.array_equal(fitted.predict(X), fitted.labels_)
    with pytest.warns(dc.StrangeRowsWarning):
        fitted.predict([[0, 12, 0]])


def test_what_the_principal_components_leave_out_counts(rng):
    X = rng.normal(size=(90, 2)) @ rng.normal(size=(2, 400)) + rng.normal(0, 0.1, (90, 400))
    unseen = null_space(X - X.mean(axis=0))[:, 0]
    row = X.mean(axis=0) + 2 * np.linalg.norm(X.std(axis=0)) * unseen
    fitted = quick(2, scale="none").fit(X)
    assert fitted.embed([row]) == pytest.approx(0, abs=1e-3)
    fitted = dc.SavedModel(
        replace(fitted._model, ranges=replace(fitted._model.ranges, limit=np.inf))
    )
    with pytest.warns(dc.StrangeRowsWarning, match="far from every cluster"):
        fitted.predict([row])


def test_markers_follow_the_rows_in_any_order(model):
    expected = find_markers(model.labels_, FRAME)
    pd.testing.assert_frame_equal(model.markers(FRAME), expected)
    shuffled = model.markers(FRAME.sample(frac=1, random_state=0))
    assert shuffled["effect"].tolist() == pytest.approx(expected["effect"].tolist())


def test_records_are_matched_by_their_keys(model):
    records, placed = NEW.iloc[:3, ::-1].to_dict("records"), model.assign(NEW[:3])
    assert model.assign(records).equals(placed)
    assert model.assign(records[0]).equals(placed[:1])


@pytest.mark.parametrize("kind", ["plain", "wide", "sparse", "words"])
def test_changes_after_the_fit_do_not_reach_the_model(kind, rng):
    given = noise(kind, rng)
    given = given.to_numpy(copy=True) if kind == "wide" else given
    X, fitted = given.copy(), quick(3).fit(given)
    labels = fitted.labels_.copy()
    if kind == "sparse":
        given.data[:] = 1
    else:
        given[:] = "a" if kind == "words" else 0.0
    fitted.labels_[:] = 0
    assert (fitted.predict(X) == labels).all()


def test_renaming_in_place_or_relabelling_leaves_the_confidence_of_new_rows(rng):
    X = pd.DataFrame(rng.normal(size=(80, 3)), columns=["a", "b", "c"])
    given = X.set_axis(["a", "b", "c"], axis=1)
    expected, fitted = quick(3).fit(X).assign(X + 0.1), quick(3).fit(given)
    assert len(fitted.confidence_) == 80
    given.columns.to_numpy()[0] = "z"
    fitted.labels_[:] = 0
    assert fitted.assign(X + 0.1).equals(expected)
