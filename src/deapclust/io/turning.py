"""Turning a table whose samples are columns, without the columns that describe its features."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, counted, listing
from deapclust._base.notes import with_examples
from deapclust.io.roles import Roles, matches, patterns
from deapclust.io.sheets import Sheet
from deapclust.tables.encoding import MISSING_NUMBERS
from deapclust.tables.numbers import is_number

SAMPLE_COLUMN = "sample"
_ROWS_TO_JUDGE = 30
# Fewer numbers than this may all differ, or be in order, by chance.
_FEWEST_CODES = 10
_ANNOTATION = re.compile(
    r"(entrez|ensembl|hgnc|hugo|refseq|uniprot|ncbi|locus)[a-z]*"
    r"|(gene|probe|probeset|transcript|protein|feature|variable)s?"
    r"(ids?|names?|symbols?|title|type|biotype|length)?"
    r"|id|idref|name|symbol|description|annotation|accession|biotype|cytoband|length|units?"
    r"|mz|wavelength|wavenumber|gweight|chr|chrom|chromosome|seqnames?|strand"
)
# These could name samples too, so they count only beside a chromosome.
_POSITION = re.compile(r"(chrom)?(start|end|stop|pos|position|width)")
_FRACTION = re.compile(r"-?\d*[.,]\d+")
_CHROMOSOME = {"chr", "chrom", "chromosome", "seqname", "seqnames"}
# Quantification tools give each sample a column for each of these.
_MEASURE = re.compile(
    r"(?<![a-z])((?:(?:max)?lfq|reporter)? ?intensity|ibaq|peptides|abundances?|counts?|[cft]pk?m"
    r"|rpkm)(?![a-z])"
)


@dataclass
class Turn:
    """What became of the file's columns."""

    # The patterns of --drop and --columns that have been met.
    met: set[str]
    # Whether --drop names the corner, which heads the samples' names too.
    drops_header: bool
    notes: list[str] = field(default_factory=list)
    # Whether the turned table's first column names the samples.
    names_samples: bool = False

    def record_in(self, sheet: Sheet) -> None:
        sheet.notes += self.notes
        sheet.met, sheet.drops_row_names = self.met, self.drops_header


def turn_cells(
    cells: Any, has_row_names: bool | None, roles: Roles, annotations: list[int] | None = None
) -> tuple[Any, Turn]:
    """Turn a rectangle of text. `annotations` are the columns that the format marks as such."""
    margin = next(at for at, column in enumerate(cells.T) if any(map(str.strip, column)))
    cells = cells[:, margin:]
    names = [cell.strip() for cell in cells[0]]
    if has_row_names is None:
        has_row_names = _are_row_names([cell.strip() for cell in cells[:, 0]])
    first = int(has_row_names)
    names_samples = has_row_names and (
        annotations is not None or _are_sample_names(names, cells[1:])
    )
    if annotations is None:
        annotations = _find_annotations(names, cells[1:]) if names_samples else []
    row_names = [cell.strip() for cell in cells[1:, 0]] if has_row_names else []

    turn, rows, columns = _select(names, row_names, first, annotations, roles)
    kept = np.delete(cells, [1 + row for row in rows], axis=0) if rows else cells
    turned = (np.delete(kept, columns, axis=1) if columns else kept).T
    turn.names_samples = names_samples
    # The corner is the heading of the features' names, not of the samples'.
    is_asked_for = names[0] in roles.names and names[0] not in turn.met
    if names_samples and names[0] and not is_asked_for:
        turned[0, 0] = "" if SAMPLE_COLUMN in row_names else SAMPLE_COLUMN
    return turned, turn


def turn_frame(frame: pd.DataFrame, roles: Roles) -> tuple[pd.DataFrame, Turn]:
    """Turn typed columns."""
    names = list(map(str, frame.columns))
    is_numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    leads = not is_numeric[0] or _is_annotation_name(names[0])
    first = int(leads and isinstance(frame.index, pd.RangeIndex))
    is_annotation = _are_named_as_annotations(names)
    if is_numeric[first:][~is_annotation[first:]].any():
        is_annotation |= ~is_numeric
    annotations = [at for at in np.flatnonzero(is_annotation).tolist() if at >= first]
    row_names = list(map(str, frame.iloc[:, 0] if first else frame.index))

    turn, rows, columns = _select(names, row_names, first, annotations, roles)
    kept_rows = np.delete(np.arange(len(frame)), rows)
    kept_columns = np.delete(np.arange(len(names)), columns)[first:]
    turned = frame.set_axis(row_names).iloc[kept_rows, kept_columns].T
    return turned.infer_objects(), turn


def annotation_note(names: Collection[str], kind: str) -> str:
    return f"Left out {counted(len(names), f'annotation {kind}')}: {listing(names)}."


def _select(
    names: list[str], row_names: list[str], first: int, annotations: list[int], roles: Roles
) -> tuple[Turn, list[int], list[int]]:
    """The places of the rows and the columns to leave out. Samples start at column `first`.

    A pattern of --drop that fits a column is not tried on the rows, or 'S*' would take genes with
    samples. One of --columns that fits a row chooses features instead.
    """
    drop, wanted = (patterns({*names, *row_names}, one) for one in (roles.drop, roles.columns))
    on_columns, columns = _fitting(names, drop)
    on_rows, rows = _fitting(row_names, [one for one in drop if one not in on_columns])
    on_samples, chosen = _fitting(names, [one for one in wanted if not matches(row_names, one)])
    turn = Turn(on_columns | on_rows | on_samples, drops_header=bool(first) and 0 in columns)
    unasked = [names[at] for at in annotations if at not in columns]
    if unasked and not chosen:
        turn.notes.append(annotation_note(unasked, "column"))
    if samples := [names[at] for at in sorted(columns - {*annotations, *range(first)})]:
        statement = f"Dropped {counted(len(samples), 'column')} of the file"
        turn.notes.append(with_examples(statement, listing(samples)))
    others = set(range(first, len(names)))
    kept = others.intersection(chosen or others) - columns.union(annotations)
    if not any(matches(names, entry) for entry in roles.columns):
        _refuse_mixed_measures([names[at] for at in sorted(kept)])
    left_out = sorted(others - kept)
    if first + len(left_out) == len(names):
        raise InputError("has no column left to be a sample; check --drop and --transpose")
    return turn, sorted(rows), left_out


