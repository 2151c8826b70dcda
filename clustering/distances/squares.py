"""Squared distances, and the kernels that hold the same geometry (Deza and Laurent 1997)."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Weights
from clustering.data.matrix import checked_distances, checked_kernel, disguise_warnings
from clustering.data.symmetry import cell, cell_error, rounding_allowance
from clustering.errors import InputError
from clustering.options.spectral import MatrixOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.reporting import Notice


@dataclass(frozen=True)
class Squares:
    """Squared distances in float64: symmetric and non-negative, with a zero diagonal."""

    matrix: Floats
    # How far the input's rounding may have moved a typical cell.
    error: float = 0.0
    warnings: tuple[Notice, ...] = ()
    # Whether they are Euclidean by construction, so that no test is needed.
    euclidean: bool = False


def given_squares(matrix: Weights, options: MatrixOptions) -> Squares:
    """Check a caller's matrix of the kind `distances` or `kernel`, and square or convert it."""
    if options.kind == "kernel":
        kernel = checked_kernel(matrix, options.symmetrise)
        return Squares(_kernel_squares(kernel), 2 * cell_error(kernel)[0])
    distances = checked_distances(matrix, options.symmetrise)
    error, typical = cell_error(distances)
    warnings = disguise_warnings(distances, "distances")
    if options.squared:
        return Squares(distances.astype(float, copy=False), error, warnings)
    squares = np.empty(distances.shape)
    parallel_map(
        lambda rows: np.square(distances[rows], out=squares[rows], dtype=float),
        cached_blocks(len(squares), len(squares)),
    )
    return Squares(squares, 2 * typical * error, warnings)


def _kernel_squares(kernel: Floats) -> Floats:
    squares = from_kernel(kernel)
    if (smallest := squares.min()) < 0:
        if smallest < -2 * rounding_allowance(kernel):
            row, column = np.unravel_index(squares.argmin(), squares.shape)
            raise InputError(
                "not_a_kernel",
                f"A kernel's cell cannot pass the mean of its two diagonal cells, but "
                f"{cell(kernel, row, column)}. For affinities, give the kind 'similarities'.",
            )
        np.maximum(squares, 0, out=squares)
    return squares


def from_kernel(kernel: Floats) -> Floats:
    """K_xx + K_yy - 2 K_xy."""
    return _outer_sum_less(kernel.diagonal().astype(float), 2.0, kernel)


def covariance_map(squares: Floats, origin: int) -> Floats:
    """The kernel whose origin is one of the items: (D_x0 + D_y0 - D_xy) / 2."""
    return _outer_sum_less(squares[origin] / 2, 0.5, squares)


def double_centred(squares: Floats) -> Floats:
    """The kernel whose origin is the items' mean: -H D H / 2."""
    means = squares.mean(axis=1)
    return _outer_sum_less(means / 2 - means.mean() / 4, 0.5, squares)


def _outer_sum_less(terms: Floats, factor: float, matrix: Floats) -> Floats:
    """t_x + t_y - factor M_xy, a cached block at a time."""
    result = np.empty(matrix.shape)

    def fill(rows: slice) -> None:
        np.subtract(terms[rows, None] + terms, factor * matrix[rows], out=result[rows])

    parallel_map(fill, cached_blocks(*matrix.shape))
    return result
