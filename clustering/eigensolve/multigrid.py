"""A rough inverse of a Laplacian: smoothed aggregation (Vanek, Mandel and Brezina 1996).

A small matrix is its own coarsest level, and its inverse is then exact.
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
from clustering.eigensolve.operator import row_pieces
from clustering.parallel import spread

# Up to here a matrix is factorised, which is bearable however much it fills in.
FACTORISED_NODES = 2000
# Makes the singular Laplacian definite, yet stays below every eigenvalue that can be resolved.
SHIFT = 1e-11
# A link is strong from this share of its node's strongest.
STRONG_SHARE = 0.25
# Smoothing is left out where the coarse graph keeps over this share of the links: on such a
# well-mixed graph it would fill the coarse matrix in.
MIXED_SHARE = 0.3
COARSE_STEPS = 6

Pieces = list[tuple[slice, Weights]]


@dataclass(frozen=True)
class Level:
    # I - diag(steps) L, which damps rough errors.
    smooth: Pieces
    steps: Floats
    # From the residual after one smoothing step to the next level, and from there back.
    restrict: Pieces
    prolong: Pieces


@dataclass(frozen=True)
class Multigrid:
    levels: list[Level]
    solve_coarsest: Callable[[Floats], Floats]
    coarsest_size: int

    def solve(self, loads: Floats, depth: int = 0) -> Floats:
        """One V-cycle on each column."""
        if depth == len(self.levels):
            return self.solve_coarsest(loads)
        level = self.levels[depth]
        first = loads * level.steps
        coarse = self.solve(_product(level.restrict, loads), depth + 1)
        return _product(level.smooth, _product(level.prolong, coarse, first), first)

    def smooth_vectors(self, count: int, rng: np.random.Generator) -> Floats:
        """Up to `count` rough eigenvectors, found on the coarsest level, null vectors included."""
        vectors = rng.standard_normal((self.coarsest_size, min(count, self.coarsest_size)))
        for _ in range(COARSE_STEPS if self.levels else 1):
            vectors = np.linalg.qr(self.solve_coarsest(vectors))[0]
        for level in reversed(self.levels):
            vectors = _product(level.smooth, _product(level.prolong, vectors))
        return vectors


def multigrid(matrix: Weights, constant: Floats) -> Multigrid:
    """`constant` is the positive null vector of `matrix`, which is overwritten if dense."""
    if not sparse.issparse(matrix):
        matrix.flat[:: len(matrix) + 1] += SHIFT
        factor = scipy.linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        solve = partial(scipy.linalg.cho_solve, factor, check_finite=False)
        return Multigrid([], solve, len(matrix))
    matrix = matrix + SHIFT * sparse.eye_array(len(constant), format="csr")
    levels = []
    while len(constant) > FACTORISED_NODES and matrix.nnz > len(constant):
        level, matrix, constant = _coarsen(matrix, constant)
        levels.append(level)
    factor = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    return Multigrid(levels, factor.solve, len(constant))


def _coarsen(matrix: Weights, constant: Floats) -> tuple[Level, Weights, Floats]:
    size = len(constant)
    groups = _aggregate(matrix.indptr, matrix.indices, matrix.data)
    coarse_constant = np.sqrt(np.bincount(groups, constant**2))
    starts = np.arange(size + 1, dtype=np.int32)
    prolong = sparse.csr_array((constant / coarse_constant[groups], groups, starts))
    # Gershgorin's bound makes the damping safe with no estimate of the largest eigenvalue.
    steps = 4 / 3 * constant / (abs(matrix) @ constant)
    damped = matrix.copy()
    damped.data *= np.repeat(steps, np.diff(matrix.indptr))
    smooth = sparse.eye_array(size, format="csr") - damped
    if (prolong.T.tocsr() @ (matrix @ prolong)).nnz <= MIXED_SHARE * matrix.nnz:
        prolong = smooth @ prolong
    pushed, gather = matrix @ prolong, prolong.T.tocsr()
    coarse = gather @ pushed
    pushed.data *= np.repeat(steps, np.diff(pushed.indptr))
    restrict = (prolong - pushed).T.tocsr()
    level = Level(row_pieces(smooth), steps[:, None], row_pieces(restrict), row_pieces(prolong))
    return level, coarse, coarse_constant


def _product(pieces: Pieces, vectors: Floats, plus: Floats | None = None) -> Floats:
    vectors = np.ascontiguousarray(vectors)
    product = np.empty((sum(piece.shape[0] for _, piece in pieces), vectors.shape[1]))

    def fill(piece: tuple[slice, Weights]) -> None:
        rows, matrix = piece
        np.add(matrix @ vectors, 0 if plus is None else plus[rows], out=product[rows])

    spread(fill, pieces)
    return product


@kernel
def _aggregate(starts: Integers, others: Integers, values: Floats) -> Integers:
    """Each node's group.

    A node whose strong neighbours are all free founds a group with them. Every other node then
    joins the founded group to which it has the strongest link.
    """
    size = len(starts) - 1
    founded, count = np.full(size, -1, np.int32), 0
    for node in range(size):
        links = range(starts[node], starts[node + 1])
        bar, free = 0.0, founded[node] < 0
        for at in links:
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
    return groups
