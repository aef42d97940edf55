"""Spreading what pairs of rows say to the rows that are like them.

A row's cluster is modelled as a softmax of a sum over its base clusters. The prior is centred on
a given partition, and the pairs are the evidence.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from deapclust._base.arrays import Floats, Ints, Labels, Mask, sum_by
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.settings import SETTINGS
from deapclust.ensembles.support import weighted_shares
from deapclust.partitions.voting import sum_over_votes


class PairModel:
    """`pairs` holds rows of the ensemble, and `is_same` whether each two belong together."""

    def __init__(self, ensemble: Ensemble, pairs: Ints, is_same: Mask) -> None:
        self._ensemble, self._pairs, self._is_same = ensemble, pairs, is_same
        # The members count as the user weighed them: the pairs show which are of use.
        weights = ensemble.member_weights[ensemble.member_of]
        self._weights = weights * ensemble.counts.sum() / (weights * ensemble.cluster_sizes).sum()
        votes = ensemble.sparse_votes.of_rows(pairs.T.ravel())
        self._incidence = votes.incidence(ensemble.n_base_clusters)

    def best_member(self) -> int:
        """The one that best tells the two kinds of pair apart."""
        n_pairs, n_same = len(self._pairs), self._is_same.sum()
        joins = self._incidence[:n_pairs] * self._incidence[n_pairs:]
        n_joined = sum_by(self._ensemble.member_of, joins.sum(axis=0))
        n_right = sum_by(self._ensemble.member_of, joins.T @ self._is_same)
        excess = n_right - n_joined * n_same / max(n_pairs, 1)
        return int((excess / (n_joined + n_same + 1)).argmax())

    def merge_evidence(self, genes: Labels) -> Floats:
        """For each two clusters, the nats by which the pairs between them favour a merger."""
        evidence = np.zeros((genes.max() + 1,) * 2)
        np.add.at(evidence, tuple(genes[self._pairs.T]), np.where(self._is_same, 1.0, -1.0))
        nats: Floats = (evidence + evidence.T) * -np.log(SETTINGS.pair_noise)
        return nats

    def surprise(self, genes: Labels, n_clusters: int) -> float:
        """The negative log-likelihood of the pairs under a partition as it is."""
        return self._loss(self._prior(genes, n_clusters))[0]

    def fit(self, genes: Labels, n_clusters: int) -> tuple[Labels, float]:
        """The partition that the pairs pull `genes` to, and its negative log posterior."""
        prior = self._prior(genes, n_clusters)
        deviations = np.sqrt(SETTINGS.prior_variance * self._weights)[:, None]

        def posterior(shifts: Floats) -> tuple[float, Floats]:
            loss, slopes = self._loss(prior + deviations * shifts.reshape(prior.shape))
            return loss + float(shifts @ shifts) / 2, (deviations * slopes).ravel() + shifts

        options = {"maxiter": SETTINGS.pair_steps, "maxcor": 5}
        best = minimize(posterior, np.zeros(prior.size), (), "L-BFGS-B", True, options=options)
        before, after = (
            sum_over_votes(self._ensemble.sparse_votes, odds).argmax(axis=1)
            for odds in (prior, prior + deviations * best.x.reshape(prior.shape))
        )
        return np.where(after == before, genes, after).astype(np.int32), float(best.fun)

    def _prior(self, genes: Labels, n_clusters: int) -> Floats:
        return SETTINGS.prior_odds * weighted_shares(
            self._ensemble, genes, n_clusters, self._weights
        )

    def _loss(self, odds: Floats) -> tuple[float, Floats]:
        """The pairs' negative log-likelihood, and its gradient."""
        n_clusters = odds.shape[1]
        chances = softmax(self._incidence @ odds, axis=1).reshape(2, len(self._is_same), n_clusters)
        match = np.einsum("pc,pc->p", *chances)
        together = (1 - SETTINGS.pair_noise) * match + SETTINGS.pair_noise / n_clusters
        likelihood = np.where(self._is_same, together, 1 - together)
        by_match = (
            np.where(self._is_same, SETTINGS.pair_noise - 1, 1 - SETTINGS.pair_noise) / likelihood
        )
        slopes = by_match[:, None] * chances * (chances[::-1] - match[:, None])
        return -float(np.log(likelihood).sum()), self._incidence.T @ slopes.reshape(-1, n_clusters)
