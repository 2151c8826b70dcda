"""What a cut of a graph costs."""

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers, Weights, group_sums
from clustering.graph.graph import Graph
from clustering.parallel import cached_blocks, parallel_map

# This is added to each conductance, so that rounding near zero makes no large ratio.
CONDUCTANCE_FLOOR = 2e-4


def normalised_cut(graph: Graph, labels: Integers) -> float:
    """The sum over clusters of the share of their weight that leaves them (Shi and Malik 2000)."""
    inside, volumes = cluster_weights(graph.weights, labels)
    return float(np.sum(1 - inside[volumes > 0] / volumes[volumes > 0]))


def modularity(graph: Graph, labels: Integers) -> float:
    """The share of weight inside clusters, beyond chance (Newman and Girvan 2004).

    Unlike the normalised cut, it gives next to nothing for cutting off a few nodes.
    """
    inside, volumes = cluster_weights(graph.weights, labels)
    total = volumes.sum() or 1.0
    return float(np.sum(inside / total - (volumes / total) ** 2))


def conductances(graph: Graph, labels: Integers, floor: float = CONDUCTANCE_FLOOR) -> Floats:
    """Each cluster's conductance, times the root of its size.

    In a plane, any cut through evenly spread rows then costs about the same.
    """
    inside, whole = cluster_weights(graph.weights, labels)
    sizes = np.bincount(labels, graph.sample_weight)
    return (1 + floor - inside / (whole + 1e-30)) * np.sqrt(sizes)


def cluster_weights(weights: Weights, labels: Integers) -> tuple[Floats, Floats]:
    """For each cluster, the weight that stays inside it, and its whole weight."""
    if sparse.issparse(weights):
        sources = np.repeat(labels, np.diff(weights.indptr))
        crossing = np.flatnonzero(sources != labels.take(weights.indices))
        volumes = group_sums(labels, weights @ np.ones(len(labels)))
        leaving = np.bincount(sources[crossing], weights.data[crossing], len(volumes))
        return np.maximum(volumes - leaving, 0), volumes

    members = (labels[:, None] == np.arange(labels.max() + 1)).astype(weights.dtype)

    def sums(rows: slice) -> Floats:
        links = weights[rows] @ members
        return np.array([(links * members[rows]).sum(axis=1), links.sum(axis=1, dtype=float)])

    own, whole = np.hstack(parallel_map(sums, cached_blocks(*weights.shape)))
    return group_sums(labels, own), group_sums(labels, whole)
