"""Labelings as a table of votes, and the cost of a clustering from counts, with no pair matrix.

A labeling that has both items of a pair votes, with its weight, to put them together or apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.correlation.signed_graph import (
    Groups,
    Index,
    SignedGraph,
    group_by,
    positions,
    renumbered,
)
from clustering.data.table import Column, FeatureTable, Field, distinct_rows
from clustering.parallel import cached_blocks, parallel_map

# Rows are sorted by this many labelings. A cluster's rows then lie close together in memory, and
# reading them is several times faster.
SORTING_LABELINGS = 4


class Tally(NamedTuple):
    """For each labeling, counts of the pairs of items that it votes on and a clustering joins."""

    joined: Floats
    # Those that the labeling joins too.
    shared: Floats


@dataclass(frozen=True)
class Support:
    """The votes on each row's pairs with the items of its cluster, its own items included."""

    # The weight to join, and the whole weight, for one item of the row.
    joining: Floats
    whole: Floats
    # What all the row's items gain by those pairs.
    gain: Floats
    # For each code, the cluster with most of it, each cluster's count multiplied by its factor.
    leaders: Integers


class Votes(NamedTuple):
    """A named tuple, so that kernels can take it."""

    # A row for each distinct item and a column for each labeling. No two labelings share a code,
    # and an empty cell holds its column's number.
    codes: Integers
    # How many items each row stands for.
    sample_weight: Floats
    # By labeling, summing to 1; and by code, with 0 for an empty cell.
    weights: Floats
    code_weights: Floats
    # The pairs that each labeling votes on, and those that it joins.
    overall: Tally

    @property
    def n_rows(self) -> int:
        return len(self.sample_weight)

    def tally(self, labels: Integers) -> Tally:
        return Tally(*_count_pairs(self, members_of(labels)))

    def cost_parts(self, tally: Tally) -> tuple[float, float]:
        """The weight of the votes to join that were overruled, and of the votes to separate."""
        cut, within = self.overall.shared - tally.shared, tally.joined - tally.shared
        return float(self.weights @ cut), float(self.weights @ within)

    def cost(self, labels: Integers) -> float:
        return sum(self.cost_parts(self.tally(labels)))

    def labeling(self, column: int) -> Integers:
        """One labeling as a clustering, with each row that it left empty on its own."""
        labels = self.codes[:, column].copy()
        empty = np.flatnonzero(labels == column)
        labels[empty] = labels.max() + 1 + np.arange(len(empty))
        return renumbered(labels - labels.min())[0]

    def labeling_costs(self) -> Floats:
        """What each labeling costs as a clustering itself.

        That takes a pass over the votes for each labeling, or for each row if rows are fewer.
        """
        if self.n_rows < len(self.weights):
            return _labeling_costs_by_pairs(self)
        columns = range(len(self.weights))
        return np.array(parallel_map(lambda column: self.cost(self.labeling(column)), columns))

    def support(self, labels: Integers, factors: Floats | None = None) -> Support:
        clusters = members_of(labels)
        factors = np.zeros(len(clusters[0])) if factors is None else factors
        joining, whole, leaders = _support(self, clusters, factors)
        return Support(joining, whole, self.sample_weight * (2 * joining - whole), leaders)

    def as_signed_graph(self) -> SignedGraph:
        """The weights of every pair of rows: quadratic, so only for a few rows."""
        low, high = np.triu_indices(self.n_rows, 1)
        positive, negative = np.zeros((2, len(low)))
        for column, weight in zip(self.codes.T, self.weights, strict=True):
            voted = self.code_weights[column] > 0
            same, cast = column[low] == column[high], weight * (voted[low] & voted[high])
            positive += cast * same
            negative += cast * ~same
        pairs = self.sample_weight[low] * self.sample_weight[high]
        ends = low.astype(Index), high.astype(Index)
        return SignedGraph(*ends, positive * pairs, negative * pairs, self.sample_weight)


def gather_votes(labelings: Sequence[Integers], weights: Floats) -> tuple[Votes, Integers]:
    """The votes of labelings that count from 0, with -1 for no vote; and each item's row."""
    columns = tuple(Column(Field("", "categorical"), labels) for labels in labelings)
    distinct = distinct_rows(FeatureTable(columns, len(labelings[0])))
    labelings = [column.values for column in distinct.table.columns]
    width, sizes = len(labelings), [int(labels.max()) + 1 for labels in labelings]
    offsets = (width + np.cumsum(sizes) - sizes).astype(np.int32)[:, None]
    empties = np.arange(width, dtype=np.int32)[:, None]
    places = _sorted_places(labelings[:SORTING_LABELINGS])
    codes, sample_weight = np.empty((len(places), width), Index), np.empty(len(places))
    sample_weight[places] = distinct.sample_weight

    def fill(rows: slice) -> None:
        block = np.array([labels[rows] for labels in labelings])
        codes[places[rows]] = np.where(block < 0, empties, block + offsets).T

    parallel_map(fill, cached_blocks(len(codes), width))
    weights = weights / weights.sum()
    code_weights = np.concatenate([np.zeros(width), np.repeat(weights, sizes)])
    votes = Votes(codes, sample_weight, weights, code_weights, Tally(*np.zeros((2, width))))
    overall = votes.tally(np.zeros(votes.n_rows, Index))
    return votes._replace(overall=overall), places[distinct.index]


