"""Chooses the solver by the problem, and the next one if that does not converge."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import scipy.linalg
from scipy import sparse

from clustering.arrays import Floats, Weights
from clustering.linalg.iterative import chebyshev, davidson
from clustering.linalg.multigrid import FACTORISED_NODES, multigrid
from clustering.linalg.operator import Operator, long_order, row_sums
from clustering.linalg.subspace import SINGLE_TOLERANCE, Pairs
from clustering.parallel import cached_blocks, parallel_map

# LAPACK is quickest up to this many nodes, and this many more for each vector of a block.
LAPACK_NODES, NODES_PER_SPARSE_VECTOR, NODES_PER_DENSE_VECTOR = 100, 3, 10
# No iteration reaches this tolerance, so it asks for LAPACK at any size.
EXACT_TOLERANCE = 1e-15
DAVIDSON_STEPS = 40
# LAPACK is the last resort up to this many, where it takes seconds.
LAST_RESORT_NODES = 5000
# Single precision cannot rank eigenvalues that are all below this.
SMALLEST_SINGLE = 2e-6
# A dense matrix is preconditioned by its weights above this share of their nodes' degrees, if
# that leaves no more than THIN_SHARE of them.
NEGLIGIBLE_WEIGHT, THIN_SHARE = 1e-4, 0.15


def solve(
    operator: Operator, wanted: int, tolerance: float, rng: np.random.Generator
) -> tuple[str, Pairs]:
    """The solver's name, and at least the `wanted` smallest pairs outside the null space."""
    size, known = operator.null.shape
    # Spare vectors widen the eigengap at the end of the block. A multiple of 4 suits SIMD.
    width = 4 * -(-(wanted + max(2, wanted // 5)) // 4)
    each = NODES_PER_SPARSE_VECTOR if operator.is_sparse else NODES_PER_DENSE_VECTOR
    if size <= LAPACK_NODES + each * width + known or tolerance <= EXACT_TOLERANCE:
        return "dense", _lapack(operator, wanted)
    name, pairs = _iterate(operator, wanted, width, tolerance, rng)
    if not pairs.converged and size <= LAST_RESORT_NODES:
        return "dense", _lapack(operator, wanted)
    return name, pairs


def _iterate(
    operator: Operator, wanted: int, width: int, tolerance: float, rng: np.random.Generator
) -> tuple[str, Pairs]:
    size = operator.size
    may_be_long = size > FACTORISED_NODES and operator.regularisation is None
    if not operator.is_sparse:
        start = rng.random((size, width), operator.weights.dtype) - 0.5
        name, pairs = "block_lanczos", davidson(operator, start, wanted, tolerance, DAVIDSON_STEPS)
    elif may_be_long and (order := long_order(operator.weights)) is not None:
        # With neighbours side by side in memory, a product takes a third of the time.
        near, places = operator.reordered(order)
        name, pairs = _preconditioned(near, np.empty((size, 0)), wanted, width, tolerance, rng)
        return name, replace(pairs, vectors=pairs.vectors.take(places, axis=0))
    else:
        name, pairs = "chebyshev", chebyshev(operator, wanted, width, tolerance, rng)
    if pairs.converged:
        return name, pairs
    return _preconditioned(operator, pairs.vectors, wanted, width, tolerance, rng)


def _lapack(operator: Operator, wanted: int) -> Pairs:
    matrix = operator.matrix()
    matrix = matrix.toarray() if operator.is_sparse else matrix
    if operator.regularisation is not None:
        matrix -= operator.regularisation * operator.regularisation.T
    # Lifts the null vectors above the rest, so that no nearly null vector is mixed with them.
    matrix += (3 * operator.null) @ operator.null.T
    if wanted <= operator.size // 5:
        # The driver that finds a few pairs can fail on a much repeated eigenvalue, as a star's.
        with suppress(np.linalg.LinAlgError):
            values, vectors = scipy.linalg.eigh(matrix, subset_by_index=(0, wanted - 1))
            if len(values) == wanted:
                return Pairs(values, vectors, True)
    return Pairs(*np.linalg.eigh(matrix), converged=True)


def _preconditioned(
    operator: Operator,
    earlier: Floats,
    wanted: int,
    width: int,
    tolerance: float,
    rng: np.random.Generator,
) -> tuple[str, Pairs]:
    thin = _thinned(operator)
    single = tolerance >= SINGLE_TOLERANCE and thin.is_sparse and thin.size > FACTORISED_NODES
    precisions: list[np.dtype] = [np.dtype(np.float32), np.dtype(np.float64)]
    for dtype in precisions if single else precisions[1:]:
        inverse = multigrid(thin, dtype)
        start = earlier.astype(dtype)
        if not start.size:
            start = inverse.smooth_vectors(width, operator.null.shape[1], rng)
        if lacking := width - start.shape[1]:
            start = np.hstack([start, rng.standard_normal((operator.size, lacking), dtype)])
        pairs = davidson(operator, start, wanted, tolerance, DAVIDSON_STEPS, inverse.solve)
        if pairs.converged and pairs.values[wanted - 1] > SMALLEST_SINGLE:
            break
    return "multigrid" if inverse.levels else "shift_invert", pairs


def _thinned(operator: Operator) -> Operator:
    """The operator of a narrow dense kernel without its negligible weights; else unchanged."""
    if operator.is_sparse:
        return operator
    weights, squared_scale = operator.weights, operator.scale**2
    bars = NEGLIGIBLE_WEIGHT * operator.main_diagonal() / squared_scale

    def strong(rows: slice) -> Weights:
        kept = np.flatnonzero(weights[rows] > np.minimum(bars[rows, None], bars))
        starts = kept.searchsorted(operator.size * np.arange(rows.stop - rows.start + 1))
        places = (kept % operator.size).astype(np.int32), starts.astype(np.int32)
        return sparse.csr_array((weights[rows].take(kept), *places), weights[rows].shape)

    thin = sparse.vstack(parallel_map(strong, cached_blocks(*weights.shape)), format="csr")
    if thin.nnz > THIN_SHARE * weights.size:
        return operator
    # What is dropped becomes a self-loop, so that the constant vector stays null.
    dropped = row_sums(weights) - row_sums(thin)
    diagonal = operator.diagonal - dropped * squared_scale
    return Operator(thin, operator.scale, diagonal, operator.regularisation, operator.null)
