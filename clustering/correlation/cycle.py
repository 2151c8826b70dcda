"""One cycle of the search: contract the network step by step, and move nodes on the way back.

A move at a coarse level splits, merges or shifts a whole group. Time is linear in the links.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.correlation.evidence import Index
from clustering.correlation.fusion import undo_losses
from clustering.correlation.moves import cut_up, move_nodes
from clustering.correlation.network import Network, overlay, renumbered

# A cycle has at most this many levels, and moves nodes at this share of them.
MOST_LEVELS, SEARCHED_LEVELS = 40, 0.5
# A step of contraction is not worth a level unless it makes this share of the merges open to it.
LEAST_SHRINKAGE = 0.1
# Nodes are shuffled in this many runs, since scattered nodes are slow to read from memory.
SHUFFLED_RUNS = 1024
# The share of their weight that negative links keep while clusters are merged on trial.
LENIENCE = 0.7


@dataclass(frozen=True)
class Cycle:
    """The ways to go up the levels and down again. Each gives new labels."""

    temperatures: Floats
    rng: np.random.Generator

    def by_moves(self, network: Network, level: int = 0) -> Integers:
        """From nothing, contracting the clusters that local moves find: best for noisy signs."""
        labels = self._anneal(network, network.singletons())
        groups, count = renumbered(labels)
        if count == network.n_nodes or level == MOST_LEVELS:
            return labels
        coarse = self.by_moves(network.contract(groups, count), level + 1)
        return self._anneal(network, coarse.take(groups))

    def by_contraction(self, network: Network, level: int = 0) -> Integers:
        """From nothing, contracting the strongest links first: best for graded weights."""
        groups, count = self._pieces(network, np.zeros(network.n_nodes, Index))
        if count >= (1 - LEAST_SHRINKAGE) * network.n_nodes:
            return self.by_moves(network)
        coarse = self.by_contraction(network.contract(groups, count), level + 1)
        return self._descend(network, coarse.take(groups), level)

    def split_merge(self, network: Network, labels: Integers, level: int = 0) -> Integers:
        """From `labels`, contracting pieces of their clusters until only the clusters are left."""
        labels, n_clusters = renumbered(labels)
        if n_clusters == network.n_nodes or level == MOST_LEVELS:
            return self._anneal(network, labels)
        groups, count = self._pieces(network, labels)
        if network.n_nodes - count < LEAST_SHRINKAGE * (network.n_nodes - n_clusters):
            groups, count = labels, n_clusters
        return self._climb(network, labels, groups, count, level)

    def cross(self, network: Network, labels: Integers, rivals: list[Integers]) -> Integers:
        """From `labels`, contracting the groups that they and their rivals all keep together."""
        groups = reduce(overlay, rivals, labels)
        return self._climb(network, renumbered(labels)[0], groups, int(groups.max()) + 1, 0)

    def overmerge(self, network: Network, labels: Integers) -> Integers:
        """From `labels`, after merging the clusters that only mildly repel.

        Two halves of one true cluster come to repel, since each sheds the nodes that like the
        other. Merged, they shed the right ones instead.
        """
        groups, count = renumbered(labels)
        lenient = replace(network, weights=np.maximum(network.weights, LENIENCE * network.weights))
        merged = self._anneal(lenient.contract(groups, count), np.arange(count, dtype=Index))
        return self._anneal(network, merged.take(groups))

    def _climb(
        self, network: Network, labels: Integers, groups: Integers, count: int, level: int
    ) -> Integers:
        coarse = np.empty(count, Index)
        coarse[groups] = labels
        coarse = self.split_merge(network.contract(groups, count), coarse, level + 1)
        return self._descend(network, coarse.take(groups), level)

    def _descend(self, network: Network, labels: Integers, level: int) -> Integers:
        """Neighbouring levels offer much the same moves, so some are passed over."""
        if level and self.rng.random() > SEARCHED_LEVELS:
            return labels
        return self._anneal(network, labels)

    def _pieces(self, network: Network, labels: Integers) -> tuple[Integers, int]:
        order = self.rng.permutation(min(network.n_nodes, SHUFFLED_RUNS))
        return renumbered(cut_up(*network.arrays, labels, order))

    def _anneal(self, network: Network, before: Integers) -> Integers:
        labels = before.copy()
        state = int(self.rng.integers(2**62))
        move_nodes(*network.arrays, labels, self.temperatures, state)
        undo_losses(*network.arrays, before, labels)
        return labels
