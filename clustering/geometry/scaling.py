"""Classical scaling: points that have the given distances (Torgerson 1952; Gower 1966)."""

import numpy as np

from clustering.arrays import Floats
from clustering.distances.squares import Squares, double_centred
from clustering.geometry.negative_type import ARITHMETIC_NOISE
from clustering.linalg.extremes import extreme_pairs
from clustering.linalg.subspace import fixed_signs


def principal_coordinates(
    squares: Squares, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats, bool]:
    """V sqrt(lambda) for up to `count` positive eigenvalues; those; and whether that is all."""
    kernel = double_centred(squares.matrix)
    unit = float(kernel.diagonal().max()) or 1.0
    kernel /= unit
    values, vectors = extreme_pairs(kernel, count, rng)
    noise = np.sqrt(len(kernel)) * squares.error / unit + ARITHMETIC_NOISE * values[0]
    real = max(1, int(np.count_nonzero(values > noise)))
    values, vectors = (
        unit * np.maximum(values[: min(count, real)], 0),
        vectors[:, : min(count, real)],
    )
    return fixed_signs(vectors) * np.sqrt(values), values, real <= count
