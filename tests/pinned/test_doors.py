"""Stored runs are kept under a method's version, so a seed's result changes only with that."""

import json

import pytest

from tests.pinned.doors import approximately, go_through
from tests.pinned.versions import RECORD, VERSIONS, with_new_versions

RECORDED = json.loads(RECORD.read_text())


@pytest.mark.parametrize("door", VERSIONS)
def test_a_version_gives_its_recorded_result(door):
    version, result = RECORDED[door]
    assert version == VERSIONS[door], "record the new version: python -m tests.pinned.versions"
    assert go_through(door) == approximately(result), "raise the version in search/tasks.py"


def test_only_a_raised_version_is_recorded_anew():
    stale = {door: [version, ["stale"]] for door, version in VERSIONS.items()}
    older = {"study kmeans": [VERSIONS["study kmeans"] - 1, ["stale"]]}
    anew = with_new_versions(stale | older)
    assert [door for door in anew if anew[door] != stale[door]] == ["study kmeans"]


@pytest.mark.parametrize("door", ["command cluster", "consensus pso memetic", "tune cluster"])
def test_a_seed_gives_the_same_result_twice(door):
    assert go_through(door) == go_through(door)
