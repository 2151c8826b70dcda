"""Eigensolvers that iterate on a block of vectors.

They are faster than SciPy's `lobpcg`. Its `eigsh` can be faster still, but misses repeated
eigenvalues: see the `libraries` benchmark.
"""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats
from clustering.linalg.operator import Operator
from clustering.linalg.subspace import (
    SINGLE_TOLERANCE,
    Pairs,
    allowed_residuals,
    column_dots,
    combine,
    inner,
    orthonormal,
)

MOST_PRODUCTS = 500
# Below this, the eigenvalues are too close for any polynomial of a bearable degree.
SMALLEST_CUT = 0.003
# The basis holds 3 blocks or, with no preconditioner to do the work, up to this many vectors.
LANCZOS_BASIS = 64
# Unpreconditioned steps are given up once the whole block lies below this.
SMALLEST_LANCZOS = 0.03
# The error left by a preconditioned step is of high frequency, so its length is about this many
# times smaller than its energy norm suggests.
ROUGHNESS = 7


def chebyshev(
    operator: Operator, wanted: int, width: int, tolerance: float, rng: np.random.Generator
) -> Pairs:
    """Subspace iteration with a Chebyshev filter (Zhou, Saad, Tiago and Chelikowsky 2006).

    It needs about 1 / sqrt(eigengap) sparse products, so it suits every sparse graph but a long
    thin one.
    """
    dtype: np.dtype = np.dtype(np.float32 if tolerance >= SINGLE_TOLERANCE else np.float64)
    null, multiply = operator.null.astype(dtype), operator.multiplier(dtype)
    own = operator.main_diagonal()
    centre, top = float(own.mean()), 2 * float(own.max())
    vectors: Floats = rng.random((operator.size, width), dtype) - 0.5
    cut, products = centre / 2, 0
    degree = _degree(np.zeros(1), np.full(1, np.inf), cut, top, dtype)
    while True:
        degree = min(degree, MOST_PRODUCTS - products)
        products += degree
        vectors = orthonormal(_filtered(operator, vectors, degree, cut, top), [null])
        images = multiply(vectors)
        values, rotation = np.linalg.eigh(inner([vectors], images))
        residuals = combine([images, vectors], np.vstack([rotation, -rotation * values]))
        vectors = combine([vectors], rotation)
        if len(values) < wanted:
            return Pairs(values, vectors, False)
        allowed = allowed_residuals(values[:wanted], centre, tolerance, dtype)
        shortfalls = np.sqrt(column_dots(residuals, residuals)[:wanted]) / allowed
        converged = bool(shortfalls.max() <= 1)
        cut = min(float(values[-1]), 0.9 * top)
        if converged or products == MOST_PRODUCTS or cut < SMALLEST_CUT * top / 2:
            return Pairs(values, vectors, converged)
        degree = _degree(values[:wanted], shortfalls, cut, top, dtype)
        if lost := width - len(values):
            vectors = np.hstack([vectors, rng.random((operator.size, lost), dtype) - 0.5])


def _degree(values: Floats, shortfalls: Floats, cut: float, top: float, dtype: np.dtype) -> int:
    """Enough to shrink each residual by its shortfall, as far as the precision allows.

    A higher degree would lose the block's last vectors in the rounding error of its first, or all
    of them in the null-space component that rounding leaves.
    """
    places = (top + cut - 2 * np.append(0, values)) / (top - cut)
    null_rate, *rates = np.arccosh(np.maximum(places, 1 + 1e-6))
    needed = np.log(np.maximum(2 * shortfalls, 1)) / rates
    headroom = -np.log(np.finfo(dtype).eps)
    return int(np.ceil(min(needed.max(), headroom / 2 / rates[0], headroom / null_rate)))


def _filtered(operator: Operator, vectors: Floats, degree: int, cut: float, top: float) -> Floats:
    """Apply the polynomial that is bounded by 1 from `cut` to `top` and grows fastest below."""
    radius = (top - cut) / 2
    multiply = operator.multiplier(vectors.dtype, shift=cut + radius)
    earlier, vectors = vectors, multiply(vectors, 1 / radius)
    for _ in range(degree - 1):
        earlier, vectors = vectors, multiply(vectors, 2 / radius, earlier)
    return vectors


def davidson(
    operator: Operator,
    start: Floats,
    wanted: int,
    tolerance: float,
    most_steps: int,
    precondition: Callable[[Floats], Floats] | None = None,
) -> Pairs:
    """Block Davidson iteration with thick restarts, from `start` and in its precision.

    `precondition` roughly inverts the operator. Without one this is block Lanczos.
    """
    width, dtype = start.shape[1], start.dtype
    multiply, centre = operator.multiplier(dtype), float(operator.main_diagonal().mean())
    precision = dtype if operator.is_sparse else operator.weights.dtype
    capacity = width * max(3, 0 if precondition else LANCZOS_BASIS // width)
    null, fresh = operator.null.astype(dtype), start
    basis: list[Floats] = []
    images: list[Floats] = []
    projected, used = np.empty((capacity, capacity)), 0
    for _ in range(most_steps):
        basis.append(orthonormal(fresh, [null, *basis]))
        images.append(multiply(basis[-1]))
        new = slice(used, used := used + basis[-1].shape[1])
        projected[:used, new] = inner(basis, images[-1])
        values, rotation = np.linalg.eigh(projected[:used, :used], UPLO="U")
        lowest = rotation[:, :width]
        fresh = residuals = combine(images + basis, np.vstack([lowest, -lowest * values[:width]]))
        norms = np.sqrt(column_dots(residuals, residuals)[:wanted])
        converged = norms <= allowed_residuals(values[:wanted], centre, tolerance, precision)
        if precondition and not converged.all():
            # r' L^-1 r is the error in the eigenvalue. Unlike r' r, it is not dominated by rough
            # noise that hardly moves the vector.
            fresh = precondition(residuals)
            errors = column_dots(residuals, fresh)[:wanted]
            converged |= errors <= (ROUGHNESS * tolerance) ** 2 * values[wanted - 1]
        if converged.all() or (not precondition and values[:width][-1] < SMALLEST_LANCZOS):
            break
        if used + width > capacity:
            used = (capacity - width + 1) // 2
            kept = rotation[:, :used]
            basis, images = [combine(basis, kept)], [combine(images, kept)]
            projected[:used, :used], lowest = np.diag(values[:used]), np.eye(used, width)
    return Pairs(values[:width], combine(basis, lowest), bool(converged.all()))
