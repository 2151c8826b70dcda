"""Tells a mixture's real clusters from the pieces into which it cuts a wide or long one."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from clustering.arrays import Floats, Integers

# A trough is the least density between two clusters, over the lesser at their centres. It is about
# 1 inside an even cloud, and more inside a Gaussian one.
DEEP, SHALLOW, FLAT = 0.4, 0.55, 0.85
# Density is measured at these places from one centre to the other, under a kernel this wide.
PLACES, WIDTH = np.linspace(0, 1, 9), 0.1


def whole_clusters(scores: Floats, sample_weight: Floats) -> int:
    """How many clusters remain of those with (k, n) log-odds, once pieces are joined.

    Real clusters may overlap heavily too. So none are joined unless all troughs are deep or flat.
    """
    # Joining the flattest troughs first is a spanning tree. Zero would mean no edge.
    troughs = 3 - minimum_spanning_tree(np.tril(3 - _troughs(scores, sample_weight), -1)).data
    rest = troughs[troughs > DEEP]
    joined = len(rest) and rest.min() > SHALLOW and rest.mean() > FLAT
    return len(scores) - len(rest) * bool(joined)


def _troughs(scores: Floats, sample_weight: Floats) -> Floats:
    """The lower triangle of every pair's trough: 0 for two clusters that share no border."""
    seconds, labels = np.argsort(scores, axis=0)[-2:]
    troughs = np.zeros((len(scores), len(scores)))
    for low, high in np.unique(np.sort([labels, seconds], axis=0), axis=1).T:
        troughs[high, low] = trough(
            scores[high] - scores[low], sample_weight, labels == low, labels == high
        )
    return troughs


def trough(odds: Floats, sample_weight: Floats, first: Integers, second: Integers) -> float:
    """Between the rows of two masks, along their log-odds."""
    if not (first.any() and second.any()):
        return 0
    start, stop, both = np.median(odds[first]), np.median(odds[second]), first | second
    along = (odds[both] - start) / (stop - start or 1)
    density = np.exp(-(((along - PLACES[:, None]) / WIDTH) ** 2) / 2) @ sample_weight[both]
    return min(density[1:-1].min() / max(density[[0, -1]].min(), 1e-9), 1.5)
