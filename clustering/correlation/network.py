"""A signed graph as adjacency lists, which the search walks and contracts.

`adjacency` and `renumbered` are several times faster than SciPy's `csr_array` and NumPy's `unique`:
see the `libraries` benchmark.
"""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.correlation.signed_graph import Index, SignedGraph, first_rows, group_by


class Network(NamedTuple):
    """Joining two nodes gains their link's weight, less `repulsion` times both sample weights.

    Charging every pair, and paying it back to the listed ones, spares building the absent pairs.
    It is a named tuple so that kernels can take it.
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
        return Network(*lists, np.bincount(groups, self.sample_weight, count), self.repulsion)


def network_of(graph: SignedGraph) -> Network:
    low, high, sample_weight = graph.low, graph.high, graph.sample_weight
    weights = graph.positive - graph.negative
    if graph.repulsion:
        weights += graph.repulsion * sample_weight[low] * sample_weight[high]
    return Network(*adjacency(low, high, weights, graph.n_nodes), sample_weight, graph.repulsion)


def renumbered(labels: Integers) -> tuple[Integers, int]:
    """The labels numbered from 0 in order of first appearance, and how many there are."""
    return _renumbered(labels, int(labels.max()) + 1)


def overlay(labels: Integers, others: Integers) -> Integers:
    """The groups that are together in both clusterings, numbered consecutively."""
    return renumbered(first_rows(labels, others, int(max(labels.max(), others.max())) + 1))[0]


@kernel
def adjacency(
    low: Integers, high: Integers, values: Floats, count: int
) -> tuple[Integers, Integers, Floats]:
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
def _renumbered(labels: Integers, bound: int) -> tuple[Integers, int]:
    # Numbers count from 1 here, so that 0 can mark a label not yet met.
    numbers, result, count = np.zeros(bound, Index), np.empty(len(labels), Index), 0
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
