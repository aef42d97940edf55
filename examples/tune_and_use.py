"""Tune the published swarm, and use the result."""

from sklearn.datasets import load_iris

import deapclust as dc
from deapclust.tuning import tune

X, species = load_iris(return_X_y=True)
labels = dc.EnsembleClustering(3).fit(X).base_partitions_

tuned = tune(labels, 3, "pso", task="combine", operators="published", trials=8, seeds=3)
print(tuned.front)
print(f"{tuned.params}: quality {tuned.quality_gain:+.2%} at {tuned.cost_ratio:.2f} of the cost")

result = dc.consensus(labels, 3, "pso", operators="published", params=tuned.params, truth=species)
print(f"ARI with the species: {result.truth_ari:.2f}")
