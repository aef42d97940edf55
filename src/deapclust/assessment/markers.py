"""What distinguishes each cluster, in the user's own columns and units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deapclust.assessment.result import ConsensusResult
from deapclust.io.columns import as_words

MOST_WORDS = 60
_CELLS_READ = 10_000_000


@dataclass(frozen=True, eq=False)
class Profile:
    """Each is clusters by columns, where a column of words counts as one for each word."""

    inside: pd.DataFrame
    outside: pd.DataFrame
    shifts: pd.DataFrame  # from the overall mean, in standard deviations
    shares: set[str]  # the columns that stand for a word

    def strongest(self, cluster: int, n: int = 3) -> list[str]:
        """The columns in which a cluster stands out most."""
        shifts = self.shifts.loc[cluster]
        # That a cluster has a word says more than that it lacks one.
        is_absent_word = shifts.index.isin(self.shares) & (shifts <= 0)
        return list(shifts.abs()[~is_absent_word].nlargest(n).index)


def indicators(frame: pd.DataFrame) -> pd.DataFrame:
    """Numbers as they are; a column of words as 0 or 1 for each of its most frequent words."""
    columns = {}
    for name, column in frame.items():
        if column.dtype.kind in "iuf":
            columns[str(name)] = column.to_numpy(np.float64, na_value=np.nan)
            continue
        words = pd.Series(as_words(column))
        for word in words.value_counts().index[:MOST_WORDS]:
            columns[f"{name} = {word}"] = np.where(words.isna(), np.nan, words == word)
    return pd.DataFrame(columns)


def profile(result: ConsensusResult, data: Any) -> Profile:
    """A large table is read on an even spread of its rows, with every cluster in it."""
    frame = pd.DataFrame(data)
    order = np.argsort(result.labels, kind="stable")[np.count_nonzero(result.labels < 0) :]
    step = -(-len(order) // min(20_000, max(500, _CELLS_READ // frame.shape[1])))
    rows = np.union1d(order[::step], order[np.cumsum(result.sizes) - 1])
    values = indicators(frame.iloc[rows])
    groups = values.groupby(result.labels[rows])
    sums, counts = groups.sum(), groups.count()
    inside, outside = sums / counts, (sums.sum() - sums) / (counts.sum() - counts)
    shifts = ((inside - values.mean()) / values.std().where(values.std() > 0)).fillna(0)
    return Profile(inside, outside, shifts, set(values) - set(map(str, frame)))
