"""From numbers to base partitions."""
