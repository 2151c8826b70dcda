"""Lower bounds on the cost.

Any input gets one from packed conflict cycles (Lange, Karrenbauer and Andres 2018). Integer
programming proves the optimum of a small one (Grötschel and Wakabayashi 1989).
"""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import optimize, sparse

from clustering.arrays import Floats, Integers, group_sums
from clustering.compiled import kernel
from clustering.correlation.signed_graph import (
    Index,
    SignedGraph,
    adjacency,
    first_rows,
    group_by,
    positions,
    renumbered,
)

# Up to this many nodes, every absent pair is listed.
COMPLETED_NODES = 300
# How many links the search for one cycle may look at, in each pass. Short cycles go first, since
# they spend the least weight.
REACHES = (64, 512, 16_384)
# The links that all searches may look at: enough to finish on a small network, and on a large one
# a small part of the time that the clustering took.
LEAST_STEPS, STEPS_PER_PAIR = 2_000_000, 10
# The programme has up to three rows for each triple of nodes; past this it seldom ends in seconds.
EXACT_NODES = 50
# HiGHS stops within 1e-6 of its bound, so the known cost is scaled to this.
SCALED_COST = 1e5

# Adjacency lists of the positive pairs, and the ends of the negative, with their unspent weights.
Capacities = tuple[Integers, Integers, Integers, Integers, Floats]
Demands = tuple[Integers, Integers, Floats]


def with_absent_pairs(graph: SignedGraph) -> SignedGraph:
    """The graph with absent pairs listed in place of its repulsion. No clustering costs more.

    A large network gains at most one pair for each that it has: neighbours of one node, since
    those are the absent pairs that a clustering may be forced to put together.
    """
    if not graph.repulsion:
        return graph
    count, sample_weight = graph.n_nodes, graph.sample_weight
    ones, others = np.triu_indices(count, 1) if count <= COMPLETED_NODES else _wedges(graph)
    low = np.concatenate([graph.low, np.minimum(ones, others).astype(Index)])
    high = np.concatenate([graph.high, np.maximum(ones, others).astype(Index)])
    kept = first_rows(low, high, count) == np.arange(len(low), dtype=Index)
    low, high, added = low[kept], high[kept], slice(len(graph.low), None)
    repelled = graph.repulsion * sample_weight[low[added]] * sample_weight[high[added]]
    return replace(
        graph,
        low=low,
        high=high,
        positive=np.concatenate([graph.positive, np.zeros(len(repelled))]),
        negative=np.concatenate([graph.negative, repelled]),
        repulsion=0.0,
    )


