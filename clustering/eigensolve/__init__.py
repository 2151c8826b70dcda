"""The smallest eigenpairs of a graph's Laplacian.

`laplacian` is the door, and picks among LAPACK, `chebyshev`, and `davidson` with or without
`multigrid`. All iterate on blocks of vectors, since one vector misses repeated eigenvalues.
"""
