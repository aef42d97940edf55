"""What a partition is judged by: the links between rows, from features or from labels."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust._base.threads import count_threads
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import extend_by_votes
from deapclust.generation.families import has_wide_steps, links_between, mean_cut
from deapclust.generation.recipes import Families
from deapclust.generation.rows import Rows
from deapclust.generation.settings import SETTINGS as GENERATION
from deapclust.geometry.neighbours import Anchors, NeighbourVote
from deapclust.objectives.davies_bouldin import davies_bouldin
from deapclust.objectives.information import Information
from deapclust.partitions.individual import spread
from deapclust.search.samples import FeatureSample, LabelSample, Sample, light_sample
from deapclust.search.tasks import ClusterTask, generated_ensemble
from deapclust.selection.answers import latent_bic
from deapclust.selection.settings import LADDER, above


class Evidence(ABC):
    """A sample, and how to judge its partitions. It can be parted into `most_k` clusters."""

    sample: Sample
    # What the repeats draw from.
    repeated: Sample
    most_k: int
    # Into how many parts a row's links fall. By labels, they cross all together.
    links_a_row = 1
    # How many runs to make at once.
    n_threads = 1

    @abstractmethod
    def links(self, labels: Labels) -> Floats:
        """The weight of the links between each two clusters."""

    @abstractmethod
    def extend(self, labels: Labels) -> Labels:
        """From the sample's labels to those of all rows."""

    def solve(self, k: int, rng: np.random.Generator) -> Labels:
        return self.sample.solve(k, rng)

    def measure(self, labels: Labels) -> dict[str, float]:
        return {"cut": mean_cut(self.links(labels))}

    def overlap(self, labels: Labels) -> float:
        """It tells how far apart clusters lie that have no links at all."""
        return 1.0

    def is_too_fine(self, rungs: pd.DataFrame) -> bool:
        """Whether no k beyond the last of these is worth solving."""
        return False


class LabelEvidence(Evidence):
    """Two rows are linked by the base clusters that they share."""

    sample: LabelSample

    def __init__(self, ensemble: Ensemble, top: int, rng: np.random.Generator) -> None:
        self.sample, self._whole = LabelSample(ensemble, top, Information, rng), ensemble
        self.repeated, self.most_k = self.sample, len(self.sample.rows)
        ensemble = self.sample.ensemble
        # Where the objective's weights are even, a poor member would blur every gap.
        reliability, member_of = ensemble.reliability, ensemble.member_of
        sizes = np.maximum(ensemble.cluster_sizes, 1)
        trust = sum_by(member_of, reliability.cluster_trust * sizes) / sum_by(
            member_of, sizes
        ).clip(1)
        factors = (trust / trust.max()) ** (2 * (1 - reliability.dependence))
        self._weights = reliability.cluster_weights * factors[member_of] / sizes

    def links(self, labels: Labels) -> Floats:
        table = self.sample.ensemble.tally(labels, int(labels.max()) + 1).astype(np.float64)
        # BLAS would round by the threads.
        return np.asarray(csr_array(table.T * self._weights) @ table + 1e-12)

    def extend(self, labels: Labels) -> Labels:
        genes = extend_by_votes(self._whole, self.sample.rows, labels, int(labels.max()) + 1)
        return spread(genes, self._whole.row_of)


class FeatureEvidence(Evidence):
    """Each row is linked to its nearest neighbours."""

    sample: FeatureSample
    links_a_row = GENERATION.judging_neighbours

    def __init__(self, task: ClusterTask, top: int, rng: np.random.Generator) -> None:
        assert task.rows is not None
        self._whole = task.rows
        self.n_threads = min(count_threads(task.n_jobs), LADDER.most_threads)
        size = LADDER.rows_per_cluster * max(top, LADDER.most_k)
        rows = np.unique(self._whole.sample(self._whole.usable, size, rng))
        self.sample = light_sample(task, rows)
        is_ours = isinstance(task.recipe, Families)
        self._thorough = self.sample.with_recipe(task.recipe) if is_ours else self.sample
        self.most_k = len(self.sample.features.graphs(top)[0])
        filled = _with_steps_filled(self.sample.features)
        self.repeated = light_sample(replace(task, rows=filled), filled.usable)
        self._graph = filled.graphs(top)[0]
        self._nodes = np.unique(filled.points, axis=0, return_index=True)[1]

    def solve(self, k: int, rng: np.random.Generator) -> Labels:
        """With all members at the lowest rungs, where they are cheap and no other k is near."""
        return (self._thorough if above(k) == k + 1 else self.sample).solve(k, rng)

    def links(self, labels: Labels) -> Floats:
        # In a tiny table, the usual number would link every row to every other.
        n_neighbours = min(GENERATION.judging_neighbours, max(len(self._graph) // 3, 2))
        return links_between(self._graph, labels[self._nodes], n_neighbours)

    def overlap(self, labels: Labels) -> float:
        is_defined = 0 < labels.max() < len(labels) - 1
        return davies_bouldin(self.sample.features.points, labels) if is_defined else 0

    def extend(self, labels: Labels) -> Labels:
        if len(labels) == len(self._whole):
            return labels
        anchors, voters = self._voters
        return NeighbourVote(anchors, labels.astype(np.int64)).tally(*voters).astype(np.int32)

    def is_too_fine(self, rungs: pd.DataFrame) -> bool:
        return bool(rungs["cut"].iloc[-1] > LADDER.most_cut)

    @cached_property
    def _voters(self) -> tuple[Anchors, tuple[Ints, Floats]]:
        anchors = Anchors(self.sample.features.points)
        return anchors, anchors.voters(self._whole.points)


class AnswerEvidence(FeatureEvidence):
    """A few items leave each pattern of answers an island, so latent classes judge, by BIC."""

    def __init__(self, task: ClusterTask, top: int, rng: np.random.Generator) -> None:
        super().__init__(task, top, rng)
        self._answers, self._rng = generated_ensemble(task.answers, keep_trivial=True), rng

    def measure(self, labels: Labels) -> dict[str, float]:
        answers, k = self._answers, int(labels.max()) + 1
        patterns = answers.row_of[self.sample.rows]
        genes = np.full(len(answers), -1, np.int32)
        genes[patterns[patterns >= 0]] = labels[patterns >= 0]
        return super().measure(labels) | {"bic": latent_bic(answers, genes, k, self._rng)}

    def is_too_fine(self, rungs: pd.DataFrame) -> bool:
        return bool(rungs["bic"].iloc[-1] > rungs["bic"].min())


def _with_steps_filled(rows: Rows) -> Rows:
    """Spread each discrete value over its step, or every combination would seem a cluster."""
    if rows.space.is_wide or not has_wide_steps(rows.graphs(2)[0], rows.profile):
        return rows
    filled, steps = rows.subset(rows.usable), rows.profile.steps * rows.profile.is_discrete
    widths = np.minimum(steps, 12**0.5 * rows.points.std(axis=0))
    # Multiples of irrational numbers spread evenly, and leave nothing to the seed.
    offsets = np.outer(np.arange(len(rows)), np.sqrt(np.arange(len(widths)) + np.pi)) % 1
    filled.points[np.lexsort(rows.points.T)] += widths * (offsets - 0.5)
    return filled
