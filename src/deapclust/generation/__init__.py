"""From a table of features to base partitions."""
