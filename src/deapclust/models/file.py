"""The model file: a zip of `model.json` and NumPy arrays. Reading it runs no code.

A release reads every format up to its own. So whatever changes the meaning of a field or an
array, here or in the code that uses it, needs a new `FORMAT` and a way to read the old one.
Format 2 adds the fields for several tables to format 1, and holds less of the training rows.
"""

import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import deapclust
from deapclust._base.arrays import Floats, Mask
from deapclust._base.errors import InputError, naming
from deapclust.geometry.mixtures import Mixture
from deapclust.io.formats.base import MAX_BYTES
from deapclust.io.output import write_whole
from deapclust.models.columns import Column, Columns
from deapclust.models.fingerprints import Fingerprints
from deapclust.models.model import Calibration, Model
from deapclust.models.prototypes import Prototypes
from deapclust.models.ranges import Ranges
from deapclust.models.rule import Rule
from deapclust.models.space import Space
from deapclust.views.coders import Coder
from deapclust.views.discrete import Indicators
from deapclust.views.scales import Scaler
from deapclust.views.steps import Step

KIND, FORMAT, MANIFEST = "deapclust model", 2, "model.json"
NO_MATRIX = (
    "a model of a distance or similarity matrix cannot be saved: it would have to keep every "
    "training row. Cluster the features instead, or call `predict` in Python"
)

Positive = Annotated[float, msgspec.Meta(gt=0)]

# Each array's type and axes. An axis has one length throughout the file.
ARRAYS = {
    "weights": ("f8", "column"),
    "features": ("i8", "feature"),
    "centre": ("f8", "feature"),
    "axes": ("f4", "dimension feature"),
    "prototypes": ("f8", "prototype dimension"),
    "prototype_clusters": ("i8", "prototype"),
    "squared_radii": ("f8", "prototype"),
    "gaussian_weights": ("f8", "gaussian"),
    "gaussian_means": ("f8", "gaussian dimension"),
    "gaussian_roots": ("f8", "gaussian dimension dimension"),
    "coefficients": ("f8", "term cluster"),
    "low": ("f8", "range"),
    "median": ("f8", "range"),
    "high": ("f8", "range"),
    "fingerprints": ("i8", "fingerprint"),
    "fingerprint_clusters": ("i8", "fingerprint"),
    "cluster_confidence": ("f8", "cluster"),
    "margins": ("f8", "knot"),
    "margin_factors": ("f8", "knot"),
}
StepName = Literal[
    "add",
    "multiply",
    "divide",
    "fill",
    "fence",
    "log",
    "arcsinh",
    "totals",
    "tf_idf",
    "rows",
    "rank",
]
# What must hold of some arrays, and of the values of some steps.
SOUND: dict[str, Callable[[Floats], Mask]] = {
    "weights": lambda values: values > 0,
    "features": lambda values: np.diff(values, prepend=-1) > 0,
    "axes": lambda values: np.linalg.norm(values, axis=1).round(3) <= 1,
    "squared_radii": lambda values: values > 0,
    "gaussian_weights": lambda values: values > 0,
    "gaussian_roots": lambda values: values.diagonal(axis1=1, axis2=2) > 0,
    "cluster_confidence": lambda values: (values >= 0) & (values.round(6) <= 1),
    "margins": lambda values: np.diff(values) > 0,
    "margin_factors": lambda values: values >= 0,
    "multiply": lambda values: values > 0,
    "divide": lambda values: values > 0,
    "log": lambda values: values > 0,
    "arcsinh": lambda values: values > 0,
    "totals": lambda values: values > 0,
    "rank": lambda values: np.diff(values, axis=0) >= 0,
}


class Header(msgspec.Struct):
    """What every format's manifest starts with."""

    kind: str
    format: int
    written_by: str


class Manifest(Header):
    """Step n has its values in the array step_n, and column n its indicators in indicators_n.

    `indicators` gives, for each such column, the lower of its two numbers; or None for words.
    """

    n_clusters: Annotated[int, msgspec.Meta(ge=1)]
    width: int
    has_names: bool
    is_sparse: bool
    missing: list[str]
    id_column: str | None
    read_with: str | None
    steps: list[StepName]
    indicators: dict[int, float | None]
    unit: Positive
    most_excess: Positive
    most_remoteness: Positive
    salt: bytes
    columns: list[Column]
    # Under several tables: the places of each, and for each step the numbers that it is for.
    tables: dict[str, tuple[int, int]] = {}
    spans: dict[int, tuple[int, int]] = {}


