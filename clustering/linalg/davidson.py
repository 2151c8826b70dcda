"""Block Davidson iteration with thick restarts. Without a preconditioner it is block Lanczos.

On a dense matrix SciPy's `eigsh` is faster, but it misses repeated eigenvalues: see the
`libraries` benchmark.
"""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats
from clustering.linalg.operator import Operator
from clustering.linalg.subspace import (
    Pairs,
    allowed_residuals,
    column_dots,
    combine,
    inner,
    orthonormal,
)

# The basis holds 3 blocks or, with no preconditioner to do the work, up to this many vectors.
LANCZOS_BASIS = 64
# Unpreconditioned steps are given up once the whole block lies below this.
SMALLEST_LANCZOS = 0.03
# The error left by a preconditioned step is of high frequency, so its length is about this many
# times smaller than its energy norm suggests.
ROUGHNESS = 7


def davidson(
    operator: Operator,
    start: Floats,
    wanted: int,
    tolerance: float,
    most_steps: int,
    precondition: Callable[[Floats], Floats] | None = None,
) -> Pairs:
    """Refine the block `start`, in its precision. `precondition` roughly inverts the operator."""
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
            basis, images = (
                [combine(basis, rotation[:, :used])],
                [combine(images, rotation[:, :used])],
            )
            projected[:used, :used], lowest = np.diag(values[:used]), np.eye(used, width)
    return Pairs(values[:width], combine(basis, lowest), bool(converged.all()))
