"""Labels are only names: matching them up, and renumbering them."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel


def align(labels: Labels, reference: Labels, n_clusters: int, counts: Ints | None = None) -> Labels:
    """Rename `labels` into 0..n_clusters-1 to agree with `reference` on as many rows as possible.

    Labels in excess take the name that they overlap most. -1 stays -1.
    """
    overlap = _overlap(
        labels, reference, n_clusters, np.ones(len(labels), np.int64) if counts is None else counts
    )
    new_names = np.full(len(overlap) + 1, -1, np.int32)
    if len(overlap) > n_clusters:
        new_names[:-1] = overlap.argmax(axis=1)
    matched, names = linear_sum_assignment(overlap, maximize=True)
    new_names[matched] = names
    return new_names.take(labels)


@kernel
def _overlap(labels: Labels, reference: Labels, n_clusters: int, counts: Ints) -> Floats:
    if not len(labels) == len(reference) == len(counts):
        raise ValueError("the label vectors differ in length")
    n_labels = 1
    for label in labels:
        n_labels = max(n_labels, label + 1)
    overlap = np.zeros((n_labels, n_clusters))
    for row in range(len(labels)):
        if labels[row] >= 0 and 0 <= reference[row] < n_clusters:
            overlap[labels[row], reference[row]] += counts[row]
    return overlap


def number_by_size(labels: Labels, n_clusters: int, counts: Ints | None = None) -> Labels:
    """Renumber clusters from the largest down; equal ones in order of appearance. -1 stays."""
    labels = number_by_appearance(labels)
    sizes = _sizes(labels, n_clusters, np.ones(len(labels), np.int64) if counts is None else counts)
    _rename(labels, np.argsort(np.argsort(-sizes, kind="stable")))
    return labels


@kernel
def _sizes(labels: Labels, n_clusters: int, weights: Ints) -> Floats:
    if len(labels) != len(weights):
        raise ValueError("the labels and their weights differ in length")
    for label in labels:
        n_clusters = max(n_clusters, label + 1)
    sizes = np.zeros(n_clusters)
    for row, label in enumerate(labels):
        if label >= 0:
            sizes[label] += weights[row]
    return sizes


@kernel
def _rename(labels: Labels, names: Ints) -> None:
    for row, label in enumerate(labels):
        labels[row] = names[label] if label >= 0 else -1


@kernel
def number_by_appearance(labels: Labels) -> Labels:
    """The one spelling that all namings of a partition share. A negative label becomes -1."""
    largest = 0
    for label in labels:
        largest = max(largest, label)
    new_names = np.full(largest + 1, -1, np.int32)
    renamed = np.full(len(labels), -1, np.int32)
    n_named = 0
    for row in range(len(labels)):
        if labels[row] >= 0:
            if new_names[labels[row]] < 0:
                new_names[labels[row]] = n_named
                n_named += 1
            renamed[row] = new_names[labels[row]]
    return renamed


def numbered_from(chosen: int, partitions: Mapping[int, Labels]) -> dict[int, Labels]:
    """Carry the chosen k's numbers up and down, from each k to the next."""
    numbered = {chosen: partitions[chosen]}
    finer = sorted(k for k in partitions if k >= chosen)
    coarser = sorted((k for k in partitions if k <= chosen), reverse=True)
    for before, k in [*pairwise(finer), *pairwise(coarser)]:
        numbered[k] = _numbered_like(partitions[k], numbered[before])
    return numbered


def _numbered_like(labels: Labels, reference: Labels) -> Labels:
    """As many rows as possible keep their number. New clusters count on, from the largest."""
    numbers = np.unique(reference[reference >= 0])
    n_clusters, known = int(labels.max()) + 1, (labels >= 0) & (reference >= 0)
    cells = labels[known].astype(np.int64) * len(numbers) + numbers.searchsorted(reference[known])
    overlap = np.bincount(cells, minlength=n_clusters * len(numbers)).reshape(n_clusters, -1)
    matched, places = linear_sum_assignment(overlap, maximize=True)
    renamed = np.full(n_clusters + 1, -1, np.int32)
    renamed[matched] = numbers[places]
    new = np.setdiff1d(np.arange(n_clusters), matched)
    renamed[new] = numbers[-1] + 1 + np.arange(len(new))
    return renamed[labels]
