"""An Ensemble with its weights."""
