"""Moves that keep the number of clusters, priced from a table of counts by code and cluster."""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.consensus.votes import Votes, members_of
from clustering.correlation.evidence import Index
from clustering.labels import largest_first

# The table of counts may have this many cells: 400 MB.
MOST_COUNTS = 50_000_000


def with_count(votes: Votes, labels: Integers, count: int) -> Integers:
    """Exactly `count` clusters: the smallest join others, or the least held rows leave theirs."""
    labels = largest_first(labels).astype(Index)
    present = int(labels.max()) + 1
    if present > count:
        return move_within(votes, labels, labels, count)
    if present == count:
        return labels
    alone = votes.support(np.arange(votes.n_rows, dtype=Index))
    order = np.argsort(votes.support(labels).pull - alone.pull, kind="stable")
    # The most firmly held row of each cluster stays, so that none is emptied.
    anchors = np.empty(present, int)
    anchors[labels[order]] = order
    labels[order[anchors[labels[order]] != order][: count - present]] = np.arange(present, count)
    return labels


def move_within(votes: Votes, labels: Integers, units: Integers, count: int) -> Integers:
    """Move each unit to the best of `count` clusters. A label past those is one not yet placed."""
    homes = np.empty(int(units.max()) + 1, Index)
    homes[units] = labels
    counts = np.zeros((len(votes.code_weights), count))
    _place(*votes.arrays, *members_of(units), homes, counts)
    return homes.take(units)


@kernel
def _shift(
    codes: Integers,
    sample_weight: Floats,
    rows: Integers,
    sign: float,
    counts: Floats,
    cluster: int,
) -> float:
    change = 0.0
    for row in rows:
        change += sign * sample_weight[row]
        for column in range(codes.shape[1]):
            counts[codes[row, column], cluster] += sign * sample_weight[row]
    return change


@kernel
def _place(
    codes: Integers,
    sample_weight: Floats,
    code_weights: Floats,
    spans: Integers,
    rows: Integers,
    homes: Integers,
    counts: Floats,
) -> None:
    count = counts.shape[1]
    sizes, worths = np.zeros(count), np.zeros(count)
    for unit in range(len(homes)):
        home = int(homes[unit])
        if home < count:
            sizes[home] += _shift(
                codes, sample_weight, rows[spans[unit] : spans[unit + 1]], 1.0, counts, home
            )
    for unit in range(len(homes)):
        moving, home = rows[spans[unit] : spans[unit + 1]], int(homes[unit])
        best = 0
        if home < count:
            sizes[home] += _shift(codes, sample_weight, moving, -1.0, counts, home)
            best = home
        if home >= count or sizes[home] > 0:
            for cluster in range(count):
                worths[cluster] = 0
            for row in moving:
                for column in range(codes.shape[1]):
                    code = codes[row, column]
                    weight = sample_weight[row] * code_weights[code]
                    for cluster in range(count):
                        voters = sizes[cluster] - counts[column, cluster]
                        worths[cluster] += weight * (2 * counts[code, cluster] - voters)
            for cluster in range(count):
                if worths[cluster] > worths[best]:
                    best = cluster
        homes[unit] = best
        sizes[best] += _shift(codes, sample_weight, moving, 1.0, counts, best)
