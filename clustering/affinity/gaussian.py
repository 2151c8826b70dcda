"""Gaussian affinities exp(-d^2 / (s_i s_l)) between points, under each rule for the widths s."""

from typing import Any

import numpy as np
from scipy import sparse

from clustering.affinity.graph import Graph
from clustering.affinity.links import Links
from clustering.arrays import Floats, Points
from clustering.distances.metric import Metric

# Zelnik-Manor and Perona (2004) take each point's width from its 7th neighbour.
SELF_TUNING_NEIGHBOUR = 7
# Mbuga and Tortora (2021) take sigma from the median distance to the 20th.
SIGMA_NEIGHBOUR = 20
# The median of all pairs is taken among this many points.
POINTS_FOR_MEDIAN = 2000


def dense_graph(
    metric: Metric, points: Points, masses: Floats, bandwidth: str | float
) -> tuple[Graph, Links]:
    """Link every pair. Quadratic in time and memory."""
    squares = metric.pairwise(points)
    ranks = min(SIGMA_NEIGHBOUR + 1, len(points))
    nearest = np.sort(np.partition(squares, ranks - 1, axis=1)[:, :ranks], axis=1)
    widths, about = _widths(bandwidth, nearest[:, 1:], metric, points)
    weights = np.exp(-squares / np.outer(widths, widths)) * np.outer(masses, masses)
    # A row has no affinity to itself, but it has to its copies.
    np.fill_diagonal(weights, masses * (masses - 1))
    return Graph(weights, masses, {"graph": "dense"} | about), Links(points, masses, widths, None)


def neighbour_graph(
    metric: Metric, points: Points, masses: Floats, bandwidth: str | float, count: int
) -> tuple[Graph, Links]:
    """Link each point to its `count` nearest. Quadratic in time, linear in memory."""
    size = len(points)
    count = min(count, size - 1)
    near, squares = metric.nearest(points, points, min(max(count, SIGMA_NEIGHBOUR) + 1, size))
    widths, about = _widths(bandwidth, squares[:, 1:], metric, points)
    near, squares = near[:, 1 : count + 1], squares[:, 1 : count + 1]
    values = np.exp(-squares / (widths[:, None] * widths[near])) * masses[:, None] * masses[near]
    starts = np.arange(0, near.size + 1, count)
    weights = sparse.csr_array((values.ravel(), near.ravel(), starts), (size, size))
    weights = (weights.maximum(weights.T) + sparse.diags_array(masses * (masses - 1))).tocsr()
    about = {"graph": "neighbours", "n_neighbours": count} | about
    return Graph(weights, masses, about), Links(points, masses, widths, count)


def _widths(
    bandwidth: str | float, nearest: Floats, metric: Metric, points: Points
) -> tuple[Floats, dict[str, Any]]:
    """Each point's width, given the ascending squared distances to its nearest other points."""
    floor = np.sqrt(nearest.max()) * 1e-6 or 1.0
    if bandwidth == "self_tuning":
        seventh = np.sqrt(nearest[:, :SELF_TUNING_NEIGHBOUR][:, -1])
        return np.maximum(seventh, floor), {"bandwidth": bandwidth}
    if bandwidth == "neighbour_20":
        sigma = max(np.median(np.sqrt(nearest[:, :SIGMA_NEIGHBOUR][:, -1])), floor)
    elif bandwidth == "median":
        squares = metric.pairwise(points[:: -(-len(points) // POINTS_FOR_MEDIAN)])
        sigma = max(np.median(np.sqrt(squares[np.triu_indices(len(squares), 1)])), floor)
    else:
        sigma = bandwidth
    about = {"bandwidth": bandwidth, "sigma": float(sigma)}
    return np.full(len(points), np.sqrt(2) * sigma), about
