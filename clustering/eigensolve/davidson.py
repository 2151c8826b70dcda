"""Block Davidson iteration with thick restarts. Without a preconditioner it is block Lanczos."""

from collections.abc import Callable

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

MOST_STEPS = 40
# The basis holds 3 blocks or, with no preconditioner to do the work, up to this many vectors.
UNAIDED_BASIS = 64
# Unpreconditioned steps are given up once the whole block lies below this.
SMALLEST_UNAIDED = 0.03


def davidson(
    operator: Operator,
    start: Floats,
    wanted: int,
    tolerance: float,
    precondition: Callable[[Floats], Floats] | None = None,
) -> Pairs:
    """Refine the block `start`, in its precision. `precondition` roughly inverts the operator."""
    (size, width), dtype, known = start.shape, start.dtype, operator.null.shape[1]
    multiply, centre = operator.multiplier(dtype), float(operator.own_terms().mean())
    precision = dtype if operator.is_sparse else operator.weights.dtype
    capacity = width * max(3, 0 if precondition else UNAIDED_BASIS // width)
    # Column-major, so that the part in use is contiguous. The null vectors lead the basis.
    basis = np.empty((size, known + capacity), dtype, order="F")
    images = np.empty((size, capacity), dtype, order="F")
    projected = np.empty((capacity, capacity))
    basis[:, :known], own = operator.null, basis[:, known:]
    used, fresh = 0, start
    for _ in range(MOST_STEPS):
        fresh = orthonormal(fresh, basis[:, : known + used])
        image = multiply(fresh)
        new = slice(used, used := used + fresh.shape[1])
        own[:, new], images[:, new] = fresh, image
        projected[:used, new] = inner(own[:, :used], image)
        values, turns = np.linalg.eigh(projected[:used, :used], UPLO="U")
        vectors = combine(own[:, :used], turns[:, :width])
        fresh = residuals = combine(images[:, :used], turns[:, :width])
        residuals -= vectors * values[:width].astype(dtype)

        norms = np.sqrt(column_dots(residuals, residuals)[:wanted])
        settled = norms <= allowed_residuals(values[:wanted], centre, tolerance, precision)
        if precondition and not settled.all():
            # r' L^-1 r is the error in the eigenvalue. Unlike r' r, it is not dominated by rough
            # noise that hardly moves the vector.
            fresh = precondition(residuals)
            settled |= column_dots(residuals, fresh)[:wanted] <= tolerance**2 * values[wanted - 1]
        if settled.all() or (not precondition and values[:width][-1] < SMALLEST_UNAIDED):
            break
        if used + width > capacity:
            kept = (capacity - width + 1) // 2
            own[:, :kept] = combine(own[:, :used], turns[:, :kept])
            images[:, :kept] = combine(images[:, :used], turns[:, :kept])
            projected[:kept, :kept], used = np.diag(values[:kept]), kept
    return Pairs(values[:width], vectors, bool(settled.all()))
