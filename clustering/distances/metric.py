"""The interface on which dense matrices, neighbour graphs, landmarks and prediction are built."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from clustering.arrays import Floats, Integers, Points
from clustering.data.table import FeatureTable
from clustering.features.encoder import Levels
from clustering.linalg.euclidean import group_means, squared_distances_to, squared_euclidean
from clustering.options.table import TableOptions
from clustering.parallel import blocks, cached_blocks, parallel_map

# The three searches for neighbours break ties differently, so a change to the limits between them
# can change what a stored model predicts for a row that is equally far from two nodes.
# Up to this many, a vectorised pass for each smallest value beats one partial sort.
FEW_SMALLEST = 24
# A k-d tree beats matrix products up to this many dimensions, when there are this many points.
TREE_DIMENSIONS, TREE_POINTS = 8, 2500


class Metric(ABC):
    """A distance with everything it learnt from the training rows.

    A subclass that a model may hold has a record in `clustering.model.schema`.
    """

    @abstractmethod
    def encode(self, table: FeatureTable) -> Points:
        """The rows of any table with the training fields, as this metric measures them."""

    @abstractmethod
    def between(self, rows: Points, others: Points) -> Floats:
        """The (len(rows), len(others)) distances, not squared. Always finite."""

    def squared(self, rows: Points, others: Points) -> Floats:
        """The squared distances in a new array. Rounding may leave a zero slightly negative."""
        distances = self.between(rows, others)
        return np.square(distances, out=distances)

    def pairwise(self, points: Points) -> Floats:
        """The exact float64 matrix of squared distances among `points`."""
        points = points.astype(np.float64)
        matrix = np.empty((len(points), len(points)))

        def fill(rows: slice) -> None:
            np.maximum(self.squared(points[rows], points), 0, out=matrix[rows])

        parallel_map(fill, cached_blocks(len(points), len(points)))
        np.fill_diagonal(matrix, 0)
        return matrix

    def nearest(self, rows: Points, others: Points, count: int) -> tuple[Integers, Floats]:
        """For each row, the `count` nearest of `others` and their squared distances, ascending."""
        return nearest_by(self.towards(others), rows, len(others), count)

    def towards(self, others: Points) -> Callable[[Points], Floats]:
        """`squared` with its second argument fixed, for a metric that can prepare it once."""
        return lambda rows: self.squared(rows, others)

    def level_distances(self) -> Sequence[tuple[Levels, Floats]]:
        """For each categorical column in order, its groups and the Delta learnt between them."""
        return ()

    def resolved_params(self) -> dict[str, Any]:
        """What the fit chose where the options left it open, as plain values."""
        return {}

    def average(self, points: Points, sample_weight: Floats, groups: Integers) -> Points | None:
        """The mean point of each group, or None if this metric's points cannot be averaged."""
        return None


class EuclideanMetric(Metric):
    """A metric whose points are coordinates."""

    def squared(self, rows: Points, others: Points) -> Floats:
        return squared_euclidean(rows, others)

    def towards(self, others: Points) -> Callable[[Points], Floats]:
        return squared_distances_to(others)

    def nearest(self, rows: Points, others: Points, count: int) -> tuple[Integers, Floats]:
        if others.shape[1] > TREE_DIMENSIONS or len(others) < TREE_POINTS:
            return super().nearest(rows, others, count)
        tree, ranks = KDTree(others), range(1, count + 1)
        found = parallel_map(lambda block: tree.query(rows[block], ranks), blocks(len(rows), 8192))
        distances, indices = map(np.concatenate, zip(*found, strict=True))
        return indices, distances**2

    def between(self, rows: Points, others: Points) -> Floats:
        return np.sqrt(np.maximum(self.squared(rows, others), 0))

    def average(self, points: Points, sample_weight: Floats, groups: Integers) -> Points:
        return group_means(points, sample_weight, groups)


def column_weights(table: FeatureTable, options: TableOptions) -> Floats:
    """The caller's weight for each column, the numeric ones first."""
    return np.array([options.weight_of(c.field.name) for c in table.numeric + table.categorical])


def nearest_by(
    measure: Callable[[Points], Floats], rows: Points, n_others: int, count: int
) -> tuple[Integers, Floats]:
    """`Metric.nearest` by brute force, where `measure` gives a block's squared distances."""
    indices = np.empty((len(rows), count), np.int32)
    squares = np.empty((len(rows), count))

    def fill(block: slice) -> None:
        indices[block], squares[block] = smallest(measure(rows[block]), count)

    parallel_map(fill, cached_blocks(len(rows), n_others))
    return indices, np.maximum(squares, 0, out=squares)


def smallest(values: Floats, count: int) -> tuple[Integers, Floats]:
    """The columns and values of each row's `count` smallest, ascending. Overwrites `values`.

    For a few it is faster than `argpartition`, and makes `nearest` faster than scikit-learn's
    `NearestNeighbors`: see the `libraries` benchmark.
    """
    if count > FEW_SMALLEST:
        near = np.argpartition(values, count - 1, axis=1)[:, :count]
        least = np.take_along_axis(values, near, axis=1)
        order = least.argsort(axis=1)
        return np.take_along_axis(near, order, axis=1), np.take_along_axis(least, order, axis=1)
    near, least = np.empty((count, len(values)), np.intp), np.empty((count, len(values)))
    flat, starts = values.reshape(-1), np.arange(0, values.size, values.shape[1])
    values = flat.reshape(values.shape)
    for rank in range(count):
        places = values.argmin(axis=1, out=near[rank]) + starts
        least[rank] = flat[places]
        flat[places] = np.inf
    return near.T, least.T
