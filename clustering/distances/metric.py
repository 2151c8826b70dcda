"""The interface on which dense matrices, neighbour graphs, landmarks and prediction are built."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.compiled import kernel
from clustering.distances.levels import Levels
from clustering.parallel import cached_blocks, spread
from clustering.table.columns import Table


class Metric(ABC):
    """A distance with everything it learnt from the training rows.

    Subclasses are frozen dataclasses of arrays and plain values, so that they can be stored.
    """

    @abstractmethod
    def encode(self, table: Table) -> Points:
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

        spread(fill, cached_blocks(len(points), len(points)))
        np.fill_diagonal(matrix, 0)
        return matrix

    def nearest(self, rows: Points, others: Points, count: int) -> tuple[Integers, Floats]:
        """For each row, the `count` nearest of `others` and their squared distances, ascending."""
        indices = np.empty((len(rows), count), np.int32)
        squares = np.empty((len(rows), count))

        def fill(block: slice) -> None:
            _keep_smallest(self.squared(rows[block], others), indices[block], squares[block])

        spread(fill, cached_blocks(len(rows), len(others)))
        return indices, np.maximum(squares, 0, out=squares)

    def level_distances(self) -> Sequence[tuple[Levels, Floats]]:
        """For each categorical column in order, its groups and the Delta learnt between them."""
        return ()

    def settled(self) -> dict[str, Any]:
        """What the fit chose where the options left it open, as plain values."""
        return {}

    def average(self, points: Points, masses: Floats, groups: Integers) -> Points | None:
        """The mean point of each group, or None if this metric's points cannot be averaged."""
        return None


@kernel
def _keep_smallest(values: Floats, indices: Integers, smallest: Floats) -> None:
    """Insertion keeps each row's smallest values in order; of equal ones, the earlier wins."""
    count = indices.shape[1]
    for row in range(values.shape[0]):
        smallest[row] = np.inf
        worst = np.inf
        for column in range(values.shape[1]):
            value = values[row, column]
            if value < worst:
                at = count - 1
                while at and smallest[row, at - 1] > value:
                    smallest[row, at] = smallest[row, at - 1]
                    indices[row, at] = indices[row, at - 1]
                    at -= 1
                smallest[row, at] = value
                indices[row, at] = column
                worst = smallest[row, count - 1]
