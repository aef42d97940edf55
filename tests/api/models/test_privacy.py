"""What someone who is sent a model or a pickle can learn of the training rows."""

import json
import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.model_selection import cross_validate

import deapclust as dc
from tests.api.models.cases import customers, orders, patients
from tests.helpers import same_partition

BLOBS = make_blobs(90, 4, centers=3, random_state=0)[0]
VOTES = np.random.default_rng(0).integers(3, size=(90, 5))


@pytest.fixture
def saved(tmp_path):
    """Gives the members of an estimator's file."""

    def save(fitted):
        fitted.save(tmp_path / "model")
        with np.load(tmp_path / "model") as archive:
            return dict(archive)

    return save


def quick(k, **options):
    return dc.EnsembleClustering(k, **{"base": "published", "scale": "none"} | options)


def count_held(values, stored):
    """How many of the values are anywhere in the bytes, at any alignment."""
    words = [np.frombuffer(stored, "u8", (len(stored) - at) // 8, at) for at in range(8)]
    return np.isin(np.ravel(values).view("u8"), np.concatenate(words)).sum()


def rebuilding_error(offsets, axes, n_known):
    """For each row, what is missed of its other columns, from some and the span of the axes."""
    known, rest = offsets[:, :n_known], offsets[:, n_known:]
    guess = known @ np.linalg.pinv(axes[:, :n_known]) @ axes[:, n_known:]
    return np.sqrt(((guess - rest) ** 2).mean(axis=1))


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_some_genes_of_a_patient_do_not_give_the_rest(form, saved):
    X, new = patients(), patients(30, seed=1)
    fitted = quick(3).fit(form(X))
    file = saved(fitted)
    assert len(file["axes"]) <= 3
    assert rebuilding_error(X - file["centre"], file["axes"], 100).min() > 0.8  # the noise is 1
    assert same_partition([*fitted.labels_, *fitted.predict(form(new))], np.arange(90) % 3)
    assert fitted.embed(form(X)).shape == (60, 59)


def test_no_axis_is_an_outlying_patient(saved):
    X = patients(150, 400)
    X[0] += np.random.default_rng(5).normal(0, 3, 400)
    fitted = quick(3).fit(X)
    assert fitted.result_.sizes.min() == 50
    file = saved(fitted)
    assert rebuilding_error(X - file["centre"], file["axes"], 100)[0] > 2


@pytest.mark.filterwarnings("ignore:.*far from every cluster")
@pytest.mark.parametrize("width", [30, 600])
@pytest.mark.parametrize("size", [1, 2])
def test_a_tiny_cluster_takes_new_rows_but_is_known_only_roughly(width, size, saved, rng):
    X = rng.normal(size=(61 + size, width))
    X[:30] += 6
    X[60:] += rng.normal(0, 12, width)
    fitted = quick(3, base=[AgglomerativeClustering(3)]).fit(X[:-1])
    assert fitted.result_.sizes.tolist() == [30, 30, size]
    assert fitted.predict(X[-1:]) == 2
    file, secret = saved(fitted), X[60:-1].mean(axis=0)
    means = file["centre"] + file["prototypes"] @ file.get("axes", np.eye(width))
    guesses = [*means, file["low"], file["high"]]
    if "gaussian_means" in file:  # the mean of all, less the other clusters'
        guesses.append(file["centre"] - 30 * file["gaussian_means"][:2].sum(axis=0) / size)
    assert np.median(np.abs(guesses - secret), axis=1).min() > 0.2


def test_a_small_clusters_covariance_does_not_span_its_rows(saved, rng):
    X = rng.normal(size=(16, 40)) + np.repeat([[0], [9]], 8, axis=0)
    fitted = quick(2).fit(X)
    root = saved(fitted)["gaussian_roots"][0]
    axes = np.linalg.eigh(np.linalg.inv(root @ root.T))[1][:, -14:].T
    own = X[fitted.labels_ == 0]
    assert rebuilding_error(own - own.mean(axis=0), axes, 25).min() > 0.3


@pytest.mark.parametrize("scale", ["none", "minmax", "standard", "log", "rank"])
@pytest.mark.parametrize("width", [4, 70])
def test_no_number_in_the_file_is_a_cell(scale, width, saved):
    X = patients(31, width)
    file = saved(quick(3, scale=scale).fit(X))
    file.pop("model.json")
    numbers = [values.ravel() for values in file.values()]
    # These two would hold the least values in another form.
    if scale == "minmax" and "step_1" in file:
        numbers.append(-file["step_1"] / file["step_0"])
    if scale == "log":
        numbers.append(1000 * file["step_0"])
    numbers = np.concatenate(numbers)
    assert not np.isclose(numbers[:, None], X.ravel(), rtol=1e-11, atol=0).any()


@pytest.mark.parametrize(("n_buyers", "each"), [(24, 3), (60, 5), (150, 8)])
@pytest.mark.parametrize("base", ["default", "published"])
def test_names_that_repeat_are_in_neither_file_nor_pickle(n_buyers, each, base, saved, tmp_path):
    frame, _ = orders(n_buyers, each)
    fitted = dc.EnsembleClustering(3, base=base, column_weights={"buyer": 0.3}).fit(frame)
    manifest = saved(fitted)["model.json"]
    words = {one["name"]: one.get("words") for one in json.loads(manifest)["columns"]}
    assert (words["buyer"], len(words["plan"])) == (None, 3)
    assert b"Smith" not in manifest + pickle.dumps(fitted)
    loaded = dc.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(frame), fitted.labels_)
    assert loaded.assign(frame.assign(buyer="Nobody")).equals(loaded.assign(frame))


@pytest.mark.filterwarnings("error::deapclust.StrangeRowsWarning")
def test_a_rare_word_is_not_kept_and_is_strange_only_in_a_new_row(saved):
    frame, _ = customers()
    frame.loc[0, "plan"] = "ask Ann Smith"
    fitted = dc.EnsembleClustering(3).fit(frame)
    assert b"Smith" not in saved(fitted)["model.json"]
    assert np.array_equal(fitted.predict(frame), fitted.labels_)
    with pytest.warns(dc.StrangeRowsWarning, match="unknown words"):
        fitted.predict(frame[1:2].assign(plan="gold"))


class OwnSpread(dc.Objective):
    maximise = False

    def prepare(self):
        self.first = self.X[:, 0].copy()

    def score(self, genes):
        return float(pd.Series(self.first).groupby(genes).var(ddof=0).sum())


WAYS = {
    "k given": {"n_clusters": 3},
    "k chosen": {"n_clusters": range(2, 5)},
    "sse": {"n_clusters": range(2, 4), "objective": "sse"},
    "two": {"n_clusters": 3, "algorithm": "nsga2", "objective": ("ari", "connectivity")},
    "two on votes": {"n_clusters": 3, "algorithm": "nsga2"},
    "own": {"n_clusters": 3, "objective": OwnSpread},
}
SHORT = {"params": {"population": 8, "iterations": 2}}


def assert_same_results(found, expected):
    for name in ("confidence", "robustness", "novelty", "runner_up", "stability", "partitions"):
        assert np.array_equal(getattr(found, name), getattr(expected, name)), name
    for name in ("verdict", "objective", "maximised", "n_clusters", "is_refitted"):
        assert getattr(found, name) == getattr(expected, name)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("X", [BLOBS, patients(45, 80)], ids=["narrow", "wide"])
def test_a_pickled_estimator_or_result_holds_no_features(way, X):
    fitted, twin = (dc.EnsembleClustering(scale="none", **WAYS[way], **SHORT).fit(X) for _ in "ab")
    rows = fitted.result_._sample.features
    forms = [X, X - X.mean(axis=0), rows.points]
    if rows.space.is_wide:
        forms += [rows.space.axes, rows.space.axes.astype("f4").astype("f8")]
    unread = pickle.dumps(fitted.result_)
    assert_same_results(fitted.result_, twin.result_)
    for stored in (unread, pickle.dumps(fitted.result_), pickle.dumps(fitted)):
        assert [count_held(form, stored) for form in forms] == [0] * len(forms)
    assert_same_results(pickle.loads(unread).scored_against(fitted.labels_), twin.result_)
    assert pickle.loads(pickle.dumps(fitted)).assign(X + 0.01).equals(twin.assign(X + 0.01))


@pytest.mark.parametrize("way", WAYS)
def test_a_pickled_consensus_holds_no_features(way):
    result, twin = (dc.consensus(VOTES, X=BLOBS, **WAYS[way], **SHORT) for _ in "ab")
    stored = pickle.dumps(result)
    assert count_held([BLOBS, BLOBS - BLOBS.mean(axis=0)], stored) == 0
    assert_same_results(pickle.loads(stored), twin)


def test_a_pickled_kmeans_holds_no_features():
    stored = pickle.dumps(dc.EvolutionaryKMeans(3).fit(BLOBS))
    assert count_held([BLOBS, BLOBS - BLOBS.mean(axis=0)], stored) == 0


def test_what_needs_the_features_works_in_a_copy_and_says_why_not_in_a_pickle():
    distances = cdist(BLOBS, BLOBS)
    fitted = dc.EnsembleClustering(3, base="published", objective="sse").fit(distances)
    loaded, result = pickle.loads(pickle.dumps(fitted)), fitted.result_
    with pytest.raises(dc.InputError, match="every training row"):
        loaded.predict(distances)
    assert loaded.result_.scorer is None
    assert count_held(fitted._model.coder.scaler.steps[-1].values, pickle.dumps(fitted)) == 0
    for one in (fitted, deepcopy(fitted)):
        assert np.array_equal(one.predict(distances), loaded.labels_)
        assert one.result_.scorer.score(result.genes) == pytest.approx(result.score)


@pytest.mark.filterwarnings("ignore::deapclust.StrangeRowsWarning")
def test_fitted_estimators_come_back_from_workers():
    X, truth = patients(60, 200), np.arange(60) % 3
    options = {"scoring": "adjusted_rand_score", "cv": 2, "n_jobs": 2, "return_estimator": True}
    found = cross_validate(quick(3), X, truth, **options)
    assert found["test_score"].tolist() == [1, 1]
    assert all(same_partition(one.predict(X), truth) for one in found["estimator"])


def test_a_pickle_quotes_no_misspelt_word():
    words = ["Secretname"] * 2 + ["secretname"] + ["a", "b", "c"] * len(BLOBS)
    fitted = quick(3).fit(pd.DataFrame(BLOBS).add_prefix("x").assign(who=words[: len(BLOBS)]))
    assert "secretname" in " ".join(fitted.result_.notes)
    assert b"ecretname" not in pickle.dumps(fitted)
