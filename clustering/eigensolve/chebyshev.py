"""Subspace iteration with a Chebyshev filter (Zhou, Saad, Tiago and Chelikowsky 2006).

Nearly all its work is sparse products. It needs about 1 / sqrt(gap) of them, so it suits every
sparse graph but a long thin one.
"""

import numpy as np

from clustering.arrays import Floats
from clustering.eigensolve.operator import Operator
from clustering.eigensolve.subspace import (
    Pairs,
    allowed_residuals,
    column_dots,
    combine,
    inner,
    orthonormal,
)

MOST_PRODUCTS = 500
# Single precision halves the memory traffic, and serves tolerances down to this.
SINGLE_TOLERANCE = 1e-4
# Below this, the eigenvalues are too close for any polynomial of a bearable degree.
SMALLEST_CUT = 0.003


def chebyshev(
    operator: Operator, wanted: int, width: int, tolerance: float, rng: np.random.Generator
) -> Pairs:
    dtype = np.dtype(np.float32 if tolerance >= SINGLE_TOLERANCE else np.float64)
    null, multiply = operator.null.astype(dtype), operator.multiplier(dtype)
    own = operator.own_terms()
    centre, top = float(own.mean()), 2 * float(own.max())
    # Growth beyond this would drown the block's last vectors in the rounding of its first.
    most_growth = np.arccosh(np.finfo(dtype).eps ** -0.5)
    vectors = rng.random((operator.size, width), dtype) - 0.5
    cut, products, shortfall = centre / 2, 0, np.inf
    while True:
        rate = np.arccosh((top + cut) / (top - cut))
        degree = int(np.ceil(min(most_growth, 2 + np.log(shortfall)) / rate))
        degree = min(degree, MOST_PRODUCTS - products)
        products += degree
        vectors = orthonormal(_filtered(operator, vectors, degree, cut, top), null)
        images = multiply(vectors)
        values, turns = np.linalg.eigh(inner(vectors, images))
        vectors = combine(vectors, turns)
        if len(values) < wanted:
            return Pairs(values, vectors, False)
        residuals = combine(images, turns) - vectors * values.astype(dtype)
        allowed = allowed_residuals(values[:wanted], centre, tolerance, dtype)
        shortfall = (np.sqrt(column_dots(residuals, residuals)[:wanted]) / allowed).max()
        cut = min(float(values[-1]), 0.9 * top)
        if shortfall <= 1 or products == MOST_PRODUCTS or cut < SMALLEST_CUT * top / 2:
            return Pairs(values, vectors, bool(shortfall <= 1))
        if lost := width - len(values):
            vectors = np.hstack([vectors, rng.random((operator.size, lost), dtype) - 0.5])


def _filtered(operator: Operator, vectors: Floats, degree: int, cut: float, top: float) -> Floats:
    """Apply the polynomial that is bounded by 1 from `cut` to `top` and grows fastest below."""
    radius = (top - cut) / 2
    multiply = operator.multiplier(vectors.dtype, shift=cut + radius)
    earlier, vectors = vectors, multiply(vectors, 1 / radius)
    for _ in range(degree - 1):
        earlier, vectors = vectors, multiply(vectors, 2 / radius, earlier)
    return vectors
