"""Weighted graphs: how they are built, their Laplacian's spectrum, and how they are cut."""
