"""The Laplacian eigenproblem (diag(r) - W) f = lambda B f.

B holds the degrees r for the symmetric and random-walk Laplacians, which share their eigenvalues,
and the nodes' masses for the unnormalised one.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.linalg import eigsh

from clustering.affinity.graph import Graph
from clustering.arrays import Floats

DENSE_NODES = 1500


@dataclass(frozen=True)
class Spectrum:
    # Ascending.
    eigenvalues: Floats
    # One column f for each eigenvalue, with f' B f = 1 and its largest entry positive.
    vectors: Floats
    solver: str
    # The largest norm of L u - lambda u over the unit eigenvectors.
    residual: float


def smallest_eigenpairs(
    graph: Graph, count: int, laplacian: str, rng: np.random.Generator
) -> Spectrum:
    size = len(graph.masses)
    count = min(count, size)
    degrees = np.asarray(graph.weights.sum(axis=1), float)
    measure = graph.masses if laplacian == "unnormalised" else np.maximum(degrees, 1e-300)
    scale = sparse.diags_array(measure**-0.5)
    matrix = scale @ (sparse.diags_array(degrees) - graph.weights) @ scale
    if size <= DENSE_NODES or not sparse.issparse(matrix):
        dense = matrix.toarray() if sparse.issparse(matrix) else matrix
        solver, (values, vectors) = (
            "dense",
            scipy.linalg.eigh(dense, subset_by_index=(0, count - 1)),
        )
    else:
        start = rng.standard_normal(size)
        solver, (values, vectors) = (
            "shift_invert",
            eigsh(matrix.tocsc(), count, sigma=-1e-6, v0=start),
        )
    residual = float(np.linalg.norm(matrix @ vectors - vectors * values, axis=0).max())
    vectors = scale @ vectors
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    return Spectrum(np.maximum(values, 0), vectors, solver, residual)
