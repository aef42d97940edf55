"""The operators on centroids."""
