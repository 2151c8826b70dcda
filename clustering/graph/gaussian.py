"""Gaussian affinities exp(-d^2 / (s_i s_l)) between points, under each rule for the widths s."""

from typing import Any

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers, Points, Weights
from clustering.distances.metric import Metric, smallest
from clustering.graph.graph import Graph
from clustering.graph.nystrom import NystromExtension
from clustering.linalg.euclidean import by_rows
from clustering.parallel import cached_blocks, parallel_map

# Zelnik-Manor and Perona (2004) take each point's width from its 7th neighbour.
SELF_TUNING_NEIGHBOUR = 7
# Mbuga and Tortora (2021) take sigma from the median distance to the 20th.
SIGMA_NEIGHBOUR = 20
# The median of all pairs is taken among this many points.
POINTS_FOR_MEDIAN = 2000
# The share of the mean degree that each row of a wide graph spreads over all the others.
WIDE_REGULARISATION = 0.25
# No affinity is smaller than exp(-this), so that none underflows and every node has a degree.
LARGEST_EXPONENT = 80


def dense_graph(
    metric: Metric, points: Points, sample_weight: Floats, bandwidth: str | float
) -> tuple[Graph, NystromExtension]:
    """Link every pair. Quadratic in time and memory."""
    squares = metric.pairwise(points)
    ranks = min(SIGMA_NEIGHBOUR + 1, len(points))
    pieces = cached_blocks(len(points), len(points))
    nearest = np.concatenate(
        parallel_map(lambda rows: smallest(squares[rows].copy(), ranks)[1], pieces)
    )
    widths, about = _widths(bandwidth, nearest[:, 1:], metric, points)
    graph = Graph(
        _all_pairs(squares, widths, sample_weight), sample_weight, {"graph": "dense"} | about
    )
    return graph, NystromExtension(points, sample_weight, widths, None)


def wide_graph(
    metric: Metric, points: Points, sample_weight: Floats, share: float
) -> tuple[Graph, NystromExtension]:
    """Link every pair with sigma at `share` of the root mean square distance."""
    squares = metric.squared(points, points)
    some = slice(None, None, -(-len(points) // 100))
    sigma = share * float(
        np.sqrt(
            sample_weight[some]
            @ squares[some]
            @ sample_weight
            / sample_weight[some].sum()
            / sample_weight.sum()
        )
    )
    widths = np.full(len(points), np.sqrt(2) * sigma or 1, squares.dtype)
    weights = _all_pairs(squares, widths, sample_weight).astype(np.float32, copy=False)
    # With a zero diagonal, the weak eigenvalues of few points would turn negative. But where all
    # rows are far apart a full one would outweigh their links, and new rows have no such link.
    np.fill_diagonal(weights, weights.diagonal() + np.minimum(sample_weight, weights.sum(axis=1)))
    about = {"graph": "dense", "bandwidth": "wide", "sigma": sigma}
    # Without it, a few far rows would be nearly a component and take an eigenvector.
    regularisation = WIDE_REGULARISATION * float(weights[some].sum() / sample_weight[some].sum())
    graph = Graph(weights, sample_weight, about, damped=True, regularisation=regularisation)
    return graph, NystromExtension(points, sample_weight, widths, None, regularisation)


def neighbour_graph(
    metric: Metric, points: Points, sample_weight: Floats, bandwidth: str | float, count: int
) -> tuple[Graph, NystromExtension]:
    """Link each point to its `count` nearest. Linear in memory."""
    count = min(count, len(points) - 1)
    near, squares = neighbours(metric, points, max(count, SIGMA_NEIGHBOUR))
    widths, about = _widths(bandwidth, squares, metric, points)
    near, squares = near[:, :count], squares[:, :count]
    weights = symmetric(near, gaussian(squares, widths[:, None], widths[near]), sample_weight)
    about = {"graph": "neighbours", "n_neighbours": count} | about
    return Graph(weights, sample_weight, about), NystromExtension(
        points, sample_weight, widths, count
    )


def neighbours(metric: Metric, points: Points, count: int) -> tuple[Integers, Floats]:
    """Each point's nearest other points, up to `count`, and their ascending squared distances."""
    points = points.astype(float, copy=False)
    near, squares = metric.nearest(points, points, min(count + 1, len(points)))
    # Among points at distance zero, another may have come before the point itself.
    near = np.where(near == np.arange(len(points))[:, None], near[:, :1], near)
    return near[:, 1:], squares[:, 1:]


def gaussian(squares: Floats, widths: Floats, other_widths: Floats) -> Floats:
    with np.errstate(over="ignore"):
        exponents = squares / -widths / other_widths
    return np.exp(np.maximum(exponents, -LARGEST_EXPONENT, out=exponents), out=exponents)


def symmetric(near: Integers, affinities: Floats, sample_weight: Floats) -> Weights:
    """Link two points if either chose the other, and each row to its own copies."""
    chosen = by_rows(near, affinities * sample_weight[:, None] * sample_weight[near], len(near))
    return (
        chosen.maximum(chosen.T) + sparse.diags_array(sample_weight * (sample_weight - 1))
    ).tocsr()


def _all_pairs(squares: Floats, widths: Floats, sample_weight: Floats) -> Floats:
    """The affinities, written over `squares`."""
    scale = sample_weight.astype(squares.dtype) if (sample_weight != 1).any() else None

    def fill(rows: slice) -> None:
        squares[rows] = gaussian(squares[rows], widths[rows, None], widths)
        if scale is not None:
            squares[rows] *= scale[rows, None] * scale

    parallel_map(fill, cached_blocks(len(squares), len(squares)))
    # A row has no affinity to itself, but it has to its copies.
    np.fill_diagonal(squares, sample_weight * (sample_weight - 1))
    return squares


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
