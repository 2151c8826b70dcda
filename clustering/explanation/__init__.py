"""Says what sets each cluster of a table apart."""
