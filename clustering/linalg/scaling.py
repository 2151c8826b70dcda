"""Squared distances as kernels (Deza and Laurent 1997), and as coordinates (Gower 1966)."""

import numpy as np

from clustering.arrays import Floats
from clustering.linalg.iterative import davidson
from clustering.linalg.operator import Operator
from clustering.linalg.subspace import Pairs
from clustering.parallel import cached_blocks, parallel_map

# LAPACK finds the whole spectrum sooner than an iteration finds its top, up to this many items or
# this many for each vector of the block.
LAPACK_ITEMS, ITEMS_PER_VECTOR = 300, 10
SPARE_VECTORS, LANCZOS_STEPS, AXIS_TOLERANCE = 8, 100, 1e-6
# Double precision leaves eigenvalues wrong by less than this share of the largest.
EIGENVALUE_NOISE = 1e-10


def classical_scaling(
    squares: Floats, count: int, sample_weight: Floats | None = None
) -> tuple[Floats, Floats]:
    """(n, count) points that best fit (n, n) squared distances, and the descending eigenvalues.

    An axis whose eigenvalue is not positive is all zero, as is that eigenvalue. Signs are
    arbitrary. Weights act as repeated items; an item of weight 0 is placed but moves no axis.
    """
    kernel = double_centred(squares, sample_weight)
    unit = float(kernel.diagonal().max()) or 1.0
    kernel /= unit
    weighted = kernel
    if sample_weight is not None:
        roots = np.sqrt(sample_weight)
        kernel *= roots
        weighted = kernel * roots[:, None]
    pairs = largest_pairs(weighted, count)
    if not pairs.converged:
        pairs = _all_pairs(weighted)
    values, axes = pairs.values[:count], pairs.vectors[:, :count]
    positive = values > EIGENVALUE_NOISE * values[0]
    points = kernel @ axes * np.sqrt(unit / np.where(positive, values, np.inf))
    return points, np.where(positive, unit * values, 0)


def largest_pairs(kernel: Floats, count: int, most_steps: int = LANCZOS_STEPS) -> Pairs:
    """At least the `count` largest eigenpairs, descending."""
    size, width = len(kernel), count + SPARE_VECTORS
    if size <= max(LAPACK_ITEMS, ITEMS_PER_VECTOR * width):
        return _all_pairs(kernel)
    # They are the smallest of I - kernel / unit, whose eigenvalues lie from 0.5 to 1.5.
    unit = 2 * float(np.linalg.norm(kernel)) or 1.0
    operator = Operator(kernel, np.full(size, unit**-0.5), np.ones(size), None, np.empty((size, 0)))
    start = np.random.default_rng(0).standard_normal((size, width))
    pairs = davidson(operator, start, count, AXIS_TOLERANCE, most_steps)
    return Pairs(unit * (1 - pairs.values), pairs.vectors, pairs.converged)


def _all_pairs(kernel: Floats) -> Pairs:
    values, vectors = np.linalg.eigh(kernel)
    return Pairs(values[::-1], vectors[:, ::-1], True)


def from_kernel(kernel: Floats) -> Floats:
    """The squared distances K_xx + K_yy - 2 K_xy."""
    return _outer_sum_less(kernel.diagonal().astype(float), 2.0, kernel)


def covariance_map(squares: Floats, origin: int) -> Floats:
    """The kernel whose origin is one of the items: (D_x0 + D_y0 - D_xy) / 2."""
    return _outer_sum_less(squares[origin] / 2, 0.5, squares)


def double_centred(squares: Floats, sample_weight: Floats | None = None) -> Floats:
    """The kernel whose origin is the items' mean: -H D H' / 2."""
    weights = np.ones(len(squares)) if sample_weight is None else sample_weight
    shares = weights / weights.sum()
    means = squares @ shares
    return _outer_sum_less(means / 2 - means @ shares / 4, 0.5, squares)


def _outer_sum_less(terms: Floats, factor: float, matrix: Floats) -> Floats:
    """t_x + t_y - factor M_xy, a cached block at a time."""
    result = np.empty(matrix.shape)

    def fill(rows: slice) -> None:
        np.subtract(terms[rows, None] + terms, factor * matrix[rows], out=result[rows])

    parallel_map(fill, cached_blocks(*matrix.shape))
    return result
