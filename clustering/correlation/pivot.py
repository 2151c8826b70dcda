"""Random pivot (Ailon, Charikar and Newman 2008).

Its expected cost is within 3 times the optimum when every pair weighs +1 or -1.
"""

import numpy as np

from clustering.arrays import Integers
from clustering.compiled import kernel
from clustering.correlation.network import Network, network_of
from clustering.correlation.signed_graph import Index, SignedGraph


def pivot(graph: SignedGraph, rng: np.random.Generator) -> Integers:
    # A node's turn comes when that of the first of its items would.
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
