"""The report on one consensus, for a reader who does not know the method."""

import os
import re
import shlex
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Data, Ints
from deapclust._base.errors import InputError
from deapclust._base.notes import unquoted
from deapclust._base.progress import report, reported
from deapclust.api.result import ConsensusResult, matched_follow_up
from deapclust.assessment.annotations import SIGNIFICANT
from deapclust.assessment.markers import measured_table
from deapclust.assessment.verdict import COMES_BACK
from deapclust.reports import consensus as plots
from deapclust.reports import sheets
from deapclust.reports.figures import cluster_colour
from deapclust.reports.front import plot_pareto_front
from deapclust.reports.heatmap import make_heatmap
from deapclust.reports.levels import describe_levels
from deapclust.reports.maps import make_map
from deapclust.reports.page import render_page
from deapclust.reports.sheets import pack_samples
from deapclust.reports.wording import p_value_text, percent, shortened
from deapclust.search.repeats import STABLE, are_stable
from deapclust.tables.annotations import as_annotations
from deapclust.tables.encoding import as_native
from deapclust.tables.follow_up import possible_follow_up
from deapclust.tables.matching import in_order_of
from deapclust.tables.table import Table

# The table of samples comes last, and takes the room that the rest of the page leaves.
MOST_BYTES, _LEAST_ROOM = 4_900_000, 200_000
# Its place. No user's text can be the same, since that is escaped.
_SAMPLES = "<!-- samples -->"
_OPTION = re.compile(r"^--[\w-]+=")
# The notes on columns that had no say, which the page gives before the clusters.
_LEFT_OUT = re.compile(
    r"(^|: )(Left out|Did not use|Ignored \S+ constant|Kept the \S+ most)|got no weight\.$"
)
_MOST_DOUBTFUL = 5


def consensus_page(
    result: ConsensusResult,
    data: Data = None,
    X: Data = None,
    ids: Data = None,
    title: str = "Consensus",
    command: str | None = None,
    annotations: Data = None,
    names: Any = None,
    survival: Sequence[Data] | None = None,
    notes: Sequence[str] = (),
) -> str:
    """Report on a consensus: its clusters, how far to trust them, and what sets them apart.

    If k was chosen, the page also offers a few other values of k. Each costs a search.

    Parameters
    ----------
    result : ConsensusResult
        The consensus.
    data : DataFrame, array or sparse matrix of shape (n_samples, n_columns), optional
        The table in the user's own terms, or a dict of them, to say what marks each cluster.
    X : array-like of shape (n_samples, n_features), optional
        Numeric features to draw the map from. Without them it is drawn from the votes.
    ids : array-like of shape (n_samples,), optional
        The rows' names. By default those of the result's index, or else positions from 0.
    title : str, default="Consensus"
        The page's heading.
    command : str, optional
        How to reproduce the result. Its files are shown without their folders.
    annotations : DataFrame, optional
        Columns that describe the rows but were not clustered, as for `result.describe`.
    names : array-like of shape (n_columns,), optional
        The columns' names, if `data` is an array or a sparse matrix.
    survival : (time, event), optional
        As for `result.survival`.
    notes : sequence of str
        Sentences to show with the result's own notes.

    Returns
    -------
    str
        One self-contained HTML page. Save it as UTF-8.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.reports.consensus_page import consensus_page
    >>> result = dc.consensus([[0, 1, 0]] * 5 + [[1, 0, 1]] * 5, 2)
    >>> "The 10 samples fall into 2 clusters" in consensus_page(result)
    True
    """
    from deapclust.reports import charts  # Bokeh is slow to import

    X, ids = in_order_of(result.index, X, "X"), in_order_of(result.index, ids, "ids")
    features = _features(data, names, result.index)
    annotations = None if annotations is None else as_annotations(annotations, result.index)
    id_name, ids = _row_names(result, ids)
    given = {"data": features and features.data, "X": X, "ids": ids, "annotations": annotations}
    _check_lengths(len(result.labels), given)

    follow_up = None if survival is None else matched_follow_up(result, *survival)
    levels, unsolved = describe_levels(result, features, annotations, follow_up)
    notes = [*notes, *map(unquoted, result.notes), *unsolved]
    command, notes = _without_folders(command or "", notes)
    row_names = ids if id_name != "row" else np.char.add("row ", ids.astype(str))
    scripts = [charts.library_script(), _asset("consensus.js")]
    shown = reported("Heatmaps", levels, len(levels))
    heatmaps = {one.k: make_heatmap(one, features, annotations, row_names) for one in shown}
    places = make_map(result, [level.labels for level in levels], features, X)
    report("The report's charts")
    page = render_page(
        "consensus.html",
        title=title,
        command=command,
        notes=[note for note in notes if not _LEFT_OUT.search(note)],
        left_out=[note for note in notes if _LEFT_OUT.search(note)],
        doubtful=_least_certain(result),
        follow_up=follow_up,
        possible_times=[] if annotations is None else possible_follow_up(annotations)[0],
        has_equal_totals=features and features.has_equal_totals,
        result=result,
        is_stable=are_stable(result.sizes, result.cluster_stability),
        constraints=result.ensemble.rules and result.ensemble.rules.constraints,
        levels=levels,
        annotations=annotations,
        has_features=features is not None,
        heatmaps=heatmaps,
        map=places,
        mapped="votes" if X is None else "features",
        ids=row_names,
        SAMPLES=_SAMPLES,
        scripts=scripts,
        script_hashes=[b64encode(sha256(one.encode()).digest()).decode() for one in scripts],
        style=_asset("consensus.css"),
        charts=charts,
        plots=plots,
        sheets=sheets,
        plot_front=plot_pareto_front,
        colour=cluster_colour,
        percent=percent,
        p_value_text=p_value_text,
        SIGNIFICANT=SIGNIFICANT,
        shortened=shortened,
        STABLE=STABLE,
        COMES_BACK=COMES_BACK,
    )
    room = max(MOST_BYTES - len(page.encode(errors="replace")), _LEAST_ROOM)
    samples = pack_samples(result, levels, ids, id_name, room)
    table = render_page("samples.html", samples=samples, n_rows=len(ids), n_ks=len(levels))
    return page.replace(_SAMPLES, table)


