"""Tells a matrix that rounding made lopsided from one that is not symmetric."""

import numpy as np

from clustering.arrays import Floats
from clustering.errors import InputError
from clustering.parallel import blocks, spread

# A tile and its mirror image both stay in cache.
TILE = 192
# Mirrored cells may differ by this share of the largest cell: single precision, summed carelessly.
ARITHMETIC_NOISE = 1e-4
# A last decimal place counts as rounding only up to this share of the largest cell. A coarser
# one, as in a 0/1 matrix, is the data itself.
COARSEST_ROUNDING = 0.011
SAMPLED_CELLS = 4096
MOST_DECIMALS = 12


def symmetric(matrix: Floats, symmetrise: bool = False) -> Floats:
    """The mean of a finite square matrix and its transpose, C-ordered; itself if they are equal.

    Differences beyond rounding are refused, unless the caller asks to `symmetrise`.
    """
    pieces = blocks(len(matrix), TILE)
    tiles = [(rows, columns) for at, rows in enumerate(pieces) for columns in pieces[at:]]
    gaps = spread(lambda tile: np.abs(matrix[tile] - matrix[tile[::-1]].T).max(), tiles)
    if not max(gaps):
        return matrix.T if matrix.flags.f_contiguous else np.ascontiguousarray(matrix)
    if not symmetrise and max(gaps) > rounding_allowance(matrix):
        rows, columns = tiles[int(np.argmax(gaps))]
        gap = np.abs(matrix[rows, columns] - matrix[columns, rows].T)
        row, column = np.add(np.unravel_index(gap.argmax(), gap.shape), (rows.start, columns.start))
        raise InputError(
            "asymmetric_matrix",
            f"The matrix is not symmetric: {cell(matrix, row, column)}, but "
            f"{cell(matrix, column, row)}. Set symmetrise to true to average such pairs.",
        )
    mean = np.empty(matrix.shape, matrix.dtype)

    def fill(tile: tuple[slice, slice]) -> None:
        mean[tile] = (matrix[tile] + matrix[tile[::-1]].T) / 2
        mean[tile[::-1]] = mean[tile].T

    spread(fill, tiles)
    return mean


def rounding_allowance(matrix: Floats) -> float:
    """How far apart rounding alone may leave two cells that should be equal."""
    largest = max(float(matrix.max()), -float(matrix.min()))
    # Half as much again, since a difference of one decimal place is not exact in binary.
    return max(ARITHMETIC_NOISE * largest, 1.5 * last_place(matrix))


def last_place(matrix: Floats) -> float:
    """The decimal place to which the cells were rounded, such as 0.001, or else 0."""
    picks = np.linspace(0, matrix.size - 1, min(matrix.size, SAMPLED_CELLS)).astype(np.intp)
    cells = np.abs(matrix[np.unravel_index(picks, matrix.shape)].astype(float))
    noise = 2 * np.finfo(matrix.dtype).eps * cells
    for decimals in range(MOST_DECIMALS + 1):
        if (np.abs(cells - cells.round(decimals)) <= noise).all():
            place = 10.0**-decimals
            return place if place <= COARSEST_ROUNDING * cells.max() else 0.0
    return 0.0


def cell(matrix: Floats, row: int, column: int) -> str:
    """A cell and its value, for a message. Rows and columns count from 1."""
    return f"row {row + 1}, column {column + 1} is {matrix[row, column]:.6g}"
