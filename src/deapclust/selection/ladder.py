"""The one rule for k: solve at a ladder of values, and look closer around the best."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from deapclust._base.arrays import Labels, sum_by
from deapclust._base.progress import report
from deapclust._base.randomness import draw_seed
from deapclust._base.threads import in_threads
from deapclust.generation.settings import SETTINGS as GENERATION
from deapclust.search.repeats import STABLE, Repeats, are_stable, mean_ari
from deapclust.selection.evidence import Evidence
from deapclust.selection.scans import around
from deapclust.selection.settings import LADDER, above

Runs = Sequence[tuple[int, int]]


class Ladder:
    """The partitions of a sample at several k, and how far repeats bring each back.

    A rung is a k that has been solved. docs/choosing-k.md defines the columns of `table`.
    """

    def __init__(self, evidence: Evidence, ks: Sequence[int], rng: np.random.Generator) -> None:
        self.evidence, self.ks = evidence, ks
        self._seed = draw_seed(rng)
        self._draws = [evidence.repeated.resampled(rng) for _ in range(LADDER.n_repeats)]
        self._least_cut = LADDER.least_cut / evidence.links_a_row / evidence.sample.counts.sum()
        # By k and repeat; 0 is the sample itself. Some are made ahead, and may never count.
        self._runs: dict[tuple[int, int], Labels] = {}
        self._labels: dict[int, Labels] = {}
        self._repeats: dict[int, list[Labels]] = defaultdict(list)
        self._figures: dict[int, dict[str, float]] = {}

    def climb(self, is_range: bool) -> None:
        """A range is climbed to its top, and whole if it is short."""
        is_short = is_range and len(self.ks) <= len(_widening(range(2, LADDER.most_k)))
        ks = self.ks if is_short else _widening(self.ks)
        finer = [min(above(k), self.evidence.most_k) for k in ks]
        due = [(k, 0) for k in sorted({*ks, *finer})]
        for k, next_k in zip(ks, finer, strict=True):
            self.labels(k, due)
            self.labels(next_k, due)
            if not is_range and self.evidence.is_too_fine(self._measured().loc[:k]):
                self.ks = [other for other in self.ks if other <= k]
                break
        rungs, counts = np.column_stack(list(self._labels.values())), self.evidence.sample.counts
        for k, labels in self._labels.items():
            self._figures[k]["agreement"] = mean_ari(labels, rungs, counts)

    def choose(self) -> tuple[int, tuple[int, ...]]:
        """The best k, and the other levels. Their repeats may put one of them ahead."""
        while True:
            levels = self._levels(best := self._settle())
            if self.ranking()[0] == best:
                return best, levels

    def _settle(self) -> int:
        """The best k, once it has had all its repeats and the rungs around it one each.

        Until it is repeated a k counts as stable, so one that trails even then needs no repeat.
        """
        while True:
            table = self.table()
            best, widest = int(table["fit"].idxmax()), int(table["gap"].idxmax())
            unrepeated = [k for k in around(best, table) if not self._repeats[k]]
            if len(self._repeats[best]) < LADDER.n_repeats:
                self._repeat(best)
            elif self._refine(best) or (
                table.at[widest, "gap"] >= LADDER.clear_gap and self._refine(widest)
            ):
                continue
            elif unrepeated:
                self._repeat(unrepeated[0], [(k, 1) for k in unrepeated])
            else:
                return best

    def _levels(self, chosen: int) -> tuple[int, ...]:
        """The best two others that precede a gap and are as stable, each a rung from the rest."""
        levels, gaps = [chosen], self.table()["gap"]
        least_share = max(self._figures[chosen]["stable"] / chosen, STABLE)
        for k in self.ranking():
            is_apart = all(above(min(k, other)) <= max(k, other) for other in levels)
            # Among a few rows, chance leaves gaps.
            is_apart &= (
                k < chosen or self.evidence.sample.counts.sum() >= GENERATION.judging_neighbours * k
            )
            if len(levels) < 3 and is_apart and (gaps[k] >= LADDER.clear_gap or self._is_far(k)):
                while len(self._repeats[k]) < LADDER.n_repeats:
                    self._repeat(k)
                if self._figures[k]["stable"] / k >= least_share:
                    levels.append(k)
        return tuple(levels[1:])

    def ranking(self) -> list[int]:
        return list(map(int, self.table()["fit"].sort_values(ascending=False, kind="stable").index))

    def table(self) -> pd.DataFrame:
        table = self._measured()
        cuts = table["cut"] + self._least_cut
        beyond = 1 if cuts.index[-1] == self.evidence.most_k else None  # nothing is left to part
        least = cuts[::-1].cummin()[::-1]  # one poor partition makes no gap
        # The next rung shows a gap from afar, and k + 1 shows just where it is.
        finer_ks = [table.index + 1, table.index.map(above)]
        finer = np.interp(finer_ks, table.index, least, right=beyond)
        table["gap"] = np.sqrt(finer.prod(axis=0)) / cuts
        is_retried = np.array([len(self._repeats[k]) > 1 for k in table.index])
        mostly_fail = (2 * table["stable"] < table.index) & is_retried
        stability = table["stability"].fillna(1).mask(mostly_fail, 0)
        fit = table["agreement"] + LADDER.gap_worth * np.log(table["gap"])
        fit += LADDER.stability_worth * stability
        table.insert(0, "fit", table["bic"].min() - table["bic"] if "bic" in table else fit)
        return table[table.index.isin(self.ks)]

    def labels(self, k: int, likely: Runs = ()) -> Labels:
        """The sample's partition into k."""
        if k not in self._labels:
            self._labels[k] = self._run(k, 0, likely)
            unrepeated = {"stable": np.nan, "stability": np.nan}
            self._figures[k] = unrepeated | self.evidence.measure(self._labels[k])
        return self._labels[k]

    def _is_far(self, k: int) -> bool:
        """Whether its clusters have no links, and overlap far less than those of the next rung."""
        if self._figures[k]["cut"] > self._least_cut or above(k) not in self._labels:
            return False
        own, finer = (self.evidence.overlap(self._labels[one]) for one in (k, above(k)))
        return finer > LADDER.clear_gap * own

    def _measured(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(self._figures, "index").sort_index().rename_axis("k")

    def _repeat(self, k: int, likely: Runs = ()) -> None:
        found, sample, labels = self._repeats[k], self.evidence.sample, self._labels[k]
        further = [(k, repeat + 1) for repeat in range(LADDER.n_repeats)]
        found.append(self._run(k, len(found) + 1, [*likely, *further]))
        each = [Repeats(sample.rows, sample.counts, labels, one[:, None], k) for one in found]
        # The median, since a light run goes astray more often than the whole analysis does.
        stability = np.quantile([one.cluster_stability() for one in each], 0.5, 0, method="higher")
        sizes = sum_by(labels, sample.counts, k)
        stability[sizes < 2] = 0  # a row alone comes back whenever it is drawn
        n_stable = are_stable(sizes, stability).sum()
        self._figures[k] |= {"stable": n_stable, "stability": stability.mean()}

    def _refine(self, k: int) -> bool:
        """Solve halfway to the rung on each side. False if there was no room."""
        low = max((rung for rung in self._labels if rung < k), default=0)
        high = min((rung for rung in self._labels if rung > k), default=np.inf)
        sides = [j for j in self.ks if low < j < k], [j for j in self.ks if k < j < high]
        halfways = [side[len(side) // 2] for side in sides if side]
        for halfway in halfways:
            self.labels(halfway, [(one, 0) for one in halfways])
            # Agreement tells the scale. Between two rungs it would only favour the lower.
            self._figures[halfway]["agreement"] = self._figures[k]["agreement"]
        return any(sides)

    def _run(self, k: int, repeat: int, likely: Runs) -> Labels:
        """Spare threads make the runs that are `likely` to be asked for next."""
        if (k, repeat) not in self._runs:
            n_done = len(self._runs)
            report("Choosing k", n_done, max(n_done + 1, 3 * len(_widening(self.ks))))
            wanted = dict.fromkeys([(k, repeat), *likely])
            runs = [run for run in wanted if run not in self._runs][: self.evidence.n_threads]
            self._runs |= zip(runs, in_threads(self._solve, runs, len(runs)), strict=True)
        return self._runs[k, repeat]

    def _solve(self, run: tuple[int, int]) -> Labels:
        """Each run has its own generator, so that their order does not matter."""
        k, repeat = run
        solver = self._draws[repeat - 1] if repeat else self.evidence.solve
        return solver(k, np.random.default_rng([self._seed, k, repeat]))


def _widening(ks: Sequence[int]) -> list[int]:
    rungs = [ks[0]]
    for k in ks:
        if k >= above(rungs[-1]):
            rungs.append(k)
    return rungs
