"""How much rounding a matrix shows, and whether that explains its asymmetry."""

import numpy as np

from clustering.arrays import Floats, Weights
from clustering.errors import InputError
from clustering.parallel import blocks, parallel_map

# A tile and its mirror image both stay in cache.
MIRRORED_TILE = 192
# Mirrored cells may differ by this share of the largest cell: single precision, summed carelessly.
ARITHMETIC_NOISE = 1e-4
# A last decimal place counts as rounding only up to this share of the largest cell. A coarser
# one, as in a 0/1 matrix, is the data itself.
COARSEST_ROUNDING = 0.011
# Cells with fewer than four significant digits are taken to be short, not rounded.
COARSEST_DIGIT = 1e-3
# However many digits they show, cells may have been computed in single precision.
SINGLE_NOISE = 5e-7
ROUNDING_SAMPLE = 4096
MOST_DECIMALS = 12


def symmetric(matrix: Floats, symmetrise: bool = False) -> Floats:
    """The mean of a finite square matrix and its transpose, C-ordered; itself if they are equal.

    Differences beyond rounding are refused, unless the caller asks to `symmetrise`.
    """
    bands = blocks(len(matrix), MIRRORED_TILE)
    tiles = [(rows, columns) for at, rows in enumerate(bands) for columns in bands[at:]]
    differences = parallel_map(
        lambda tile: np.abs(matrix[tile] - matrix[tile[::-1]].T).max(), tiles
    )
    if not max(differences):
        return matrix.T if matrix.flags.f_contiguous else np.ascontiguousarray(matrix)
    if not symmetrise and max(differences) > rounding_allowance(matrix):
        rows, columns = tiles[int(np.argmax(differences))]
        difference = np.abs(matrix[rows, columns] - matrix[columns, rows].T)
        row, column = np.add(
            np.unravel_index(difference.argmax(), difference.shape), (rows.start, columns.start)
        )
        raise asymmetry(matrix, row, column)
    mean = np.empty(matrix.shape, matrix.dtype)

    def fill(tile: tuple[slice, slice]) -> None:
        mean[tile] = (matrix[tile] + matrix[tile[::-1]].T) / 2
        mean[tile[::-1]] = mean[tile].T

    parallel_map(fill, tiles)
    return mean


def mirror(matrix: Floats) -> Floats:
    """Copy the lower triangle over the upper, in place."""

    def fill(rows: slice) -> None:
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
        matrix[rows, rows] = np.tril(matrix[rows, rows]) + np.tril(matrix[rows, rows], -1).T

    parallel_map(fill, blocks(len(matrix), MIRRORED_TILE))
    return matrix


def rounding_allowance(matrix: Floats) -> float:
    """How far apart rounding alone may leave two cells that should be equal."""
    largest = max(float(matrix.max()), -float(matrix.min()))
    # Half as much again, since a difference of one decimal place is not exact in binary.
    return max(ARITHMETIC_NOISE * largest, 1.5 * _last_place(_sample(matrix), matrix.dtype))


def cell_error(matrix: Floats) -> tuple[float, float]:
    """How far a cell may be from its value before rounding, and the size of a typical cell."""
    cells = _sample(matrix)
    typical = float(np.linalg.norm(cells / np.sqrt(len(cells))))
    leading = cells[cells > 1e-300]
    leading /= 10 ** np.floor(np.log10(leading))
    # Rounding to significant digits is rounding of the cells scaled to lie from 1 to 10.
    digit = _last_place(leading, matrix.dtype)
    relative = max(SINGLE_NOISE, digit / 2 if digit <= COARSEST_DIGIT else 0)
    return max(_last_place(cells, matrix.dtype) / 2, relative * typical), typical


def _sample(matrix: Floats) -> Floats:
    picks = np.arange(min(matrix.size, ROUNDING_SAMPLE))
    if matrix.size > ROUNDING_SAMPLE:
        # Not an even stride, which could run down the diagonal.
        picks = (picks * np.sqrt(2) % 1 * matrix.size).astype(np.intp)
    return np.abs(matrix[np.unravel_index(picks, matrix.shape)].astype(float))


def _last_place(cells: Floats, dtype: np.dtype) -> float:
    """The decimal place to which the cells were rounded, such as 0.001, or else 0."""
    noise = 4 * np.finfo(dtype).eps * cells
    for decimals in range(MOST_DECIMALS + 1):
        if (np.abs(cells - cells.round(decimals)) <= noise).all():
            place = 10.0**-decimals
            return place if place <= COARSEST_ROUNDING * cells.max(initial=0) else 0.0
    return 0.0


def asymmetry(matrix: Weights, row: int, column: int) -> InputError:
    return InputError(
        "asymmetric_matrix",
        f"The matrix is not symmetric: {cell(matrix, row, column)}, but "
        f"{cell(matrix, column, row)}. Set symmetrise to true to average such pairs.",
    )


def cell(matrix: Weights, row: int | np.integer, column: int | np.integer) -> str:
    """A cell and its value, for a message. Rows and columns count from 1."""
    return f"row {row + 1}, column {column + 1} is {matrix[row, column]:.6g}"
