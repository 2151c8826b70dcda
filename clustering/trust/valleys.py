"""Whether a graph has k clusters with valleys between them, and no more.

A cut through a valley costs far less than any cut through a cluster. Eigenvalues say the same of
round clusters, but a long, thin one has small eigenvalues of its own.
"""

import numpy as np

from clustering.affinity.graph import Graph
from clustering.arrays import Floats, Integers
from clustering.eigensolve.cut import cluster_weights

# A k is decisive when any further cut costs this many times more. Chance stays below 2.5.
DECISIVE_VALLEY = 3
# Conductances are measured from this, so that rounding near zero makes no gap.
ZERO = 2e-4


def valley_depths(graph: Graph, partitions: list[Integers]) -> Floats:
    """For each of ever finer partitions but the last, the least cost after it over its own."""
    costs = np.array([_cost(graph, labels) for labels in partitions])
    return np.minimum.accumulate(costs[::-1])[::-1][1:] / costs[:-1]


def _cost(graph: Graph, labels: Integers) -> float:
    """The worst cluster's conductance, times the root of its size: in a plane, any cut through
    evenly spread rows then costs about the same."""
    inside, whole = cluster_weights(graph.weights, labels)
    conductances = 1 + ZERO - inside / (whole + 1e-30)
    return float(np.max(conductances * np.sqrt(np.bincount(labels, graph.masses))))
