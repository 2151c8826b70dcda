"""A graph's connected components, and the Laplacian's null vectors that they give."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from clustering.arrays import Floats, Integers, Weights


def components(weights: Weights, sample_weight: Floats) -> Integers:
    """Each node's component, numbered from the heaviest; ties go to the earliest node."""
    if not sparse.issparse(weights):
        labels = _dense_components(weights)
    else:
        # SciPy takes a stored zero for an edge. Strong components spare it a transpose.
        linked = weights if weights.data.all() else weights > 0
        # One search shows in half the time that a graph is connected.
        if len(breadth_first_order(linked, 0, return_predecessors=False)) == len(sample_weight):
            return np.zeros(len(sample_weight), np.int32)
        labels = connected_components(linked, connection="strong")[1]
    if not labels.any():
        return labels
    first_nodes = np.unique(labels, return_index=True)[1]
    return np.argsort(np.lexsort((first_nodes, -np.bincount(labels, sample_weight))))[labels]


def _dense_components(weights: Floats) -> Integers:
    """Search that ends once every node is reached, which often takes a single row.

    SciPy's `connected_components` reads every cell: see the `libraries` benchmark.
    """
    labels = np.full(len(weights), -1, np.int32)
    waiting: list[int] = []
    label = -1
    while (unreached := labels < 0).any():
        if not waiting:
            label += 1
            waiting.append(int(unreached.argmax()))
            labels[waiting] = label
            continue
        # A spread of the waiting nodes reaches further than the same number of near neighbours.
        step = -(-len(waiting) // 32)
        reached = np.flatnonzero(weights[waiting[::step]].any(axis=0) & unreached)
        del waiting[::step]
        labels[reached] = label
        waiting += reached.tolist()
    return labels


def null_vectors(labels: Integers, measure: Floats, count: int) -> Floats:
    """Up to `count` columns f with f' diag(measure) f = 1, each constant on every component.

    The first is constant, and column j sets component j - 1 against all later ones. So the first
    k columns tell apart the k - 1 heaviest components and pool the rest, whatever k is.
    """
    volumes = np.bincount(labels, measure)
    onwards = np.cumsum(volumes[::-1])[::-1]
    values = np.zeros((len(volumes), min(count, len(volumes))))
    values[:, 0] = onwards[0] ** -0.5
    for at in range(1, values.shape[1]):
        own, rest, both = np.sqrt([volumes[at - 1], onwards[at], onwards[at - 1]])
        values[at - 1, at], values[at:, at] = rest / both / own, -own / both / rest
    return values[labels]
