"""What a search shows of a graph: its components, with their null vectors, and its length."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from clustering.arrays import Floats, Integers, Weights

# A graph is long and thin if half its nodes are over this many edges from a start.
LONG_DEPTH = 25


def components(weights: Weights, masses: Floats) -> Integers:
    """Each node's component, numbered from the heaviest; ties go to the earliest node."""
    if not sparse.issparse(weights):
        labels = _dense_components(weights)
    else:
        # SciPy takes a stored zero for an edge. Strong components spare it a transpose.
        linked = weights if weights.data.all() else weights > 0
        # One search shows in half the time that a graph is connected.
        if len(breadth_first_order(linked, 0, return_predecessors=False)) == len(masses):
            return np.zeros(len(masses), np.int32)
        labels = connected_components(linked, connection="strong")[1]
    if not labels.any():
        return labels
    first_nodes = np.unique(labels, return_index=True)[1]
    return np.argsort(np.lexsort((first_nodes, -np.bincount(labels, masses))))[labels]


def _dense_components(weights: Floats) -> Integers:
    """Search that ends once every node is reached, which often takes a single row."""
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


def long_order(weights: Weights) -> Integers | None:
    """If a sparse graph is like a mesh or a chain, an order of its nodes that keeps links short.

    It is judged from its best-linked node. Other components come last, as they stand.
    """
    order, parents = breadth_first_order(weights, int(np.diff(weights.indptr).argmax()))
    node = order[len(order) // 2]
    for _ in range(LONG_DEPTH):
        if (node := parents[node]) < 0:
            return None
    parents[order[0]] = 0
    return np.concatenate([order, np.flatnonzero(parents < 0)])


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
