"""Plots and pages, from plain results and tables. Every plot takes `ax=` and returns it."""
