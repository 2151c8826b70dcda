"""The metrics whose points are coordinates."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from clustering.arrays import Floats, Integers, Points
from clustering.distances.metric import Metric
from clustering.linalg.euclidean import group_means, squared_distances_to, squared_euclidean
from clustering.parallel import blocks, parallel_map

# A k-d tree beats matrix products up to this many dimensions, when there are this many points.
TREE_DIMENSIONS, TREE_POINTS = 8, 2500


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
