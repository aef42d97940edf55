"""Settings read from files: params.json, and the check that it shares with study files."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict, get_type_hints

import msgspec

from deapclust._base.errors import InputError, choose
from deapclust.algorithms import Stop

# Format 2 adds `stop`. A file without one is written as format 1, which every release reads.
FORMATS = (1, 2)


class _ParameterFile(TypedDict, total=False):
    format: int
    task: str
    algorithm: str
    objective: str | list[Any]
    operators: str
    params: dict[str, Any]
    stop: dict[str, Any]


def format_parameters(
    task: str,
    algorithm: str,
    params: Mapping[str, Any],
    objective: Any,
    operators: str,
    stop: Stop | None = None,
) -> str:
    """The text of a params.json, for the command `task`. `stop` is what it was tuned under.

    An objective is stored only if it is given by name. For k-means, neither it nor `operators` is.
    """
    content: dict[str, Any] = {"format": 2 if stop else 1, "task": task, "algorithm": algorithm}
    if task != "kmeans":
        content["operators"] = operators
        if objective is not None and not callable(objective):
            content["objective"] = objective
    content["params"] = dict(sorted(params.items()))
    if stop:
        content["stop"] = stop.limits
    return json.dumps(content, indent=2, default=lambda number: number.item()) + "\n"


def read_parameters(path: str | Path, task: str | None = None) -> dict[str, Any]:
    """Read a params.json.

    Parameters
    ----------
    path : str or Path
        A file that ``deapclust tune`` wrote.
    task : {"cluster", "combine", "kmeans"}, optional
        What the settings are for. Those of k-means are refused for a consensus, and the reverse.

    Returns
    -------
    dict
        Keywords for `consensus` or an estimator.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from deapclust.adapters.parameter_files import read_parameters
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "params.json")
    ...     _ = path.write_text('{"format": 1, "algorithm": "ga", "params": {"mutation": 0.1}}')
    ...     read_parameters(path)
    {'algorithm': 'ga', 'params': {'mutation': 0.1}}
    """
    try:
        # msgspec's own decoder refuses a byte order mark, UTF-16 and Infinity.
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"is not valid JSON: {error}") from error
    if not isinstance(content, dict) or content.get("format") not in FORMATS:
        raise InputError('is not a parameter file of this deapclust, which holds "format": 1 or 2')
    settings: dict[str, Any] = convert_settings(_ParameterFile, content)
    del settings["format"]
    if "stop" in settings:
        settings["stop"] = convert_settings(Stop, settings["stop"])
    tuned_for = settings.pop("task", task)
    if task is not None and (tuned_for == "kmeans") != (task == "kmeans"):
        raise InputError(f"was tuned for `deapclust {tuned_for}`, not for `deapclust {task}`")
    return settings


def convert_settings(schema: Any, content: Mapping[str, Any]) -> Any:
    """A parsed file as `schema`, a dataclass or a TypedDict, if its keys and their types fit."""
    for key in content:
        choose("key", key, get_type_hints(schema))
    try:
        return msgspec.convert(content, schema)
    except msgspec.ValidationError as error:
        message = str(error).replace("Object missing required field", "lacks the key")
        if wrong_type := re.match(r"Expected (.*) - at `\$\.(\w+)", message):
            expected, key = wrong_type.groups()
            message = (
                f"{key} cannot be {content[key]!r}: expected {expected.replace('object', 'table')}"
            )
        raise InputError(message) from error
