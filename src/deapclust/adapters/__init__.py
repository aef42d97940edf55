"""Other libraries' shapes."""
