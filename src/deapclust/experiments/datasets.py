"""The datasets of a study, loaded and checked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, choose, naming, whole_number
from deapclust.experiments.description import SHIPPED, Description, Source, build
from deapclust.experiments.store import digest, seed_of
from deapclust.generation.recipes import Recipe, as_recipe
from deapclust.io.datasets import is_named_dataset
from deapclust.io.formats.base import check_bytes, reading_as
from deapclust.io.joining import join_files
from deapclust.io.reading import as_ensemble, read_table
from deapclust.search.tasks import TASKS, CombineTask, Task
from deapclust.tables.blocks import join_tables
from deapclust.tables.table import Table, feature_table
from deapclust.tuning import tuner


@dataclass(frozen=True, eq=False)
class Dataset(tuner.Dataset):
    """Under k = "auto" it has no `ks`. A pool's `task` is a draw that no run gets."""

    scale: str
    digest: str
    blind_digest: str  # without the classes
    paths: list[Path]
    source: Source
    ids: pd.Series | None
    # As it was read, where a run starts from that: to draw members, or to choose k.
    table: Table | None

    @property
    def true_k(self) -> int:
        assert self.task.classes is not None
        return int(self.task.classes.max()) + 1

    @property
    def varies_by_run(self) -> bool:
        """Whether each run is a problem of its own, which all the entrants share."""
        return self.task.makes_base_partitions or bool(self.source.members)

    @property
    def is_paired(self) -> bool:
        return self.varies_by_run or len(self.ks) != 1

    def task_in(self, run: int, seed: int) -> Task:
        if not (self.table and self.source.members):
            return self.task
        rng = np.random.default_rng(seed_of(self.blind_digest, run, seed))
        pool = self.table.data
        places = np.sort(rng.choice(pool.shape[1], self.source.members, replace=False))
        drawn = pool.iloc[:, places] if isinstance(pool, pd.DataFrame) else pool.of_columns(places)
        return CombineTask(ensemble=as_ensemble(Table(drawn), self.source), truth=self.table.truth)


def plan_datasets(
    study: Description, folder: Path, data: Path | None, needs_truth: bool
) -> list[Dataset]:
    datasets: list[Dataset] = []
    for entry in study.datasets:
        source = build(Source, entry if isinstance(entry, dict) else {"source": entry})
        files = [source.source] if isinstance(source.source, str) else source.source
        if not files:
            raise InputError("a dataset's `source` lists no file")
        named = is_named_dataset(first := files[0])
        name = source.name or (first.partition(":")[2] if named else Path(first).stem)
        if any(dataset.name == name for dataset in datasets):
            raise InputError(f"two datasets are called {name}; give one a `name`")
        paths = [] if named else [_find(file, folder, data) for file in files]
        if data and first.startswith("openml:"):
            # The entry names OpenML's columns, which a copy need not have.
            paths = [data / f"{name}.csv"]
            source = Source(source=name, truth=study.truth or source.truth)
        roles = replace(source, truth=source.truth or (study.truth if paths else None))
        holds_labels, files = TASKS[study.task].holds_labels, list(map(str, paths or files))
        if len(files) > 1:
            table = join_files(files, holds_labels, source, roles)
        elif paths and paths[0].suffix == ".npz":
            table = _read_arrays(paths[0], holds_labels, source)
        else:
            table = read_table(files[0], holds_labels, source, roles)
        with naming(*files):
            datasets += _prepare(study, table, roles, name, paths, needs_truth)
    return datasets


def _find(file: str, folder: Path, data: Path | None) -> Path:
    """Beside the study's file, or else in the data's folder. No data lie beside a shipped study."""
    beside = Path(file) if folder == SHIPPED else folder / file
    return data / file if data and not beside.exists() else beside


def _read_arrays(path: Path, holds_labels: bool, source: Source) -> Table:
    """It has `members`, `X` or `X0`, `X1` and so on; and perhaps classes, with -1 for none."""
    with naming(path), reading_as("a NumPy archive"), np.load(path) as arrays:
        if replace(source, name="", members=None, truth=None) != Source(source=source.source):
            raise InputError("has no columns, so it takes only `name`, `members` and `truth`")
        check_bytes(sum(each.file_size for each in arrays.zip.infolist()))
        if "X0" in arrays and not holds_labels:
            table = join_tables({key: arrays[key] for key in arrays if key.startswith("X")})
        else:
            data = choose("array", "members" if holds_labels else "X", arrays)
            table = Table(pd.DataFrame(data)) if holds_labels else feature_table(data)
        if not source.truth and "truth" not in arrays:
            return table
        classes = pd.Series(choose("array", source.truth or "truth", arrays))
    return replace(table, truth=classes.mask(classes == -1).to_numpy())


def _prepare(
    study: Description, table: Table, roles: Source, name: str, paths: list[Path], needs_truth: bool
) -> Iterator[Dataset]:
    kind = TASKS[study.task]
    if table.truth is None and (needs_truth or study.k == "true" or study.stability):
        raise InputError("this study needs the true classes; name their column with `truth`")
    if study.stability and kind.holds_labels:
        raise InputError("stability resamples features, and this task has labels")
    if roles.members is not None:
        if not kind.holds_labels:
            raise InputError('`members` draws clusterings, so it needs task = "combine"')
        if whole_number("members", roles.members, 1) > table.data.shape[1]:
            raise InputError(f"has only {table.data.shape[1]} clusterings to draw members from")
    base = study.base or ("published" if study.operators == ["published"] else "default")
    if isinstance(base, dict):
        for key in base:
            choose("key under [base]", key, Recipe.__dataclass_fields__)
    recipe = Recipe(**base) if isinstance(base, dict) else as_recipe(base)
    data = as_ensemble(table, roles) if kind.holds_labels else table
    for scale in ["none"] if kind.holds_labels else study.scale:
        task = kind.prepare(data, table.truth, scale, recipe)
        whole, blind = task.digest(True), task.digest(False)
        if roles.members:
            whole, blind = digest(whole, roles.members), digest(blind, roles.members)
        kept = table if roles.members or study.k == "auto" else None
        dataset = Dataset(name, task, [], scale, whole, blind, paths, roles, table.keys, kept)
        dataset = replace(dataset, task=dataset.task_in(-1, study.seed))
        if study.k == "auto":
            yield dataset
            continue
        wanted = [dataset.true_k] if study.k == "true" else study.k
        ks = sorted(set(wanted)) if isinstance(wanted, list) else [wanted]
        distinct = task.count_distinct_rows(ks[-1])
        if ks[-1] > distinct:
            raise InputError(f"k = {ks[-1]} is more than its {distinct} distinct rows")
        dataset.task.check_size(ks[-1])
        yield replace(dataset, ks=ks)
