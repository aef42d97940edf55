"""Making a Model from a Table and its clustering. It follows the labels, whatever made them."""

from dataclasses import replace
from hashlib import blake2b
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Labels, Matrix, row_blocks, sum_by
from deapclust._base.threads import reproducibly
from deapclust.assessment.confidence import rising_factors
from deapclust.assessment.result import Consensus
from deapclust.geometry.feature_space import FeatureSpace
from deapclust.models.columns import Cells, Column, Columns
from deapclust.models.fingerprints import Fingerprints, fit_fingerprints
from deapclust.models.model import EMPTY, Calibration, Model
from deapclust.models.prototypes import USUAL_ROWS, blurred, fit_prototypes
from deapclust.models.ranges import fit_ranges, judged, mean_of_run
from deapclust.models.rule import fit_rule
from deapclust.models.space import Space
from deapclust.tables.columns import distinct_names
from deapclust.tables.encoding import MISSING_MARKS
from deapclust.tables.profile import as_values, of_columns, spread_of_rows
from deapclust.tables.strays import are_outside
from deapclust.tables.table import Table
from deapclust.views.coders import Coder
from deapclust.views.discrete import Indicators
from deapclust.views.scales import Scaler
from deapclust.views.steps import Step
from deapclust.views.view import View

# The rule is fitted on about this many rows, with this many of each cluster that has them.
FIT_ROWS, ROWS_PER_CLUSTER = 5000, 30
# Rounding could turn a smaller margin, so such a row gets a fingerprint.
SAFE_MARGIN = 1e-3
# A row is remote beyond the training rows' 99th percentile, plus this multiple of the way there
# from their median; and never within this many radii.
REMOTE_MARGIN, LEAST_REMOTE = 1.0, 1.25
# Few rows show little of the tails, so the multiple grows by this over their number.
SHORT_TABLE = 50
# Other words are to be expected in a column if over this share of its cells hold a rare one.
USUAL_NEW_WORDS = 0.01
MOST_QUANTILES = 101
# The chance that a row on the border of two clusters stays.
ON_BORDER = 0.5


def fit_model(
    table: Table,
    view: View,
    space: FeatureSpace,
    found: Consensus,
    seed: int,
    width: int | None = None,
) -> tuple[Model, Floats]:
    """The model, and the training rows' margins, which `calibrated` needs.

    `width` counts the columns that were given, if the Table's places are among those.
    """
    labels, k = found.labels, found.n_clusters
    columns, coder = _describe_columns(table, view, width)
    cells = _training_cells(table, view.inputs, columns)
    rows, rng = _sample(labels, view.empty_rows), np.random.default_rng(seed)
    sample, own = cells.values[rows], labels[rows]
    with reproducibly():
        whole, points, residuals = _points(sample, view, space, rows, coder)
        kept, points, residuals = whole.narrowed(blurred(points, own, rng), residuals, own)
        prototypes, remoteness = fit_prototypes(points, residuals, own, rng)
        rule = fit_rule(points, own, k, prototypes, kept.axes is not None)
        dense = blurred(judged(sample), own, rng)
    is_word = np.zeros(dense.shape[1], bool) if issparse(sample) else columns.is_word
    ranges = fit_ranges(dense, own, is_word)
    usual, high = np.quantile(remoteness, [0.5, 0.99], method="lower")
    margin = REMOTE_MARGIN + SHORT_TABLE / len(rows)
    most_remoteness = max(float(high + margin * (high - usual)), LEAST_REMOTE)

    # The salt differs between models, and the same data and seed still give the same file.
    salt = blake2b(prototypes.points.tobytes(), digest_size=16).digest()
    no_rows = Fingerprints(salt, np.arange(0), np.arange(0))
    model = Model(columns, coder, kept, rule, ranges, most_remoteness, no_rows, whole_space=whole)
    placed = model.place(cells)
    needed = (placed.labels != labels) | (placed.margins < SAFE_MARGIN) | placed.is_strange
    model = replace(model, fingerprints=fit_fingerprints(cells.values, labels, needed, salt))
    margins = np.where(placed.labels == labels, placed.margins, -placed.margins)
    return model, np.where((placed.reasons == EMPTY) | (labels < 0), np.nan, margins)


def calibrated(model: Model, margins: Floats, labels: Labels, confidence: Floats) -> Model:
    """The model, able to give confidence on the scale of the training rows'."""
    counts = ~np.isnan(margins)  # a row with no value, or in no cluster, has no margin
    labels, margins, confidence = labels[counts], margins[counts], confidence[counts]
    k = model.rule.n_clusters
    of_cluster = sum_by(labels, confidence, k) / np.maximum(np.bincount(labels, minlength=k), 1)
    knots, factors = rising_factors(margins.round(2), confidence, of_cluster[labels])
    if knots[0] > 0:  # no training row was near a border
        knots, factors = np.append(0, knots), np.append(min(ON_BORDER, factors[0]), factors)
    return replace(model, calibration=Calibration(of_cluster, knots, factors))