def _wedges(graph: SignedGraph) -> tuple[Integers, Integers]:
    """The first half of each node's positive neighbours, paired off with the second half."""
    attracting = graph.positive > graph.negative
    starts, neighbours, _ = adjacency(
        graph.low[attracting], graph.high[attracting], graph.positive[attracting], graph.n_nodes
    )
    degrees = np.diff(starts)
    halves = (degrees // 2).astype(np.intp)
    places = np.arange(halves.sum()) + np.repeat(starts[:-1] - (np.cumsum(halves) - halves), halves)
    return neighbours[places], neighbours[places + np.repeat(halves, halves)]


def lower_bound(graph: SignedGraph, labels: Integers) -> float:
    """No clustering costs less. Good `labels` make the bound tighter; any leave it valid.

    Every clustering contradicts some pair on a cycle with exactly one negative pair. So each such
    cycle adds its lightest weight to the bound, provided that no weight is spent twice.
    """
    # Most searches stay inside one cluster, so its nodes and pairs are put together in memory.
    labels, n_clusters = renumbered(labels)
    nodes = group_by(labels, n_clusters)[1]
    labels, places = labels.take(nodes), positions(nodes)
    low, high = places.take(graph.low), places.take(graph.high)
    order = group_by(low, len(nodes))[1]
    low, high, net = low.take(order), high.take(order), graph.net.take(order)
    attracting, repelling = np.flatnonzero(net > 0), np.flatnonzero(net < 0)
    starts, neighbours, links = adjacency(
        low[attracting], high[attracting], np.arange(len(attracting), dtype=Index), len(labels)
    )
    capacities = starts, starts[1:].copy(), neighbours, links, net[attracting]
    low, high = low[repelling], high[repelling]
    demands = low, high, -net[repelling]
    # A negative pair that the labels had to keep together surely lies on a cycle.
    kept = labels.take(low) == labels.take(high)
    turns = [np.flatnonzero(kept), np.flatnonzero(~kept)]
    bound = float(np.minimum(graph.positive, graph.negative).sum())
    steps = LEAST_STEPS + STEPS_PER_PAIR * len(net)
    for reach in REACHES:
        for pairs in turns:
            packed, steps = _pack(capacities, demands, pairs, reach, steps)
            bound += packed
    return bound


@kernel
def _pack(
    attracting: Capacities, repelling: Demands, pairs: Integers, reach: int, steps: int
) -> tuple[float, int]:
    """Close cycles through the negative `pairs`, searching breadth first from both their ends.

    Spends `capacity` and `demand`, and gives the weight packed and the steps that are left.
    """
    (starts, ends, neighbours, links, capacity), (low, high, demand) = attracting, repelling
    count = len(ends)
    marks, queue = np.zeros(count), np.empty(count, Index)
    parents, parent_links = np.empty(count, Index), np.empty(count, Index)
    packed, mark = 0.0, 0.0
    for pair in pairs:
        while demand[pair] > 0 and steps > 0:
            # Nodes reached from one end are marked `mark`, and from the other `-mark`.
            mark += 1
            one, other = low[pair], high[pair]
            queue[0], queue[1] = one, other
            marks[one], marks[other], parents[one], parents[other] = mark, -mark, one, other
            done, size, looked, bridge = 0, 2, 0, -1
            while done < size and looked < reach and bridge < 0:
                one = queue[done]
                done += 1
                at = int(starts[one])
                while at < ends[one] and looked < reach:
                    looked += 1
                    other, link = neighbours[at], links[at]
                    if capacity[link] == 0:
                        ends[one] -= 1
                        neighbours[at], links[at] = neighbours[ends[one]], links[ends[one]]
                        continue
                    if marks[other] == -marks[one]:
                        bridge = int(link)
                        break
                    if marks[other] != marks[one]:
                        marks[other], parents[other], parent_links[other] = marks[one], one, link
                        queue[size] = other
                        size += 1
                    at += 1
            steps -= looked
            if bridge < 0:
                break
            flow = min(demand[pair], capacity[bridge])
            for node in (one, other):
                while parents[node] != node:
                    flow = min(flow, capacity[parent_links[node]])
                    node = parents[node]
            for node in (one, other):
                while parents[node] != node:
                    capacity[parent_links[node]] -= flow
                    node = parents[node]
            capacity[bridge] -= flow
            demand[pair] -= flow
            packed += flow
    return packed, steps


def solve_exactly(graph: SignedGraph, labels: Integers, seconds: float) -> tuple[Integers, float]:
    """The optimal labels and their cost; or, if time runs out, `labels` and a lower bound.

    `graph` has no repulsion, and `labels` contradict some of it. A clustering found before
    time ran out is not used, so that the labels do not depend on how far the solver got.
    """
    count, net = graph.n_nodes, graph.net
    unavoidable = float(np.minimum(graph.positive, graph.negative).sum())
    known = float(np.abs(net) @ (graph.together(labels) != (net > 0)))
    # No better clustering contradicts a pair that is heavier than the known cost.
    scaled = np.clip(net, -2 * known, 2 * known) / known * SCALED_COST
    variables = np.zeros((count, count), int)
    variables[np.triu_indices(count, 1)] = np.arange(count * (count - 1) // 2)
    listed = variables[graph.low, graph.high]
    gains = group_sums(listed, scaled, variables.max() + 1)
    # A variable is 1 for a pair that is together. The last is always 1, and carries the constant.
    solved = optimize.milp(
        np.append(-gains, gains[gains > 0].sum()),
        integrality=1,
        bounds=optimize.Bounds(np.append(np.zeros(len(gains)), 1), 1),
        constraints=_transitivity(variables, gains),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    bound = solved.get("mip_dual_bound") or 0.0
    if solved.success and solved.fun < SCALED_COST * (1 - 1e-9):
        labels = graph.components((solved.x[listed] > 0.5) & (net > 0))
    return labels, unavoidable + max(bound, 0.0) / SCALED_COST * known


def _transitivity(variables: Integers, gains: Floats) -> optimize.LinearConstraint:
    """If two sides of a triangle are together, so is the third.

    Rows in which neither of the two sides is positive can be left out, if the clusters are then
    read as the components of the positive pairs (Miyauchi, Sonobe and Sukegawa 2018).
    """
    a, b, c = np.array(list(combinations(range(len(variables)), 3))).T
    sides = np.column_stack([variables[a, b], variables[b, c], variables[a, c]])
    rows = np.concatenate([np.roll(sides, turn, axis=1) for turn in range(3)])
    rows = rows[(gains[rows[:, :2]] > 0).any(axis=1)]
    matrix = sparse.csr_array(
        (np.tile([1.0, 1.0, -1.0], len(rows)), rows.ravel(), np.arange(0, rows.size + 1, 3)),
        shape=(len(rows), len(gains) + 1),
    )
    return optimize.LinearConstraint(matrix, ub=1)
