"""The default solver: in each round, two multilevel cycles find clusterings, which are then fused.

A cycle contracts the network step by step, and moves nodes on the way back. A move at a coarse
level splits, merges or shifts a whole group. Time is linear in the links.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import call

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.correlation.moves import fuse, move_nodes, subclusters, undo_losses
from clustering.correlation.signed_graph import (
    Index,
    Network,
    SignedGraph,
    network_of,
    overlay,
    renumbered,
)
from clustering.parallel import parallel_map
from clustering.reporting import Progress, silent

# The temperatures that the two cycles cool from, in median link weights.
TEMPERATURES = (0.75, 0.45)
# Cooling takes a sweep for each pair per node and three more, up to a limit. Bare signs leave wide
# plateaus, which take longer to walk than graded weights.
MOST_SWEEPS_FOR_SIGNS, MOST_SWEEPS_FOR_GRADES = 11, 6
# Cooling ends at this share of its start, and sweeps then run at zero until nothing moves.
COOLED, MOST_COLD_SWEEPS = 0.3, 20
# Weights are bare signs when this share of a sample of them is one size.
ONE_SIZE, SAMPLED_WEIGHTS = 0.8, 1000
# A round has stalled if it saves less than this share of the cost, times its number.
STALLED_ROUND = 0.002
# The search ends at its first stall, but a small network first gets enough rounds to visit this
# many pairs, up to this many rounds, since they take next to no time.
PATIENT_PAIRS, MOST_PATIENCE = 120_000, 8
# A cycle has at most this many levels, and moves nodes at this share of them.
MOST_CONTRACTIONS, SEARCHED_LEVELS = 40, 0.5
# A step of contraction is not worth a level unless it makes this share of the merges open to it.
LEAST_CONTRACTION = 0.1
# Nodes are shuffled in this many runs, since scattered nodes are slow to read from memory.
SHUFFLED_RUNS = 1024
# The share of their weight that negative links keep while clusters are merged on trial.
LENIENCE = 0.7


def search(
    graph: SignedGraph,
    rng: np.random.Generator,
    progress: Progress = silent,
    effort: int = 1,
    start: Integers | None = None,
) -> Integers:
    """Labels of low cost, and never of higher cost than `start`."""
    network, n_pairs = network_of(graph), len(graph.low)
    if not n_pairs:
        return network.singletons()
    best = network.singletons() if start is None else renumbered(start)[0]
    cost = graph.cost(best)

    def attempt(*plans: Callable[[], Integers]) -> list[Integers]:
        """Run the plans side by side, and take what they do better into `best`."""
        nonlocal best, cost
        found = parallel_map(call, plans)
        fused = reduce(partial(fuse, network), found, best)
        if (fused_cost := graph.cost(fused)) <= cost:
            best, cost = fused, fused_cost
        return found

    typical, bare_signs = _typical_weight(graph, rng)
    pairs_per_node = n_pairs // network.n_nodes
    one, other = map(Cycle, typical * _schedules(pairs_per_node, bare_signs), rng.spawn(2))
    least_rounds = effort * int(np.clip(PATIENT_PAIRS // n_pairs, 1, MOST_PATIENCE))
    # A sparse network has the most levels for its pairs, and its first rounds gain the most.
    most_rounds = least_rounds + pairs_per_node
    # Bare signs have no strong links to contract first.
    second_start = other.by_moves if bare_signs else other.by_contraction
    latest = attempt(partial(one.by_moves, network), partial(second_start, network))
    # Measured from the starts' mean cost, the first round does not stall if they differ much.
    before = sum(map(graph.cost, latest)) / 2
    for turn in range(1, most_rounds + 1):
        progress("search", 0.3 + 0.5 * turn / max(turn + 1, least_rounds))
        attempt(partial(one.cross, network, best, latest), partial(other.overmerge, network, best))
        stalled = cost >= before * (1 - STALLED_ROUND * turn)
        if cost == 0 or turn >= (least_rounds if stalled else most_rounds):
            break
        before = cost
        # After a stall, a new start may find what no change to the best can reach.
        second = partial(other.refine, network, best)
        if stalled and turn % 2 == 0:
            second = partial(other.by_contraction, network)
        latest = attempt(partial(one.refine, network, best), second)
    # Splitting a cluster into the parts that attracting pairs connect never raises the cost.
    return graph.components(graph.together(best) & (graph.positive > graph.negative))


def _typical_weight(graph: SignedGraph, rng: np.random.Generator) -> tuple[float, bool]:
    """The median size of a net weight, and whether most have just that size."""
    pairs = rng.integers(len(graph.low), size=SAMPLED_WEIGHTS)
    weights = np.abs(graph.positive[pairs] - graph.negative[pairs])
    typical = float(np.median(weights[weights > 0])) if weights.any() else 0.0
    return typical, bool(np.mean(weights == typical) >= ONE_SIZE)


def _schedules(pairs_per_node: int, bare_signs: bool) -> Floats:
    """For each cycle, the temperature of each sweep."""
    most = MOST_SWEEPS_FOR_SIGNS if bare_signs else MOST_SWEEPS_FOR_GRADES
    cooling = np.linspace(1, COOLED, min(pairs_per_node + 3, most))
    return np.outer(TEMPERATURES, np.append(cooling, np.zeros(MOST_COLD_SWEEPS)))


@dataclass(frozen=True)
class Cycle:
    """The ways to go up the levels and down again. Each gives new labels."""

    temperatures: Floats
    rng: np.random.Generator

    def by_moves(self, network: Network, level: int = 0) -> Integers:
        """From nothing, contracting the clusters that local moves find: best for noisy signs."""
        labels = self._anneal(network, network.singletons())
        groups, count = renumbered(labels)
        if count == network.n_nodes or level == MOST_CONTRACTIONS:
            return labels
        coarse = self.by_moves(network.contract(groups, count), level + 1)
        return self._anneal(network, coarse.take(groups))

    def by_contraction(self, network: Network, level: int = 0) -> Integers:
        """From nothing, contracting the strongest links first: best for graded weights."""
        groups, count = self._subclusters(network, np.zeros(network.n_nodes, Index))
        if count >= (1 - LEAST_CONTRACTION) * network.n_nodes:
            return self.by_moves(network)
        coarse = self.by_contraction(network.contract(groups, count), level + 1)
        return self._uncoarsen(network, coarse.take(groups), level)

    def refine(self, network: Network, labels: Integers, level: int = 0) -> Integers:
        """From `labels`, contracting subclusters until only the clusters are left."""
        labels, n_clusters = renumbered(labels)
        if n_clusters == network.n_nodes or level == MOST_CONTRACTIONS:
            return self._anneal(network, labels)
        groups, count = self._subclusters(network, labels)
        if network.n_nodes - count < LEAST_CONTRACTION * (network.n_nodes - n_clusters):
            groups, count = labels, n_clusters
        return self._coarsen(network, labels, groups, count, level)

    def cross(self, network: Network, labels: Integers, latest: list[Integers]) -> Integers:
        """From `labels`, contracting the groups that they and the `latest` all keep together."""
        groups = reduce(overlay, latest, labels)
        return self._coarsen(network, renumbered(labels)[0], groups, int(groups.max()) + 1, 0)

    def overmerge(self, network: Network, labels: Integers) -> Integers:
        """From `labels`, after merging the clusters that only mildly repel.

        Two halves of one true cluster come to repel, since local moves have already taken from each
        the nodes that the other attracts. Only a trial merge can undo that.
        """
        groups, count = renumbered(labels)
        lenient = network._replace(weights=np.maximum(network.weights, LENIENCE * network.weights))
        merged = self._anneal(lenient.contract(groups, count), np.arange(count, dtype=Index))
        return self._anneal(network, merged.take(groups))

    def _coarsen(
        self, network: Network, labels: Integers, groups: Integers, count: int, level: int
    ) -> Integers:
        coarse: Integers = np.empty(count, Index)
        coarse[groups] = labels
        coarse = self.refine(network.contract(groups, count), coarse, level + 1)
        return self._uncoarsen(network, coarse.take(groups), level)

    def _uncoarsen(self, network: Network, labels: Integers, level: int) -> Integers:
        """Neighbouring levels offer much the same moves, so some are passed over."""
        if level and self.rng.random() > SEARCHED_LEVELS:
            return labels
        return self._anneal(network, labels)

    def _subclusters(self, network: Network, labels: Integers) -> tuple[Integers, int]:
        order = self.rng.permutation(min(network.n_nodes, SHUFFLED_RUNS))
        return renumbered(subclusters(network, labels, order))

    def _anneal(self, network: Network, before: Integers) -> Integers:
        labels = before.copy()
        state = int(self.rng.integers(2**62))
        move_nodes(network, labels, self.temperatures, state)
        undo_losses(network, before, labels)
        return labels
