"""The two ends of a large kernel's spectrum, by block Lanczos."""

import numpy as np

from clustering.arrays import Floats
from clustering.linalg.subspace import combine, inner, orthonormal

# Up to here LAPACK finds the whole spectrum sooner than an iteration finds its ends.
LAPACK_ITEMS = 300
SPARE_VECTORS = 8
STEPS_BETWEEN_CHECKS, MOST_STEPS = 4, 40
# The largest pairs are done when their residuals are under this share of the largest eigenvalue.
TOLERANCE = 1e-7


def extreme_pairs(kernel: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Descending eigenpairs. The first `count` have converged; the last approach from above."""
    size, width = len(kernel), count + SPARE_VECTORS
    steps = min(MOST_STEPS, size // (2 * width)) if size > LAPACK_ITEMS else 0
    basis = images = np.empty((size, 0))
    image = rng.standard_normal((size, width))
    for step in range(1, steps - steps % STEPS_BETWEEN_CHECKS + 1):
        # A trace of noise keeps the block whole once a kernel of low rank is exhausted.
        fresh = orthonormal(image + TOLERANCE**2 * rng.standard_normal(image.shape), [basis])
        image = combine([kernel], fresh)
        basis, images = np.hstack([basis, fresh]), np.hstack([images, image])
        if step % STEPS_BETWEEN_CHECKS == 0:
            values, turns = np.linalg.eigh(inner([basis], images))
            top = turns[:, -count:]
            residuals = np.linalg.norm(images @ top - basis @ top * values[-count:], axis=0)
            if residuals.max() <= TOLERANCE * values[-1]:
                return values[::-1], basis @ turns[:, ::-1]
    values, vectors = np.linalg.eigh(kernel)
    return values[::-1], vectors[:, ::-1]
