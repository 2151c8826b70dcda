"""A rough inverse of a Laplacian: smoothed aggregation (Vanek, Mandel and Brezina 1996).

A small matrix is its own coarsest level, and its inverse is then exact. With `davidson` it is
several times faster than pyamg with `lobpcg`, or shift-invert `eigsh`: see the `libraries`
benchmark.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.linalg import splu

from clustering.arrays import Floats, Integers, Weights
from clustering.compiled import kernel
from clustering.linalg.operator import Operator, RowBlocks, row_blocks
from clustering.parallel import parallel_map

# Up to here a matrix is factorised, which is bearable however much it fills in.
FACTORISED_NODES = 2000
# Makes the singular Laplacian definite, yet stays below the eigenvalues that each precision can
# resolve.
SHIFTS = {np.dtype(np.float64): 1e-11, np.dtype(np.float32): 1e-7}
# A link is strong from this share of its node's strongest.
STRONG_SHARE = 0.25
# Smoothing is left out if it ties a typical node to more groups than this: on such a well-mixed
# graph it would fill the coarse matrix in.
MOST_GROUPS = 8
COARSE_STEPS = 6


@dataclass(frozen=True)
class Level:
    # The diagonal D of a damped Jacobi step, and I - D L, which is what that does to an error.
    step: RowBlocks
    smooth: RowBlocks
    # From D times a residual to the next level's residual, and from that level's solution back.
    restrict: RowBlocks
    prolong: RowBlocks


@dataclass(frozen=True)
class Multigrid:
    levels: list[Level]
    solve_coarsest: Callable[[Floats], Floats]
    coarsest_size: int
    dtype: np.dtype

    def solve(self, residuals: Floats, depth: int = 0) -> Floats:
        """One V-cycle on each column."""
        if depth == len(self.levels):
            return np.ascontiguousarray(self.solve_coarsest(residuals.astype(float)), self.dtype)
        level = self.levels[depth]
        first = _product(level.step, residuals)
        coarse = self.solve(_product(level.restrict, _product(level.smooth, first)), depth + 1)
        return _product(level.smooth, _product(level.prolong, coarse, first), first)

    def smooth_vectors(self, count: int, skipped: int, rng: np.random.Generator) -> Floats:
        """Up to `count` rough eigenvectors from the coarsest level, after the first `skipped`."""
        shape = self.coarsest_size, min(skipped + count, self.coarsest_size)
        vectors: Floats = rng.standard_normal(shape)
        for _ in range(COARSE_STEPS):
            vectors = np.linalg.qr(self.solve_coarsest(vectors))[0]
        vectors = np.ascontiguousarray(vectors[:, skipped:], self.dtype)
        for level in reversed(self.levels):
            vectors = _product(level.smooth, _product(level.prolong, vectors))
        return vectors


def multigrid(operator: Operator, dtype: np.dtype) -> Multigrid:
    constant: Floats = 1 / operator.scale
    matrix, levels = operator.matrix(SHIFTS[dtype]), []
    if not operator.is_sparse:
        factor = scipy.linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        solve = partial(scipy.linalg.cho_solve, factor, check_finite=False)
        return Multigrid([], solve, len(matrix), dtype)
    while len(constant) > FACTORISED_NODES and matrix.nnz > len(constant):
        parts, matrix, constant = _coarsen(matrix, constant)
        levels.append(Level(*parallel_map(lambda part: row_blocks(part, dtype), parts)))
    factor = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    return Multigrid(levels, factor.solve, len(constant), dtype)


def _coarsen(matrix: Weights, constant: Floats) -> tuple[list[Weights], Weights, Floats]:
    """A level's matrices, and the next level's Laplacian with its positive null vector."""
    groups, bounds = _aggregate(matrix.indptr, matrix.indices, matrix.data, constant)
    coarse_constant = np.sqrt(np.bincount(groups, constant**2))
    each = np.arange(len(constant) + 1, dtype=np.int32)
    # Gershgorin's bound makes the damping safe with no estimate of the largest eigenvalue.
    steps = 4 / 3 / bounds
    rows = np.repeat(each[:-1], np.diff(matrix.indptr))
    values = (rows == matrix.indices) - steps.take(rows) * matrix.data
    smooth = sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
    prolong = sparse.csr_array((constant / coarse_constant[groups], groups, each))
    smoothed = _sparse_product(smooth, prolong)
    if np.mean(np.diff(smoothed.indptr) ** 2.0) <= MOST_GROUPS**2:
        prolong = smoothed
    restrict = prolong.T.tocsr()
    coarse = _sparse_product(restrict, _sparse_product(matrix, prolong))
    restrict.data /= steps.take(restrict.indices)
    step = sparse.csr_array((steps, each[:-1], each))
    return [step, smooth, restrict, prolong], coarse, coarse_constant


def _sparse_product(left: Weights, right: Weights) -> Weights:
    products = parallel_map(lambda block: block[1] @ right, row_blocks(left, left.dtype))
    return sparse.vstack(products, "csr")


def _product(by_rows: RowBlocks, vectors: Floats, plus: Floats | None = None) -> Floats:
    height = sum(block.shape[0] for _, block in by_rows)
    product = np.empty((height, vectors.shape[1]), vectors.dtype)

    def fill(block: tuple[slice, Weights]) -> None:
        rows, matrix = block
        np.add(matrix @ vectors, 0 if plus is None else plus[rows], out=product[rows])

    parallel_map(fill, by_rows)
    return product


@kernel
def _aggregate(
    starts: Integers, others: Integers, values: Floats, constant: Floats
) -> tuple[Integers, Floats]:
    """Each node's group, and its row's absolute sum as weighted by `constant`.

    A node whose strong neighbours are all free founds a group with them. Every other node then
    joins the founded group to which it has the strongest link.
    """
    size = len(starts) - 1
    founded, count = np.full(size, -1, np.int32), 0
    bounds = np.zeros(size)
    for node in range(size):
        links = range(starts[node], starts[node + 1])
        bar, free = 0.0, founded[node] < 0
        for at in links:
            bounds[node] += abs(values[at]) * constant[others[at]]
            if others[at] != node:
                bar = max(bar, STRONG_SHARE * abs(values[at]))
        for at in links:
            free = free and (abs(values[at]) < bar or founded[others[at]] < 0)
        if free:
            for at in links:
                if abs(values[at]) >= bar:
                    founded[others[at]] = count
            founded[node] = count
            count += 1
    groups = founded.copy()
    for node in range(size):
        strongest = -1.0
        for at in range(starts[node], starts[node + 1] if founded[node] < 0 else 0):
            if founded[others[at]] >= 0 and abs(values[at]) > strongest:
                strongest, groups[node] = abs(values[at]), founded[others[at]]
    return groups, bounds / constant
