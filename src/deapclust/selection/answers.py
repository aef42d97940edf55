"""How many latent classes a table of answers holds."""

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.latent_classes import fit_latent_classes
from deapclust.selection.settings import LADDER


def latent_bic(answers: Ensemble, genes: Labels, k: int, rng: np.random.Generator) -> float:
    """Of the best of a few fits: from these genes, which may be -1, and from random starts."""
    table = answers.tally(genes, k).astype(np.float64) + 1
    starts: list[Floats] = [table, *rng.exponential(size=(LADDER.n_repeats, *table.shape))]
    data = answers.sparse_votes, answers.counts, answers.member_of, np.ones(answers.n_members)
    fits = (fit_latent_classes(*data, start, steps=500, tolerance=1e-5) for start in starts)
    n_rows = answers.counts.sum()
    n_parameters = k * (answers.n_base_clusters - answers.n_members + 1) - 1
    likelihood = n_rows * max(fit.log_likelihood for fit in fits)
    return float(n_parameters * np.log(n_rows) - 2 * likelihood)


def has_classes(answers: Ensemble, rng: np.random.Generator) -> bool:
    no_genes = np.full(len(answers), -1, np.int32)
    return latent_bic(answers, no_genes, 2, rng) < latent_bic(answers, no_genes, 1, rng)
