"""The shipped studies' datasets, through scikit-learn's own client and a mock of OpenML."""

import io
import json
from hashlib import md5
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from deapclust import InputError
from deapclust.experiments import run_study
from deapclust.experiments.datasets import plan_datasets
from deapclust.experiments.description import describe, find_study, read_study_file
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles

# OpenML's id for each dataset, and its target where a study names that.
IDS = {
    **{"automobile": 9, "balance-scale": 11, "breast-cancer-wisconsin": 15, "bridges-v1": 327},
    **{"dermatology": 35, "ecoli": 39, "flags": 285, "glass": 41, "heart-statlog": 53},
    **{"hepatitis": 55, "horse-colic": 27, "house-votes": 56, "ionosphere": 59, "labor": 4},
    **{"pima": 37, "solar-flare1": 40686, "vowel": 307, "wine": 187},
    **{"iris": 61, "yeast": 181, "abalone": 183},
}
TARGETS = {
    **dict.fromkeys([11, 35, 37, 53, 61, 187], "class"),
    **dict.fromkeys([15, 55, 56, 307], "Class"),
    **{41: "Type", 181: "class_protein_localization", 183: "Class_number_of_rings"},
}
VOWEL, GAPS, CLASS_AS_FEATURE = 307, 1, 2
FEATURES = pd.DataFrame(np.random.default_rng(0).random((24, 2)).round(3), columns=["a", "b"])
CLASSES = np.tile(["x", "y", "z"], 8)


def made_up(number):
    """A dataset's columns, and its default target."""
    frame, target = FEATURES.assign(counter=np.arange(24) / 7, remark=0.5), TARGETS.get(number, "y")
    if number == VOWEL:
        frame = frame.assign(Speaker_Number=np.repeat([*"pqrs"], 6), Sex=np.repeat([*"mf"], 12))
    if number == CLASS_AS_FEATURE:
        frame["class"] = np.repeat(["first", "second"], 12)
    if number == GAPS:
        frame = frame.assign(kind=["?", *np.repeat(["u", "v"], [11, 12])])
    return frame.assign(**{target: CLASSES}), target


def answer(path):
    *_, kind, number = path.split("/")
    frame, target = made_up(int(number))
    words = {name: sorted(set(frame[name]) - {"?"}) for name in frame.select_dtypes(exclude=float)}
    types = {name: f"{{{','.join(words[name])}}}" if name in words else "numeric" for name in frame}
    header = "".join(f"@attribute {name} {declared}\n" for name, declared in types.items())
    arff = f"@relation mock\n{header}@data\n{frame.to_csv(header=False, index=False)}".encode()
    features = [
        {
            "index": str(place),
            "name": name,
            "data_type": "nominal" if name in words else "numeric",
            "is_target": json.dumps(name == target),
            "is_ignore": json.dumps(name == "remark"),
            "is_row_identifier": json.dumps(name == "counter"),
            "number_of_missing_values": str(list(frame[name]).count("?")),
        }
        for place, name in enumerate(frame)
    ]
    description = {
        **{"status": "active", "format": "ARFF", "description": ""},
        "default_target_attribute": target,
        "url": f"https://openml.invalid/download/{number}",
        "md5_checksum": md5(arff).hexdigest(),
    }
    answers = {
        "data": {"data_set_description": description},
        "features": {"data_features": {"feature": features}},
        "qualities": {"data_qualities": {"quality": [{"name": "NumberOfInstances", "value": 24}]}},
    }
    return arff if kind == "download" else json.dumps(answers[kind]).encode()


@pytest.fixture(autouse=True)
def downloads(monkeypatch, tmp_path):
    """The ids that were downloaded. The mock answers in this process, and only by id."""
    numbers = []

    def urlopen(request):
        if "download" in request.full_url:
            numbers.append(int(request.full_url.rpartition("/")[2]))
        response = io.BytesIO(answer(request.full_url))
        return SimpleNamespace(read=response.read, close=response.close, info=dict)

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", urlopen)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return numbers


def planned(name, data=None):
    study = describe(read_study_file(find_study(name)) | {"scale": "none"})
    return plan_datasets(study, Path(), data, True)


def assert_features_and_classes_alone(datasets):
    for dataset in datasets:
        assert dataset.task.features == pytest.approx(FEATURES.to_numpy()), dataset.name
        assert dataset.task.classes.tolist() == [0, 1, 2] * 8, dataset.name


@pytest.mark.parametrize(("name", "size"), [("ensembles", 18), ("mptaco", 6), ("mptaco-beta", 2)])
def test_a_shipped_study_fetches_by_id_and_keeps_only_the_features(name, size, downloads):
    datasets = planned(name)
    assert len(datasets) == size
    assert downloads == [IDS[dataset.name] for dataset in datasets]
    assert_features_and_classes_alone(datasets)


def test_local_copies_need_none_of_openmls_column_names(downloads):
    for name in IDS:
        FEATURES.assign(**{"class": CLASSES}).to_csv(f"{name}.csv", index=False)
    assert_features_and_classes_alone(planned("ensembles", Path()))
    assert not downloads


def test_a_study_runs_on_what_it_fetched():
    changes = {"runs": 1, "algorithms": ["kmeans"], "scale": "none"}
    runs = run_study("mptaco-beta", "out", n_jobs=1, changes=changes | {"sweep": {}}).runs
    assert runs[["dataset", "k"]].values.tolist() == [["yeast", 3], ["abalone", 3]]


def test_another_column_can_be_the_truth_and_the_target_is_still_no_feature():
    table = read_table(f"openml:{GAPS}", False, FileFormat(), Roles(truth="kind"))
    assert list(table.data) == ["a", "b"]
    assert np.array_equal(table.truth, [np.nan] + [0] * 11 + [1] * 12, equal_nan=True)


def test_a_truth_that_openml_lacks_is_named():
    with pytest.raises(InputError, match="no column is named 'Type'"):
        read_table("openml:9", False, FileFormat(), Roles(truth="Type"))


def test_a_feature_named_class_is_not_overwritten_by_the_target():
    table = read_table(f"openml:{CLASS_AS_FEATURE}", False, FileFormat(), Roles())
    assert table.data["class"].tolist() == ["first"] * 12 + ["second"] * 12
    assert list(table.data) == ["a", "b", "class"]
    assert table.truth.tolist() == [0, 1, 2] * 8