def _sorted_places(labelings: Sequence[Integers]) -> Integers:
    """Each row's place when the rows are sorted by their labels, an empty cell first."""
    order = np.arange(len(labelings[0]))
    for labels in labelings:
        order = order[members_of((labels[order] + 1).astype(Index))[1]]
    return positions(order)


def members_of(labels: Integers) -> Groups:
    return group_by(labels, int(labels.max()) + 1)


@register_jitable(forceinline=True)
def count_in(votes: Votes, rows: Integers, sign: float, counts: Floats) -> float:
    """Add the votes of `rows` to `counts`, or take them away; gives the change in size."""
    codes, change = votes.codes, 0.0
    for row in rows:
        weight = sign * votes.sample_weight[row]
        change += weight
        for column in range(codes.shape[1]):
            counts[codes[row, column]] += weight
    return change


@register_jitable(forceinline=True)
def count_out(votes: Votes, rows: Integers, counts: Floats) -> None:
    """Clear `counts`, which hold just `rows`, by the shorter way."""
    if len(rows) * votes.codes.shape[1] < len(counts) // 8:
        count_in(votes, rows, -1.0, counts)
    else:
        for code in range(len(counts)):
            counts[code] = 0


@kernel
def _count_pairs(votes: Votes, clusters: Groups) -> tuple[Floats, Floats]:
    codes, sample_weight, _, code_weights, _ = votes
    (spans, members), width = clusters, codes.shape[1]
    joined, shared, counts = np.zeros(width), np.zeros(width), np.zeros(len(code_weights))
    for cluster in range(len(spans) - 1):
        rows, size = members[spans[cluster] : spans[cluster + 1]], 0.0
        for row in rows:
            weight = sample_weight[row]
            size += weight
            for column in range(width):
                code = codes[row, column]
                shared[column] += weight * (counts[code] + (weight - 1) / 2)
                counts[code] += weight
        for column in range(width):
            empty = counts[column]
            shared[column] -= empty * (empty - 1) / 2
            joined[column] += (size - empty) * (size - empty - 1) / 2
        count_out(votes, rows, counts)
    return joined, shared


@kernel
def _support(votes: Votes, clusters: Groups, factors: Floats) -> tuple[Floats, Floats, Integers]:
    (codes, sample_weight, _, code_weights, _), (spans, members) = votes, clusters
    joining, whole = np.zeros(len(sample_weight)), np.zeros(len(sample_weight))
    counts, most = np.zeros(len(code_weights)), np.zeros(len(code_weights))
    leaders = np.zeros(len(code_weights), Index)
    for cluster in range(len(spans) - 1):
        rows = members[spans[cluster] : spans[cluster + 1]]
        size = count_in(votes, rows, 1.0, counts)
        for row in rows:
            same = cast = 0.0
            for column in range(codes.shape[1]):
                code = codes[row, column]
                same += code_weights[code] * counts[code]
                cast += code_weights[code] * (size - counts[column])
                if counts[code] * factors[cluster] > most[code]:
                    most[code], leaders[code] = counts[code] * factors[cluster], cluster
            joining[row], whole[row] = same, cast
        count_out(votes, rows, counts)
    return joining, whole, leaders


@kernel
def _labeling_costs_by_pairs(votes: Votes) -> Floats:
    codes, sample_weight, _, code_weights, _ = votes
    width = codes.shape[1]
    costs = np.zeros(width)
    # Equal items stay together and no vote separates them, so only pairs of rows have a cost.
    for row in range(len(codes)):
        for other in range(row):
            positive = negative = 0.0
            for column in range(width):
                one, another = codes[row, column], codes[other, column]
                weight = min(code_weights[one], code_weights[another])
                positive += weight * (one == another)
                negative += weight * (one != another)
            pairs = sample_weight[row] * sample_weight[other]
            for column in range(width):
                together = column != codes[row, column] == codes[other, column]
                costs[column] += pairs * (negative if together else positive)
    return costs