def _features(data: Data, names: Any, index: pd.Index | None) -> Table | None:
    if data is None or (isinstance(data, pd.DataFrame) and data.columns.empty):
        return None
    return data if isinstance(data, Table) else measured_table(data, names, index)


def _least_certain(result: ConsensusResult) -> Ints:
    """A few rows, from the least certain up; none of those that are as sure as any."""
    rows = np.flatnonzero(result.labels >= 0)
    confidence = result.confidence[rows].round(2)
    order = np.argsort(result.confidence[rows], kind="stable")[:_MOST_DOUBTFUL]
    return rows[order[confidence[order] < max(confidence.max(), COMES_BACK)]]


def _row_names(result: ConsensusResult, ids: Data) -> tuple[str, Any]:
    """A heading, and each row's name as text; or each row's number."""
    if ids is None and result.index is not None:
        only_counts = result.index.dtype.kind == "i" and result.index.name is None
        ids = None if only_counts else result.index
    if ids is None:
        return "row", np.arange(len(result.labels))  # as constraints count them
    return "sample", np.array([str(name) for name in as_native(ids)], object)


def _check_lengths(n_rows: int, given: dict[str, Any]) -> None:
    for name, values in given.items():
        if values is not None and (length := np.shape(values)[0]) != n_rows:
            raise InputError(f"{name} has {length:,} rows, but the result has {n_rows:,}")


def _asset(name: str) -> str:
    return files("deapclust.reports").joinpath("templates", name).read_text(encoding="utf-8")


def _without_folders(command: str, notes: list[str]) -> tuple[str, list[str]]:
    """A page is passed on, so name the command's files without folders, there and in the notes."""
    try:
        words = shlex.split(command)
    except ValueError:  # not a shell command
        return command, notes
    for word in sorted(words, key=len, reverse=True):
        if _is_in_folder(path := _OPTION.sub("", word)):
            name = Path(path).name
            command = command.replace(shlex.quote(word), shlex.quote(word.replace(path, name)))
            command, *notes = (text.replace(path, name) for text in (command, *notes))
    return command, notes


def _is_in_folder(word: str) -> bool:
    """A column's name may hold a slash too, as km/h does."""
    path = Path(word)
    has_folder = path.parent not in (path, Path(), Path("/dev"))
    # Unlike Path.is_dir, this takes a word that is too long for a name.
    return has_folder and os.path.isdir(path.parent)  # noqa: PTH112
