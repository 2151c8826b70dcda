"""Pairs of items that attract or repel, and the cost of a clustering of them.

Its kernels are several times faster than SciPy's `connected_components` and NumPy's `argsort`: see
the `libraries` benchmark.
"""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers, Mask
from clustering.compiled import kernel

# Indices are unsigned, since numba tests every signed index for wrapping around.
Index = np.uint32
# `starts` and `order`: the members of a group are `order[starts[group] : starts[group + 1]]`.
Groups = tuple[Integers, Integers]


@dataclass(frozen=True)
class SignedGraph:
    """Each listed pair once, with `low < high`."""

    low: Integers
    high: Integers
    # The cost of setting the pair apart, and of putting it together.
    positive: Floats
    negative: Floats
    # How many identical items each node stands for.
    sample_weight: Floats
    # The cost of putting together two items that are not listed.
    repulsion: float = 0.0

    @property
    def n_nodes(self) -> int:
        return len(self.sample_weight)

    def together(self, labels: Integers) -> Mask:
        return labels.take(self.low) == labels.take(self.high)

    def cost_parts(self, labels: Integers) -> tuple[float, float]:
        """The positive weight between clusters, and the negative weight within them."""
        together = self.together(labels)
        absent = 0.0
        if self.repulsion:
            sizes = np.bincount(labels, self.sample_weight)
            listed = (
                self.sample_weight[self.low[together]] @ self.sample_weight[self.high[together]]
            )
            absent = (sizes @ sizes - self.sample_weight @ self.sample_weight) / 2 - listed
        within = self.negative @ together + self.repulsion * absent
        return float(self.positive @ ~together), float(within)

    def cost(self, labels: Integers) -> float:
        return sum(self.cost_parts(labels))

    def components(self, joined: Mask) -> Integers:
        """The clusters that form when the pairs marked in `joined` are put together."""
        return _components(self.low, self.high, joined, self.n_nodes)


def gather(
    n_nodes: int,
    sources: Integers,
    targets: Integers,
    positive: Floats,
    negative: Floats,
    repulsion: float = 0.0,
) -> SignedGraph:
    """The rows of one pair add up, in either direction. Self-loops are dropped."""
    low = np.minimum(sources, targets).astype(Index)
    high = np.maximum(sources, targets).astype(Index)
    first = first_rows(low, high, n_nodes)
    kept = (first == np.arange(len(low), dtype=Index)) & (low < high)
    if not kept.all():
        positive, negative = (
            np.bincount(first, part, len(first))[kept] for part in (positive, negative)
        )
        low, high = low[kept], high[kept]
    return SignedGraph(low, high, positive, negative, np.ones(n_nodes), float(repulsion))


def first_rows(low: Integers, high: Integers, n_nodes: int) -> Integers:
    """For each row, the first row of the same pair."""
    return _first_rows(high, *group_by(low, n_nodes))


def signed_parts(weights: Floats) -> tuple[Floats, Floats]:
    return np.maximum(weights, 0.0, dtype=float), np.maximum(-weights, 0.0, dtype=float)


@kernel
def group_by(keys: Integers, count: int) -> Groups:
    """The places that hold each key, by a counting sort."""
    starts = np.zeros(count + 2, Index)
    for key in keys:
        starts[key + 2] += 1
    for key in range(count):
        starts[key + 2] += starts[key + 1]
    order = np.empty(len(keys), Index)
    for at in range(len(keys)):
        order[starts[keys[at] + 1]] = at
        starts[keys[at] + 1] += 1
    return starts[:-1], order


@kernel
def _first_rows(high: Integers, starts: Integers, order: Integers) -> Integers:
    first = np.empty(len(high), Index)
    seen_from, seen_at = np.zeros(len(starts), Index), np.zeros(len(starts), Index)
    for low in range(len(starts) - 1):
        for at in range(starts[low], starts[low + 1]):
            row = order[at]
            other = high[row]
            if seen_from[other] != low + 1:
                seen_from[other], seen_at[other] = low + 1, row
            first[row] = seen_at[other]
    return first


@kernel
def _components(low: Integers, high: Integers, joined: Mask, count: int) -> Integers:
    """Rem's union-find, with splicing. A node's parent is never a later node."""
    parents = np.empty(count, Index)
    for node in range(count):
        parents[node] = node
    for pair in range(len(low)):
        if joined[pair]:
            one, other = low[pair], high[pair]
            while parents[one] != parents[other]:
                if parents[one] < parents[other]:
                    one, other = other, one
                above = parents[one]
                parents[one] = parents[other]
                one = above
    for node in range(count):
        parents[node] = parents[parents[node]]
    return parents
