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
# Mbuga and Tortora (2022) take sigma from the median distance to the 20th.
SIGMA_NEIGHBOUR = 20
# The median of all pairs is taken among this many points.
POINTS_FOR_MEDIAN = 2000
# The share of the mean degree that each row of a wide graph spreads over all the others.
WIDE_REGULARISATION = 0.25
# No affinity is smaller than exp(-this), so that none underflows and every node has a degree.
LARGEST_EXPONENT = 80
LOCAL_NEIGHBOURS = 15
# Each graph's name, the neighbour that sets its width, and how far the width follows each point's
# own neighbour rather than the median's. Thin strands need the first, uneven densities the last.
LOCAL_WIDTHS = (("narrow", 4, 0.0), ("medium", 7, 0.0), ("adaptive", 7, 0.5))
# Every point also holds this faintly to its neighbours at its own width, so none is cut off.
FAINT = 1e-3
# A point is sparse when its last neighbour is this many times the median's distance away.
SPARSE = 1.3
# A sparse point gives each neighbour up to this share of its degree, so that a few outliers close
# together are not taken for a cluster.
LEAK = 0.01


def dense_graph(
    metric: Metric, points: Points, sample_weight: Floats, bandwidth: str | float
) -> tuple[Graph, NystromExtension]:
    """Link every pair. Quadratic in time and memory."""
    squares = metric.pairwise(points)
    ranks = min(SIGMA_NEIGHBOUR + 1, len(points))
    bands = cached_blocks(len(points), len(points))
    nearest = np.concatenate(
        parallel_map(lambda rows: smallest(squares[rows].copy(), ranks)[1], bands)
    )
    widths, summary = _widths(bandwidth, nearest[:, 1:], metric, points)
    graph = Graph(
        _all_pairs(squares, widths, sample_weight), sample_weight, {"graph": "dense"} | summary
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
    # rows are far apart a full one would outweigh their extension, and new rows have no such link.
    np.fill_diagonal(weights, weights.diagonal() + np.minimum(sample_weight, weights.sum(axis=1)))
    summary = {"graph": "dense", "bandwidth": "wide", "sigma": sigma}
    # Without it, a few far rows would be nearly a component and take an eigenvector.
    regularisation = WIDE_REGULARISATION * float(weights[some].sum() / sample_weight[some].sum())
    graph = Graph(weights, sample_weight, summary, is_wide=True, regularisation=regularisation)
    return graph, NystromExtension(points, sample_weight, widths, None, regularisation)


def neighbour_graph(
    metric: Metric, points: Points, sample_weight: Floats, bandwidth: str | float, count: int
) -> tuple[Graph, NystromExtension]:
    """Link each point to its `count` nearest. Linear in memory."""
    count = min(count, len(points) - 1)
    near, squares = neighbours(metric, points, max(count, SIGMA_NEIGHBOUR))
    widths, summary = _widths(bandwidth, squares, metric, points)
    near, squares = near[:, :count], squares[:, :count]
    weights = symmetric(near, gaussian(squares, widths[:, None], widths[near]), sample_weight)
    summary = {"graph": "neighbours", "n_neighbours": count} | summary
    return Graph(weights, sample_weight, summary), NystromExtension(
        points, sample_weight, widths, count
    )


def local_graphs(
    metric: Metric, points: Points, sample_weight: Floats, only: str | None = None
) -> dict[str, tuple[Graph, NystromExtension]]:
    """Narrow graphs, which part where the data thins out: at each width, or `only` one."""
    points = points.astype(float)
    near, squares = neighbours(metric, points, LOCAL_NEIGHBOURS)
    count = near.shape[1]
    distances = np.maximum(np.sqrt(squares), np.sqrt(squares.max()) * 1e-6 or 1)
    reach = distances[:, -1:]
    leaks = (
        LEAK * np.clip(reach / np.median(reach) - SPARSE, 0, 1) * gaussian(squares, reach, reach)
    )

    def graph(name: str, rank: int, adaptive: float) -> tuple[Graph, NystromExtension]:
        own = distances[:, :rank][:, -1:]
        widths = own[:, 0] ** adaptive * np.median(own) ** (1 - adaptive)
        affinities = gaussian(squares, widths[:, None], widths[near])
        affinities += FAINT * gaussian(squares, own, own)
        affinities += leaks * affinities.sum(axis=1, keepdims=True)
        summary = {"graph": "neighbours", "n_neighbours": count, "bandwidth": name}
        weights = symmetric(near, affinities, sample_weight)
        return Graph(weights, sample_weight, summary), NystromExtension(
            points, sample_weight, widths, count
        )

    return {width[0]: graph(*width) for width in LOCAL_WIDTHS if only in (None, width[0])}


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
    summary = {"bandwidth": bandwidth, "sigma": float(sigma)}
    return np.full(len(points), np.sqrt(2) * sigma), summary
