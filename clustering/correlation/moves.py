"""The steps that relabel a network: local moves, subclusters, fusion and random pivot."""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.correlation.signed_graph import Index, Network, SignedGraph, network_of

# Knuth's 64-bit linear congruential generator: random enough for ties, and one instruction.
MULTIPLIER, INCREMENT = 6364136223846793005, 1442695040888963407
# Quantiles of the exponential distribution: the loss that a move may have at temperature 1.
EXPONENTIAL = -np.log((np.arange(1024) + 0.5) / 1024)
# Each label's gain is raised by a random share up to 1e-11, which breaks ties and little else.
TIE_MASK, TIE_SHARE = 2**20 - 1, 1e-17
# A node joins a group only by a link this strong, as a share of the strongest at the group's seed.
# Strong links then contract before weak ones, as in greedy contraction, with no priority queue.
JOINING_SHARE = 0.6


@kernel
def move_nodes(network: Network, labels: Integers, temperatures: Floats, state: int) -> None:
    """Sweep once at each temperature, changing `labels` in place.

    A node goes to its best other cluster, or a new one, if that loses less than a random
    allowance. Each node remembers a floor under that loss, which only a neighbour's move lowers,
    so a sweep skips the settled nodes. At temperature 0 only gains are taken.
    """
    starts, neighbours, weights, sample_weight, repulsion = network
    count = len(labels)
    sizes, floors = np.zeros(count), np.empty(count)
    for node in range(count):
        floors[node] = -np.inf
        sizes[labels[node]] += sample_weight[node]
    unused, n_unused = np.empty(count, Index), 0
    for label in range(count):
        unused[n_unused] = label
        n_unused += sizes[label] == 0
    links, met = np.zeros(count), np.empty(count, Index)
    for temperature in temperatures:
        moved = False
        for node in range(count):
            state = state * MULTIPLIER + INCREMENT
            allowance = temperature * EXPONENTIAL[(state >> 40) & (len(EXPONENTIAL) - 1)]
            if floors[node] >= allowance:
                continue
            own, first, last = labels[node], starts[node], starts[node + 1]
            for at in range(first, last):
                label = labels[neighbours[at]]
                met[Index(at - first)] = label
                links[label] += weights[at]
            push = repulsion * sample_weight[node]
            staying = links[own] - push * (sizes[own] - sample_weight[node])
            links[own] = 0
            best, best_value, best_rank = own, 0.0, 0.0
            salt = (state >> 20) | 1
            for at in range(last - first):
                label = met[Index(at)]
                value = links[label]
                links[label] = 0
                if repulsion:
                    value -= push * sizes[label]
                rank = value * (1 + TIE_SHARE * (((label + 1) * salt) & TIE_MASK))
                better = rank > best_rank
                best = label if better else best
                best_value = value if better else best_value
                best_rank = rank if better else best_rank
            loss = floors[node] = staying - best_value
            if loss >= allowance:
                continue
            if best == own:
                if sizes[own] == sample_weight[node]:
                    floors[node] = 0
                    continue
                n_unused -= 1
                best = unused[n_unused]
            labels[node], floors[node] = best, min(-loss, 0.0)
            sizes[best] += sample_weight[node]
            sizes[own] -= sample_weight[node]
            if sizes[own] == 0:
                unused[n_unused] = own
                n_unused += 1
            moved = True
            for at in range(first, last):
                other = neighbours[at]
                side = (labels[other] == own) - (labels[other] == best)
                floors[other] -= max(2 * side * weights[at], 0 if side else abs(weights[at]))
        if not moved and temperature == 0:
            break


