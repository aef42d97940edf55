"""Typing a user's table, once."""
