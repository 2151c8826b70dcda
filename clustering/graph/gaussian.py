"""Gaussian affinities exp(-d^2 / (s_i s_l)) between points, under each rule for the widths s."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers
from clustering.distances.metric import smallest
from clustering.graph.graph import Graph
from clustering.graph.nystrom import NystromExtension
from clustering.graph.sample import RowGraph, Sample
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


def dense_graph(sample: Sample, bandwidth: str | float) -> RowGraph:
    """Link every pair. Quadratic in time and memory."""
    squares = sample.metric.pairwise(sample.points)
    ranks, bands = min(SIGMA_NEIGHBOUR + 1, len(squares)), cached_blocks(*squares.shape)
    nearest = parallel_map(lambda rows: smallest(squares[rows].copy(), ranks)[1], bands)
    widths, summary = _widths(sample, bandwidth, np.concatenate(nearest)[:, 1:])
    weights = _all_pairs(squares, widths, sample.sample_weight)
    graph = Graph(weights, sample.sample_weight, {"graph": "dense"} | summary)
    return _on_every_row(sample, graph, widths)


def wide_graph(sample: Sample, share: float) -> RowGraph:
    """Link every pair with sigma at `share` of the root mean square distance."""
    points, sample_weight = sample.points, sample.sample_weight
    squares = sample.metric.squared(points, points)
    some = slice(None, None, -(-len(points) // 100))
    total = sample_weight[some] @ squares[some] @ sample_weight
    sigma = share * float(np.sqrt(total / sample_weight[some].sum() / sample_weight.sum()))
    widths = np.full(len(points), np.sqrt(2) * sigma or 1, squares.dtype)
    weights = _all_pairs(squares, widths, sample_weight).astype(np.float32, copy=False)
    # With a zero diagonal, the weak eigenvalues of few points would turn negative. But where all
    # rows are far apart a full one would outweigh their extension, and new rows have no such link.
    np.fill_diagonal(weights, weights.diagonal() + np.minimum(sample_weight, weights.sum(axis=1)))
    summary = {"graph": "dense", "bandwidth": "wide", "sigma": sigma}
    # Without it, a few far rows would be nearly a component and take an eigenvector.
    regularisation = WIDE_REGULARISATION * float(weights[some].sum() / sample_weight[some].sum())
    graph = Graph(weights, sample_weight, summary, is_wide=True, regularisation=regularisation)
    return _on_every_row(sample, graph, widths)


def neighbour_graph(sample: Sample, bandwidth: str | float, count: int) -> RowGraph:
    """Link each point to its `count` nearest. Linear in memory."""
    count = min(count, len(sample.points) - 1)
    near, squares = _neighbours(sample, max(count, SIGMA_NEIGHBOUR))
    widths, summary = _widths(sample, bandwidth, squares)
    near, squares = near[:, :count], squares[:, :count]
    return _linked(sample, near, _gaussian(squares, widths[:, None], widths[near]), widths, summary)


def local_graphs(sample: Sample, only: str | None = None) -> dict[str, RowGraph]:
    """Narrow graphs, which part where the data thins out: at each width, or `only` one."""
    sample = replace(sample, points=sample.points.astype(float))
    near, squares = _neighbours(sample, LOCAL_NEIGHBOURS)
    distances = np.maximum(np.sqrt(squares), np.sqrt(squares.max()) * 1e-6 or 1)
    reach = distances[:, -1:]
    leaks = LEAK * np.clip(reach / np.median(reach) - SPARSE, 0, 1)
    leaks = leaks * _gaussian(squares, reach, reach)

    def graph(name: str, rank: int, adaptive: float) -> RowGraph:
        own = distances[:, :rank][:, -1:]
        widths = own[:, 0] ** adaptive * np.median(own) ** (1 - adaptive)
        affinities = _gaussian(squares, widths[:, None], widths[near])
        affinities += FAINT * _gaussian(squares, own, own)
        affinities += leaks * affinities.sum(axis=1, keepdims=True)
        return _linked(sample, near, affinities, widths, {"bandwidth": name})

    return {width[0]: graph(*width) for width in LOCAL_WIDTHS if only in (None, width[0])}


def _neighbours(sample: Sample, count: int) -> tuple[Integers, Floats]:
    """Each point's nearest other points, up to `count`, and their ascending squared distances."""
    points = sample.points.astype(float, copy=False)
    near, squares = sample.metric.nearest(points, points, min(count + 1, len(points)))
    # Among points at distance zero, another may have come before the point itself.
    near = np.where(near == np.arange(len(points))[:, None], near[:, :1], near)
    return near[:, 1:], squares[:, 1:]


def _gaussian(squares: Floats, widths: Floats, other_widths: Floats) -> Floats:
    with np.errstate(over="ignore"):
        exponents = squares / -widths / other_widths
    return np.exp(np.maximum(exponents, -LARGEST_EXPONENT, out=exponents), out=exponents)


def _linked(
    sample: Sample, near: Integers, affinities: Floats, widths: Floats, summary: dict[str, Any]
) -> RowGraph:
    """Link two points if either chose the other, and each row to its own copies."""
    copies, count = sample.sample_weight, near.shape[1]
    chosen = by_rows(near, affinities * copies[:, None] * copies[near], len(near))
    weights = (chosen.maximum(chosen.T) + sparse.diags_array(copies * (copies - 1))).tocsr()
    graph = Graph(weights, copies, {"graph": "neighbours", "n_neighbours": count} | summary)
    return _on_every_row(sample, graph, widths, count)


def _on_every_row(
    sample: Sample, graph: Graph, widths: Floats, n_neighbours: int | None = None
) -> RowGraph:
    points, sample_weight = sample.points, sample.sample_weight
    extension = NystromExtension(points, sample_weight, widths, n_neighbours, graph.regularisation)
    return RowGraph(sample, graph, extension, np.arange(len(points)))


def _all_pairs(squares: Floats, widths: Floats, sample_weight: Floats) -> Floats:
    """The affinities, written over `squares`."""
    scale = sample_weight.astype(squares.dtype) if (sample_weight != 1).any() else None

    def fill(rows: slice) -> None:
        squares[rows] = _gaussian(squares[rows], widths[rows, None], widths)
        if scale is not None:
            squares[rows] *= scale[rows, None] * scale

    parallel_map(fill, cached_blocks(len(squares), len(squares)))
    # A row has no affinity to itself, but it has to its copies.
    np.fill_diagonal(squares, sample_weight * (sample_weight - 1))
    return squares


def _widths(
    sample: Sample, bandwidth: str | float, nearest: Floats
) -> tuple[Floats, dict[str, Any]]:
    """Each point's width, given the ascending squared distances to its nearest other points."""
    floor = np.sqrt(nearest.max()) * 1e-6 or 1.0
    if bandwidth == "self_tuning":
        seventh = np.sqrt(nearest[:, :SELF_TUNING_NEIGHBOUR][:, -1])
        return np.maximum(seventh, floor), {"bandwidth": bandwidth}
    if bandwidth == "neighbour_20":
        sigma = max(np.median(np.sqrt(nearest[:, :SIGMA_NEIGHBOUR][:, -1])), floor)
    elif bandwidth == "median":
        squares = sample.metric.pairwise(sample.points[:: -(-len(nearest) // POINTS_FOR_MEDIAN)])
        sigma = max(np.median(np.sqrt(squares[np.triu_indices(len(squares), 1)])), floor)
    else:
        sigma = bandwidth
    summary = {"bandwidth": bandwidth, "sigma": float(sigma)}
    return np.full(len(nearest), np.sqrt(2) * sigma), summary
