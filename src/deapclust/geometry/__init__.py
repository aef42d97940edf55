"""Shared numerics."""
