"""The smallest eigenpairs of a graph's Laplacian."""
