"""What is kept of a clustering to place new rows, and the file that holds it."""
