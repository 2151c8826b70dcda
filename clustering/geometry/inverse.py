"""The inverse of a positive definite matrix, by halves, so that its work is matrix products.

On a grounded Laplacian this is as accurate as a factorisation, since no product mixes signs. It
uses every core, while LAPACK's `dpotri` would get one, so that its answer does not depend on their
number: see the `libraries` benchmark.
"""

import numpy as np
from scipy.linalg import lapack

from clustering.arrays import Floats
from clustering.data.matrix import mirror
from clustering.parallel import blocks, parallel_map

# LAPACK inverts a block of this size; and products are spread over threads by this many rows.
BLOCK = 128


def invert(matrix: Floats, least_pivots: Floats) -> None:
    """In place. Raises LinAlgError if a pivot of the elimination is under `least_pivots`."""
    if len(matrix) <= BLOCK:
        factor, failed = lapack.dpotrf(matrix)
        if failed or (factor.diagonal() ** 2 < least_pivots).any():
            raise np.linalg.LinAlgError
        matrix[:] = mirror(lapack.dpotri(factor)[0].T)
        return
    half = len(matrix) // 2
    first, across, second = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    invert(first, least_pivots[:half])
    carried = _product(across, first)
    _subtract_symmetric(second, carried, across.T)
    invert(second, least_pivots[half:])
    np.negative(_product(second, carried), out=across)
    _subtract_symmetric(first, carried.T, across)
    matrix[:half, half:] = across.T


def _product(left: Floats, right: Floats) -> Floats:
    product = np.empty((len(left), right.shape[1]))
    parallel_map(
        lambda rows: np.matmul(left[rows], right, out=product[rows]), blocks(len(left), BLOCK)
    )
    return product


def _subtract_symmetric(matrix: Floats, left: Floats, right: Floats) -> None:
    """Only the lower triangle of the product is computed."""

    def fill(rows: slice) -> None:
        matrix[rows, : rows.stop] -= left[rows] @ right[:, : rows.stop]

    parallel_map(fill, blocks(len(matrix), BLOCK)[::-1])
    mirror(matrix)
