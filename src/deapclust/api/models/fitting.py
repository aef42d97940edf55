"""Making a Model from a Table and its clustering. It follows the labels, whatever made them."""

from dataclasses import replace
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.threads import reproducibly
from deapclust.api.models.columns import Cells, Column, Columns, distinct_names
from deapclust.api.models.confidence import fit_calibration
from deapclust.api.models.fingerprints import Fingerprints, fit_fingerprints
from deapclust.api.models.model import EMPTY, Model, row_blocks
from deapclust.api.models.prototypes import fit_prototypes
from deapclust.api.models.ranges import fit_ranges, judged
from deapclust.api.models.rule import fit_rule
from deapclust.api.models.space import Space
from deapclust.api.road import Clustered
from deapclust.assessment.result import ConsensusResult
from deapclust.generation.coders import Coder
from deapclust.generation.discrete import MAX_CATEGORIES, as_values
from deapclust.generation.feature_space import spread_of_rows
from deapclust.generation.steps import Step
from deapclust.io.table import Table
from deapclust.partitions.encoding import MISSING_MARKS

# The rule is fitted on about this many rows, with this many of each cluster that has them.
FIT_ROWS, ROWS_PER_CLUSTER = 5000, 30
# Rounding could turn a smaller margin, so such a row gets a fingerprint.
SAFE_MARGIN = 1e-3
# A row is remote beyond the training rows' 99th percentile, plus this multiple of the way there
# from their median; and never within this many radii.
REMOTE_MARGIN, LEAST_REMOTE = 1.0, 1.25
# Few rows show little of the tails, so the multiple grows by this over their number.
SHORT_TABLE = 50
# New words are to be expected in a column if over this share of its cells hold a word met once.
USUAL_NEW_WORDS = 0.01
# Ranks are kept as one quantile for this many rows, within bounds.
ROWS_PER_QUANTILE, LEAST_QUANTILES, MOST_QUANTILES = 5, 11, 101


def fit_model(table: Table, found: Clustered, width: int | None = None) -> tuple[Model, Floats]:
    """The model, and the training rows' margins, which `calibrated` needs.

    `width` counts the columns that were given, if the Table's places are among those.
    """
    labels, k = found.result.labels, found.result.n_clusters
    columns, coder = _describe_columns(table, found, width)
    cells = _training_cells(table, found.view.inputs, columns)
    space, rows = Space.of(found.base.space), _sample(labels, found.view.empty_rows)
    with reproducibly():
        points, residuals = _points(cells.values[rows], found, rows, coder, space)
        rng = np.random.default_rng(found.result.seed)
        prototypes, remoteness = fit_prototypes(points, residuals, labels[rows], rng)
        rule = fit_rule(points, labels[rows], k, prototypes, space.axes is not None)
    ranges = fit_ranges(*_judged_sample(cells.values[rows], labels[rows], columns))
    usual, high = np.quantile(remoteness, [0.5, 0.99], method="lower")
    margin = REMOTE_MARGIN + SHORT_TABLE / len(rows)
    most_remoteness = max(float(high + margin * (high - usual)), LEAST_REMOTE)

    # The salt differs between models, and the same data and seed still give the same file.
    salt = blake2b(prototypes.points.tobytes(), digest_size=16).digest()
    no_rows = Fingerprints(salt, np.arange(0), np.arange(0))
    model = Model(columns, coder, space, rule, ranges, most_remoteness, no_rows)
    placed = model.place(cells)
    needed = (placed.labels != labels) | (placed.margins < SAFE_MARGIN) | placed.is_strange
    model = replace(model, fingerprints=fit_fingerprints(cells.values, labels, needed, salt))
    margins = np.where(placed.labels == labels, placed.margins, -placed.margins)
    return model, np.where((placed.reasons == EMPTY) | (labels < 0), np.nan, margins)


def calibrated(model: Model, margins: Floats, result: ConsensusResult) -> Model:
    """The model, able to give confidence. This reads the result's, which takes the repeats."""
    found = fit_calibration(result.labels, margins, result.confidence, result.n_clusters)
    return replace(model, calibration=found)


def _describe_columns(table: Table, found: Clustered, width: int | None) -> tuple[Columns, Coder]:
    """The used columns; and the view's coder, less what it holds of single rows."""
    coder, names = found.view.coder, distinct_names(table.feature_names)
    indicators, used, missing = dict(coder.indicators), [], MISSING_MARKS
    texts, every_name = names.tolist(), set(names)
    for at, place in enumerate(found.view.inputs.tolist()):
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
    has_names = table.names is not None or table.has_names
    is_sparse, width = issparse(table.data), width or table.data.shape[1]
    columns = Columns(used, width, has_names, is_sparse, missing, bool(table.matrix))
    scaler = replace(coder.scaler, steps=[_thinned(step) for step in coder.scaler.steps], note="")
    return columns, replace(coder, scaler=scaler, indicators=indicators)


def _common_words(column: pd.Series, indicators: Any) -> tuple[dict[str, Any], Any]:
    """The Column's fields on words, and its indicators. Words that share one are not kept."""
    words, table = column.cat.categories, indicators.table
    if table.shape[1] < MAX_CATEGORIES:
        counts = column.value_counts()
        are_usual = (counts == 1).sum() > USUAL_NEW_WORDS * counts.sum()
        return {
            "words": tuple(words),
            "other_words": ("strange", "usual")[int(are_usual)],
        }, indicators
    has_own = table[:-1, -1] == 0
    rows = [*np.flatnonzero(has_own), has_own.argmin(), -1]
    fields = {"words": tuple(words[has_own]), "other_words": "coded"}
    return fields, replace(indicators, table=table[rows])


def _thinned(step: Step) -> Step:
    """With all its quantiles, a step of ranks would hold every value of a short table."""
    if step.name != "rank":
        return step
    n_quantiles = len(step.values)
    wanted = np.clip(n_quantiles // ROWS_PER_QUANTILE, LEAST_QUANTILES, MOST_QUANTILES)
    levels = np.linspace(0, 1, min(wanted, n_quantiles))
    return Step("rank", np.quantile(step.values, levels, axis=0))


def _training_cells(table: Table, inputs: Ints, columns: Columns) -> Cells:
    if issparse(table.data):
        return columns.cells(table.data[:, inputs])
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
    values: Any, found: Clustered, rows: Ints, coder: Coder, space: Space
) -> tuple[Floats, Floats]:
    """The sample as the model will see such rows, with their residuals.

    Gaps are filled as the view filled them, since there are no prototypes yet.
    """
    parts = []
    for block in row_blocks(values):
        features = coder(values[block])
        if not issparse(features):
            features = np.where(np.isnan(features), found.view.features[rows[block]], features)
        parts.append(space.project(space.offsets(features, np.empty((0, 0)))))
    points, residuals = zip(*parts, strict=True)
    return np.vstack(points), np.concatenate(residuals)


def _judged_sample(values: Any, labels: Labels, columns: Columns) -> tuple[Floats, Labels, Any]:
    dense = judged(values)
    return dense, labels, np.zeros(dense.shape[1], bool) if issparse(values) else columns.is_word
