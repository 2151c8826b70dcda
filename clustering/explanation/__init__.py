"""Says what sets each cluster of a table apart: sample, profile, then reasons in words."""
