"""Consensus clustering by bio-inspired search, as a plug-in for DEAP."""

import lazy_loader

# The names are in __init__.pyi. Importing them at once would cost `deapclust --help` two seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"
