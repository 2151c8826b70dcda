"""Lists some of the absent pairs that repel, for the steps that need pairs by name."""

from dataclasses import replace

import numpy as np

from clustering.arrays import Integers
from clustering.correlation.evidence import Evidence, Index, first_rows
from clustering.correlation.network import adjacency

# Up to this many nodes, every absent pair is listed.
COMPLETED_NODES = 300


def with_absent_pairs(evidence: Evidence) -> Evidence:
    """Evidence with no repulsion, under which no clustering costs more than it did.

    A large network gains at most one pair for each that it has: neighbours of one node, since
    those are the absent pairs that a clustering may be forced to put together.
    """
    if not evidence.repulsion:
        return evidence
    count, sample_weight = evidence.n_nodes, evidence.sample_weight
    ones, others = np.triu_indices(count, 1) if count <= COMPLETED_NODES else _wedges(evidence)
    low = np.concatenate([evidence.low, np.minimum(ones, others).astype(Index)])
    high = np.concatenate([evidence.high, np.maximum(ones, others).astype(Index)])
    kept = first_rows(low, high, count) == np.arange(len(low), dtype=Index)
    low, high, added = low[kept], high[kept], slice(len(evidence.low), None)
    repelled = evidence.repulsion * sample_weight[low[added]] * sample_weight[high[added]]
    return replace(
        evidence,
        low=low,
        high=high,
        positive=np.concatenate([evidence.positive, np.zeros(len(repelled))]),
        negative=np.concatenate([evidence.negative, repelled]),
        repulsion=0.0,
    )


def _wedges(evidence: Evidence) -> tuple[Integers, Integers]:
    """The first half of each node's positive neighbours, paired off with the second half."""
    drawn = evidence.positive > evidence.negative
    starts, neighbours, _ = adjacency(
        evidence.low[drawn], evidence.high[drawn], evidence.positive[drawn], evidence.n_nodes
    )
    degrees = np.diff(starts)
    halves = (degrees // 2).astype(np.intp)
    places = np.arange(halves.sum()) + np.repeat(starts[:-1] - (np.cumsum(halves) - halves), halves)
    return neighbours[places], neighbours[places + np.repeat(halves, halves)]