def _describe_columns(table: Table, view: View, width: int | None) -> tuple[Columns, Coder]:
    """The used columns; and the view's coder, less what it holds of single rows."""
    coder, names = view.coder, distinct_names(table.feature_names)
    indicators, used, missing = dict(coder.indicators), [], MISSING_MARKS
    texts, every_name = names.tolist(), set(names)
    for at, place in enumerate(view.inputs.tolist()):
        name = texts[place]
        fields: dict[str, Any] = {"place": place, "is_repeated": f"{name} (2)" in every_name}
        if table.types:
            given_place, kind = table.types[place]
            usual, missing = kind.conventions, kind.conventions.missing
            fields |= {"kind": kind.kind, "place": place if width is None else given_place}
            if kind.kind == "word":
                words, indicators[at] = _common_words(table.data.iloc[:, place], indicators[at])
                fields |= words
            else:
                fields |= {"dates": usual.dates} if kind.kind == "date" else {}
                fields |= {"decimal": usual.decimal} if kind.kind == "number" else {}
        used.append(Column(name, **fields))
    has_names = table.names is not None or table.has_names or bool(table.blocks)
    tables = {name: (one.start, one.stop) for name, one in table.blocks.items()}
    is_sparse, width = issparse(table.data), width or table.data.shape[1]
    columns = Columns(used, width, has_names, is_sparse, missing, bool(table.matrix), tables)
    # A last addition holds the columns' least values. The centre does its work.
    lasts = {step.span: step for step in coder.scaler.steps}.values()
    steps = [_coarser(one) for one in coder.scaler.steps if one.name != "add" or one not in lasts]
    return columns, Coder(Scaler(steps, ""), coder.weights, indicators)


def _common_words(column: pd.Series, indicators: Indicators) -> tuple[dict[str, Any], Indicators]:
    """The Column's fields on words, and its indicators. A rare word may name a person.

    A word is kept if it has as many rows as the column has words, or the root of all the rows.
    """
    words, table = column.cat.categories, indicators.table
    counts = column.value_counts(sort=False).to_numpy()
    is_kept = counts >= min(len(words), isqrt(counts.sum()))
    kept, rare = table[:-1][is_kept], counts[~is_kept]
    fields: dict[str, Any] = {"words": tuple(words[is_kept])}
    if rare.sum() > USUAL_NEW_WORDS * counts.sum():
        fields["other_words"] = "coded"
        kept = np.vstack([kept, np.average(table[:-1][~is_kept], axis=0, weights=rare)])
    return fields, replace(indicators, table=np.vstack([kept, table[-1]]))


def _coarser(step: Step) -> Step:
    """Quantiles and lifts come from single cells. Means and round numbers take their place."""
    if step.name in ("log", "arcsinh", "totals"):
        return replace(step, values=np.array([float(f"{lift:.2g}") for lift in step.values]))
    if step.name == "rank":
        n_runs = np.clip(len(step.values) // USUAL_ROWS, 2, MOST_QUANTILES)
        runs = np.array_split(step.values, min(n_runs, len(step.values)))
        return replace(step, values=np.array([mean_of_run(run) for run in runs]))
    return step


def _training_cells(table: Table, inputs: Ints, columns: Columns) -> Cells:
    if issparse(table.data):
        return Cells(of_columns(table.data, inputs), np.zeros((table.data.shape[0], 0), np.bool_))
    data = table.data if len(inputs) == table.data.shape[1] else table.data.iloc[:, inputs]
    return columns.cells(as_values(data), data.loc[:, columns.is_word])


def _sample(labels: Labels, empty_rows: Any) -> Ints:
    """Rows of each cluster. Rows with no value count only for a cluster that has no others."""
    share, chosen = min(FIT_ROWS / len(labels), 1), []
    for cluster in range(labels.max() + 1):
        rows = np.flatnonzero(labels == cluster)
        rows = rows if empty_rows[rows].all() else rows[~empty_rows[rows]]
        chosen.append(spread_of_rows(rows, max(round(share * len(rows)), ROWS_PER_CLUSTER)))
    return np.unique(np.concatenate(chosen))


def _points(
    values: Matrix, view: View, given: FeatureSpace, rows: Ints, coder: Coder
) -> tuple[Space, Floats, Floats]:
    """The base algorithms' space; and the sample as the model will see it there, with residuals.

    Gaps are filled as the view filled them, since there are no prototypes yet.
    """
    columns, mean, seen = given.columns, given.mean, view.features[rows]
    axes = given.axes if given.is_wide else None
    if view.reduction:
        centre, own = view.reduction
        mean, axes = centre + mean @ own[columns], given.axes @ own[columns]
        columns, seen = np.arange(len(centre)), centre + seen @ own
    shift = np.zeros(seen.shape[1])
    if not issparse(values):  # the model's steps put each feature's zero elsewhere
        is_stray = view.fences is not None and are_outside(view.fences[:, view.inputs], values)
        top = np.fmax.reduce(np.where(is_stray, np.nan, values), keepdims=True)
        shift = np.nan_to_num(coder(top) - replace(coder, scaler=view.coder.scaler)(top))[0]
    space, parts = Space(columns, mean + shift[columns], axes), []
    for block in row_blocks(values):
        features = coder(values[block])
        if not issparse(features):
            filled = seen[block] + shift
            features = np.where(np.isnan(features), filled, features)
        parts.append(space.project(space.offsets(features, np.empty((0, 0)))))
    points, residuals = zip(*parts, strict=True)
    return space, np.vstack(points), np.concatenate(residuals)
