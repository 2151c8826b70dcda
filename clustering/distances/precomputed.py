"""A given matrix as a table of item numbers and a metric, so that it is clustered as rows are."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Points
from clustering.data.table import Column, FeatureTable, Field
from clustering.distances.metric import Metric
from clustering.parallel import cached_blocks, parallel_map


@dataclass(frozen=True)
class PrecomputedMetric(Metric):
    """A point is an item's position in the matrix."""

    squares: Floats

    def encode(self, table: FeatureTable) -> Points:
        return table.columns[0].values[:, None]

    def between(self, rows: Points, others: Points) -> Floats:
        return np.sqrt(self.squared(rows, others))

    def squared(self, rows: Points, others: Points) -> Floats:
        lines = self.squares[rows[:, 0].astype(np.intp)]
        return lines.take(others[:, 0].astype(np.intp), axis=1)


def as_table(squares: Floats) -> tuple[FeatureTable, PrecomputedMetric]:
    """Each item as its position; or as that of the first at distance 0, if their rows are equal."""

    def positions(rows: slice) -> Floats:
        own, first = np.arange(rows.start, rows.stop), squares[rows].argmin(axis=1)
        copies = np.flatnonzero(first != own)
        equal = copies[(squares[own[copies]] == squares[first[copies]]).all(axis=1)]
        own[equal] = first[equal]
        return own.astype(float)

    items = np.concatenate(parallel_map(positions, cached_blocks(*squares.shape)))
    table = FeatureTable((Column(Field("item", "numeric"), items),), len(items))
    return table, PrecomputedMetric(squares)
