"""Euclidean distances as one matrix product."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from clustering.arrays import Floats, Integers, Points
from clustering.distances.metric import Metric
from clustering.parallel import blocks, spread

# A k-d tree beats matrix products up to this many dimensions, when there are this many points.
TREE_DIMENSIONS, TREE_POINTS = 8, 2500
# Principal axes are found from this many rows.
PROJECTED_ROWS = 2000


def squared_euclidean(rows: Floats, others: Floats) -> Floats:
    """|x|^2 - 2 x.y + |y|^2, with the norms folded in as two more columns.

    Coordinates should be centred: the error grows with the distance from the origin.
    """
    return _towards(others.astype(rows.dtype, copy=False))(rows)


def _towards(others: Floats) -> Callable[[Floats], Floats]:
    right = np.ones((others.shape[1] + 2, len(others)), others.dtype)
    right[:-2], right[-1] = -2 * others.T, np.einsum("ij,ij->i", others, others)

    def measure(rows: Floats) -> Floats:
        left = np.ones((len(rows), len(right)), right.dtype)
        left[:, :-2], left[:, -2] = rows, np.einsum("ij,ij->i", rows, rows)
        return left @ right

    return measure


def group_means(points: Floats, masses: Floats, groups: Integers) -> Floats:
    shares = (masses / np.bincount(groups, masses)[groups]).astype(points.dtype)
    return sparse.csc_array((shares, groups, np.arange(len(points) + 1))) @ points


def principal_axes(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Orthonormal (d, count) axes that hold most of the variance (Halko et al. 2011)."""
    points = points[:: -(-len(points) // PROJECTED_ROWS)]
    centred = points - points.mean(axis=0)
    axes = rng.standard_normal((points.shape[1], count), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes


class EuclideanMetric(Metric):
    """A metric whose points are coordinates."""

    def squared(self, rows: Points, others: Points) -> Floats:
        return squared_euclidean(rows, others)

    def towards(self, others: Points) -> Callable[[Points], Floats]:
        return _towards(others)

    def nearest(self, rows: Points, others: Points, count: int) -> tuple[Integers, Floats]:
        if others.shape[1] > TREE_DIMENSIONS or len(others) < TREE_POINTS:
            return super().nearest(rows, others, count)
        tree, ranks = KDTree(others), range(1, count + 1)
        found = spread(lambda block: tree.query(rows[block], ranks), blocks(len(rows), 8192))
        distances, indices = map(np.concatenate, zip(*found, strict=True))
        return indices, distances**2

    def between(self, rows: Points, others: Points) -> Floats:
        return np.sqrt(np.maximum(self.squared(rows, others), 0))

    def average(self, points: Points, masses: Floats, groups: Integers) -> Points:
        return group_means(points, masses, groups)
