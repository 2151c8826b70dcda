"""Sweeps of moves, each in time linear in the number of votes.

What moves is a unit: a row, a whole cluster, or a part of one. With the number of clusters fixed,
moves are priced from a table of counts by code and cluster. With it free, each unit proposes the
one cluster that its votes most point to. Clusters are then visited one at a time, so that only one
cluster's counts are ever held, however many clusters and labels there are.
"""

from functools import partial
from operator import call

import numpy as np
from numba.extending import register_jitable

from clustering.arrays import Floats, Integers, group_sums
from clustering.compiled import kernel
from clustering.consensus.votes import Votes, count_in, members_of
from clustering.correlation.signed_graph import Groups, Index, group_by, renumbered
from clustering.labels import largest_first
from clustering.parallel import blocks, parallel_map

# A smaller gain than this share of the whole gain is rounding.
GAIN_ROUNDING = 1e-12
CHOOSING_UNITS = 65_536
# The table of counts may have this many cells: 400 MB.
MOST_COUNTS = 50_000_000


def move_freely(
    votes: Votes, labels: Integers, units: Integers, rng: np.random.Generator
) -> Integers:
    """New labels. They may cost more, since a unit does not see who has just left its cluster."""
    n_clusters = int(labels.max()) + 1
    # Random factors let a cluster that has nearly the most of a code be proposed too.
    factors = rng.uniform(0.5, 1, n_clusters)
    supports = partial(votes.support, labels, factors), partial(votes.support, units)
    among, within = parallel_map(call, supports)
    inner = group_sums(units, within.gain)
    held = group_sums(units, among.gain) - inner
    unit_labels = np.empty(len(inner), Index)
    unit_labels[units] = labels
    spans, rows = members_of(units)

    def choose(some: slice) -> Integers:
        own = spans[some.start :], rows
        return _choose(votes, own, unit_labels[some], among.leaders, n_clusters)

    unit_blocks = blocks(len(unit_labels), max(CHOOSING_UNITS, n_clusters))
    choices = np.concatenate(parallel_map(choose, unit_blocks))
    members, proposers = group_by(unit_labels, n_clusters), group_by(choices, n_clusters + 1)
    _admit(votes, (spans, rows), members, proposers, inner, held, unit_labels)
    return renumbered(unit_labels.take(units))[0]


@kernel
def _choose(
    votes: Votes, units: Groups, unit_labels: Integers, leaders: Integers, n_clusters: int
) -> Integers:
    """For each unit, the other cluster that leads in most of its codes, or else `n_clusters`."""
    codes, sample_weight, _, code_weights, _ = votes
    spans, rows = units
    choices, scores = np.empty(len(unit_labels), Index), np.zeros(n_clusters)
    for unit in range(len(unit_labels)):
        choices[unit], best = n_clusters, 0.0
        scores[unit_labels[unit]] = -np.inf
        for at in range(spans[unit], spans[unit + 1]):
            for column in range(codes.shape[1]):
                code = codes[rows[at], column]
                scores[leaders[code]] += sample_weight[rows[at]] * code_weights[code]
        for at in range(spans[unit], spans[unit + 1]):
            for column in range(codes.shape[1]):
                leader = leaders[codes[rows[at], column]]
                if scores[leader] > best:
                    choices[unit], best = leader, scores[leader]
                scores[leader] = 0
        scores[unit_labels[unit]] = 0
    return choices


@register_jitable(forceinline=True)
def _gain(votes: Votes, rows: Integers, counts: Floats, size: float) -> float:
    """What `rows` gain by their pairs with the `size` items that are in `counts`."""
    codes, sample_weight, _, code_weights, _ = votes
    gain = 0.0
    for row in rows:
        each = 0.0
        for column in range(codes.shape[1]):
            code = codes[row, column]
            each += code_weights[code] * (2 * counts[code] + counts[column] - size)
        gain += sample_weight[row] * each
    return gain


@kernel
def _admit(
    votes: Votes,
    units: Groups,
    by_label: Groups,
    by_choice: Groups,
    inner: Floats,
    held: Floats,
    unit_labels: Integers,
) -> None:
    """Each cluster takes the proposed units that gain by it, and drops the members that lose.

    `inner` is the gain of the pairs within a unit, and `held` of its other pairs in the cluster.
    """
    (spans, rows), (member_spans, members), (proposer_spans, proposers) = units, by_label, by_choice
    n_clusters, counts = len(member_spans) - 1, np.zeros(len(votes.code_weights))
    for cluster in range(n_clusters):
        own = members[member_spans[cluster] : member_spans[cluster + 1]]
        proposed = proposers[proposer_spans[cluster] : proposer_spans[cluster + 1]]
        size, changed = 0.0, False
        for unit in own:
            if unit_labels[unit] == cluster:
                size += count_in(votes, rows[spans[unit] : spans[unit + 1]], 1.0, counts)
            changed |= unit_labels[unit] != cluster or held[unit] < 0
        for unit in proposed:
            moving = rows[spans[unit] : spans[unit + 1]]
            gain = _gain(votes, moving, counts, size)
            if gain * (1 - GAIN_ROUNDING) > max(held[unit], 0.0):
                unit_labels[unit], changed = cluster, True
                size += count_in(votes, moving, 1.0, counts)
        for unit in own:
            if changed and unit_labels[unit] == cluster:
                moving = rows[spans[unit] : spans[unit + 1]]
                held[unit] = _gain(votes, moving, counts, size) - inner[unit]
                if held[unit] < -GAIN_ROUNDING * inner[unit]:
                    unit_labels[unit] = n_clusters + unit
                    size += count_in(votes, moving, -1.0, counts)
        if len(counts) < size:
            for code in range(len(counts)):
                counts[code] = 0
            continue
        for counted in (own, proposed):
            for unit in counted:
                if unit_labels[unit] == cluster:
                    count_in(votes, rows[spans[unit] : spans[unit + 1]], -1.0, counts)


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
