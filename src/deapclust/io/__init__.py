"""The boundary with files."""
