from . import adapters as adapters
from . import algorithms as algorithms
from . import custom_operators as custom_operators
from . import experiments as experiments
from . import objectives as objectives
from . import partitions as partitions
from . import reports as reports
from . import tuning as tuning
from ._base.errors import InputError as InputError
from .adapters.kmeans_toolbox import make_kmeans_toolbox as make_kmeans_toolbox
from .adapters.toolbox import make_toolbox as make_toolbox
from .algorithms import Parameter as Parameter
from .algorithms import Stop as Stop
from .algorithms.registry import register_algorithm as register_algorithm
from .api.anndata import consensus_anndata as consensus_anndata
from .api.consensus import consensus as consensus
from .api.estimators import EnsembleClustering as EnsembleClustering
from .api.kmeans import EvolutionaryKMeans as EvolutionaryKMeans
from .assessment.result import ConsensusResult as ConsensusResult
from .generation.recipes import Recipe as Recipe
from .objectives import Objective as Objective
from .objectives import register_objective as register_objective
from .partitions import Ensemble as Ensemble
from .partitions import Individual as Individual

__version__: str
