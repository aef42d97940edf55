"""Loading a user's code."""
