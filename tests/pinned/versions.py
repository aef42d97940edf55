"""The few results that stay pinned, each under the version of the method that gave it.

`python -m tests.pinned.versions` records those of a new version. It never replaces a record.
"""

import json
from pathlib import Path

from deapclust.search.tasks import BASE_PARTITIONS_VERSION, TASKS
from tests.pinned.doors import go_through

RECORD = Path(__file__).with_name("versions.json")
VERSIONS = {
    "study cluster": TASKS["cluster"].version,
    "study combine": TASKS["combine"].version,
    "study kmeans": TASKS["kmeans"].version,
    "base partitions": BASE_PARTITIONS_VERSION,
}


def with_new_versions(record):
    """A door whose version was raised is run anew."""
    raised = [door for door in VERSIONS if VERSIONS[door] > record.get(door, [0])[0]]
    return record | {door: [VERSIONS[door], go_through(door)] for door in raised}


if __name__ == "__main__":
    RECORD.write_text(
        json.dumps(with_new_versions(json.loads(RECORD.read_text())), indent=1) + "\n"
    )
