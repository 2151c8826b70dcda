"""Fitted models: their file, the shelf that keeps them, and the labelling of new rows."""
