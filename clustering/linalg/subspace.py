"""Algebra on tall blocks of vectors, and the one test of convergence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from clustering.arrays import Floats
from clustering.parallel import blocks, parallel_map

# Blocks of columns that stand side by side, without the cost of joining them.
Blocks: TypeAlias = Sequence[Floats]

BLOCK_ROWS, BLOCK_CELLS = 8192, 2_000_000
# Single precision halves the memory traffic, and serves tolerances down to this.
SINGLE_TOLERANCE = 1e-3
# Rounding alone leaves a residual of this many machine epsilons.
ROUNDING_RESIDUAL = 30
# An eigenvalue in the bulk of the spectrum is resolved to this share of its width.
BULK_RESOLUTION = 0.05


@dataclass(frozen=True)
class Pairs:
    """What a solver found: eigenvalues, the wanted ones first, and unit vectors."""

    values: Floats
    vectors: Floats
    converged: bool


def inner(left: Blocks, right: Floats) -> Floats:
    """left' right, summed in double precision."""

    def share(rows: slice) -> Floats:
        return np.vstack([block[rows].T @ right[rows] for block in left])

    return np.sum(parallel_map(share, blocks(len(right), BLOCK_ROWS)), axis=0, dtype=float)


def combine(vectors: Blocks, weights: Floats) -> Floats:
    """vectors @ weights, in the precision of the vectors."""
    first, *others = vectors
    ends = np.cumsum([block.shape[1] for block in vectors])
    leading, *parts = np.split(np.ascontiguousarray(weights, first.dtype), ends[:-1])
    product = np.empty((len(first), weights.shape[1]), first.dtype)

    def fill(rows: slice) -> None:
        np.dot(first[rows], leading, out=product[rows])
        for block, part in zip(others, parts, strict=True):
            product[rows] += np.dot(block[rows], part)

    parallel_map(fill, blocks(len(first), min(BLOCK_ROWS, -(-BLOCK_CELLS // max(ends[-1], 1)))))
    return product


def column_dots(left: Floats, right: Floats) -> Floats:
    return inner([left], right).diagonal()


def fixed_signs(vectors: Floats) -> Floats:
    """Flip columns in place so that each one's largest entry is positive."""
    vectors *= np.where(vectors.max(axis=0) >= -vectors.min(axis=0), 1.0, -1.0)
    return vectors


def orthonormal(vectors: Floats, basis: Blocks) -> Floats:
    """An orthonormal block for what `vectors` add to an orthonormal `basis`; it may be narrower.

    Two Gram matrices (Stathopoulos and Wu 2002) cost far less than NumPy's `qr`: see the
    `libraries` benchmark.
    """
    epsilon = np.finfo(vectors.dtype).eps
    for _ in range(3):
        shared = inner(basis, vectors)
        left = combine(basis, shared)
        vectors = np.subtract(vectors, left, out=left)
        gram = inner([vectors], vectors)
        lengths = np.sqrt(np.maximum(gram.diagonal(), np.finfo(vectors.dtype).tiny))
        values, rotation = np.linalg.eigh(gram / np.outer(lengths, lengths))
        kept = values > 10 * epsilon * values.max(initial=0)
        vectors = combine([vectors], rotation[:, kept] / np.sqrt(values[kept]) / lengths[:, None])
        cancelled = (np.square(shared).sum(axis=0) > 100 * gram.diagonal()).any()
        if not cancelled and values.min(initial=1) > 0.01:
            break
    return vectors


def allowed_residuals(values: Floats, centre: float, tolerance: float, dtype: np.dtype) -> Floats:
    """The residual at which each wanted pair has converged.

    A vector's error is its residual over the eigengap, which is at most the distance to the
    `centre` of the spectrum, and in a long thin graph about the last value.
    """
    to_bulk = np.abs(centre - values)
    eigengaps = np.minimum(values[-1], np.maximum(to_bulk, BULK_RESOLUTION * to_bulk[0]))
    return np.maximum(tolerance * eigengaps, ROUNDING_RESIDUAL * np.finfo(dtype).eps)
