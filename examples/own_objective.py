"""Add your own objective: as a plain function, and as a named class."""

import numpy as np
from sklearn.datasets import load_iris
from sklearn.metrics import calinski_harabasz_score

import deapclust as dc

X, species = load_iris(return_X_y=True)
labels = dc.EnsembleClustering(3).fit(X).base_partitions_
quick = dc.Stop(iterations=3)


def separation(labels):
    return calinski_harabasz_score(X, labels)


by_function = dc.consensus(labels, 3, objective=separation, stop=quick)
print(f"Calinski-Harabasz: {by_function.score:.1f}")


@dc.register_objective
class DistanceToMedians(dc.Objective):
    name = "k_medians"
    maximise = False

    def prepare(self):
        self.points = np.asarray(self.X)[self.ensemble.row_of >= 0]

    def score(self, genes):
        clusters = (self.points[genes == cluster] for cluster in np.unique(genes))
        return sum(np.abs(rows - np.median(rows, axis=0)).sum() for rows in clusters)


by_name = dc.consensus(labels, 3, objective="k_medians", X=X, truth=species, stop=quick)
print(f"ARI with the species: {by_name.truth_ari:.2f}")
