"""What each kind of square matrix must satisfy. Every refusal names a cell."""

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Weights
from clustering.data.parsing import LARGEST_NUMBER
from clustering.data.symmetry import cell, rounding_allowance, symmetric
from clustering.errors import InputError, LimitError
from clustering.parallel import cached_blocks, parallel_map
from clustering.reporting import Notice

# A matrix's triangles are judged among this many items, and not among fewer than FEWEST_JUDGED.
MOST_JUDGED, FEWEST_JUDGED = 200, 6
# Noise gives a skew near 0, and k clean groups give 1 / sqrt(k - 1).
TELLING_SKEW = 0.15
# This many cells take 2 GB.
MOST_DENSE_CELLS = 250_000_000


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
    ranges = np.array(
        parallel_map(
            lambda rows: (lines[rows].min(), lines[rows].max()), cached_blocks(*lines.shape)
        ),
        float,
    )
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
        if diagonal[at] > allowance and np.mean(diagonal > matrix.mean(axis=1)) > 0.5:
            raise InputError(
                "looks_like_similarities",
                f"An item's distance to itself is 0, but {cell(matrix, at, at)}. These look like "
                "similarities: give the kind 'similarities' or 'kernel'.",
            )
        if smallest < -allowance:
            row, column = np.unravel_index(matrix.argmin(), matrix.shape)
            raise InputError(
                "negative_distance",
                f"Distances cannot be negative, but {cell(matrix, row, column)}.",
            )
        if diagonal[at] > allowance:
            raise InputError(
                "nonzero_diagonal",
                f"An item's distance to itself is 0, but {cell(matrix, at, at)}.",
            )
        matrix = np.maximum(matrix, 0)
        np.fill_diagonal(matrix, 0)
    return symmetric(matrix, symmetrise)


def checked_similarities(matrix: Floats, symmetrise: bool = False) -> Floats:
    """Symmetric and non-negative, once floating-point noise is cleaned away."""
    matrix, smallest = finite_square(matrix)
    if smallest < 0:
        if smallest < -100 * np.finfo(matrix.dtype).eps * matrix.max():
            row, column = np.unravel_index(matrix.argmin(), matrix.shape)
            raise negative_similarity(cell(matrix, row, column))
        matrix = np.maximum(matrix, 0)
    return symmetric(matrix, symmetrise)


def checked_kernel(matrix: Floats, symmetrise: bool = False) -> Floats:
    matrix = symmetric(finite_square(matrix)[0], symmetrise)
    if not matrix.diagonal().any() and matrix.max() > 0:
        row, column = np.unravel_index(matrix.argmax(), matrix.shape)
        raise InputError(
            "looks_like_distances",
            f"A kernel with a zero diagonal is zero throughout, but {cell(matrix, row, column)}. "
            "Give the kind 'distances', or 'similarities' if large means alike.",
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
