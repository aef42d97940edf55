"""The datasets that one setting must serve."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

from deapclust._base.errors import InputError, listing, naming, whole_number
from deapclust.ensembles.ensemble import Ensemble
from deapclust.search.tasks import Task
from deapclust.tables.table import Table


class Dataset(NamedTuple):
    name: str
    task: Task
    ks: list[int]


def prepare_datasets(
    kind: type[Task], data: Any, n_clusters: Any, truth: Any, scale: str, base: Any
) -> list[Dataset]:
    """From `tune`'s arguments. A list's datasets are named by their places."""
    several = _several(data)
    tables = several or {"data": data}
    ks = _each("n_clusters", n_clusters, tables) if isinstance(n_clusters, Mapping) else {}
    truths = {"data": truth} if not several or truth is None else _each("truth", truth, tables)
    datasets = []
    for name, table in tables.items():
        with naming(f"dataset {name}") if several else nullcontext():
            wanted = ks.get(name, n_clusters)
            is_list = isinstance(wanted, Iterable) and not isinstance(wanted, str)
            wanted = wanted if is_list else [wanted]
            if not (checked := sorted({whole_number("n_clusters", k, 1) for k in wanted})):
                raise InputError("n_clusters is empty")
            task = kind.prepare(table, truths.get(name), scale, base)
        datasets.append(Dataset(str(name), task, checked))
    return datasets


def _several(data: Any) -> dict[Any, Any]:
    """A list of rows, or a dict of columns, is one dataset: its items are not tables."""
    named = _by_name(data)
    is_table = (
        isinstance(each, Table | Ensemble) or len(getattr(each, "shape", ())) == 2
        for each in named.values()
    )
    return named if all(is_table) else {}


def _by_name(items: Any) -> dict[Any, Any]:
    if isinstance(items, list | tuple):
        return dict(enumerate(items))
    return dict(items) if isinstance(items, Mapping) else {}


def _each(what: str, given: Any, tables: dict[Any, Any]) -> dict[Any, Any]:
    if (named := _by_name(given)).keys() != tables.keys():
        raise InputError(f"{what} needs one entry for each dataset: {listing(tables)}")
    return named
