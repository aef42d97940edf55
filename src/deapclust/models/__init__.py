"""Placing new rows."""
