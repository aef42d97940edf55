"""A seed's result changes only on purpose, since stored runs are kept under a method's version.

If a change is meant, raise that version and record the results anew.
"""

import json

import pytest

from tests.pinned.doors import DOORS, RECORD, go_through

RECORDED = json.loads(RECORD.read_text())


@pytest.mark.parametrize("door", DOORS)
def test_a_seed_gives_the_recorded_result(door):
    expected = [
        value if isinstance(value, str) else pytest.approx(value, rel=1e-6, abs=1e-9)
        for value in RECORDED[door]
    ]
    assert go_through(door) == expected
