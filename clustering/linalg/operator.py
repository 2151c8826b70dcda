"""A Laplacian in symmetric form, as the solvers see it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from clustering.arrays import Floats, Integers, Weights
from clustering.linalg.subspace import inner
from clustering.parallel import blocks, cached_blocks, parallel_map

# Each thread takes about this many stored weights at a time.
SPARSE_BLOCK = 250_000
DENSE_BLOCK = 2_000_000
# A graph is long and thin if half its nodes are over this many edges from a start.
LONG_DEPTH = 25

RowBlocks = list[tuple[slice, Weights]]


@dataclass(frozen=True)
class Operator:
    """diag(diagonal) - S W S - t t', with S = diag(scale). Its eigenvalues lie in [0, 2]."""

    weights: Weights
    scale: Floats
    diagonal: Floats
    # The column t, if the graph is regularised by a faint complete graph.
    regularisation: Floats | None
    # An orthonormal basis of the null space.
    null: Floats
    _blocks: dict[np.dtype, RowBlocks] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.scale)

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.weights))

    def main_diagonal(self) -> Floats:
        """The matrix's main diagonal: what is left of `diagonal` after the self-loops."""
        return self.diagonal - self.weights.diagonal() * self.scale**2

    def reordered(self, order: Integers) -> tuple["Operator", Integers]:
        """A sparse, unregularised operator with its nodes in `order`, and each one's new place."""
        places = np.empty(self.size, self.weights.indices.dtype)
        places[order] = np.arange(self.size)
        rows = self.weights[order]
        weights = sparse.csr_array((rows.data, places.take(rows.indices), rows.indptr), rows.shape)
        parts = self.scale[order], self.diagonal[order], None, self.null[order]
        return Operator(weights, *parts), places

    def matrix(self, shift: float = 0.0) -> Weights:
        """L + shift I without the term t t', in double precision. Sparse if the weights are."""
        if self.is_sparse:
            return sparse.diags_array(self.diagonal + shift, format="csr") + self._links
        matrix = self.weights * -self.scale[:, None]
        matrix *= self.scale
        matrix.flat[:: self.size + 1] += self.diagonal + shift
        return matrix

    def multiplier(self, dtype: np.dtype, shift: float = 0.0) -> Callable[..., Floats]:
        """The function (X, gain=1, minus=None) -> gain (L - shift) X - minus, on every core."""
        by_rows = self._row_blocks(dtype)
        diagonal = (self.diagonal - shift).astype(dtype)[:, None]
        # Multiplying by a scalar is several times quicker than by a column.
        uniform = diagonal[0, 0] if diagonal.min() == diagonal.max() else None
        scale = None if self.is_sparse else self.scale.astype(dtype)[:, None]
        regularisation = None if self.regularisation is None else self.regularisation.astype(dtype)

        def multiply(vectors: Floats, gain: float = 1.0, minus: Floats | None = None) -> Floats:
            product = np.empty_like(vectors, order="C")
            scaled = vectors if scale is None else (vectors * -scale).astype(self.weights.dtype)
            if regularisation is not None:
                carried = inner([regularisation], vectors).astype(dtype)

            def fill(block: tuple[slice, Weights]) -> None:
                rows, links = block
                out = product[rows]
                np.multiply(vectors[rows], diagonal[rows] if uniform is None else uniform, out=out)
                out += links @ scaled if scale is None else scale[rows] * (links @ scaled)
                if regularisation is not None:
                    out -= np.dot(regularisation[rows], carried)
                if gain != 1:
                    out *= gain
                if minus is not None:
                    out -= minus[rows]

            parallel_map(fill, by_rows)
            return product

        return multiply

    @cached_property
    def _links(self) -> Weights:
        """-S W S of sparse weights."""
        weights = self.weights
        values = np.repeat(-self.scale, np.diff(weights.indptr)) * weights.data
        values *= self.scale.take(weights.indices)
        return sparse.csr_array((values, weights.indices, weights.indptr), weights.shape)

    def _row_blocks(self, dtype: np.dtype) -> RowBlocks:
        """Blocks of rows. Dense weights are never copied, so they stay unscaled."""
        if not self.is_sparse:
            height = -(-DENSE_BLOCK // self.size)
            return [(rows, self.weights[rows]) for rows in blocks(self.size, height)]
        if dtype not in self._blocks:
            self._blocks[dtype] = row_blocks(self._links, dtype)
        return self._blocks[dtype]


def row_blocks(matrix: Weights, dtype: np.dtype) -> RowBlocks:
    """A CSR matrix as blocks of rows, to be multiplied on separate threads."""
    (height, width), by_rows = matrix.shape, []
    for rows in blocks(height, -(-height * SPARSE_BLOCK // max(matrix.nnz, 1))):
        starts = matrix.indptr[rows.start : rows.stop + 1]
        cells = slice(starts[0], starts[-1])
        parts = matrix.data[cells].astype(dtype), matrix.indices[cells], starts - starts[0]
        by_rows.append((rows, sparse.csr_array(parts, (len(starts) - 1, width))))
    return by_rows


def row_sums(weights: Weights) -> Floats:
    """Degrees, in double precision whatever the weights are in."""
    ones = np.ones(weights.shape[0])
    if not isinstance(weights, np.ndarray):
        return weights @ ones
    sums = parallel_map(lambda rows: weights[rows] @ ones, cached_blocks(*weights.shape))
    return np.concatenate(sums)


def long_order(weights: Weights) -> Integers | None:
    """If a sparse graph is like a mesh or a chain, an order of its nodes that keeps links short.

    It is judged from its best-linked node. Other components come last, as they stand.
    """
    order, parents = breadth_first_order(weights, int(np.diff(weights.indptr).argmax()))
    node = order[len(order) // 2]
    for _ in range(LONG_DEPTH):
        if (node := parents[node]) < 0:
            return None
    parents[order[0]] = 0
    return np.concatenate([order, np.flatnonzero(parents < 0)])
