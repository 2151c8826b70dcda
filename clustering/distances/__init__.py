"""Fitted metrics: each answers "how far are these rows from those rows"."""
