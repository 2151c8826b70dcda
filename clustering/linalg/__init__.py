"""Numerics on plain arrays: eigensolvers and k-means.

`solvers` picks among LAPACK, `chebyshev`, and `davidson` with or without `multigrid`. All iterate
on blocks of vectors, since one vector misses repeated eigenvalues.
"""
