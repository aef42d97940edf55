"""A mixture for features with a few values each: independent within a class."""

from dataclasses import dataclass

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.ensembles.latent_classes import LatentClasses, fit_latent_classes
from deapclust.partitions.sparse_votes import SparseVotes, owners
from deapclust.partitions.voting import tally


@dataclass(frozen=True)
class Grid:
    """Reads each feature as a vote for its nearest step, as a base partition's would be."""

    lows: Floats
    steps: Floats
    offsets: Ints

    def votes(self, X: Floats) -> SparseVotes:
        codes = np.rint((X - self.lows) / self.steps).clip(0, np.diff(self.offsets) - 1)
        lengths = np.full(len(X), X.shape[1])
        return SparseVotes.of_lengths(lengths, (codes.astype(np.int64) + self.offsets[:-1]).ravel())


@dataclass(frozen=True)
class Classes:
    grid: Grid
    model: LatentClasses

    def predict(self, X: Floats) -> Ints:
        return self.model.likeliest(self.grid.votes(X)).astype(np.int64)


def fit_classes(X: Floats, start: Labels, steps: Floats) -> Classes:
    spans = np.ptp(X, axis=0)
    steps = np.maximum(steps, spans / 100) + (spans == 0)  # a far value must not make a vast grid
    offsets = np.cumsum([0, *np.rint(spans / steps).astype(np.int64) + 1])
    grid, counts = Grid(X.min(axis=0), steps, offsets), np.ones(len(X), np.int64)
    votes = grid.votes(X)
    table = tally(votes, counts, start.astype(np.int32), (offsets[-1], start.max() + 1))
    odds = (table / (table.sum(axis=1, keepdims=True) + 1)) ** 2
    return Classes(
        grid, fit_latent_classes(votes, counts, owners(offsets), np.ones(len(steps)), odds)
    )
