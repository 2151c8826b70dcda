"""A flat map on which alike items lie together: t-SNE (van der Maaten and Hinton, 2008).

It is exact, at O(n^2) a step, since a map shows only about a thousand items. Unlike a spectral
embedding, which shrinks a clear cluster to a point, it gives each item room.
"""

import numpy as np

from clustering.arrays import Floats
from clustering.linalg.scaling import classical_scaling

PERPLEXITY, LEAST_PERPLEXITY = 45, 5
BISECTIONS = 24
# Attraction and momentum, and for how many steps: groups gather first, then spread out.
PHASES = ((6.0, 0.5, 60), (0.85, 0.8, 140))
# So few items are all each other's neighbours, and are left where they start.
FEW_ITEMS = 10


def squared_distances(points: Floats) -> Floats:
    centred = points - points.mean(0)
    centred = centred / (np.abs(centred).max(initial=0) or 1)
    norms = (centred**2).sum(1)
    return np.maximum(norms[:, None] + norms - 2 * centred @ centred.T, 0)


def lay_out(squared: Floats, rng: np.random.Generator, n_groups: int = 1) -> Floats:
    """(n, 2) places from (n, n) squared distances."""
    count = len(squared)
    if count < 3:
        return np.eye(count, 2)
    squared = squared / (squared.mean() or 1)
    places = _main_directions(squared, rng)
    if count <= FEW_ITEMS:
        return places
    # A group with fewer items than each has neighbours would shrink to a point.
    perplexity = min(max(count // (3 * n_groups), LEAST_PERPLEXITY), PERPLEXITY)
    affinity = _affinity(squared, perplexity, rng)
    ones, velocity = np.ones((count, 1), np.float32), np.zeros_like(places)
    kernel, forces = np.empty_like(affinity), np.empty_like(affinity)
    for attraction, momentum, steps in PHASES:
        for _ in range(steps):
            norms = (places**2).sum(1, keepdims=True)
            left, right = (
                np.hstack([places, norms + 1, ones]),
                np.hstack([-2 * places, ones, norms]),
            )
            np.reciprocal(np.matmul(left, right.T, out=kernel), out=kernel)
            np.fill_diagonal(kernel, 0)
            np.multiply(kernel, -1 / (attraction * (kernel @ ones).sum()), out=forces)
            forces += affinity
            forces *= kernel
            sums = forces @ np.hstack([places, ones])
            # A row of affinities sums to about 1 / count, so this goes halfway to their centre.
            velocity = momentum * velocity + count / 2 * (sums[:, :2] - sums[:, 2:] * places)
            places += velocity
    return places


def _affinity(squared: Floats, perplexity: int, rng: np.random.Generator) -> Floats:
    count = len(squared)
    # Equal rows would otherwise all pick the same few of their copies as neighbours.
    jittered = squared + 1e-6 * rng.random(squared.shape)
    np.fill_diagonal(jittered, np.inf)
    reach = min(3 * perplexity, count - 1)
    nearest = np.argpartition(jittered, reach - 1)[:, :reach]
    gaps = np.take_along_axis(jittered, nearest, 1)
    gaps -= gaps.min(1, keepdims=True)
    target, log_width = np.log(max(reach / 3, 1.5)), np.zeros((count, 1))
    for step in 10 * 0.5 ** np.arange(BISECTIONS):
        scaled = gaps * np.exp(-log_width)
        weights = np.exp(-scaled)
        total = weights.sum(1, keepdims=True)
        entropy = np.log(total) + (weights * scaled).sum(1, keepdims=True) / total
        log_width += step * np.sign(target - entropy)
    affinity = np.zeros((count, count), np.float32)
    np.put_along_axis(affinity, nearest, weights / total / (2 * count), 1)
    return affinity + affinity.T


def _main_directions(squared: Floats, rng: np.random.Generator) -> Floats:
    """Classical scaling, so that the map keeps the overall arrangement."""
    places = classical_scaling(squared, 2)[0]
    places = places / (places[:, 0].std() or 1) + rng.normal(0, 0.05, places.shape)
    return places.astype(np.float32)