def write_model(model: Model, path: Path) -> None:
    """The file is replaced in one step. The same model gives the same bytes."""
    if model.columns.is_matrix:
        raise InputError(NO_MATRIX)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in _members(model):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    write_whole(path, buffer.getvalue())


def read_model(path: Path) -> Model:
    with naming(path):
        try:
            with zipfile.ZipFile(path) as archive:
                manifest = _read_manifest(archive)
                arrays = _read_arrays(archive, manifest)
            _check_values(arrays, manifest)
            model = _assemble(manifest, arrays)
            _try_out(model)
        except InputError:
            raise
        except Exception as error:  # the libraries raise many kinds on a damaged file
            if isinstance(error, OSError) and error.filename:
                raise InputError(f"cannot be read: {error.strerror}") from error
            raise InputError(
                f"is damaged, cut short, or not a model that deapclust saved ({error})"
            ) from error
    return model


def _members(model: Model) -> Iterator[tuple[str, bytes]]:
    yield MANIFEST, msgspec.json.encode(_manifest(model))
    for name, values in _arrays(model).items():
        if values is not None:
            buffer, kind = io.BytesIO(), ARRAYS.get(name, ("f8",))[0]
            np.save(buffer, np.ascontiguousarray(values, f"<{kind}"), allow_pickle=False)
            yield f"{name}.npy", buffer.getvalue()


def _manifest(model: Model) -> Manifest:
    columns, coder = model.columns, model.coder
    steps: list[Any] = [step.name for step in coder.scaler.steps]
    return Manifest(
        kind=KIND,
        format=model.file_format or FORMAT,
        written_by=deapclust.__version__,
        n_clusters=int(model.rule.n_clusters),
        width=columns.width,
        has_names=columns.has_names,
        is_sparse=columns.is_sparse,
        missing=sorted(columns.missing),
        id_column=model.id_column,
        read_with=model.read_with,
        steps=steps,
        indicators={place: one.least for place, one in coder.indicators.items()},
        unit=model.rule.unit,
        most_excess=model.ranges.limit,
        most_remoteness=model.most_remoteness,
        salt=model.fingerprints.salt,
        columns=list(columns.used),
        tables=dict(columns.tables),
        spans={at: step.span for at, step in enumerate(coder.scaler.steps) if step.span},
    )


def _arrays(model: Model) -> dict[str, Any]:
    assert model.calibration
    coder, rule, gaussians = model.coder, model.rule, model.rule.gaussians
    return {
        **{f"step_{at}": step.values for at, step in enumerate(coder.scaler.steps)},
        **{f"indicators_{place}": one.table for place, one in coder.indicators.items()},
        "weights": coder.weights,
        "features": model.space.features,
        "centre": model.space.centre,
        "axes": model.space.axes,
        "prototypes": rule.prototypes.points,
        "prototype_clusters": rule.prototypes.clusters,
        "squared_radii": rule.prototypes.squared_radii,
        "gaussian_weights": gaussians and gaussians.weights,
        "gaussian_means": gaussians and gaussians.means,
        "gaussian_roots": gaussians and gaussians.roots,
        "coefficients": rule.coefficients,
        "low": model.ranges.low,
        "median": model.ranges.median,
        "high": model.ranges.high,
        "fingerprints": model.fingerprints.hashes,
        "fingerprint_clusters": model.fingerprints.clusters,
        "cluster_confidence": model.calibration.of_cluster,
        "margins": model.calibration.margins,
        "margin_factors": model.calibration.factors,
    }


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"unpacks to over the limit of {MAX_BYTES:,} bytes")
    if MANIFEST not in archive.namelist():
        raise ValueError(f"it holds no {MANIFEST}")
    text = archive.read(MANIFEST)
    header = msgspec.json.decode(text, type=Header)
    if header.kind != KIND or header.format < 1:
        raise ValueError(f"it is a {header.kind!r} of format {header.format}")
    if header.format > FORMAT:
        raise InputError(
            f"has format {header.format}, from a newer deapclust ({header.written_by}), and this "
            f"one reads up to format {FORMAT}; upgrade deapclust"
        )
    return msgspec.json.decode(text, type=Manifest)


