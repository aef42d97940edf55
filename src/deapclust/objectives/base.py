"""The interface that every objective has."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from inspect import getattr_static
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from deap.base import Fitness

from deapclust._base.arrays import Data, Floats, Ints, Labels, Mask, sum_by
from deapclust._base.compiling import kernel
from deapclust._base.docstrings import shared_entries
from deapclust._base.errors import InputError, counted, whole_number
from deapclust._base.limits import check_cluster_pairs, check_row_table, check_table
from deapclust._base.meter import Meter, Metered, counting_calls
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import weighted_shares
from deapclust.partitions.individual import FitnessMax, FitnessMin, Individual, spare_rows
from deapclust.partitions.sequences import fitted_genes
from deapclust.partitions.voting import sum_over_votes

# Points of a path that are scored when there are no deltas to go by.
STEPS_SCORED = 16

# One pass of a local search: from the genes and their signed score, the new score and the moves.
Pass: TypeAlias = Callable[[Labels, float, np.random.Generator], tuple[float, int]]

_ENTRIES = """
Parameters
----------
ensemble : Ensemble
    The base partitions.
n_clusters : int
    The number of clusters.
X : array-like of shape (n_samples, n_features), optional
    The features, for an objective that needs them.
truth : array-like of shape (n_samples,), optional
    The true classes. Only a supervised objective receives them.
objective : str, Objective subclass, callable, or a list of them
    A name in `OBJECTIVES`, a class, or a function of the labels to maximise. Several are for
    `nsga2` and `nsga3`.
