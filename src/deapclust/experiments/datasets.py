"""The datasets of a study, loaded and checked."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

from deapclust._base.arrays import Data
from deapclust._base.errors import InputError, choose, naming
from deapclust.experiments.description import Description, Source, build
from deapclust.generation.recipes import Recipe, as_recipe
from deapclust.io.datasets import is_named_dataset
from deapclust.io.reading import as_ensemble, read_table
from deapclust.io.roles import Roles
from deapclust.search.tasks import TASKS
from deapclust.tables.table import Table
from deapclust.tuning import tuner


@dataclass(frozen=True, eq=False)
class Dataset(tuner.Dataset):
    scale: str
    digest: str
    blind_digest: str  # without the classes
    path: Path | None
    ids: Data = None

    @property
    def true_k(self) -> int:
        assert self.task.classes is not None
        return int(self.task.classes.max()) + 1


def plan_datasets(
    study: Description, folder: Path, data: Path | None, needs_truth: bool
) -> list[Dataset]:
    datasets: list[Dataset] = []
    for entry in study.datasets:
        source = build(Source, entry if isinstance(entry, dict) else {"source": entry})
        named = is_named_dataset(source.source)
        name = source.name or (
            source.source.partition(":")[2] if named else Path(source.source).stem
        )
        if any(dataset.name == name for dataset in datasets):
            raise InputError(f"two datasets are called {name}; give one a `name`")
        path = None if named else folder / source.source
        if data and source.source.startswith("openml:"):
            # The entry names OpenML's columns, which a copy need not have.
            path = data / f"{name}.csv"
            source = Source(source=name, truth=study.truth or source.truth)
        roles = replace(source, truth=source.truth or (study.truth if path else None))
        table = read_table(
            str(path or source.source), TASKS[study.task].holds_labels, source, roles
        )
        with naming(path or source.source):
            datasets += _prepare(study, table, roles, name, path, needs_truth)
    return datasets


def _prepare(
    study: Description, table: Table, roles: Roles, name: str, path: Path | None, needs_truth: bool
) -> Iterator[Dataset]:
    kind = TASKS[study.task]
    if table.truth is None and (needs_truth or study.k == "true" or study.stability):
        raise InputError("this study needs the true classes; name their column with `truth`")
    if study.stability and kind.holds_labels:
        raise InputError("stability resamples features, and this task has labels")
    base = study.base or ("published" if study.operators == ["published"] else "default")
    if isinstance(base, dict):
        for key in base:
            choose("key under [base]", key, dict.fromkeys(each.name for each in fields(Recipe)))
    recipe = Recipe(**base) if isinstance(base, dict) else as_recipe(base)
    data = as_ensemble(table, roles) if kind.holds_labels else table
    for scale in ["none"] if kind.holds_labels else study.scale:
        task = kind.prepare(data, table.truth, scale, recipe)
        dataset = Dataset(name, task, [], scale, task.digest(True), task.digest(False), path)
        wanted = [dataset.true_k] if study.k == "true" else study.k
        ks = sorted(set(wanted)) if isinstance(wanted, list) else [wanted]
        distinct = task.count_distinct_rows(ks[-1])
        if ks[-1] > distinct:
            raise InputError(f"k = {ks[-1]} is more than its {distinct} distinct rows")
        task.check_size(ks[-1])
        yield replace(dataset, ks=ks, ids=table.keys)
