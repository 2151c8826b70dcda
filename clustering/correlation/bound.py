"""A lower bound on the cost, from packed conflict cycles (Lange, Karrenbauer and Andres 2018).

Every clustering contradicts some pair on a cycle with exactly one negative pair. So each such
cycle adds its lightest weight to the bound, provided that no weight is spent twice.
"""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.correlation.evidence import Evidence, Index, group_by
from clustering.correlation.network import adjacency, renumbered

# How many links the search for one cycle may look at, in each pass. Short cycles go first, since
# they spend the least weight.
REACHES = (64, 512, 16_384)
# The links that all searches may look at: enough to finish on a small network, and on a large one
# a small part of the time that the clustering took.
LEAST_STEPS, STEPS_PER_PAIR = 2_000_000, 10


def lower_bound(evidence: Evidence, labels: Integers) -> float:
    """No clustering costs less. Good `labels` make the bound tighter; any leave it valid."""
    low, high, net, labels = _by_cluster(evidence, labels)
    drawn, opposed = np.flatnonzero(net > 0), np.flatnonzero(net < 0)
    starts, neighbours, links = adjacency(
        low[drawn], high[drawn], np.arange(len(drawn), dtype=Index), len(labels)
    )
    spare, owed = net[drawn], -net[opposed]
    low, high = low[opposed], high[opposed]
    lists = starts, starts[1:].copy(), neighbours, links, spare
    # A negative pair that the labels had to keep together surely lies on a cycle.
    kept = labels.take(low) == labels.take(high)
    turns = [np.flatnonzero(kept), np.flatnonzero(~kept)]
    bound = float(np.minimum(evidence.positive, evidence.negative).sum())
    steps = LEAST_STEPS + STEPS_PER_PAIR * len(net)
    for reach in REACHES:
        for pairs in turns:
            packed, steps = _pack(*lists, low, high, owed, pairs, reach, steps)
            bound += packed
    return bound


def _by_cluster(
    evidence: Evidence, labels: Integers
) -> tuple[Integers, Integers, Floats, Integers]:
    """The pairs, their net weights and the labels, renumbered so that a cluster's nodes and pairs
    lie together in memory. Most searches stay inside one."""
    labels, count = renumbered(labels)
    nodes = group_by(labels, count)[1]
    places = np.empty_like(nodes)
    places[nodes] = np.arange(len(nodes))
    low, high = places.take(evidence.low), places.take(evidence.high)
    order = group_by(low, len(nodes))[1]
    net = evidence.positive - evidence.negative
    return low.take(order), high.take(order), net.take(order), labels.take(nodes)


@kernel
def _pack(
    starts: Integers,
    ends: Integers,
    neighbours: Integers,
    links: Integers,
    spare: Floats,
    low: Integers,
    high: Integers,
    owed: Floats,
    pairs: Integers,
    reach: int,
    steps: int,
) -> tuple[float, int]:
    """Close cycles through the negative `pairs`, searching breadth first from both their ends.

    Spends `spare` and `owed`, and gives the weight packed and the steps that are left.
    """
    count = len(ends)
    marks, queue = np.zeros(count), np.empty(count, Index)
    parents, parent_links = np.empty(count, Index), np.empty(count, Index)
    packed, mark = 0.0, 0.0
    for pair in pairs:
        while owed[pair] > 0 and steps > 0:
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
                    if spare[link] == 0:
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
            flow = min(owed[pair], spare[bridge])
            for node in (one, other):
                while parents[node] != node:
                    flow = min(flow, spare[parent_links[node]])
                    node = parents[node]
            for node in (one, other):
                while parents[node] != node:
                    spare[parent_links[node]] -= flow
                    node = parents[node]
            spare[bridge] -= flow
            owed[pair] -= flow
            packed += flow
    return packed, steps
