"""A study's file, read and checked for form."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_origin, get_type_hints

from deapclust._base.errors import InputError, choose, whole_number
from deapclust.adapters.parameter_files import convert_settings
from deapclust.experiments.statistics import check_alpha
from deapclust.io.formats.base import FileFormat
from deapclust.search.tasks import TASKS

SHIPPED = Path(__file__).with_name("studies")


@dataclass(frozen=True, kw_only=True)
class Source(FileFormat):
    """One entry of `datasets`: where it is, its columns' roles, and its file's format.

    Attributes
    ----------
    source : str
        A file, or a named dataset such as "sklearn:iris".
    name : str
        What the tables call it. By default it is taken from `source`.
    truth, id : str or None
        The columns that hold the true classes and the rows' names.
    columns, drop, categorical : list of str
        The columns to use, to leave out, and to read as words.
    noise, missing, long, matrix
        As the commands' options of these names.
    """

    source: str
    name: str = ""
    truth: str | None = None
    id: str | None = None
    columns: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    noise: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    long: str | None = None
    matrix: Literal["distance", "similarity", "features"] | None = None


@dataclass(frozen=True, kw_only=True)
class Description:
    """The keys of a study's file.

    Attributes
    ----------
    datasets : list of str or dict
        Each is a source, or a table with the keys of `Source`.
    algorithms : list of str
        Algorithms, baselines or variants. The `estimators` and `labels` follow, unless listed.
    k : int, list of int or "true"
        The numbers of clusters.
    title : str
        The report's heading.
    task : {"cluster", "combine", "kmeans"}
        As the commands of these names.
    truth : str or None
        The column of true classes, in files that name none themselves.
    objectives, operators, scale : list of str
        Every combination of them is run.
    base : str, dict or None
        The recipe for base partitions: its name, or the arguments of `Recipe`.
    runs : int
        Runs for each dataset, k and algorithm.
    seed : int
        Enters the seed of every run.
    stability : int
        Resamples at the true k; 0 for none.
    plugins : list of str
        Python files that register algorithms or objectives.
    params, variants, sweep : dict of dict
        By algorithm: its parameters, what it is a variant of, and lists of values to try.
    estimators, labels, measures : dict of dict
        By name: a clusterer's `class`, a `file` of labels, or a measure's `function`; and the rest
        of its settings.
    control : str or None
        The algorithm that the others are tested against. By default, the first.
    alpha : float
        The significance level of every test.
    stop : dict
        The arguments of `Stop`, the same for all algorithms.
    tuning : dict or None
        How to tune each algorithm for each dataset first.
    """

    datasets: list[Any]
    algorithms: list[str] = field(default_factory=list)
    k: Any
    title: str = "Study"
    task: str = "cluster"
    truth: str | None = None
    objectives: list[str] = field(default_factory=list)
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
    """Find a study's file.

    Parameters
    ----------
    name : str or Path
        A file, or the name of a study that ships with the package.

    Returns
    -------
    Path
        The file.
    """
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if Path(name).is_file():
        return Path(name)
    if str(name) not in shipped:
        raise InputError(f"is no file, and none of the shipped studies: {', '.join(shipped)}")
    return shipped[str(name)]


def read_study_file(path: Path) -> dict[str, Any]:
    """Parse a study's file, without checking its keys.

    Parameters
    ----------
    path : Path
        A TOML file in UTF-8.

    Returns
    -------
    dict
        The content, for `describe`.
    """
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"is not valid TOML in UTF-8: {error}") from error


def describe(content: Mapping[str, Any]) -> Description:
    """Check the form of a study's settings, and fill in the defaults.

    Parameters
    ----------
    content : mapping
        The keys of a study's file.

    Returns
    -------
    Description
        The settings. Names of datasets, algorithms and objectives are not looked up yet.

    Examples
    --------
    >>> from deapclust.experiments.description import describe
    >>> study = describe({"datasets": "sklearn:iris", "algorithms": ["ga", "pso"], "k": 3})
    >>> study.datasets, study.runs
    (['sklearn:iris'], 10)
    """
    study: Description = build(Description, content)
    task = choose("task", study.task, TASKS)
    if "scale" not in content:
        study = replace(study, scale=[task.file_scale])
    names = dict.fromkeys([*study.algorithms, *study.estimators, *study.labels])
    study = replace(study, algorithms=list(names))
    check_alpha(study.alpha)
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


def build(schema: Any, content: Mapping[str, Any]) -> Any:
    """Make a dataclass from a TOML table, in which a lone value stands for a list of one.

    Parameters
    ----------
    schema : type
        Such as `Description` or `Source`.
    content : mapping
        The table.

    Returns
    -------
    object
        An instance of `schema`.
    """
    table = dict(content)
    for key, annotation in get_type_hints(schema).items():
        if key in table and get_origin(annotation) is list:
            table[key] = _distinct_entries(key, table[key])
    return convert_settings(schema, table)


def _distinct_entries(key: str, value: Any) -> list[Any]:
    entries = list(value) if isinstance(value, list | tuple) else [value]
    if any(entries.count(entry) > 1 for entry in entries):
        raise InputError(f"{key} lists the same entry twice")
    return entries
