"""Moves that keep the number of clusters, priced from a table of counts by code and cluster."""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.consensus.votes import Votes, count_in, members_of
from clustering.correlation.signed_graph import Groups, Index
from clustering.labels import largest_first

# The table of counts may have this many cells: 400 MB.
MOST_COUNTS = 50_000_000


def with_n_clusters(votes: Votes, labels: Integers, n_clusters: int) -> Integers:
    """Exactly `n_clusters`: the smallest are merged, or the worst-fitting rows split off."""
    labels = largest_first(labels).astype(Index)
    present = int(labels.max()) + 1
    if present > n_clusters:
        return move_within(votes, labels, labels, n_clusters)
    if present == n_clusters:
        return labels
    alone = votes.support(np.arange(votes.n_rows, dtype=Index))
    order = np.argsort(votes.support(labels).gain - alone.gain, kind="stable")
    # The best-fitting row of each cluster stays, so that none is emptied.
    anchors = np.empty(present, int)
    anchors[labels[order]] = order
    leaving = order[anchors[labels[order]] != order][: n_clusters - present]
    labels[leaving] = np.arange(present, n_clusters)
    return labels


def move_within(votes: Votes, labels: Integers, units: Integers, n_clusters: int) -> Integers:
    """Move each unit to its best cluster. A label from `n_clusters` up marks an unplaced unit."""
    unit_labels = np.empty(int(units.max()) + 1, Index)
    unit_labels[units] = labels
    counts = np.zeros((len(votes.code_weights), n_clusters))
    _place(votes, members_of(units), unit_labels, counts)
    return unit_labels.take(units)


@kernel
def _place(votes: Votes, units: Groups, unit_labels: Integers, counts: Floats) -> None:
    codes, sample_weight, _, code_weights, _ = votes
    (spans, rows), n_clusters = units, counts.shape[1]
    sizes, gains = np.zeros(n_clusters), np.zeros(n_clusters)
    for unit in range(len(unit_labels)):
        own = int(unit_labels[unit])
        if own < n_clusters:
            members = rows[spans[unit] : spans[unit + 1]]
            sizes[own] += count_in(votes, members, 1.0, counts[:, own])
    for unit in range(len(unit_labels)):
        moving, own = rows[spans[unit] : spans[unit + 1]], int(unit_labels[unit])
        best = 0
        if own < n_clusters:
            sizes[own] += count_in(votes, moving, -1.0, counts[:, own])
            best = own
        if own >= n_clusters or sizes[own] > 0:
            for cluster in range(n_clusters):
                gains[cluster] = 0
            for row in moving:
                for column in range(codes.shape[1]):
                    code = codes[row, column]
                    weight = sample_weight[row] * code_weights[code]
                    for cluster in range(n_clusters):
                        voters = sizes[cluster] - counts[column, cluster]
                        gains[cluster] += weight * (2 * counts[code, cluster] - voters)
            for cluster in range(n_clusters):
                if gains[cluster] > gains[best]:
                    best = cluster
        unit_labels[unit] = best
        sizes[best] += count_in(votes, moving, 1.0, counts[:, best])
