"""Numerics on plain arrays: eigensolvers, classical scaling and k-means."""
