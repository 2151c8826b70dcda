"""The interface on which dense matrices, neighbour graphs, landmarks and prediction are built."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.data.table import FeatureTable
from clustering.features.levels import Levels
from clustering.parallel import cached_blocks, parallel_map

# Up to this many, a vectorised pass for each smallest value beats one partial sort.
FEW = 24


class Metric(ABC):
    """A distance with everything it learnt from the training rows.

    Subclasses are frozen dataclasses of arrays and plain values, so that they can be stored.
    """

    @abstractmethod
    def encode(self, table: FeatureTable) -> Points:
        """The rows of any table with the training fields, as this metric measures them."""

    @abstractmethod
    def between(self, rows: Points, others: Points) -> Floats:
        """The (len(rows), len(others)) distances, not squared. Always finite."""

    def squared(self, rows: Points, others: Points) -> Floats:
        """The squared distances in a new array. Rounding may leave a zero slightly negative."""
        return np.square(self.between(rows, others))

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
        indices = np.empty((len(rows), count), np.int32)
        squares = np.empty((len(rows), count))

        def fill(block: slice) -> None:
            indices[block], squares[block] = smallest(measure(rows[block]), count)

        measure = self.towards(others)
        parallel_map(fill, cached_blocks(len(rows), len(others)))
        return indices, np.maximum(squares, 0, out=squares)

    def towards(self, others: Points) -> Callable[[Points], Floats]:
        """`squared` with its second argument fixed, for a metric that can prepare it once."""
        return lambda rows: self.squared(rows, others)

    def level_distances(self) -> Sequence[tuple[Levels, Floats]]:
        """For each categorical column in order, its groups and the Delta learnt between them."""
        return ()

    def settled(self) -> dict[str, Any]:
        """What the fit chose where the options left it open, as plain values."""
        return {}

    def average(self, points: Points, sample_weight: Floats, groups: Integers) -> Points | None:
        """The mean point of each group, or None if this metric's points cannot be averaged."""
        return None


def smallest(values: Floats, count: int) -> tuple[Integers, Floats]:
    """The places and values of each row's `count` smallest, ascending. Spoils `values`."""
    if count > FEW:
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
