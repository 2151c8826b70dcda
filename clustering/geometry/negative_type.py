"""Whether squared distances D are Euclidean: b'Db <= 0 whenever b sums to 0 (Schoenberg 1935)."""

from typing import Any

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from clustering.arrays import Floats
from clustering.distances.precomputed import Squares
from clustering.linalg.scaling import EIGENVALUE_NOISE, double_centred, largest_pairs
from clustering.linalg.subspace import fixed_signs

# A rough smallest eigenvalue shows most failures, and a factorisation finds the rest.
ROUGH_STEPS = 7


def negative_type(squares: Squares) -> dict[str, Any]:
    """The verdict, as part of a result. A failure comes with a witness b of unit length.

    A witness counts only if rounding in the input cannot account for it.
    """
    if squares.euclidean or not squares.matrix.any():
        return {"negative_type": True}
    kernel = double_centred(squares.matrix)
    unit = float(kernel.diagonal().max())
    kernel /= unit
    size = len(kernel)
    largest, lowest = largest_pairs(kernel, 1).values[0], largest_pairs(-kernel, 1, ROUGH_STEPS)
    smallest, witness = -lowest.values[0], lowest.vectors[:, 0]

    def tolerance(vector: Floats) -> float:
        return squares.error / unit / 2 * np.abs(vector).sum() ** 2 + EIGENVALUE_NOISE * largest

    if lowest.values.size < size and smallest >= -tolerance(witness):
        # An iteration can miss a slightly negative eigenvalue, but a factorisation cannot. Errors
        # that are independent stay under this shift, and so do those that the witness gathers.
        shift = 2 * max(np.sqrt(size) * squares.error / unit, EIGENVALUE_NOISE * largest, -smallest)
        kernel.flat[:: size + 1] += shift
        if lapack.dpotrf(kernel.T, clean=False)[1]:
            values, vectors = scipy.linalg.eigh(kernel, subset_by_index=(0, 0), overwrite_a=True)
            smallest, witness = values[0] - shift, vectors[:, 0]
    if smallest >= -tolerance(witness):
        return {"negative_type": True}
    witness = fixed_signs(witness - witness.mean())
    found = {
        "weights": witness.tolist(),
        "value": float(witness @ squares.matrix @ witness),
        "eigenvalue_ratio": float(smallest / largest),
    }
    return {"negative_type": False, "witness": found}
