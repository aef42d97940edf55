"""params.json: settings that the tuner chose, for the other commands to read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deapclust._base.errors import InputError, choose

FORMAT = 1
_FIELDS: dict[str, Any] = {
    "format": int,
    "task": str,
    "algorithm": str,
    "objective": str | list,
    "operators": str,
    "params": dict,
}


def format_parameters(
    task: str, algorithm: str, params: Mapping[str, Any], objective: Any, operators: str
) -> str:
    content: dict[str, Any] = {"format": FORMAT, "task": task, "algorithm": algorithm}
    if task != "kmeans":
        content["operators"] = operators
        if objective is not None and not callable(objective):
            content["objective"] = objective
    return json.dumps(content | {"params": dict(sorted(params.items()))}, indent=2) + "\n"


def read_parameters(path: str | Path, task: str | None = None) -> dict[str, Any]:
    """The file's settings, as keywords for `consensus` or an estimator."""
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"is not valid JSON: {error}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(
            f'is not a parameter file of this deapclust, which holds "format": {FORMAT}'
        )
    for name, value in content.items():
        if not isinstance(value, choose("field", name, _FIELDS)):
            raise InputError(f"{name} cannot be {value!r}")
    tuned_for = content.get("task", task)
    if task is not None and (tuned_for == "kmeans") != (task == "kmeans"):
        raise InputError(f"was tuned for `deapclust {tuned_for}`, not for `deapclust {task}`")
    return {name: value for name, value in content.items() if name not in ("format", "task")}
