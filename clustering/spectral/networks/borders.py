"""Moves the borders of a spectral cut to where the normalised cut is lower."""

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers, Weights
from clustering.compiled import kernel
from clustering.graph.graph import Graph, cluster_weights, normalised_cut
from clustering.graph.laplacian import LOOSE_TOLERANCE, smallest_eigenpairs
from clustering.graph.partition import Partition
from clustering.linalg.assignment import Assignment, kmeans
from clustering.linalg.euclidean import by_rows

MICRO_PER_CLUSTER, NODES_PER_MICRO = 12, 8
# With more clusters, the embedding has enough dimensions to show a contact by itself.
MOST_THIN_CLUSTERS = 6
# The two sides of a contact differ only in later eigenvectors.
EXTRA_VECTORS = 5
SAMPLED_NODES = 3000
# Up to MOST_TRIES sets of micro-clusters are tried, passing over at most TRIED_NODES nodes.
MOST_TRIES, TRIED_NODES = 3, 60_000
# A graph is long if its eigenvalues are below this even after the last cluster's.
LONG_EIGENVALUE = 0.03
# Chance alone lowers the cut of an even mesh by less than this factor.
NARROWER = 1.5
MOST_SWEEPS = 20
# Weighing a move costs a whole row of a dense matrix, so there only the most doubtful nodes move.
MOST_MOVABLE = 700
# A smaller gain is rounding, and could send a node back and forth.
LEAST_GAIN = 1e-12


def at_bottlenecks(partition: Partition, rng: np.random.Generator) -> Integers | None:
    """As many clusters as the partition has, if some have a far lower normalised cut.

    Where thin shapes touch, an eigenvector runs smoothly through the contact, and k-means cuts it
    half way along. Many micro-clusters, merged by their links, part at the contact itself.
    """
    spectrum, graph, labels = partition.spectrum, partition.spectrum.graph, partition.labels
    size, n_clusters = len(labels), int(labels.max()) + 1
    many = min(MICRO_PER_CLUSTER * n_clusters, size // NODES_PER_MICRO)
    is_long = (spectrum.eigenvalues[n_clusters:] < LONG_EIGENVALUE).any()
    is_few = 1 < n_clusters <= min(MOST_THIN_CLUSTERS, many)
    if not (sparse.issparse(graph.weights) and is_long and is_few):
        return None
    if len(spectrum.eigenvalues) < (n_pairs := n_clusters + EXTRA_VECTORS):
        spectrum = smallest_eigenpairs(graph, n_pairs, "symmetric", rng, LOOSE_TOLERANCE)
    points = spectrum.vectors[:, 1:n_pairs] * np.sqrt(spectrum.degrees.sum())
    bar, best = normalised_cut(graph, labels) / NARROWER, None
    for _ in range(np.clip(TRIED_NODES // size, 1, MOST_TRIES)):
        micro = _micro_clusters(points, many, rng)
        members = sparse.csr_array((np.ones(size), micro, np.arange(size + 1)))
        links = (members.T @ (graph.weights @ members)).toarray()
        groups = _merged(links, n_clusters)
        cut = normalised_cut(Graph(links, np.ones(len(links))), groups)
        if cut < bar and len(links) >= n_clusters:
            bar, best = cut, groups[micro]
    return best


def _micro_clusters(points: Floats, n_clusters: int, rng: np.random.Generator) -> Integers:
    sample = points[rng.permutation(len(points))[:SAMPLED_NODES]]
    centres = kmeans(sample, np.ones(len(sample)), n_clusters, rng, starts=1)
    nearest = Assignment(centres, np.arange(n_clusters)).label(points)[0]
    return (np.cumsum(np.bincount(nearest) > 0) - 1)[nearest]


def _merged(links: Floats, n_clusters: int) -> Integers:
    """Join the two groups that give each other most of their weight, until few enough are left."""
    groups = np.arange(len(links))
    while len(links) > n_clusters:
        shares = links / np.maximum(links.sum(axis=1), 1e-300)
        pulls = shares + shares.T - 3 * np.eye(len(links))
        first, second = sorted(np.unravel_index(pulls.argmax(), pulls.shape))
        joining = np.delete(np.eye(len(links)), second, axis=1)
        joining[second, first] = 1
        links, groups = joining.T @ links @ joining, joining.argmax(axis=1)[groups]
    return groups


def moved_nodes(graph: Graph, labels: Integers, confidence: Floats) -> Integers:
    """The labels once single nodes have crossed borders for as long as that lowers the cut."""
    weights, labels = graph.weights, labels.astype(np.int32)
    totals = cluster_weights(weights, labels)
    nodes: Integers
    if sparse.issparse(weights):
        movable, nodes = np.arange(len(labels)), labels.copy()
    else:
        movable = np.argsort(confidence, kind="stable")[:MOST_MOVABLE]
        weights, nodes = _pooled(weights, labels, movable)
    links = weights.indptr.astype(np.int64), weights.indices.astype(np.int32, copy=False)
    _move_nodes(*links, weights.data, nodes, *totals)
    labels[movable] = nodes[: len(movable)]
    return labels


def _pooled(weights: Floats, labels: Integers, movable: Integers) -> tuple[Weights, Integers]:
    """The movable nodes' rows, with the others as one column for each cluster; and their labels."""
    names, rows = np.arange(labels.max() + 1, dtype=np.int32), weights[movable]
    fixed = (labels[:, None] == names).astype(weights.dtype)
    fixed[movable] = 0
    links = np.hstack([rows.take(movable, axis=1), rows @ fixed], dtype=float)
    columns = np.broadcast_to(np.arange(links.shape[1]), links.shape)
    return by_rows(columns, links, links.shape[1]), np.append(labels[movable], names)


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
            own = best = labels[node]
            degree = 0.0
            for at in range(len(row)):
                links[labels[near[at]]] += row[at]
                degree += row[at]
            # The last node of a cluster stays in it.
            if links[own] < degree < 0.999999 * volumes[own]:
                without = (inside[own] - 2 * links[own]) / (volumes[own] - degree)
                bar = inside[own] / volumes[own] - without + LEAST_GAIN
                for other in near:
                    label = labels[other]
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
                links[labels[other]] = 0
                waiting[other] |= best != own
