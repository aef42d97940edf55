"""Solving a clustering problem by a method."""