def _read_arrays(archive: zipfile.ZipFile, manifest: Manifest) -> dict[str, Any]:
    """Compiled code trusts their shapes, so those are checked here."""
    arrays, lengths = {}, {"cluster": manifest.n_clusters, "column": len(manifest.columns)}
    for member in archive.namelist():
        if (name := member.removesuffix(".npy")) == member:
            continue
        values = np.load(io.BytesIO(archive.read(member)), allow_pickle=False)
        kind, axes = ARRAYS.get(name, ("f8", None))
        expected = values.shape
        if axes:
            pairs = zip(axes.split(), values.shape, strict=True)
            expected = tuple(lengths.setdefault(axis, length) for axis, length in pairs)
        if values.dtype != f"<{kind}" or values.shape != expected:
            raise ValueError(f"{member} has the wrong type or shape")
        arrays[name] = values.astype(np.int64 if kind == "i8" else np.float64, order="C")
    return arrays


def _check_values(arrays: dict[str, Floats], manifest: Manifest) -> None:
    """NaN stands for no range, fence or log, and for a gap's indicators; and for nothing else."""
    steps = {f"step_{at}": name for at, name in enumerate(manifest.steps)}
    for name, values in arrays.items():
        role = steps.get(name, name)
        if role in ("low", "median", "high", "log", "arcsinh", "rank"):
            values = values[..., ~np.isnan(np.atleast_2d(values)).all(axis=0)]
        elif role == "fence":
            values = values[~np.isnan(values)]
        elif name.startswith("indicators_") and np.isnan(values[-1]).all():
            values = values[:-1]
        if not np.isfinite(values).all():
            raise ValueError(f"{name}.npy holds a value that is not a finite number")
        if role in SOUND and not SOUND[role](values).all():
            raise ValueError(f"{name}.npy holds a value that is out of range or of order")
    low, median, high = arrays["low"], arrays["median"], arrays["high"]
    clusters, places = np.arange(manifest.n_clusters), [one.place for one in manifest.columns]
    agreements: dict[str, ArrayLike] = {
        "ranges": np.where(np.isnan(median), np.isnan(low) & np.isnan(high), low <= high),
        "prototypes": np.array_equal(np.unique(arrays["prototype_clusters"]), clusters),
        "fingerprints": np.isin(arrays["fingerprint_clusters"], [-1, *clusters]),
        "columns": len(set(places)) == len(places) and max(places, default=-1) < manifest.width,
        "words": [
            len(arrays[f"indicators_{at}"]) == len(one.words) + 1 + (one.other_words == "coded")
            for at, one in enumerate(manifest.columns)
            if one.kind == "word"
        ],
    }
    for what, agree in agreements.items():
        if not np.all(agree):
            raise ValueError(f"its {what} do not agree with the rest")


def _assemble(manifest: Manifest, arrays: dict[str, Any]) -> Model:
    steps = [
        Step(name, arrays[f"step_{at}"], manifest.spans.get(at))
        for at, name in enumerate(manifest.steps)
    ]
    indicators = {
        place: Indicators(arrays[f"indicators_{place}"], least)
        for place, least in manifest.indicators.items()
    }
    gaussians = None
    if "gaussian_weights" in arrays:
        gaussians = Mixture(*(arrays[f"gaussian_{part}"] for part in ("weights", "means", "roots")))
    prototypes = Prototypes(
        arrays["prototypes"], arrays["prototype_clusters"], arrays["squared_radii"]
    )
    missing, coefficients = frozenset(manifest.missing), arrays.get("coefficients")
    return Model(
        Columns(
            manifest.columns,
            manifest.width,
            manifest.has_names,
            manifest.is_sparse,
            missing,
            tables=manifest.tables,
        ),
        Coder(Scaler(steps, ""), arrays["weights"], indicators),
        Space(arrays["features"], arrays["centre"], arrays.get("axes")),
        Rule(manifest.n_clusters, prototypes, manifest.unit, gaussians, coefficients),
        Ranges(arrays["low"], arrays["median"], arrays["high"], manifest.most_excess),
        manifest.most_remoteness,
        Fingerprints(manifest.salt, arrays["fingerprints"], arrays["fingerprint_clusters"]),
        Calibration(arrays["cluster_confidence"], arrays["margins"], arrays["margin_factors"]),
        manifest.id_column,
        manifest.read_with,
        manifest.format,
    )


def _try_out(model: Model) -> None:
    """Parts that do not fit together fail here, and not on the user's rows."""
    columns = model.columns
    last_words = [one.words[-1] if one.words else "?" for one in columns.used if one.kind == "word"]
    cells = columns.cells(np.ones((1, len(columns.used))), pd.DataFrame([last_words]))
    with np.errstate(all="ignore"):
        if not np.isfinite(model.place(cells).margins).all():
            raise ValueError("its numbers are too large to work with")
