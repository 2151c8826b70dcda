"""What each kind of square matrix must satisfy, up to rounding. Every refusal names a cell."""

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Weights
from clustering.data.parsing import LARGEST_NUMBER
from clustering.errors import InputError, LimitError
from clustering.parallel import blocks, cached_blocks, parallel_map
from clustering.reporting import Notice

# A matrix's triangles are judged among this many items, and not among fewer than FEWEST_JUDGED.
MOST_JUDGED, FEWEST_JUDGED = 200, 6
# Noise gives a skew near 0, and k clean groups give 1 / sqrt(k - 1).
TELLING_SKEW = 0.15
# This many cells take 2 GB.
MOST_DENSE_CELLS = 250_000_000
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


def dense(array: Weights) -> Floats:
    if not sparse.issparse(array):
        return array
    if (cells := array.shape[0] * array.shape[1]) > MOST_DENSE_CELLS:
        raise LimitError(
            "too_many_cells",
            f"The sparse input would have {cells:,} cells once dense; the limit is "
            f"{MOST_DENSE_CELLS:,}. Reduce a table's columns, or give a graph as 'edges'.",
        )
    return array.toarray(order="F")


def finite_square(matrix: Floats) -> tuple[Floats, float]:
    """The matrix as float32 or float64, and its smallest cell."""
    require_square(matrix.shape)
    if sparse.issparse(matrix):
        raise InputError("sparse_matrix", "Only similarities and edges may be a sparse matrix.")
    matrix = matrix if matrix.dtype == np.float32 else matrix.astype(float, copy=False)
    lines = matrix.T if matrix.flags.f_contiguous else matrix
    bands = [lines[rows] for rows in cached_blocks(*lines.shape)]
    ranges = np.array(parallel_map(lambda band: (band.min(), band.max()), bands), float)
    if not np.abs(ranges).max() <= LARGEST_NUMBER:
        row, column = np.argwhere(~(np.abs(matrix) <= np.float64(LARGEST_NUMBER)))[0]
        raise unusable_cell(row, column, matrix[row, column])
    return matrix, float(ranges.min())


def require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        raise InputError(
            "matrix_not_square",
            f"The matrix must be square, but it is {' by '.join(f'{side:,}' for side in shape)}. "
            "If a column names the rows, give it as id_column; if the rows are observations, the "
            "kind is 'table'.",
        )


def unusable_cell(row: int, column: int, value: float) -> InputError:
    fault = "empty or NaN" if np.isnan(value) else "infinite or too large to use"
    return InputError(
        "invalid_cell", f"In the matrix, row {row + 1}, column {column + 1} is {fault}."
    )


def negative_similarity(place: str) -> InputError:
    return InputError(
        "negative_similarity",
        f"Affinities cannot be negative, but {place}. Signed evidence is for the method "
        "'correlation', and inner products are of the kind 'kernel'.",
    )


def checked_distances(matrix: Floats, symmetrise: bool = False) -> Floats:
    """Symmetric and non-negative with a zero diagonal, once rounding is cleaned away."""
    matrix, smallest = finite_square(matrix)
    diagonal = matrix.diagonal()
    if smallest < 0 or diagonal.any():
        allowance, at = rounding_allowance(matrix), int(np.abs(diagonal).argmax())
        fault = f"An item's distance to itself is 0, but {cell(matrix, at, at)}."
        if diagonal[at] > allowance and np.mean(diagonal > matrix.mean(axis=1)) > 0.5:
            raise InputError(
                "looks_like_similarities",
                f"{fault} These look like similarities: give the kind 'similarities' or 'kernel'.",
            )
        if smallest < -allowance:
            raise InputError(
                "negative_distance",
                f"Distances cannot be negative, but {flat_cell(matrix, matrix.argmin())}.",
            )
        if diagonal[at] > allowance:
            raise InputError("nonzero_diagonal", fault)
        matrix = np.maximum(matrix, 0)
        np.fill_diagonal(matrix, 0)
    return symmetric(matrix, symmetrise)


def checked_similarities(matrix: Floats, symmetrise: bool = False) -> Floats:
    """Symmetric and non-negative, once floating-point noise is cleaned away."""
    matrix, smallest = finite_square(matrix)
    if smallest < 0:
        if smallest < -100 * np.finfo(matrix.dtype).eps * matrix.max():
            raise negative_similarity(flat_cell(matrix, matrix.argmin()))
        matrix = np.maximum(matrix, 0)
    return symmetric(matrix, symmetrise)


def checked_kernel(matrix: Floats, symmetrise: bool = False) -> Floats:
    matrix = symmetric(finite_square(matrix)[0], symmetrise)
    if not matrix.diagonal().any() and matrix.max() > 0:
        raise InputError(
            "looks_like_distances",
            f"A kernel with a zero diagonal is zero throughout, but "
            f"{flat_cell(matrix, matrix.argmax())}. Give the kind 'distances', or "
            "'similarities' if large means alike.",
        )
    return matrix


def wrong_kind_warnings(matrix: Floats, kind: str) -> tuple[Notice, ...]:
    """A zero diagonal suits both distances and similarities, but their triangles differ.

    Two items that are both like a third are like each other. So once a matrix is centred, the
    products around its triangles are positive for similarities and negative for distances.
    """
    if len(matrix) < FEWEST_JUDGED or matrix.diagonal().any():
        return ()
    # Not an even stride, which could fall in step with the order of the items.
    picks = np.unique((np.arange(MOST_JUDGED) * np.sqrt(2) % 1 * len(matrix)).astype(int))
    sample = matrix[np.ix_(picks, picks)].astype(float)
    skew = _triangle_skew(sample / (sample.max() or 1))
    if kind == "distances" and skew > TELLING_SKEW:
        other = "similarities"
    # A graph with two sides has negative triangles too, but unlike distances it has many zeros.
    elif kind == "similarities" and skew < -TELLING_SKEW and np.mean(sample > 0) > 0.6:
        other = "distances"
    else:
        return ()
    message = (
        f"The matrix was given as {kind}, but it behaves like {other}. If that is what it holds, "
        f"this result is meaningless: give the kind {other!r}."
    )
    return (Notice(f"looks_like_{other}", message),)


def _triangle_skew(matrix: Floats) -> float:
    """trace(C^3) / trace(C^2)^1.5, with C the cells off the diagonal, less their items' effects."""
    size, sums = len(matrix), matrix.sum(axis=1)
    effects = (sums - sums.sum() / (2 * (size - 1))) / (size - 2)
    centred = matrix - effects[:, None] - effects
    np.fill_diagonal(centred, 0)
    return float(np.vdot(centred @ centred, centred) / (np.vdot(centred, centred) + 1e-12) ** 1.5)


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
        row, column = np.unravel_index(difference.argmax(), difference.shape)
        raise asymmetry(matrix, int(rows.start + row), int(columns.start + column))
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


def flat_cell(matrix: Floats, at: int | np.integer) -> str:
    return cell(matrix, *divmod(int(at), len(matrix)))
