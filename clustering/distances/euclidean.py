"""Euclidean distances as one matrix product."""

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers, Points
from clustering.distances.metric import Metric


def squared_euclidean(rows: Floats, others: Floats) -> Floats:
    """|x|^2 - 2 x.y + |y|^2, with the norms folded in as two more columns.

    Coordinates should be centred: the error grows with the distance from the origin.
    """
    left = np.ones((len(rows), rows.shape[1] + 2), rows.dtype)
    right = np.ones((len(others), rows.shape[1] + 2), rows.dtype)
    left[:, :-2], left[:, -2] = rows, np.vecdot(rows, rows)
    right[:, :-2], right[:, -1] = -2 * others, np.vecdot(others, others)
    return left @ right.T


class EuclideanMetric(Metric):
    """A metric whose points are coordinates."""

    def squared(self, rows: Points, others: Points) -> Floats:
        return squared_euclidean(rows, others)

    def between(self, rows: Points, others: Points) -> Floats:
        return np.sqrt(np.maximum(self.squared(rows, others), 0))

    def average(self, points: Points, masses: Floats, groups: Integers) -> Points:
        shares = (masses / np.bincount(groups, masses)[groups]).astype(points.dtype)
        return sparse.csc_array((shares, groups, np.arange(len(points) + 1))) @ points
