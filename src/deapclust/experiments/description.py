"""A study's file, read and checked for form."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, get_origin, get_type_hints

from deapclust._base.errors import InputError, choose, whole_number
from deapclust.adapters.parameter_files import convert_settings
from deapclust.experiments.statistics import check_alpha
from deapclust.io.formats.base import FileFormat
from deapclust.io.roles import Roles
from deapclust.search.consensus import ConsensusProblem
from deapclust.search.tasks import TASKS

SHIPPED = Path(__file__).with_name("studies")
Schema = TypeVar("Schema")


@dataclass(frozen=True, kw_only=True)
class Source(FileFormat, Roles):
    """One entry of `datasets`: where it is, its columns' roles, and its file's format.

    `source` is a file, a list of files to join, or a named dataset such as "sklearn:iris". `name`
    is what the tables call it, and by default comes from `source`. With `members`, each run draws
    that many of its clusterings. The rest are the commands' options of these names.
    """

    source: str | list[str]
    name: str = ""
    members: int | None = None
    matrix: Literal["distance", "similarity", "features"] | None = None


@dataclass(frozen=True, kw_only=True)
class Description:
    """The keys of a study's file. The manual's page on studies says what each means."""

    datasets: list[Any]
    algorithms: list[str] = field(default_factory=list)
    k: Any
    title: str = "Study"
    task: str = "cluster"
    truth: str | None = None
    objectives: list[str | tuple[str, ...]] = field(default_factory=list)
    operators: list[str] = field(default_factory=lambda: ["memetic"])
    scale: list[str] = field(default_factory=list)
    base: Any = None
    runs: int = 10
    seed: int = 0
    stability: int = 0
    plugins: list[str] = field(default_factory=list)
    params: dict[str, dict[str, Any]] = field(default_factory=dict)
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    sweep: dict[str, dict[str, Any]] = field(default_factory=dict)
    estimators: dict[str, dict[str, Any]] = field(default_factory=dict)
    labels: dict[str, dict[str, Any]] = field(default_factory=dict)
    measures: dict[str, dict[str, Any]] = field(default_factory=dict)
    control: str | None = None
    alpha: float = 0.05
    stop: dict[str, Any] = field(default_factory=dict)
    tuning: dict[str, Any] | None = None


def find_study(name: str | Path) -> Path:
    """The file of that name, or else the study of that name that ships with the package."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if Path(name).is_file():
        return Path(name)
    if str(name) not in shipped:
        raise InputError(f"is no file, and none of the shipped studies: {', '.join(shipped)}")
    return shipped[str(name)]


def read_study_file(path: Path) -> dict[str, Any]:
    """Parse a study's file, for `describe`."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"is not valid TOML in UTF-8: {error}") from error


def describe(content: Mapping[str, Any]) -> Description:
    """Check the form of a study's settings, and fill in the defaults. No name is looked up yet."""
    study = build(Description, content)
    task = choose("task", study.task, TASKS)
    if "scale" not in content:
        study = replace(study, scale=[task.file_scale])
    names = dict.fromkeys([*study.algorithms, *study.variants, *study.estimators, *study.labels])
    study = replace(study, algorithms=list(names))
    check_alpha(study.alpha)
    if study.k == "auto" and task.kind is not ConsensusProblem:
        raise InputError(f"the task {study.task} cannot choose k")
    if study.k not in ("true", "auto"):
        for k in study.k if isinstance(study.k, list) and study.k else [study.k]:
            whole_number('k, unless it is "true", "auto" or a list such as [2, 3, 4],', k, 1)
    for name, least in (("runs", 1), ("seed", 0), ("stability", 0)):
        whole_number(name, getattr(study, name), least)
    for name in ("datasets", "algorithms", "operators", "scale"):
        if not getattr(study, name):
            raise InputError(f"{name} is empty")
    if study.stability == 1:
        raise InputError("stability is a number of resamples: 0 for none, or at least 2")
    return study


def build(schema: type[Schema], content: Mapping[str, Any]) -> Schema:
    """Make a dataclass from a TOML table, in which a lone value stands for a list of one."""
    table = dict(content)
    for key, annotation in get_type_hints(schema).items():
        if key in table and get_origin(annotation) in (list, Sequence):
            entries = list(table[key]) if isinstance(table[key], list | tuple) else [table[key]]
            if any(entries.count(entry) > 1 for entry in entries):
                raise InputError(f"{key} lists the same entry twice")
            table[key] = entries
    return cast(Schema, convert_settings(schema, table))
