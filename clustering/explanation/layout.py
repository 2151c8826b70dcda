"""A flat map on which alike items lie together: t-SNE (van der Maaten and Hinton 2008).

Unlike a spectral embedding, which shrinks a clear cluster to a point, it gives each item room.
"""

import numpy as np
from openTSNE import TSNE
from openTSNE.initialization import rescale

from clustering.arrays import Floats
from clustering.linalg.euclidean import squared_euclidean
from clustering.linalg.scaling import classical_scaling

PERPLEXITY, LEAST_PERPLEXITY = 45, 5
# From a start that already has the overall arrangement, more steps keep neighbours no better.
# scikit-learn's t-SNE cannot take so few.
EARLY_STEPS, LATE_STEPS = 25, 75
# Clusters gather first. Under 1 they then spread out, so that their items can be told apart.
EARLY_EXAGGERATION, LATE_EXAGGERATION = 6, 0.85
# The Barnes-Hut angle. A finer one takes longer and keeps neighbours no better.
THETA = 0.8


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
    # The noise parts equal items.
    start = start / (start[:, 0].std() or 1) + rng.normal(0, 0.05, start.shape)
    if size <= 3 * LEAST_PERPLEXITY:
        # So few items are all each other's neighbours.
        return start
    tsne = TSNE(
        # A cluster with fewer items than each has neighbours would shrink to a point.
        perplexity=np.clip((size - 1) // (3 * n_clusters), LEAST_PERPLEXITY, PERPLEXITY),
        early_exaggeration=EARLY_EXAGGERATION,
        early_exaggeration_iter=EARLY_STEPS,
        exaggeration=LATE_EXAGGERATION,
        n_iter=LATE_STEPS,
        theta=THETA,
        initialization=rescale(start),
        metric="precomputed",
        negative_gradient_method="bh",
        # With one job OpenMP starts no threads, which a forked worker could not use.
        n_jobs=1,
    )
    # Equal items would otherwise all pick the same few of their copies as neighbours.
    return np.asarray(tsne.fit(np.sqrt(squared + 1e-6 * rng.random(squared.shape))))
