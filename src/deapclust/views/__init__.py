"""From a Table to numbers."""
