"""Combines two clusterings of one network, taking the better in each place where they differ."""

import numpy as np

from clustering.arrays import Integers
from clustering.compiled import kernel
from clustering.correlation.network import Network
from clustering.correlation.signed_graph import Index


def fuse(network: Network, first: Integers, second: Integers) -> Integers:
    """A clustering no worse than `second`; without repulsion, no worse than `first` either."""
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
