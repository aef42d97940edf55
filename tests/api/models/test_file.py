import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import deapclust as dc
from tests.api.models.cases import customers

FRAME, _ = customers()
RELEASED = sorted(Path(__file__).parent.glob("format_*/*.model"))


@pytest.fixture(scope="module")
def fitted():
    return dc.EnsembleClustering(3).fit(FRAME)


@pytest.fixture
def path(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    return tmp_path / "model"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, changes):
    contents = members(path) | changes
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            if content is not None:
                archive.writestr(name, content)


def as_npy(values):
    np.save(buffer := io.BytesIO(), values)
    return buffer.getvalue()


def test_a_loaded_model_answers_as_the_saved_one_and_saves_the_same_bytes(fitted, path):
    loaded, new = dc.load(str(path)), customers(60, seed=1)[0]
    assert loaded.n_clusters_ == 3
    assert loaded.columns_ == ["age", "spend", "visits", "plan", "joined"]
    pd.testing.assert_frame_equal(loaded.assign(new), fitted.assign(new))
    assert loaded.predict_proba(new) == pytest.approx(fitted.predict_proba(new))
    loaded.save(path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


@pytest.mark.filterwarnings("ignore::deapclust.StrangeRowsWarning")
@pytest.mark.parametrize("file", RELEASED, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_a_file_of_any_format_gives_the_answers_that_it_gave(file, tmp_path):
    rows, again = pd.read_csv(file.with_suffix(".csv")), tmp_path / "again"
    dc.load(file).save(again)
    for one in (file, again):
        found = dc.load(one).assign(rows.iloc[:, :-2])
        pd.testing.assert_frame_equal(found, rows[list(found)], check_dtype=False, atol=1e-4)
    assert f"format_{json.loads(members(again)['model.json'])['format']}" == file.parent.name


@pytest.mark.parametrize("scale", ["none", "rank"])
def test_the_file_holds_no_id_no_rare_word_and_no_value(scale, tmp_path):
    X, group = make_blobs(900, 3, centers=2, random_state=0)
    towns = [f"town {at % 99}" if at < 600 else f"hamlet {at // 2}" for at in range(900)]
    frame = pd.DataFrame(X).add_prefix("x").assign(town=towns, secret=group)
    frame["patient_id"] = [f"patient {row}" for row in range(900)]
    weights = {"town": 0.1, "secret": 0}
    model = dc.EnsembleClustering(2, base="published", scale=scale, column_weights=weights)
    model.fit(frame).save(tmp_path / "model")
    held = b"".join(members(tmp_path / "model").values())
    assert not any(word in held for word in (b"patient", b"hamlet", b"secret"))
    assert not any(value.tobytes() in held for value in X.ravel())
    assert np.array_equal(dc.load(tmp_path / "model").predict(frame), model.labels_)


def test_the_file_does_not_grow_with_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(dc.ConsensusResult, "confidence", property(lambda one: one.labels * 0 + 1))
    sizes = []
    for n_rows in (2000, 12_000):
        X = make_blobs(n_rows, 4, centers=2, random_state=0)[0]
        dc.EnsembleClustering(2, base=["kmeans"]).fit(X).save(tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_a_damaged_file_is_refused_or_unharmed(fitted, path, rng):
    whole, expected = path.read_bytes(), fitted.assign(FRAME[:9])
    for length in (0, 10, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(dc.InputError, match="damaged, cut short"):
            dc.load(path)
    for place in rng.integers(len(whole), size=40):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            loaded = dc.load(path)
        except dc.InputError:
            continue
        pd.testing.assert_frame_equal(loaded.assign(FRAME[:9]), expected)


@pytest.mark.parametrize(
    "changes",
    [
        {"model.json": None},
        {"model.json": b"[]"},
        {"centre.npy": None},
        {"coefficients.npy": None, "prototypes.npy": as_npy(np.ones((2, 2)))},
        {"step_0.npy": as_npy(np.ones(99))},
        {"centre.npy": as_npy(np.array([print], object))},
    ],
)
def test_parts_that_are_missing_or_do_not_fit_are_refused(path, changes):
    rewrite(path, changes)
    with pytest.raises(dc.InputError, match="model: is damaged"):
        dc.load(path)


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: f"{file.parent.name}-{file.stem}")
@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_a_number_that_is_not_finite_is_refused_in_every_array(file, wrong, tmp_path):
    path, contents = tmp_path / "model", members(file)
    steps = json.loads(contents.pop("model.json"))["steps"]
    for name, content in contents.items():
        values = np.load(io.BytesIO(content))
        is_no_log = "log" in steps and name == f"step_{steps.index('log')}.npy" and np.isnan(wrong)
        if values.dtype.kind == "f" and not is_no_log:
            values.flat[np.isfinite(values).argmax()] = wrong
            path.write_bytes(file.read_bytes())
            rewrite(path, {name: as_npy(values)})
            with pytest.raises(dc.InputError, match=r"not a finite number|ranges do not agree"):
                dc.load(path)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("prototypes", lambda values: values * 1e300, "too large"),
        ("prototype_clusters", np.zeros_like, "prototypes do not agree"),
        ("squared_radii", np.negative, "squared_radii.npy .* out of range"),
        ("gaussian_roots", np.negative, "gaussian_roots.npy .* out of range"),
        ("features", np.flip, "features.npy .* of order"),
        ("margins", np.flip, "margins.npy .* of order"),
        ("cluster_confidence", lambda values: values + 1, "cluster_confidence.npy"),
        ("weights", np.zeros_like, "weights.npy"),
        ("low", lambda values: values + 1e30, "ranges do not agree"),
        ("indicators_3", lambda values: values[1:], "words do not agree"),
    ],
)
def test_numbers_that_cannot_be_are_refused(path, name, change, message):
    values = np.load(io.BytesIO(members(path)[f"{name}.npy"]))
    rewrite(path, {f"{name}.npy": as_npy(change(values))})
    with pytest.raises(dc.InputError, match=message):
        dc.load(path)


def test_other_files_are_refused(fitted, path):
    newer = json.loads(members(path)["model.json"]) | {"format": 3, "written_by": "9.0"}
    rewrite(path, {"model.json": json.dumps(newer)})
    with pytest.raises(dc.InputError, match=r"format 3, from a newer deapclust \(9.0\)"):
        dc.load(path)
    path.write_bytes(pickle.dumps(fitted))
    with pytest.raises(dc.InputError, match="not a model that deapclust saved"):
        dc.load(path)
    with pytest.raises(dc.InputError, match="No such file"):
        dc.load(path.with_name("absent"))


def test_a_model_of_a_matrix_places_rows_but_is_not_saved(path):
    X, before = make_blobs(30, centers=2, random_state=0)[0], path.read_bytes()
    triangle = np.where(np.tri(30), cdist(X, X), np.nan)
    model = dc.EnsembleClustering(2, base="published").fit(triangle)
    assert np.array_equal(model.predict(triangle), model.labels_)
    with pytest.raises(dc.InputError, match="matrix cannot be saved"):
        model.save(path)
    assert path.read_bytes() == before
