"""Spectral clustering: the stages in order, and the model that they leave."""
