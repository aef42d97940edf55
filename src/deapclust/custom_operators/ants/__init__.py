"""The operators of the ant colonies."""
