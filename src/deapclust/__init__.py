"""Consensus clustering by bio-inspired search, as a plug-in for DEAP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deapclust.adapters.kmeans_toolbox import make_kmeans_toolbox as make_kmeans_toolbox
    from deapclust.adapters.toolbox import make_toolbox as make_toolbox
    from deapclust.algorithms import Parameter as Parameter
    from deapclust.algorithms import Stop as Stop
    from deapclust.clustering.anndata import consensus_anndata as consensus_anndata
    from deapclust.clustering.consensus import consensus as consensus
    from deapclust.clustering.estimators import EnsembleClustering as EnsembleClustering
    from deapclust.clustering.kmeans import EvolutionaryKMeans as EvolutionaryKMeans
    from deapclust.clustering.registry import register_algorithm as register_algorithm
    from deapclust.clustering.result import ConsensusResult as ConsensusResult
    from deapclust.errors import InputError as InputError
    from deapclust.objectives import Objective as Objective
    from deapclust.objectives import register_objective as register_objective
    from deapclust.partitions import Ensemble as Ensemble
    from deapclust.partitions import Individual as Individual
    from deapclust.partitions.recipes import Recipe as Recipe

# Imported on first use: numba and scikit-learn would cost `deapclust --help` two seconds.
_HOMES = {
    "ConsensusResult": "clustering.result",
    "Ensemble": "partitions",
    "EnsembleClustering": "clustering.estimators",
    "EvolutionaryKMeans": "clustering.kmeans",
    "Individual": "partitions",
    "InputError": "errors",
    "Objective": "objectives",
    "Parameter": "algorithms",
    "Recipe": "partitions.recipes",
    "Stop": "algorithms",
    "consensus": "clustering.consensus",
    "consensus_anndata": "clustering.anndata",
    "make_kmeans_toolbox": "adapters.kmeans_toolbox",
    "make_toolbox": "adapters.toolbox",
    "register_algorithm": "clustering.registry",
    "register_objective": "objectives",
}
_SUBPACKAGES = (
    "algorithms",
    "custom_operators",
    "experiments",
    "objectives",
    "partitions",
    "reports",
    "tuning",
)

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"deapclust.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"deapclust.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("deapclust")
    raise AttributeError(f"module 'deapclust' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES]
