"""Pairs of items that attract or repel, as a list of pairs and as adjacency lists.

Its kernels are several times faster than SciPy's `connected_components` and `csr_array`, and
NumPy's `argsort` and `unique`: see the `libraries` benchmark.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from clustering.arrays import Floats, Integers, Mask, group_sums
from clustering.compiled import kernel

# Indices are unsigned, since numba tests every signed index for wrapping around.
Index = np.uint32
# `starts` and `order`: the members of a group are `order[starts[group] : starts[group + 1]]`.
Groups = tuple[Integers, Integers]
Values = TypeVar("Values", Floats, Integers)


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

    @property
    def net(self) -> Floats:
        return self.positive - self.negative

    def together(self, labels: Integers) -> Mask:
        return labels.take(self.low) == labels.take(self.high)

    def cost_parts(self, labels: Integers) -> tuple[float, float]:
        """The positive weight between clusters, and the negative weight within them."""
        together = self.together(labels)
        absent = 0.0
        if self.repulsion:
            items, sizes = self.sample_weight, np.bincount(labels, self.sample_weight)
            listed = items[self.low[together]] @ items[self.high[together]]
            absent = float((sizes @ sizes - items @ items) / 2 - listed)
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
        positive = np.bincount(first, positive, len(first))[kept]
        negative = np.bincount(first, negative, len(first))[kept]
        low, high = low[kept], high[kept]
    return SignedGraph(low, high, positive, negative, np.ones(n_nodes), float(repulsion))


def first_rows(low: Integers, high: Integers, n_nodes: int) -> Integers:
    """For each row, the first row of the same pair."""
    return _first_rows(high, *group_by(low, n_nodes))


def positions(order: Integers) -> Integers:
    """The inverse of a permutation."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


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


class Network(NamedTuple):
    """Adjacency lists, which the search walks and contracts. Kernels can take a named tuple.

    Joining two nodes gains their link's weight, less `repulsion` times both sample weights.
    Charging every pair, and paying it back to the listed ones, spares building the absent pairs.
    """

    starts: Integers
    neighbours: Integers
    weights: Floats
    sample_weight: Floats
    repulsion: float

    @property
    def n_nodes(self) -> int:
        return len(self.sample_weight)

    def singletons(self) -> Integers:
        return np.arange(self.n_nodes, dtype=Index)

    def contract(self, groups: Integers, count: int) -> "Network":
        """A node for each group, with the summed links between groups."""
        lists = _contract(self, groups, *group_by(groups, count))
        return Network(*lists, group_sums(groups, self.sample_weight, count), self.repulsion)


def network_of(graph: SignedGraph) -> Network:
    low, high, sample_weight = graph.low, graph.high, graph.sample_weight
    weights = graph.net
    if graph.repulsion:
        weights += graph.repulsion * sample_weight[low] * sample_weight[high]
    return Network(*adjacency(low, high, weights, graph.n_nodes), sample_weight, graph.repulsion)


def overlay(labels: Integers, others: Integers) -> Integers:
    """The groups that are together in both clusterings, numbered consecutively."""
    return renumbered(first_rows(labels, others, int(max(labels.max(), others.max())) + 1))[0]


@kernel
def adjacency(
    low: Integers, high: Integers, values: Values, count: int
) -> tuple[Integers, Integers, Values]:
    """Each node's span in two lists: its neighbours, and the values of the pairs."""
    starts = np.zeros(count + 2, Index)
    for pair in range(len(low)):
        starts[low[pair] + 2] += 1
        starts[high[pair] + 2] += 1
    for node in range(count):
        starts[node + 2] += starts[node + 1]
    neighbours, listed = np.empty(2 * len(low), Index), np.empty(2 * len(low), values.dtype)
    for pair in range(len(low)):
        for node, other in ((low[pair], high[pair]), (high[pair], low[pair])):
            at = starts[node + 1]
            neighbours[at], listed[at] = other, values[pair]
            starts[node + 1] += 1
    return starts[:-1], neighbours, listed


@kernel
def renumbered(labels: Integers) -> tuple[Integers, int]:
    """The labels numbered from 0 in order of first appearance, and how many there are."""
    # Numbers count from 1 here, so that 0 can mark a label not yet met.
    numbers, result, count = np.zeros(labels.max() + 1, Index), np.empty(len(labels), Index), 0
    for node in range(len(labels)):
        number = numbers[labels[node]]
        count += number == 0
        numbers[labels[node]] = number = number if number else count
        result[node] = number - 1
    return result, count


@kernel
def _contract(
    network: Network, groups: Integers, spans: Integers, members: Integers
) -> tuple[Integers, Integers, Floats]:
    starts, neighbours, weights, _, _ = network
    count = len(spans) - 1
    new_starts = np.zeros(count + 1, Index)
    new_neighbours, new_weights = np.empty(len(weights) + 1, Index), np.empty(len(weights) + 1)
    sums = np.zeros(count)
    end = 0
    for group in range(count):
        # Neither loop branches on the data: a slot is always written, and kept only if wanted.
        met = end
        for member in range(spans[group], spans[group + 1]):
            node = members[member]
            for at in range(starts[node], starts[node + 1]):
                other = groups[neighbours[at]]
                new_neighbours[Index(met)] = other
                met += sums[other] == 0
                sums[other] += weights[at]
        sums[group] = 0
        for at in range(end, met):
            other = new_neighbours[Index(at)]
            new_neighbours[Index(end)], new_weights[Index(end)] = other, sums[other]
            end += sums[other] != 0
            sums[other] = 0
        new_starts[group + 1] = end
    return new_starts, new_neighbours[:end], new_weights[:end]
