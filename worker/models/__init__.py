"""Fitted models: their file, and the labelling of new rows."""
