"""A weighted graph, its connected components, and what a cut of it costs."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from clustering.arrays import Floats, Integers, Mask, Weights, group_sums
from clustering.labels import size_ranks
from clustering.parallel import cached_blocks, parallel_map

# This is added to each conductance, so that rounding near zero makes no large ratio.
CONDUCTANCE_FLOOR = 2e-4


@dataclass(frozen=True)
class Graph:
    # Between nodes, summed over the rows that they stand for.
    weights: Weights
    # How many rows each node stands for.
    sample_weight: Floats
    # How it was built, for display.
    summary: dict[str, Any] = field(default_factory=dict)
    # Weight per row that each node also spreads evenly over all rows (Amini et al. 2013).
    regularisation: float = 0.0
    # Whether its kernel is as wide as the data, so that later eigenvectors are mostly noise.
    is_wide: bool = False
    # Whether it is only the strongest links of a graph that the caller gave.
    is_sparsified: bool = False

    @property
    def n_nodes(self) -> int:
        return len(self.sample_weight)

    @cached_property
    def components(self) -> Integers:
        """Each node's component, numbered from the heaviest. Regularisation links them all."""
        if self.regularisation:
            return np.zeros(self.n_nodes, np.int32)
        return components(self.weights, self.sample_weight)

    @property
    def n_components(self) -> int:
        return int(self.components.max()) + 1

    def subgraph(self, kept: Mask) -> Self:
        nodes = np.flatnonzero(kept)
        rows = self.weights[nodes]
        weights = rows[:, nodes] if sparse.issparse(rows) else rows.take(nodes, axis=1)
        return replace(self, weights=weights, sample_weight=self.sample_weight[nodes])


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
    return size_ranks(labels, sample_weight=sample_weight)[labels]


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
