"""The default solver: annealed local moves at every level of a contracted network.

A cycle contracts the network step by step and then moves nodes on the way back down, so that a
move at a coarse level splits, merges or shifts whole groups. Each round runs two unlike cycles
and fuses them with the best clustering so far. A cycle's time is linear in the number of links.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clustering.arrays import Integers
from clustering.correlation.evidence import Evidence, Index
from clustering.correlation.fusion import fuse, undo_losses
from clustering.correlation.moves import cut_up, move_nodes
from clustering.correlation.network import Network, network_of, renumbered
from clustering.parallel import spread
from clustering.reporting import Progress, silent

# Starting temperatures, in median link weights. Finely graded weights are best searched cool, and
# signs alone warm; the hottest is tried only once those have stopped gaining.
COOL, WARM, HOTTEST = 0.2, 0.7, 3.0
# The share of the starting temperature at each sweep. Those at zero end once nothing moves.
COOLING = np.concatenate([np.linspace(1, 0.2, 8), np.zeros(20)])
MOST_LEVELS = 40
# A step of contraction is not worth a level unless it makes this share of the merges open to it.
LEAST_SHRINKAGE = 0.1
# A round that lowers the cost by less than this share has stalled.
STALLED = 0.003
# The search ends at its first stall, but a small network may stall until it has visited this many
# pairs, or this often: such rounds take next to no time.
PATIENT_PAIRS, MOST_PATIENCE = 190_000, 16
MOST_GAINING_ROUNDS = 10
SAMPLED_WEIGHTS = 1000


def search(
    evidence: Evidence,
    rng: np.random.Generator,
    progress: Progress = silent,
    effort: int = 1,
    start: Integers | None = None,
) -> Integers:
    """Labels of low cost, and never of higher cost than `start`."""
    network = network_of(evidence)
    best = _alone(network) if start is None else renumbered(start)[0]
    if not len(evidence.low):
        return best
    cost, unit = evidence.cost(best), _typical_weight(evidence, rng)
    patience = effort * int(np.clip(PATIENT_PAIRS // len(evidence.low), 1, MOST_PATIENCE))
    stalls = 0
    for turn in range(patience + MOST_GAINING_ROUNDS):
        progress("search", 0.3 + 0.5 * turn / (turn + patience))
        one, other = (Cycle(WARM * unit, child) for child in rng.spawn(2))
        if turn == 0:
            plans = [partial(one.by_moves, network), partial(other.by_contraction, network)]
        elif stalls % 2:
            one = Cycle(rng.uniform(WARM, HOTTEST) * unit, one.rng)
            plans = [partial(one.improve, network, best), partial(other.afresh, network)]
        else:
            one = Cycle(COOL * unit, one.rng)
            plans = [partial(cycle.improve, network, best) for cycle in (one, other)]
        fused = best
        for labels in spread(lambda plan: plan(), plans):
            fused = fuse(network, fused, labels)
        new_cost = evidence.cost(fused)
        stalls += turn > 0 and new_cost >= cost * (1 - STALLED)
        if new_cost <= cost:
            best, cost = fused, new_cost
        if stalls == patience or cost == 0:
            break
    # Parts of a cluster that nothing draws together cost no more apart, and mean more.
    return evidence.components(evidence.together(best) & (evidence.positive > evidence.negative))


@dataclass(frozen=True)
class Cycle:
    """The ways to go up the levels and down again. Each gives new labels."""

    temperature: float
    rng: np.random.Generator

    def by_moves(self, network: Network, levels: int = MOST_LEVELS) -> Integers:
        """From nothing, contracting the clusters that local moves find: best for noisy signs."""
        labels = self._anneal(network, _alone(network))
        groups, count = renumbered(labels)
        if count == network.n_nodes or not levels:
            return labels
        coarse = self.by_moves(network.contract(groups, count), levels - 1)
        return self._anneal(network, coarse.take(groups))

    def by_contraction(self, network: Network) -> Integers:
        """From nothing, contracting the strongest links first: best for graded weights."""
        groups, count = self._pieces(network, np.zeros(network.n_nodes, Index))
        if count >= (1 - LEAST_SHRINKAGE) * network.n_nodes:
            return self.by_moves(network)
        coarse = self.by_contraction(network.contract(groups, count))
        return self._anneal(network, coarse.take(groups))

    def afresh(self, network: Network) -> Integers:
        """A new start by either way, improved once so that it can rival an older clustering."""
        start = self.by_moves if self.rng.random() < 0.5 else self.by_contraction
        return self.improve(network, start(network))

    def improve(self, network: Network, labels: Integers, levels: int = MOST_LEVELS) -> Integers:
        """From `labels`, contracting pieces of their clusters until only the clusters are left."""
        labels, n_clusters = renumbered(labels)
        if n_clusters == network.n_nodes or not levels:
            return self._anneal(network, labels)
        groups, count = self._pieces(network, labels)
        if network.n_nodes - count < LEAST_SHRINKAGE * (network.n_nodes - n_clusters):
            groups, count = labels, n_clusters
        coarse = np.empty(count, Index)
        coarse[groups] = labels
        coarse = self.improve(network.contract(groups, count), coarse, levels - 1)
        return self._anneal(network, coarse.take(groups))

    def _pieces(self, network: Network, labels: Integers) -> tuple[Integers, int]:
        order = self.rng.permutation(network.n_nodes).astype(Index)
        return renumbered(cut_up(*network.arrays, labels, order))

    def _anneal(self, network: Network, before: Integers) -> Integers:
        labels = before.copy()
        state = int(self.rng.integers(2**62))
        move_nodes(*network.arrays, labels, self.temperature * COOLING, state)
        undo_losses(*network.arrays, before, labels)
        return labels


def _alone(network: Network) -> Integers:
    return np.arange(network.n_nodes, dtype=Index)


def _typical_weight(evidence: Evidence, rng: np.random.Generator) -> float:
    pairs = rng.integers(len(evidence.low), size=SAMPLED_WEIGHTS)
    weights = np.abs(evidence.positive[pairs] - evidence.negative[pairs])
    return float(np.median(weights[weights > 0])) if weights.any() else 0.0
