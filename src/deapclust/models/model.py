"""A Model: all that it takes to place new rows in a clustering's clusters."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Labels, Mask, Matrix, row_blocks
from deapclust._base.errors import InputError, counted, listing
from deapclust._base.threads import in_blocks, reproducibly
from deapclust.models.columns import Cells, Columns
from deapclust.models.fingerprints import UNKNOWN, Fingerprints
from deapclust.models.ranges import Ranges, has_own_ranges, judged
from deapclust.models.rule import Rule
from deapclust.models.space import Space
from deapclust.tables.profile import spread_of_rows
from deapclust.views.coders import Coder
from deapclust.views.scales import Scaler

# Why a row is unlike the training rows. Of several reasons, the highest is told.
ORDINARY, REMOTE, NEW_WORDS, OUT_OF_RANGE, EMPTY = range(5)
NO_COLUMN = -1
# The weight that a strange row's shares keep beside even ones: enough to name a cluster.
STRANGE_TRUST = 0.01
_ROWS_TO_JUDGE = 500


@dataclass(eq=False)
class Placed:
    """What a model makes of some rows."""

    labels: Labels
    # Each cluster's share of each row, if those were asked for.
    shares: Floats
    # The rule's share for the row's cluster, less the largest other.
    margins: Floats
    # Why the row is strange; and the column that is off, or `NO_COLUMN`.
    reasons: Ints
    culprits: Ints

    @property
    def is_strange(self) -> Mask:
        is_strange: Mask = self.reasons != ORDINARY
        return is_strange

    @property
    def is_doubted(self) -> Mask:
        """Strange; or a training row that was in no cluster, such as DBSCAN's noise."""
        return self.is_strange | (self.labels < 0)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each cluster's mean confidence, and the factor on it at some rising margins."""

    of_cluster: Floats
    margins: Floats
    factors: Floats