@kernel
def subclusters(network: Network, labels: Integers, order: Integers) -> Integers:
    """Well-connected groups within the clusters: each lone node joins the group that gains most.

    `order` shuffles equal runs of the nodes. This is the refinement of Leiden
    (Traag, Waltman and van Eck 2019).
    """
    starts, neighbours, weights, sample_weight, repulsion = network
    count = len(labels)
    groups, sizes, links = np.empty(count, Index), np.empty(count), np.zeros(count)
    strongest = np.empty(count)
    for node in range(count):
        top = 0.0
        for at in range(starts[node], starts[node + 1]):
            other = neighbours[at]
            value = weights[at]
            if repulsion:
                value -= repulsion * sample_weight[node] * sample_weight[other]
            top = max(top, value * (labels[other] == labels[node]))
        groups[node], sizes[node], strongest[node] = node, sample_weight[node], top
    for run in order:
        for node in range(run * count // len(order), (run + 1) * count // len(order)):
            if sizes[node] != sample_weight[node] or strongest[node] == 0:
                continue
            for at in range(starts[node], starts[node + 1]):
                other = neighbours[at]
                links[groups[other]] += weights[at] * (labels[other] == labels[node])
            best, best_value = node, 0.0
            for at in range(starts[node], starts[node + 1]):
                group = groups[neighbours[at]]
                value = links[group] - repulsion * sample_weight[node] * sizes[group]
                links[group] = 0
                if value > best_value:
                    best, best_value = group, value
            if best_value >= JOINING_SHARE * strongest[best]:
                groups[node] = best
                sizes[node] -= sample_weight[node]
                sizes[best] += sample_weight[node]
    return groups


def fuse(network: Network, first: Integers, second: Integers) -> Integers:
    """The better of two clusterings in each place where they differ.

    It is no worse than `second`; without repulsion, no worse than `first` either.
    """
    count = network.n_nodes
    # Give a cluster of the second the label that it has in the first, if each is most of the other.
    partners, returned = _majorities(second, first), _majorities(first, second)
    present = np.bincount(second, minlength=count) > 0
    matched = present & (returned[partners] == np.arange(count))
    taken = np.zeros(count, bool)
    taken[partners[matched]] = True
    partners[~matched] = np.flatnonzero(~taken)
    labels = partners.take(second)
    undo_losses(network, first, labels)
    return labels


@kernel
def _majorities(groups: Integers, values: Integers) -> Integers:
    """Each group's majority value if it has one (Boyer and Moore 1991), else any of its values."""
    leaders, leads = np.zeros(len(groups), Index), np.zeros(len(groups), Index)
    for node in range(len(groups)):
        group = groups[node]
        if leads[group] == 0:
            leaders[group] = values[node]
        leads[group] += 1 if leaders[group] == values[node] else -1
    return leaders


@kernel
def undo_losses(network: Network, before: Integers, labels: Integers) -> None:
    """Put back each connected patch of relabelled nodes whose moves together raised the cost.

    Patches share no link, so each is judged alone, and a gain in one cannot hide a loss.
    """
    starts, neighbours, weights, sample_weight, repulsion = network
    count = len(labels)
    seen, patch, sizes = np.zeros(count, Index), np.empty(count, Index), np.zeros(count)
    for node in range(count):
        sizes[labels[node]] += sample_weight[node]
    for root in range(count):
        if seen[root] or labels[root] == before[root]:
            continue
        seen[root], patch[0] = 1, root
        done, size, gain = 0, 1, 0.0
        while done < size:
            node = patch[done]
            done += 1
            now, then = labels[node], before[node]
            # `sizes` becomes what it would be with the patch put back.
            sizes[now] -= sample_weight[node]
            gain -= repulsion * sample_weight[node] * (sizes[now] - sizes[then])
            sizes[then] += sample_weight[node]
            for at in range(starts[node], starts[node + 1]):
                other = neighbours[at]
                moved = labels[other] != before[other]
                change = (labels[other] == now) - (before[other] == then)
                # A link within the patch is met from both ends.
                gain += change * weights[at] * (0.5 if moved else 1.0)
                if moved and not seen[other]:
                    seen[other], patch[size] = 1, other
                    size += 1
        for at in range(size):
            node = patch[at]
            if gain < 0:
                labels[node] = before[node]
            else:
                sizes[before[node]] -= sample_weight[node]
                sizes[labels[node]] += sample_weight[node]


def pivot(graph: SignedGraph, rng: np.random.Generator) -> Integers:
    """Random pivot (Ailon, Charikar and Newman 2008).

    Its expected cost is within 3 times the optimum when every pair weighs +1 or -1.
    """
    # A node that stands for several items is drawn as early as the first of them would be.
    order = np.argsort(rng.exponential(1 / graph.sample_weight)).astype(Index)
    return _claim_neighbours(network_of(graph), order)


@kernel
def _claim_neighbours(network: Network, order: Integers) -> Integers:
    starts, neighbours, weights, sample_weight, repulsion = network
    labels, claimed = np.empty(len(order), Index), np.zeros(len(order), Index)
    for node in order:
        if claimed[node]:
            continue
        labels[node], claimed[node] = node, 1
        for at in range(starts[node], starts[node + 1]):
            other = neighbours[at]
            repelled = repulsion * sample_weight[node] * sample_weight[other]
            if not claimed[other] and weights[at] > repelled:
                labels[other], claimed[other] = node, 1
    return labels