def _fitting(names: list[str], wanted: list[str]) -> tuple[set[str], set[int]]:
    """The patterns that fit any of the names, and the places of those names."""
    found = {pattern: fitted for pattern in wanted if (fitted := matches(names, pattern))}
    every = {name for fitted in found.values() for name in fitted}
    return set(found), {at for at, name in enumerate(names) if name in every}


def _refuse_mixed_measures(samples: list[str]) -> None:
    """MaxQuant's table has peptide counts and scores beside the intensities."""
    measures = [
        found[1].strip() if (found := _MEASURE.search(name.lower())) else "" for name in samples
    ]
    counts = Counter(measures)
    if len(counts) > 1 and any(measure and count > 1 for measure, count in counts.items()):
        examples = listing(samples[measures.index(measure)] for measure in counts)
        raise InputError(
            f"its columns seem to measure different things, as in {examples}. Name the samples "
            "with --columns, as in 'LFQ intensity *'; or '*' if all are samples"
        )


def _are_row_names(column: list[str]) -> bool:
    """Whether the first column names the features, and is not one more sample."""
    corner, *below = column
    if not corner or _is_annotation_name(corner):
        return True
    given = [cell for cell in below if cell not in MISSING_NUMBERS]
    if not all(map(_is_value, given)):
        return 2 * len(set(given)) > len(given)
    # Numbers in order, such as wavelengths.
    numbers = pd.Index(pd.to_numeric(given, errors="coerce"))
    is_ordered = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    return len(given) >= _FEWEST_CODES and bool(numbers.is_unique and is_ordered)


def _are_sample_names(names: list[str], body: Any) -> bool:
    """Whether the top row names the samples, and is not one more feature."""
    if not names[0] or _is_annotation_name(names[0]):
        return True
    given = list(filter(None, names[1:]))
    are_names = all(name.isdecimal() or not is_number(name) for name in given)
    # Replicates may share a name. Above nothing but numbers, words are still names.
    values = (cell for cell in body[:_ROWS_TO_JUDGE, -1] if cell.strip() not in MISSING_NUMBERS)
    are_replicates = not any(map(is_number, given)) and all(map(_is_value, values))
    return are_names and (len(set(given)) == len(given) or are_replicates)


def _find_annotations(names: list[str], body: Any) -> list[int]:
    """Columns named as annotations are, or holding words or codes where samples hold values."""
    is_annotation = _are_named_as_annotations(names)
    for place in np.flatnonzero(is_annotation):  # a sample may be called Gene, or Protein
        has_fractions = any(
            _FRACTION.fullmatch(cell.strip()) for cell in body[:_ROWS_TO_JUDGE, place]
        )
        is_annotation[place] = not has_fractions or is_annotation[1:place].all()
    is_annotation[0] = True
    others = np.flatnonzero(~is_annotation)
    sample = body[:: max(1, len(body) // _ROWS_TO_JUDGE)][:, others]
    is_given = np.vectorize(lambda cell: cell.strip() not in MISSING_NUMBERS, [bool])(sample)
    is_value = np.vectorize(_is_value, [bool])(sample)
    # Rows of words, such as the samples' classes, say nothing about a column.
    is_measured = is_value.any(axis=1) & (3 * is_value.sum(axis=1) >= is_given.sum(axis=1))
    is_given, is_value = is_given[is_measured], is_value[is_measured]
    is_annotation[others] = 2 * is_value.sum(axis=0) < is_given.sum(axis=0)
    if is_measured.sum() >= _FEWEST_CODES:
        are_codes = _are_codes(sample[is_measured], is_annotation[others])
        is_sample = ~are_codes & ~is_annotation[others]
        is_at_an_end = (np.cumsum(is_sample) == 0) | (np.cumsum(is_sample[::-1])[::-1] == 0)
        is_annotation[others] |= are_codes & is_at_an_end
    return [int(at) for at in np.flatnonzero(is_annotation)[1:]]


def _are_codes(sample: Any, is_words: Any) -> Any:
    """Which columns hold whole numbers that all differ, while most hold fractions."""
    is_whole = np.vectorize(lambda cell: cell.strip().isdecimal(), [bool])(sample)
    are_distinct = np.array([len(set(column)) == len(column) for column in sample.T])
    has_fractions = is_whole.mean(axis=0) < 0.5
    most_have_fractions = 2 * (has_fractions & ~is_words).sum() > (~is_words).sum()
    return is_whole.all(axis=0) & are_distinct & most_have_fractions


def _are_named_as_annotations(names: Sequence[str]) -> Any:
    plain = list(map(_plain_name, names))
    has_chromosome = not _CHROMOSOME.isdisjoint(plain)
    is_position = np.array([bool(_POSITION.fullmatch(name)) for name in plain])
    return np.array(list(map(_is_annotation_name, names))) | (is_position & has_chromosome)


def _is_annotation_name(name: str) -> bool:
    return bool(_ANNOTATION.fullmatch(_plain_name(name)))


def _plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _is_value(cell: str) -> bool:
    is_plain = cell.replace(".", "", 1).isdecimal()  # far quicker, and the usual case
    return is_plain or is_number(cell)
