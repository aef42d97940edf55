"""`deapclust assign`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from deapclust._base.errors import counted, listing
from deapclust._base.process_state import without_collection
from deapclust.cli.common import check_outputs, given_options, layout, say, short_list, write_out
from deapclust.cli.progress import showing_progress
from deapclust.io.formats.base import FileFormat
from deapclust.io.output import check_fits
from deapclust.io.roles import Roles
from deapclust.models.columns import Cells, Columns
from deapclust.models.file import read_model
from deapclust.models.new_files import read_new_rows


def run(arguments: Namespace) -> None:
    check_outputs(arguments, arguments.model)
    model = read_model(arguments.model)
    known, roles = given_options(arguments, FileFormat), given_options(arguments, Roles)
    # These must be read as text, since as floats the codes 250.1 and 250.10 are one.
    has_codes = any("." in word for column in model.columns.used for word in column.words)
    roles = replace(roles, categorical=["*" if has_codes else model.id_column or ""])
    with without_collection(), showing_progress(arguments.quiet, "Reading"):
        table, cells = read_new_rows(arguments.data, model, known, roles)
    check_fits(arguments.out, table)
    with showing_progress(arguments.quiet, "Placing the rows"):
        placed = model.place(cells)
    confidence = model.confidence(placed)
    notes = write_out(arguments, table, {"cluster": placed.labels, "confidence": confidence})

    k = model.rule.n_clusters
    clusters = placed.labels[placed.labels >= 0]
    headline = f"Placed {counted(len(clusters), 'row')} in the model's {counted(k, 'cluster')}"
    facts = {
        "Sizes": short_list(np.bincount(clusters, minlength=k)),
        "Confidence": f"mean {confidence.mean():.2f}",
    }
    if n_left := len(confidence) - len(clusters):
        notes.append(f"Gave -1 to {counted(n_left, 'row')} that had no cluster in training.")
    notes = [*table.notes, *_notes(model.columns, cells), *notes]
    say(arguments, layout(headline, facts.items(), notes))
    if warning := model.warning(placed):  # even under --quiet
        print(f"deapclust: warning: {warning}", file=sys.stderr)


def _notes(columns: Columns, cells: Cells) -> Iterator[str]:
    if columns.is_sparse:
        return
    names, is_gap = np.array(columns.names, object), np.isnan(cells.values)
    if n_unknown := int(cells.is_unknown.sum()):
        where = listing(names[columns.is_word][cells.is_unknown.any(axis=0)], 3)
        yield f"Took {counted(n_unknown, 'unknown word')} as missing, in {where}."
    is_gap[:, columns.is_word] &= ~cells.is_unknown
    if n_gaps := int(is_gap.sum()):
        where = listing(names[is_gap.any(axis=0)], 3)
        yield f"Went by the other columns for {counted(n_gaps, 'missing value')}, in {where}."
