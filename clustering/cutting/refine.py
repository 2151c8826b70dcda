"""Moves single nodes across borders for as long as that lowers the normalised cut."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from clustering.affinity.graph import Graph
from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.cutting.division import Division
from clustering.eigensolve.cut import cluster_weights

MOST_SWEEPS = 20
# Weighing a move costs a whole row of a dense matrix, so there only doubtful nodes are weighed.
DOUBTFUL = 0.5
# A smaller gain is rounding, and could send a node back and forth.
LEAST_GAIN = 1e-12


def refined(division: Division, graph: Graph) -> Division:
    """A node that moves gets a confidence of 0, since its place in the embedding disagrees."""
    weights, labels = graph.weights, division.labels.astype(np.int32)
    size = len(labels)
    if sparse.issparse(weights):
        starts, others, values = weights.indptr, weights.indices, weights.data
        movable = np.ones(size, bool)
    else:
        starts, others, values = size * np.arange(size + 1), np.arange(size), weights.ravel()
        movable = division.confidence < DOUBTFUL
    links = starts.astype(np.int64), others.astype(np.int32, copy=False), values
    _move_nodes(
        *links, not sparse.issparse(weights), movable, labels, *cluster_weights(weights, labels)
    )
    confidence = division.confidence * (labels == division.labels)
    return replace(division, labels=labels, confidence=confidence)


@kernel
def _move_nodes(
    starts: Integers,
    others: Integers,
    values: Floats,
    dense: bool,
    movable: Integers,
    labels: Integers,
    inside: Floats,
    volumes: Floats,
) -> None:
    """Raise the sum of inside / volumes. The rows of a `dense` matrix all share `others`."""
    waiting, links = movable.copy(), np.zeros(len(volumes))
    for _ in range(MOST_SWEEPS):
        for node in range(len(labels)):
            if not waiting[node]:
                continue
            waiting[node] = False
            first, last = starts[node], starts[node + 1]
            near, row = others if dense else others[first:last], values[first:last]
            for at in range(len(row)):
                links[labels[near[at]]] += row[at]
            own = best = labels[node]
            degree = links.sum()
            # The last node of a cluster stays in it.
            if links[own] < degree < 0.999999 * volumes[own]:
                without = (inside[own] - 2 * links[own]) / (volumes[own] - degree)
                bar = inside[own] / volumes[own] - without + LEAST_GAIN
                for label in range(len(links)):
                    if links[label] and label != own:
                        joined = (inside[label] + 2 * links[label]) / (volumes[label] + degree)
                        if joined - inside[label] / volumes[label] > bar:
                            best, bar = label, joined - inside[label] / volumes[label]
            if best != own:
                labels[node] = best
                inside[own] -= 2 * links[own]
                inside[best] += 2 * links[best]
                volumes[own] -= degree
                volumes[best] += degree
                for other in near:
                    waiting[other] = movable[other]
            links[:] = 0
