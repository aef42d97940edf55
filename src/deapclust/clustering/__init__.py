"""Whole jobs: the consensus of a label table, and the estimators."""
