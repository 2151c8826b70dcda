"""Moves single nodes across borders for as long as that lowers the normalised cut."""

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers, Weights
from clustering.compiled import kernel
from clustering.graph.graph import Graph
from clustering.graph.objectives import cluster_weights
from clustering.spectral.networks.division import Division

MOST_SWEEPS = 20
# Weighing a move costs a whole row of a dense matrix, so there only the most doubtful nodes move.
MOST_MOVABLE = 700
# A smaller gain is rounding, and could send a node back and forth.
LEAST_GAIN = 1e-12


def refined(division: Division, graph: Graph) -> Division:
    weights, labels = graph.weights, division.labels.astype(np.int32)
    totals = cluster_weights(weights, labels)
    if sparse.issparse(weights):
        movable, nodes = np.arange(len(labels)), labels.copy()
    else:
        movable = np.argsort(division.confidence, kind="stable")[:MOST_MOVABLE]
        weights, nodes = _pooled(weights, labels, movable)
    links = weights.indptr.astype(np.int64), weights.indices.astype(np.int32, copy=False)
    _move_nodes(*links, weights.data, nodes, *totals)
    labels[movable] = nodes[: len(movable)]
    return division.relabelled(labels)


def _pooled(weights: Floats, labels: Integers, movable: Integers) -> tuple[Weights, Integers]:
    """The movable nodes' rows, with the others as one column for each cluster; and their labels."""
    names, rows = np.arange(labels.max() + 1, dtype=np.int32), weights[movable]
    fixed = (labels[:, None] == names).astype(weights.dtype)
    fixed[movable] = 0
    links = np.hstack([rows.take(movable, axis=1), rows @ fixed], dtype=float)
    starts = np.arange(0, links.size + 1, links.shape[1])
    columns = np.tile(np.arange(links.shape[1]), len(links))
    return sparse.csr_array((links.ravel(), columns, starts)), np.append(labels[movable], names)


@kernel
def _move_nodes(
    starts: Integers,
    others: Integers,
    values: Floats,
    labels: Integers,
    inside: Floats,
    volumes: Floats,
) -> None:
    """Raise the sum of inside / volumes. Only the nodes that have a row move."""
    waiting, links = np.ones(len(labels), np.bool_), np.zeros(len(volumes))
    for _ in range(MOST_SWEEPS):
        for node in range(len(starts) - 1):
            if not waiting[node]:
                continue
            waiting[node] = False
            first, last = starts[node], starts[node + 1]
            near, row = others[first:last], values[first:last]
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
                    waiting[other] = True
            links[:] = 0
