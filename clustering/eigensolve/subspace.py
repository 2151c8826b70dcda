"""Algebra on tall blocks of vectors, and the one test of convergence."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats
from clustering.parallel import blocks, spread

BLOCK_ROWS, BLOCK_CELLS = 16_384, 2_000_000
# Rounding alone leaves a residual of this many machine epsilons.
ROUNDING_RESIDUAL = 30
# An eigenvalue in the featureless bulk is resolved to this share of the spectrum's width.
BULK_RESOLUTION = 0.05


@dataclass(frozen=True)
class Pairs:
    """What a solver found: ascending eigenvalues, and unit vectors clear of the null space."""

    values: Floats
    vectors: Floats
    converged: bool


def inner(left: Floats, right: Floats) -> Floats:
    """left' right, summed in double precision."""
    parts = spread(lambda rows: left[rows].T @ right[rows], blocks(len(left), BLOCK_ROWS))
    return np.sum(parts, axis=0, dtype=float)


def combine(vectors: Floats, weights: Floats) -> Floats:
    """vectors @ weights, in the precision of the vectors."""
    weights = weights.astype(vectors.dtype)
    product = np.empty((len(vectors), weights.shape[1]), vectors.dtype)
    height = min(BLOCK_ROWS, -(-BLOCK_CELLS // max(vectors.shape[1], 1)))
    spread(
        lambda rows: np.matmul(vectors[rows], weights, out=product[rows]),
        blocks(len(vectors), height),
    )
    return product


def column_dots(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->j", left, right)


def fixed_signs(vectors: Floats) -> Floats:
    """Flip columns in place so that each one's largest entry is positive."""
    vectors *= np.where(vectors.max(axis=0) >= -vectors.min(axis=0), 1.0, -1.0)
    return vectors


def orthonormal(vectors: Floats, basis: Floats) -> Floats:
    """An orthonormal block for what `vectors` add to an orthonormal `basis`; it may be narrower.

    Two Gram matrices cost far less than a QR factorisation (Stathopoulos and Wu 2002).
    """
    epsilon = np.finfo(vectors.dtype).eps
    for _ in range(3):
        shared = inner(basis, vectors)
        vectors = vectors - combine(basis, shared)
        gram = inner(vectors, vectors)
        lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-300))
        values, turns = np.linalg.eigh(gram / np.outer(lengths, lengths))
        kept = values > 10 * epsilon * values.max(initial=0)
        vectors = combine(vectors, turns[:, kept] / np.sqrt(values[kept]) / lengths[:, None])
        cancelled = (column_dots(shared, shared) > 100 * gram.diagonal()).any()
        if not cancelled and values.min(initial=1) > 0.01:
            break
    return vectors


def allowed_residuals(values: Floats, centre: float, tolerance: float, dtype: np.dtype) -> Floats:
    """The residual at which each wanted pair has converged.

    A vector's error is its residual over the gap to the unwanted eigenvalues. That gap is at most
    the distance to the `centre` of the spectrum, and in a long thin graph about the last value.
    """
    to_bulk = np.abs(centre - values)
    gaps = np.minimum(values[-1], np.maximum(to_bulk, BULK_RESOLUTION * to_bulk[0]))
    return np.maximum(tolerance * gaps, ROUNDING_RESIDUAL * np.finfo(dtype).eps)
