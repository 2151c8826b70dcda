"""Weighted k-means, with all its starts advancing together in a few matrix products.

It is faster than scikit-learn's `KMeans` on a graph's few hundred nodes, and spares a small job
that import: see the `libraries` benchmark.
"""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.linalg.euclidean import squared_euclidean

MOST_STARTS = 10
LLOYD_ITERATIONS = 50
# Starts are cut back so that one step handles no more distances than this.
STEP_CELLS = 1_000_000
# Stop when a step lowers no start's sum of squares by this share.
INERTIA_TOLERANCE = 1e-5


def kmeans(
    points: Floats,
    sample_weight: Floats,
    n_clusters: int,
    rng: np.random.Generator,
    starts: int = MOST_STARTS,
) -> Floats:
    """The (n_clusters, d) centres of the best of several greedy k-means++ starts."""
    starts = int(np.clip(STEP_CELLS // (len(points) * n_clusters), 1, starts))
    centres = _seeds(points, sample_weight, n_clusters, starts, rng)
    weighted = np.column_stack([points * sample_weight[:, None], sample_weight])
    weighted = weighted.astype(points.dtype)
    costs = np.full(starts, np.inf)
    for _ in range(LLOYD_ITERATIONS):
        squares = squared_euclidean(centres, points).reshape(starts, n_clusters, -1)
        least = squares.min(axis=1, keepdims=True)
        before, costs = costs, least[:, 0] @ sample_weight
        sums = (squares == least).reshape(starts * n_clusters, -1).astype(points.dtype) @ weighted
        np.divide(sums[:, :-1], sums[:, -1:], out=centres, where=sums[:, -1:] > 0)
        if (before - costs <= INERTIA_TOLERANCE * np.abs(costs)).all():
            break
    return centres.reshape(starts, n_clusters, -1)[costs.argmin()]


def _seeds(
    points: Floats, sample_weight: Floats, n_clusters: int, starts: int, rng: np.random.Generator
) -> Floats:
    """Each next centre is the best of a few points drawn by their squared distance."""
    trials = 2 + int(np.log(n_clusters))
    each = np.arange(starts)
    chosen = np.empty((starts, n_clusters), np.intp)
    nearest = np.full((starts, len(points)), np.inf, points.dtype)
    for at in range(n_clusters):
        weights = sample_weight * (nearest if at else np.ones_like(nearest))
        drawn = _draw(weights, trials if at else 1, rng)
        squares = squared_euclidean(points[drawn.ravel()], points).reshape(*drawn.shape, -1)
        np.clip(squares, 0, nearest[:, None], out=squares)
        best = (squares @ sample_weight.astype(points.dtype)).argmin(axis=1)
        chosen[:, at], nearest = drawn[each, best], squares[each, best]
    return points[chosen.ravel()]


def _draw(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """`count` indices from each row of `weights`."""
    totals = np.cumsum(weights, axis=1)
    marks = rng.random((len(weights), count)) * totals[:, -1:]
    return np.array([row.searchsorted(mark) for row, mark in zip(totals, marks, strict=True)])