"""
problem_entries = shared_entries(_ENTRIES)


@problem_entries
class Objective(Metered, ABC):
    """A score for the partitions of one ensemble's rows into `n_clusters` clusters.

    A subclass needs only `score`. For a faster local search it may give `move_deltas`, sharpen
    `promise`, or replace `descend` altogether. Genes are int32 arrays with one label for each row
    of `self.ensemble`. Clusters have no fixed names, so a score must not depend on them.

    Attributes
    ----------
    name : str
        Its name in results, and for `register_objective`. This and the next eight are class
        attributes.
    maximise : bool, default=True
        Whether higher is better.
    supervised : bool, default=False
        Whether it reads the true classes, `self.truth`.
    needs_features : bool, default=False
        Whether it reads the features, `self.X`.
    votes_only : bool, default=False
        Whether the score depends on the votes alone, so that rows may be collapsed and sampled.
    ignores_junk : bool, default=False
        Whether base partitions with no weight cannot affect it, so that they may be dropped first.
    merges_exactly : bool, default=False
        Whether it has `merge_deltas`, the exact change from merging two clusters.
    compares_across_k : bool, default=False
        Whether the better score marks the better partition whatever their numbers of clusters.
        Given a range of k, it then decides.
    min_size : int, default=1
        The fewest rows that a cluster may hold.
    work : int
        The evaluations so far, or their worth: a pass of a local search counts k, and a compiled
        path 2. Each call of your own `score` counts 1, whatever makes it.

    Examples
    --------
    >>> import numpy as np
    >>> import deapclust as dc
    >>> class Imbalance(dc.Objective):
    ...     maximise = False
    ...
    ...     def score(self, genes):
    ...         return float((np.bincount(genes) ** 2).sum())
    ...
    ...     def move_deltas(self, genes, row):
    ...         sizes = np.bincount(genes, minlength=self.n_clusters)
    ...         deltas = 2.0 * (sizes - sizes[genes[row]] + 1)
    ...         deltas[genes[row]] = 0
    ...         return deltas
    >>> dc.consensus([0, 0, 0, 0, 0, 1], 2, objective=Imbalance).sizes.tolist()
    [3, 3]
    """

    name: str = "custom"
    maximise: bool = True
    supervised: bool = False
    min_size: int = 1
    votes_only: ClassVar[bool] = False
    needs_features: ClassVar[bool] = False
    ignores_junk: ClassVar[bool] = False
    merges_exactly: ClassVar[bool] = False
    compares_across_k: ClassVar[bool] = False
    # For a score that needs all distances between rows.
    most_rows: ClassVar[float] = math.inf
    # Whether its local search holds a table of rows by clusters.
    row_tables: ClassVar[bool] = False
    # With fewer clusters its score means nothing.
    least_clusters: ClassVar[int] = 1
    # Fruitless single moves after which a pass of `descend` ends.
    patience: int = 16
    _uncollapsed: Self | None = None
    _movable: Ints | None = None

    def __init__(self, ensemble: Ensemble, n_clusters: int, X: Data = None, truth: Data = None):
        self.n_clusters = whole_number("n_clusters", n_clusters, 1)
        if n_clusters > ensemble.n_distinct_rows:
            raise InputError(
                f"{n_clusters:,} clusters were asked for, but the base partitions tell apart only "
                f"{counted(ensemble.n_distinct_rows, 'distinct row')}; ask for fewer"
            )
        check_cluster_pairs(self.n_clusters)
        self.check_rows(ensemble.n_samples)
        remedy = "ask for fewer, or drop the finest base partitions"
        check_table(ensemble.n_base_clusters, "base clusters", self.n_clusters, remedy)
        self.ensemble = ensemble if self.votes_only else ensemble.uncollapsed()
        self.X = X
        self.truth = truth if self.supervised else None
        self.meter = Meter()
        self.prepare()
        if self.ensemble.rules:
            self.min_size = max(self.min_size, self.ensemble.rules.constraints.min_size)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        score = getattr_static(cls, "score")
        if not (score.__module__.startswith("deapclust.") or hasattr(score, "counts_calls")):
            cls.score = counting_calls(score)  # type: ignore[method-assign]

    @classmethod
    def check_rows(cls, n_rows: int) -> None:
        if n_rows > cls.most_rows:
            raise InputError(
                f"{n_rows:,} rows is over the limit of {cls.most_rows:,} for {cls.name!r}; use "
                "'calinski_harabasz' or 'davies_bouldin', or a sample of the rows"
            )

    def prepare(self) -> None:
        """Precompute what `score` needs from `self.ensemble`, `self.X` and `self.truth`."""

    @abstractmethod
    def score(self, genes: Labels) -> float:
        """The exact score, in the objective's usual units.

        Parameters
        ----------
        genes : ndarray of int32
            One label for each row of `self.ensemble`.

        Returns
        -------
        float
            A finite number.
        """

    @property
    def counts_calls(self) -> bool:
        """Whether `score` is a user's own, so that each of its calls is an evaluation."""
        return hasattr(self.score, "counts_calls")

    @property
    def scores_left(self) -> float:
        """How often an operator may still call `score`. One call is kept back, for its result."""
        meter = self.meter
        calls_left = meter.max_evaluations - meter.evaluations if self.counts_calls else math.inf
        return min(calls_left, meter.max_work - meter.work) - 1

    def counted_score(self, genes: Labels) -> float:
        self.work += not self.counts_calls
        return self.score(genes)

    @property
    def cluster_weights(self) -> Floats:
        """The weight that each base cluster has for each of its rows."""
        return self.ensemble.member_weights[self.ensemble.member_of]

    @property
    def member_shares(self) -> Floats:
        """Each member's share of the weight."""
        ensemble = self.ensemble
        weights = sum_by(ensemble.member_of, self.cluster_weights * ensemble.cluster_sizes)
        return weights / float(weights.sum())

    @property
    def sign(self) -> float:
        """The factor that makes higher better."""
        return 1.0 if self.maximise else -1.0

    def resized(self, n_clusters: int, meter: Meter | None = None) -> Self:
        """The same objective for another number of clusters, by default with its own meter."""
        twin = copy(self)
        twin.n_clusters, twin.meter, twin._uncollapsed = n_clusters, meter or Meter(), None
        return twin

    def propose_starts(self, rng: np.random.Generator) -> list[Labels]:
        """Partitions that suit this score, whatever the base partitions hold."""
        return []

    def uncollapsed(self) -> Self:
        """The same objective with a gene for each row that has a vote, and the same meter."""
        if self._uncollapsed is None:
            ensemble = self.ensemble.uncollapsed()
            if ensemble is self.ensemble:
                return self
            self._uncollapsed = type(self)(ensemble, self.n_clusters, self.X, self.truth)
        self._uncollapsed.min_size, self._uncollapsed.meter = self.min_size, self.meter
        return self._uncollapsed

    def holding(self, is_held: Mask) -> Self:
        """The same objective, whose `descend` need not visit these rows."""
        twin = copy(self)
        twin._movable = np.flatnonzero(~is_held)
        return twin

    def unpenalised(self) -> Self:
        """The same objective without any penalty that is only there to steer the search."""
        return self

    def new_fitness(self) -> Fitness:
        return FitnessMax() if self.maximise else FitnessMin()

    def individual(self, genes: Any) -> Individual:
        """A new, unevaluated individual, from genes or from one label for each input row.

        Parameters
        ----------
        genes : array-like of int
            Labels from 0. Input rows that share a gene give it their most frequent label.

        Returns
        -------
        Individual
            It holds a copy of the genes.
        """
        individual = Individual(genes, self.n_clusters, self.new_fitness(), self.ensemble.row_of)
        if len(individual) == self.ensemble.n_samples != len(self.ensemble):
            individual.genes = self.ensemble.genes_of(individual.genes, self.n_clusters)
        self.ensemble.check_genes(individual.genes)
        return individual

    def evaluate(self, individual: Individual) -> tuple[float, ...]:
        """The score as DEAP wants it.

        Parameters
        ----------
        individual : Individual or sequence of int
            Its genes, or one label for each input row. It does not change.

        Returns
        -------
        tuple of float
            The values for its fitness.
        """
        objective, genes = fitted_genes(individual, self)
        return (objective.counted_score(genes),)

    def move_deltas(self, genes: Labels, row: int) -> Floats:
        """The exact change in score from moving one row to each cluster.

        Override it if you can do better than rescoring. The local search then uses it.

        Parameters
        ----------
        genes : ndarray of int32
            The partition. Leave it as it is.
        row : int
            The gene that would move.

        Returns
        -------
        ndarray of shape (n_clusters,)
            The new score less the old one, whichever direction is better.
        """
        moved, scores = genes.copy(), np.empty(self.n_clusters)
        for cluster in range(self.n_clusters):
            moved[row] = cluster
            scores[cluster] = self.score(moved)
        return scores - float(scores[genes[row]])

    def path_deltas(self, genes: Labels, rows: Ints, targets: Labels) -> Floats | None:
        """The change in score so far as each of `rows` moves to its target; None if not cheap."""
        return None

    def best_step(self, genes: Labels, rows: Ints, targets: Labels, allowed: Mask) -> int:
        """On the path that moves each of `rows` to its target in turn, the best allowed step."""
        if self.scores_left < 1:
            return int(np.flatnonzero(allowed)[-1])
        if (changes := self.path_deltas(genes, rows, targets)) is not None:
            self.work += 2
            return int(np.where(allowed, self.sign * changes, -np.inf).argmax())
        steps = self.steps_to_score(genes, rows, targets, allowed)
        point, scores = genes.copy(), []
        for step in steps:
            point[rows[: step + 1]] = targets[: step + 1]
            scores.append(self.sign * self.counted_score(point))
            if self.scores_left < 1:
                break
        return int(steps[np.argmax(scores)])

    def steps_to_score(self, genes: Labels, rows: Ints, targets: Labels, allowed: Mask) -> Ints:
        """The few steps, in order, that are worth an exact score. By default an even spread."""
        steps = np.flatnonzero(allowed)
        stride = math.ceil(len(steps) / STEPS_SCORED)
        return steps[(len(steps) - 1) % stride :: stride]  # ends on the last step

    def promise(self, genes: Labels, rng: np.random.Generator) -> Floats:
        """A guess at how good each row would be in each cluster, to rank the moves to try.

        By default, the base partitions' support. Noise lets any move come up in the end.

        Parameters
        ----------
        genes : ndarray of int32
            One label for each row of `self.ensemble`.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray of shape (n_genes, n_clusters)
            High is good, whichever way the score runs.
        """
        shares = weighted_shares(self.ensemble, genes, self.n_clusters, self.cluster_weights)
        support = sum_over_votes(self.ensemble.sparse_votes, shares)
        support /= np.maximum(support.sum(axis=1, keepdims=True), 1e-300)
        return support + rng.exponential(0.15, support.shape)

    def descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        """The local search: move rows in place where that helps.

        It goes by `move_deltas` if a subclass gives that. No cluster shrinks below `min_size`.

        Parameters
        ----------
        genes : ndarray of int32
            The partition, which changes.
        rng : numpy.random.Generator
            The source of randomness.
        passes : int
            The most passes over the rows.

        Returns
        -------
        int
            The number of moves.
        """
        if self.scores_left < 1:
            return 0
        if type(self).move_deltas is Objective.move_deltas:
            return self._descend(genes, rng, passes)
        return self._repeat(self._try_exact_moves, genes, rng, passes)

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        """The search without `move_deltas`. Compiled objectives replace it."""
        return self._repeat(self._try_promising_moves, genes, rng, passes)

    def _repeat(self, one_pass: Pass, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        if self.scores_left < 2:  # one for the start, and one for a move
            return 0
        score, n_moved = self.sign * self.score(genes), 0
        for _ in range(passes):
            before = score
            score, moved = one_pass(genes, score, rng)
            n_moved += moved
            if not score > before or self.scores_left < 1:
                break
        return n_moved

    def _try_exact_moves(
        self, genes: Labels, score: float, rng: np.random.Generator
    ) -> tuple[float, int]:
        """Move each row to the cluster that `move_deltas` finds best."""
        sizes, n_moved = np.bincount(genes, minlength=self.n_clusters), 0
        for row in rng.permutation(len(genes)).tolist():
            if self.scores_left < 2:  # `move_deltas` may call `score`
                break
            source = genes[row]
            if sizes[source] <= self.min_size:
                continue
            gains = self.sign * np.asarray(self.move_deltas(genes, row))
            if gains.shape != sizes.shape:
                raise InputError(
                    f"`move_deltas` must return {len(sizes)} numbers, not {gains.shape}"
                )
            gains[source] = 0
            target = gains.argmax()
            if gains[target] > 1e-12 * abs(score):
                genes[row] = target
                sizes[source] -= 1
                sizes[target] += 1
                n_moved += 1
        self.work += self.n_clusters
        new_score = self.sign * self.score(genes)
        if new_score < score and not np.isclose(new_score, score):
            raise InputError("`move_deltas` worsened `score`; it must give new score - old score")
        return new_score, n_moved

    def _try_promising_moves(
        self, genes: Labels, score: float, rng: np.random.Generator
    ) -> tuple[float, int]:
        """Try the best-looking moves in one batch, halving it until the exact score improves."""
        check_row_table(len(genes), self.n_clusters)
        promise = np.require(self.promise(genes, rng).T, np.float64, ["C", "W"])
        if promise.shape != (self.n_clusters, len(genes)):
            raise InputError("`promise` must return one row a gene and one column a cluster")
        targets, gains = best_moves(promise, genes)
        self.work += self.n_clusters
        queue = spare_rows(np.argsort(-gains), genes, self.min_size)
        batch = max(1, int(np.count_nonzero(gains[queue] > 0)))
        n_moved = failures = 0
        while len(queue) and failures < self.patience and self.n_clusters > 1:
            if self.scores_left < 1:
                break
            rows = queue[:batch]
            trial = genes.copy()
            trial[rows] = targets[rows]
            trial_score = self.sign * self.counted_score(trial)
            if trial_score > score + 1e-12 * abs(score):
                genes[:], score = trial, trial_score
                n_moved += len(rows)
                queue = queue[1:] if batch == 1 else queue[:0]  # a batch outdates the promise
            elif batch == 1:
                failures += 1
                queue = queue[1:]
            batch = max(1, batch // 2)
        return score, n_moved


@kernel
def best_moves(promise: Floats, genes: Labels) -> tuple[Labels, Floats]:
    """Each row's most promising other cluster, and its lead. `promise` is (clusters, rows)."""
    targets, gains = genes.copy(), np.full(len(genes), -np.inf)
    for cluster in range(len(promise)):
        for row in range(len(genes)):
            better = (promise[cluster, row] > gains[row]) & (genes[row] != cluster)
            targets[row] = cluster if better else targets[row]
            gains[row] = promise[cluster, row] if better else gains[row]
    for row in range(len(genes)):
        gains[row] -= promise[genes[row], row]
    return targets, gains
