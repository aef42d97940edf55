"""A study's file, read and checked for form."""

import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

from deapclust._base.errors import InputError, choose, whole_number
from deapclust.io.files import FileFormat
from deapclust.search.tasks import TASKS

SHIPPED = Path(__file__).with_name("studies")


@dataclass(frozen=True, kw_only=True)
class Source(FileFormat):
    """One entry of `datasets`: where it is, its columns' roles, and its file's format."""

    source: str
    name: str = ""
    truth: str | None = None
    id: str | None = None
    columns: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Description:
    """The keys of a study's file; docs/studies.md explains each."""

    datasets: list[Any]
    algorithms: list[str]
    k: Any
    title: str = "Study"
    task: str = "cluster"
    truth: str | None = None
    objectives: list[str] = field(default_factory=list)
    operators: list[str] = field(default_factory=lambda: ["memetic"])
    scale: list[str] = field(default_factory=lambda: ["minmax"])
    base: Any = None
    runs: int = 10
    seed: int = 0
    stability: int = 0
    plugins: list[str] = field(default_factory=list)
    params: dict[str, dict[str, Any]] = field(default_factory=dict)
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    sweep: dict[str, dict[str, Any]] = field(default_factory=dict)
    stop: dict[str, Any] = field(default_factory=dict)
    tuning: dict[str, Any] | None = None


def find_study(name: str | Path) -> Path:
    """A file, or the name of a study that ships with the package."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if Path(name).is_file():
        return Path(name)
    if str(name) not in shipped:
        raise InputError(f"is no file, and none of the shipped studies: {', '.join(shipped)}")
    return shipped[str(name)]


def read_study_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"is not valid TOML in UTF-8: {error}") from error


def describe(content: Mapping[str, Any]) -> Description:
    study: Description = build(Description, content)
    choose("task", study.task, TASKS)
    if study.k != "true":
        for k in study.k if isinstance(study.k, list) and study.k else [study.k]:
            whole_number('k, unless it is "true" or a list such as [2, 3, 4],', k, 1)
    for name, least in (("runs", 1), ("seed", 0), ("stability", 0)):
        whole_number(name, getattr(study, name), least)
    for name in ("datasets", "algorithms", "operators", "scale"):
        if not getattr(study, name):
            raise InputError(f"{name} is empty")
    if study.stability == 1:
        raise InputError("stability is a number of resamples: 0 for none, or at least 2")
    return study


def build(kind: Any, content: Mapping[str, Any]) -> Any:
    """A dataclass from a TOML table. A lone value stands for a list of one."""
    known = {each.name: each for each in fields(kind)}
    values = {
        name: _typed(name, value, choose("key", name, known).type)
        for name, value in content.items()
    }
    for name, each in known.items():
        if name not in values and each.default is MISSING and each.default_factory is MISSING:
            raise InputError(f"the key {name!r} is missing")
    return kind(**values)


def _typed(name: str, value: Any, wanted: Any) -> Any:
    if wanted is Any:
        return value
    if getattr(wanted, "__origin__", None) is list:
        items = [
            _typed(name, item, *wanted.__args__)
            for item in (value if isinstance(value, list) else [value])
        ]
        if any(item in items[:place] for place, item in enumerate(items)):
            raise InputError(f"{name} lists the same entry twice")
        return items
    if "dict" in str(wanted):
        if not isinstance(value, dict):
            raise InputError(f"{name} must be a table, not {value!r}")
        inner = wanted.__args__[1] if getattr(wanted, "__origin__", None) is dict else Any
        return {key: _typed(f"{name}.{key}", item, inner) for key, item in value.items()}
    if not isinstance(value, wanted):
        raise InputError(
            f"{name} must be of the type {getattr(wanted, '__name__', wanted)}, not {value!r}"
        )
    return value
