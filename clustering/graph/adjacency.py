"""The weights of a graph that the caller gave, as `edges` or as `similarities`."""

from typing import Any

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Weights
from clustering.data.dataset import Edges, Matrix
from clustering.data.matrix import (
    asymmetry,
    checked_similarities,
    negative_similarity,
    rounding_allowance,
    unusable_cell,
    wrong_kind_warnings,
)
from clustering.data.parsing import LARGEST_NUMBER
from clustering.graph.graph import Graph
from clustering.options.spectral import MatrixOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.reporting import Notice

# A matrix with at most this share of its cells above zero is held as a sparse one, and edges
# that link more than DENSE_SHARE of the pairs as a dense one.
SPARSE_SHARE, DENSE_SHARE = 0.1, 0.5
# From this many items single precision halves the work, if every row's largest cell is in range.
SINGLE_ITEMS, SINGLE_RANGE = 2001, 1e12

Warnings = tuple[Notice, ...]


def given_graph(data: Edges | Matrix, options: MatrixOptions) -> tuple[Graph, Warnings]:
    """A checked graph without self-loops, from an edge list or a dense or sparse matrix."""
    if isinstance(data, Edges):
        weights, warnings = _from_edges(data)
    elif data.kind == "edges":
        weights, warnings = _undirected(_stored_cells(data.values))
    elif sparse.issparse(data.values):
        weights, warnings = _from_sparse(_stored_cells(data.values), options.symmetrise), ()
    else:
        matrix = checked_similarities(data.values, options.symmetrise)
        weights, warnings = _from_dense(matrix), wrong_kind_warnings(matrix, "similarities")
    summary: dict[str, Any] = {"graph": "given"}
    if sparse.issparse(weights):
        summary["n_edges"] = weights.nnz // 2
        if weights.nnz > DENSE_SHARE * weights.shape[0] ** 2:
            weights = _from_dense(weights.toarray())
    return Graph(weights, np.ones(weights.shape[0]), summary), warnings


def _from_edges(edges: Edges) -> tuple[Weights, Warnings]:
    values = edges.weights()
    if values.min() < 0:
        row = int((values < 0).argmax())
        raise negative_similarity(f"the weight in row {row + 1} is {values[row]:.6g}")
    shape = (len(edges.ids),) * 2
    return _undirected(sparse.coo_array((values, (edges.sources, edges.targets)), shape))


def _stored_cells(matrix: Weights) -> Weights:
    cells = sparse.coo_array(matrix, dtype=float)
    if (faults := ~((cells.data >= 0) & (cells.data <= LARGEST_NUMBER))).any():
        row, column, value = (part[faults.argmax()] for part in (*cells.coords, cells.data))
        if -np.inf < value < 0:
            raise negative_similarity(f"row {row + 1}, column {column + 1} is {value:.6g}")
        raise unusable_cell(row, column, value)
    return cells


def _between_nodes(cells: Weights) -> Weights:
    """The cells off the diagonal, with repeats added up, in the one form that kernels take."""
    values, (rows, columns) = cells.data, (at.astype(np.int32, copy=False) for at in cells.coords)
    if not (kept := (rows != columns) & (values > 0)).all():
        values, rows, columns = values[kept], rows[kept], columns[kept]
    return sparse.csr_array((values, (rows, columns)), cells.shape)


def _undirected(cells: Weights) -> tuple[Weights, Warnings]:
    """Rows for one pair add up, unless the list simply gives every edge in both directions."""
    forward = _between_nodes(cells)
    backward = forward.T.tocsr()
    mirrored = (
        np.array_equal(forward.indptr, backward.indptr)
        and np.array_equal(forward.indices, backward.indices)
        and np.array_equal(forward.data, backward.data)
    )
    weights = forward if mirrored else forward + backward
    loops, warnings = cells.row == cells.col, []
    if loops.any():
        message = f"Edges from a node to itself were left out: {np.count_nonzero(loops):,}."
        warnings.append(Notice("self_loops", message))
    listed = np.count_nonzero(~loops & (cells.data > 0))
    if repeats := (listed - weights.nnz) // 2 if mirrored else listed - weights.nnz // 2:
        message = f"Edges that repeat a pair, in either direction, were added to it: {repeats:,}."
        warnings.append(Notice("repeated_edges", message))
    return weights, tuple(warnings)


def _from_sparse(cells: Weights, symmetrise: bool) -> Weights:
    forward = _between_nodes(cells)
    backward = forward.T.tocsr()
    differences = (forward - backward).tocoo()
    if not differences.nnz:
        return forward
    at = differences.data.argmax()
    if not symmetrise and differences.data[at] > rounding_allowance(forward.data):
        raise asymmetry(forward, differences.row[at], differences.col[at])
    return (forward + backward) / 2


def _from_dense(matrix: Floats) -> Weights:
    """A copy with a zero diagonal, in the cheapest form that holds it."""
    size = len(matrix)
    sample = matrix[:: -(-size // 64)]
    if np.count_nonzero(sample) <= SPARSE_SHARE * sample.size:
        rows, columns = np.divmod(np.flatnonzero(matrix > 0), size)
        cells = matrix[rows, columns].astype(float), (rows, columns)
        return _between_nodes(sparse.coo_array(cells, matrix.shape))

    def copy(dtype: type) -> tuple[Floats, Floats]:
        weights: Floats = np.empty(matrix.shape, dtype)

        def fill(rows: slice) -> Floats:
            with np.errstate(over="ignore"):
                weights[rows] = matrix[rows]
            np.fill_diagonal(weights[rows, rows], 0)
            return weights[rows].max(axis=1)

        return weights, np.concatenate(parallel_map(fill, cached_blocks(size, size)))

    if size >= SINGLE_ITEMS:
        weights, largest = copy(np.float32)
        if largest.min() >= 1 / SINGLE_RANGE and largest.max() <= SINGLE_RANGE:
            return weights
    return copy(np.float64)[0]
