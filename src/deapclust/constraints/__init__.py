"""What the user knows of the clusters."""
