"""Whether a graph has k clusters with valleys between them, and no more.

A cut through a valley costs far less than any cut through a cluster. Eigenvalues say the same of
round clusters, but a long, thin one has small eigenvalues of its own.
"""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.graph.graph import Graph
from clustering.graph.objectives import cluster_weights

# A k is decisive when any further cut costs this many times more, and this much is usual anyway.
DECISIVE_VALLEY, CHANCE_VALLEY = 3, 1.2
# Conductances are measured from this, so that rounding near zero makes no gap.
ZERO = 2e-4


def valley_depths(graph: Graph, partitions: list[Integers]) -> Floats:
    """For each of ever finer partitions but the last, the least cost after it over its own."""
    costs = np.array([_costs(graph, labels, ZERO).max() for labels in partitions])
    return np.minimum.accumulate(costs[::-1])[::-1][1:] / costs[:-1]


def isolation(graph: Graph, labels: Integers, finer: Integers) -> Floats:
    """For each cluster, from 1 if cutting it off is free to 0 if the `finer` cut is as cheap."""
    ratios = _costs(graph, labels, 0) / _costs(graph, finer, ZERO).max()
    return np.maximum(1 - (CHANCE_VALLEY * ratios) ** 2, 0)


def _costs(graph: Graph, labels: Integers, least: float) -> Floats:
    """Each cluster's conductance, times the root of its size: in a plane, any cut through evenly
    spread rows then costs about the same."""
    inside, whole = cluster_weights(graph.weights, labels)
    return (1 + least - inside / (whole + 1e-30)) * np.sqrt(
        np.bincount(labels, graph.sample_weight)
    )
