"""Entrants from outside the package: scikit-learn's clusterers, and labels in files."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from inspect import isfunction, signature
from pathlib import Path
from typing import Any

import numpy as np

from deapclust._base.arrays import Data, Labels
from deapclust._base.errors import InputError, listing, naming
from deapclust._base.process_state import muting
from deapclust._base.randomness import seeded_in_turn
from deapclust._base.threads import running_estimators
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.description import build
from deapclust.io.formats.base import FileFormat
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from deapclust.plugins.sources import is_library
from deapclust.tables.encoding import encode_classes
from deapclust.tables.ids import ids_of
from deapclust.tables.matching import match_rows


@dataclass(frozen=True, eq=False)
class Estimator:
    """A class with `fit_predict`, or a function of the user's that builds such an object.

    Unless `params` set them, it gets the cell's k and a seed.
    """

    kind: Any
    params: dict[str, Any]

    def __post_init__(self) -> None:
        is_builder = isfunction(self.kind) and not is_library(self.kind.__code__.co_filename)
        if not (is_builder or (isinstance(self.kind, type) and hasattr(self.kind, "fit_predict"))):
            raise InputError(f"{self.kind!r} is no class with a `fit_predict` method")
        try:
            model = self._build(2, 0)
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from error
        if not hasattr(model, "fit_predict"):
            raise InputError(f"{model!r} has no `fit_predict` method")
        _check_parameters(model)

    def fit_predict(self, X: Data, k: int, seed: int) -> Labels:
        """Numbered afresh, but grouped as they come: noise is one more cluster."""
        seed %= 2**32
        with (
            seeded_in_turn(seed),
            running_estimators(),
            warnings.catch_warnings(record=True) as caught,
        ):
            labels = np.asarray(self._build(k, seed).fit_predict(X.copy()))
        for warning in caught:
            _warn_once(str(warning.message), warning.category)  # type: ignore[arg-type]
        if labels.shape != X.shape[:1]:
            raise InputError(f"fit_predict gave the shape {labels.shape} for {X.shape[0]} rows")
        return np.unique(labels, return_inverse=True)[1].astype(np.int32)

    def _build(self, k: int, seed: int) -> Any:
        takes = signature(self.kind).parameters
        # scikit-learn refuses a number of clusters beside a threshold.
        n_clusters = None if self.params.get("distance_threshold") is not None else k
        offered = {"n_clusters" if "n_clusters" in takes else "n_components": n_clusters}
        offered["random_state"] = seed
        taken = {name: value for name, value in offered.items() if name in takes}
        return self.kind(**taken | self.params)


def _check_parameters(model: Any) -> None:
    """scikit-learn checks them only in `fit`, but before it looks at the data."""
    if getattr(getattr(model, "fit", None), "__module__", "").startswith("sklearn."):
        try:
            with muting(Warning):
                model.fit(None)
        except Exception as error:  # only that for a parameter is of both kinds
            if isinstance(error, TypeError) and isinstance(error, ValueError):
                raise InputError(str(error)) from error


@cache
def _warn_once(message: str, category: type[Warning]) -> None:
    """scikit-learn resets Python's own memory of warnings, so every run would repeat them."""
    warnings.warn(message, category, stacklevel=2)


@dataclass(frozen=True, kw_only=True)
class _LabelSource(FileFormat):
    file: str
    column: str = ""


class LabelFiles:
    """Labels from elsewhere. `file` and `column` may hold `{dataset}`, `{k}` and `{run}`."""

    def __init__(self, settings: Mapping[str, Any], folder: Path) -> None:
        plain = {
            key: str(each) if isinstance(each, Path) else each for key, each in settings.items()
        }
        self._source: _LabelSource = build(_LabelSource, plain)
        self._folder = folder
        self._found: dict[tuple[Dataset, Path, str], Labels] = {}

    @property
    def paths(self) -> list[Path]:
        return [path for _, path, _ in self._found]

    def labels(self, dataset: Dataset, k: int | str, run: int) -> Labels:
        names = [self._source.file, self._source.column]
        for mark, value in {"{dataset}": dataset.name, "{k}": k, "{run}": run}.items():
            names = [name.replace(mark, str(value)) for name in names]
        key = dataset, self._folder / names[0], names[1]
        if key not in self._found:
            self._found[key] = _read_labels(*key, self._source)
        return self._found[key]


def _read_labels(dataset: Dataset, path: Path, column: str, known: FileFormat) -> Labels:
    table = read_table(str(path), True, known, Roles(columns=[column] if column else ()))
    with naming(path):
        n_labels, n_rows = len(table.data), dataset.task.n_rows
        if n_labels != n_rows:
            # pandas names an unnamed column 0, which looks like a label.
            hint = "; if the first row is a header, set header = true" * (n_labels == n_rows + 1)
            raise InputError(
                f"has {n_labels:,} labels, but {dataset.name} has {n_rows:,} rows{hint}"
            )
        named = [name for name in table.data if str(name).lower() == "cluster"]
        columns = table.data[named] if named else table.data
        if columns.shape[1] != 1:
            raise InputError(f"name one of {listing(columns)} with `column`")
        labels = encode_classes(columns, len(columns))
        if (labels < 0).any():
            raise InputError(f"row {int(labels.argmin()) + 1:,} has no label")
        if table.ids is None or dataset.ids is None:
            return labels
        ids, own = ids_of(dataset.ids), ids_of(table.ids)
        own = own if own.name == ids.name else own.rename(None)  # it may only number its rows
        places = match_rows(ids, own, "the file", needs_all=True, in_files=True).places
        if len(set(places)) < n_rows:
            raise InputError(
                "its ids are not the dataset's, each once; drop them to match by place"
            )
        return labels[places]
