"""A flat map on which alike items lie together: t-SNE (van der Maaten and Hinton 2008).

Unlike a spectral embedding, which shrinks a clear cluster to a point, it gives each item room.
"""

import numpy as np
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from clustering.arrays import Floats
from clustering.linalg.euclidean import squared_euclidean
from clustering.linalg.scaling import classical_scaling

PERPLEXITY, LEAST_PERPLEXITY = 45, 5
# The Barnes-Hut angle. A finer one takes longer and keeps neighbours no better.
ANGLE = 1.0


def squared_distances(points: Floats) -> Floats:
    """In a unit that keeps them from overflowing."""
    centred = points - points.mean(0)
    centred = centred / (np.abs(centred).max(initial=0) or 1)
    return np.maximum(squared_euclidean(centred, centred), 0)


def lay_out(squared: Floats, rng: np.random.Generator, n_clusters: int = 1) -> Floats:
    """(n, 2) coordinates from (n, n) squared distances."""
    size = len(squared)
    if size < 3:
        return np.eye(size, 2)
    squared = squared / (squared.mean() or 1)
    start = classical_scaling(squared, 2)[0]
    # The noise separates equal items.
    start = start / (start[:, 0].std() or 1) + rng.normal(0, 0.05, start.shape)
    if size <= 3 * LEAST_PERPLEXITY:
        # So few items are all each other's neighbours.
        return start
    tsne = TSNE(
        # A cluster with fewer items than each has neighbours would shrink to a point.
        perplexity=np.clip((size - 1) // (3 * n_clusters), LEAST_PERPLEXITY, PERPLEXITY),
        # The start already has the overall arrangement, so clusters need no help to gather.
        early_exaggeration=1,
        # As "auto" gives, but for its floor of 50, which scatters a few items.
        learning_rate=size / 4,
        # Ends both phases at their first check, after 50 steps each. `max_iter` cannot go below
        # 250, and from this start more steps keep neighbours no better.
        min_grad_norm=np.finfo(np.float32).max,
        metric="precomputed",
        init=start.astype(np.float32),
        angle=ANGLE,
    )
    # OpenMP's threads do not survive a fork, and their number would change the rounding.
    with threadpool_limits(1):
        # The noise keeps equal items from all picking the same few copies as neighbours.
        return tsne.fit_transform(np.sqrt(squared + 1e-6 * rng.random(squared.shape)))
