"""Says what sets each cluster of a table apart: sample, profile, reasons, then a description."""