@dataclass(frozen=True, eq=False)
class Model:
    """Columns -> features -> points -> shares; and the checks for rows unlike the training rows."""

    columns: Columns
    coder: Coder
    space: Space
    rule: Rule
    ranges: Ranges
    # In radii of the prototypes. A row beyond it is strange.
    most_remoteness: float
    fingerprints: Fingerprints
    # It comes later than the rest, since it takes the repeats of the analysis.
    calibration: Calibration | None = None
    # Of the training file: the column of ids, and the option that laid its table out.
    id_column: str | None = None
    read_with: str | None = None
    # Of the file that it came from. Saving it again does not make it hold less.
    file_format: int | None = None
    # The base algorithms' own. Its axes may span the training rows, so it is never stored.
    whole_space: Space | None = None

    def __getstate__(self) -> dict[str, object]:
        """A matrix's coder is the training rows' coordinates, so a pickle goes without it."""
        no_steps = Coder(Scaler([], ""), self.coder.weights)
        coder = no_steps if self.columns.is_matrix else self.coder
        return vars(self) | {"coder": coder, "whole_space": None}

    def __deepcopy__(self, memo: dict[int, object]) -> "Model":
        return self

    def embed(self, cells: Cells) -> Floats:
        space = self.whole_space or self.space
        with reproducibly():
            blocks = [self._offsets(cells.values[rows]) for rows in row_blocks(cells.values)]
            return np.vstack([space.project(offsets)[0] for offsets in blocks])

    def place(self, cells: Cells, with_shares: bool = False) -> Placed:
        """A row's cluster does not depend on the other rows."""
        n_rows, k = cells.values.shape[0], self.rule.n_clusters
        known = self.fingerprints.look_up(cells.values)
        placed = Placed(
            labels=np.empty(n_rows, np.int32),
            shares=np.empty((n_rows if with_shares else 0, k)),
            margins=np.empty(n_rows),
            reasons=np.full(n_rows, ORDINARY),
            culprits=np.full(n_rows, NO_COLUMN),
        )

        def place_block(rows: slice) -> None:
            block = Cells(cells.values[rows], cells.is_unknown[rows])
            is_known = known[rows] != UNKNOWN
            shares, placed.reasons[rows], placed.culprits[rows] = self._judge(block, is_known)
            labels = np.where(known[rows] == UNKNOWN, shares.argmax(axis=1), known[rows])
            placed.labels[rows], placed.margins[rows] = labels, _margins(shares, labels)
            if with_shares:
                placed.shares[rows] = shares

        with reproducibly():
            in_blocks("Placing the rows", place_block, list(row_blocks(cells.values)))
        is_far = np.isin(placed.reasons, [REMOTE, OUT_OF_RANGE])
        placed.reasons[is_far & (known != UNKNOWN)] = ORDINARY
        self._spread_shift(cells.values, placed, known == UNKNOWN)
        if with_shares:
            _settle_shares(placed)
        return placed

    def confidence(self, placed: Placed) -> Floats:
        assert self.calibration
        factors = np.interp(placed.margins, self.calibration.margins, self.calibration.factors)
        found = self.calibration.of_cluster[placed.labels] * factors
        return np.where(placed.is_doubted, 0, np.minimum(found, 1))

    def warning(self, placed: Placed) -> str | None:
        """What is said of the strange rows, if there are any."""
        if not (n_strange := int(placed.is_strange.sum())):
            return None
        told = {
            OUT_OF_RANGE: "far out of range{}",
            NEW_WORDS: "with unknown words{}",
            REMOTE: "far from every cluster{}",
            EMPTY: "with no value at all",
        }
        parts = []
        for reason, text in told.items():
            if len(culprits := placed.culprits[placed.reasons == reason]):
                columns, counts = np.unique(culprits[culprits != NO_COLUMN], return_counts=True)
                names = [self.columns.used[at].name for at in columns[np.argsort(-counts)]]
                where = f"{', mainly' * (reason == REMOTE)} in {listing(names, 3)}" if names else ""
                parts.append(f"{len(culprits):,} {text.format(where)}")
        n_rows = len(placed.labels)
        is_common = n_strange > 1 and 4 * n_strange >= n_rows
        return (
            f"{n_strange:,} of {counted(n_rows, 'row')} {'is' if n_strange == 1 else 'are'} unlike "
            f"the training rows, and got confidence 0: {'; '.join(parts)}."
            + " Check that the units and codes are those of the training data."
            * is_common
        )

    def _offsets(self, values: Matrix) -> Matrix:
        if self.columns.is_matrix and not self.coder.scaler.steps:
            raise InputError(
                "a pickled model of a distance or similarity matrix cannot place rows: it would "
                "have to keep every training row. Fit it again"
            )
        with np.errstate(over="ignore"):  # the space clips what overflows
            return self.space.offsets(self.coder(values), self.rule.prototypes.points)

    def _judge(self, cells: Cells, is_known: Mask) -> tuple[Floats, Ints, Ints]:
        """Each row's shares, its reason to be strange, and the column that is off."""
        values, prototypes = cells.values, self.rule.prototypes
        offsets = self._offsets(values)
        points, residuals = self.space.project(offsets)
        squares = prototypes.squares(points)
        shares = self.rule.shares(points, squares)
        reasons, culprits = np.full(len(points), ORDINARY), np.full(len(points), NO_COLUMN)

        is_remote = prototypes.remoteness(squares, residuals) > self.most_remoteness
        reasons[is_remote] = REMOTE
        if self.columns.used and not (issparse(offsets) or self.columns.is_matrix):
            nearest = self.space.restore(prototypes.points[squares[is_remote].argmin(axis=1)])
            culprits[is_remote] = self._main_column(offsets[is_remote] - nearest)
        if not self.columns.used:
            return shares, reasons, culprits

        excess = self.ranges.excess(judged(values))
        is_off = excess.max(axis=1) > self.ranges.limit
        if not issparse(values):
            is_gap = np.isnan(values)
            # A training row's rare word is no surprise. Format 1 kept those words.
            is_excused = is_known & ~is_gap.all(axis=1) & (self.file_format != 1)
            is_new = cells.is_unknown & ~is_excused[:, None]
            has_new_words, first = self._with_new_words(is_gap, is_new)
            reasons[has_new_words], culprits[has_new_words] = NEW_WORDS, first
            is_empty = is_gap.all(axis=1) & ~has_new_words
            reasons[is_empty] = EMPTY
            shares[is_gap.all(axis=1)] = np.eye(1, shares.shape[1])  # the largest cluster
        reasons[is_off] = OUT_OF_RANGE
        culprits[is_off] = excess[is_off].argmax(axis=1) if has_own_ranges(values) else NO_COLUMN
        return shares, reasons, culprits

    def _main_column(self, differences: Floats) -> Ints:
        """The column that makes up most of each row's squared distance, if one does."""
        squares = differences * differences
        sources = self.coder.sources[self.space.features][squares.argmax(axis=1)]
        return np.where(squares.max(axis=1) > squares.sum(axis=1) / 2, sources, NO_COLUMN)

    def _with_new_words(self, is_gap: Mask, is_unknown: Mask) -> tuple[Mask, Ints]:
        """The rows in which all the words are a surprise, or nothing is known; and where."""
        places = np.flatnonzero(self.columns.is_word)
        if not len(places):
            return np.zeros(len(is_gap), np.bool_), places
        is_closed = np.array([one.other_words == "strange" for one in self.columns.used])[places]
        has_known = (~is_gap[:, places] & is_closed).any(axis=1)
        surprises = is_unknown & (is_closed | is_gap.all(axis=1, keepdims=True))
        has_new_words = surprises.any(axis=1) & ~has_known
        return has_new_words, places[surprises[has_new_words].argmax(axis=1)]

    def _spread_shift(self, values: Matrix, placed: Placed, is_new: Mask) -> None:
        """If a column is off as a whole, so are its values that fall in range."""
        if not (is_new.any() and has_own_ranges(values)):
            return
        sample = spread_of_rows(np.flatnonzero(is_new), _ROWS_TO_JUDGE)
        blamed = np.where(placed.reasons == REMOTE, placed.culprits, NO_COLUMN)[sample]
        column = self.ranges.shifted_column(judged(values[sample]), blamed)
        if column is not None:
            rows = is_new & (np.abs(judged(values[:, [column]])[:, 0]) > 0)
            placed.reasons[rows], placed.culprits[rows] = OUT_OF_RANGE, column


def _margins(shares: Floats, labels: Ints) -> Floats:
    is_own = labels[:, None] == np.arange(shares.shape[1])
    margins: Floats = (shares * is_own).sum(axis=1) - np.where(is_own, 0, shares).max(axis=1)
    return margins


def _settle_shares(placed: Placed) -> None:
    """Make each row's own cluster the likeliest, and let no strange row look sure."""
    shares = placed.shares
    overruled = np.flatnonzero((placed.margins <= 0) & (placed.labels >= 0))
    shares[overruled, placed.labels[overruled]] += 0.01 - placed.margins[overruled]
    shares[overruled] /= shares[overruled].sum(axis=1, keepdims=True)
    even = 1 / shares.shape[1]
    shares[placed.is_doubted] = even + STRANGE_TRUST * (shares[placed.is_doubted] - even)
