"""Euclidean distances, means and principal axes, as matrix products."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers, Weights

# Principal axes are found from this many rows.
PROJECTED_ROWS = 2000


def squared_euclidean(rows: Floats, others: Floats) -> Floats:
    """|x|^2 - 2 x.y + |y|^2, with the norms folded in as two more columns.

    Coordinates should be centred: the error grows with the distance from the origin. It is many
    times faster than SciPy's `cdist`: see the `libraries` benchmark.
    """
    return squared_distances_to(others.astype(rows.dtype, copy=False))(rows)


def squared_distances_to(others: Floats) -> Callable[[Floats], Floats]:
    right = np.ones((others.shape[1] + 2, len(others)), others.dtype)
    right[:-2], right[-1] = -2 * others.T, np.einsum("ij,ij->i", others, others)

    def measure(rows: Floats) -> Floats:
        left = np.ones((len(rows), len(right)), right.dtype)
        left[:, :-2], left[:, -2] = rows, np.einsum("ij,ij->i", rows, rows)
        return left @ right

    return measure


def by_rows(near: Integers, values: Floats, width: int) -> Weights:
    """The sparse matrix with `values` in the columns `near` of each row."""
    starts = np.arange(0, near.size + 1, near.shape[1])
    return sparse.csr_array((values.ravel(), near.ravel(), starts), (len(near), width))


def group_means(points: Floats, sample_weight: Floats, groups: Integers) -> Floats:
    shares = (sample_weight / np.bincount(groups, sample_weight)[groups]).astype(points.dtype)
    return sparse.csc_array((shares, groups, np.arange(len(points) + 1))) @ points


def principal_axes(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Orthonormal (d, count) axes that hold most of the variance (Halko et al. 2011).

    It is as fast as scikit-learn's `randomized_svd`, and spares a small job that import: see the
    `libraries` benchmark.
    """
    points = points[:: -(-len(points) // PROJECTED_ROWS)]
    centred = points - points.mean(axis=0)
    axes: Floats = rng.standard_normal((points.shape[1], count), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes
