"""The model file: a zip of `model.json` and NumPy arrays. Reading it runs no code.

A release reads every format up to its own. So whatever changes the meaning of a field or an
array, here or in the code that uses it, needs a new `FORMAT` and a way to read the old one.
"""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pandas as pd

import deapclust
from deapclust._base.errors import InputError, naming
from deapclust.api.models.columns import Column, Columns
from deapclust.api.models.confidence import Calibration
from deapclust.api.models.fingerprints import Fingerprints
from deapclust.api.models.model import Model
from deapclust.api.models.prototypes import Prototypes
from deapclust.api.models.ranges import Ranges
from deapclust.api.models.rule import Rule
from deapclust.api.models.space import Space
from deapclust.generation.coders import Coder
from deapclust.generation.discrete import Indicators
from deapclust.generation.mixtures import Mixture
from deapclust.generation.scales import Scaler
from deapclust.generation.steps import Step
from deapclust.io.formats.base import MAX_BYTES
from deapclust.io.output import write_whole

KIND, FORMAT, MANIFEST = "deapclust model", 1, "model.json"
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
    steps: list[Literal["add", "multiply", "divide", "fill", "log", "tf_idf", "rank"]]
    indicators: dict[int, float | None]
    unit: Positive
    most_excess: Positive
    most_remoteness: Positive
    salt: bytes
    columns: list[Column]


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
                model = _assemble(manifest, _read_arrays(archive, manifest))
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
        format=FORMAT,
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
    for name, least in {"prototype_clusters": 0, "fingerprint_clusters": -1}.items():
        if ((arrays[name] < least) | (arrays[name] >= manifest.n_clusters)).any():
            raise ValueError(f"{name} are out of range")
    return arrays


def _assemble(manifest: Manifest, arrays: dict[str, Any]) -> Model:
    steps = [Step(name, arrays[f"step_{at}"]) for at, name in enumerate(manifest.steps)]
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
        Columns(manifest.columns, manifest.width, manifest.has_names, manifest.is_sparse, missing),
        Coder(Scaler(steps, ""), arrays["weights"], indicators),
        Space(arrays["features"], arrays["centre"], arrays.get("axes")),
        Rule(manifest.n_clusters, prototypes, manifest.unit, gaussians, coefficients),
        Ranges(arrays["low"], arrays["median"], arrays["high"], manifest.most_excess),
        manifest.most_remoteness,
        Fingerprints(manifest.salt, arrays["fingerprints"], arrays["fingerprint_clusters"]),
        Calibration(arrays["cluster_confidence"], arrays["margins"], arrays["margin_factors"]),
        manifest.id_column,
        manifest.read_with,
    )


def _try_out(model: Model) -> None:
    """Parts that do not fit together fail here, and not on the user's rows."""
    columns = model.columns
    last_words = [one.words[-1] for one in columns.used if one.kind == "word"]
    cells = columns.cells(np.ones((1, len(columns.used))), pd.DataFrame([last_words]))
    if not np.isfinite(model.confidence(model.place(cells))).all():
        raise ValueError("it holds values that are not numbers")
