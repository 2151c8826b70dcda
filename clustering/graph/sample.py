"""A sample of a table's rows as points, and a graph that is built on it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.data.table import DistinctRows, FeatureTable, weighted_sample
from clustering.distances.metric import Metric
from clustering.graph.graph import Graph
from clustering.graph.nystrom import NystromExtension, inverse_eigenvalues
from clustering.parallel import blocks, parallel_map

# Rows are encoded a block at a time, so the coordinates of a large table never exist at once.
ENCODED_ROWS = 8192


@dataclass(frozen=True)
class Sample:
    """The distinct rows that a graph is built from: all of them, or a draw that stands for all."""

    table: FeatureTable
    metric: Metric
    points: Points
    sample_weight: Floats

    def fewer(self, most: int, rng: np.random.Generator) -> "Sample":
        if len(self.sample_weight) <= most:
            return self
        chosen, sample_weight = weighted_sample(self.sample_weight, most, rng)
        return Sample(self.table.take(chosen), self.metric, self.points[chosen], sample_weight)

    def under(self, metric: Metric) -> Self:
        if metric is self.metric:
            return self
        return replace(self, metric=metric, points=metric.encode(self.table))


def draw(rows: DistinctRows, metric: Metric, most: int, rng: np.random.Generator) -> Sample:
    chosen, sample_weight = weighted_sample(rows.sample_weight, most, rng)
    table = rows.table if rows.table.n_rows <= most else rows.table.take(chosen)
    return Sample(table, metric, metric.encode(table), sample_weight)


@dataclass(frozen=True)
class RowGraph:
    sample: Sample
    graph: Graph
    extension: NystromExtension
    # For each row of the sample, its nearest node.
    nodes: Integers

    def on_rows(self, rows: DistinctRows, vectors: Floats) -> Floats:
        """Eigenvectors on the nodes, carried over to every input row."""
        table, metric = rows.table, self.sample.metric
        inverses = inverse_eigenvalues(self.graph, vectors)

        def extend(block: slice) -> Floats:
            points = metric.encode(table.take(block))
            return self.extension.extend(metric, points, vectors, inverses)[0]

        if len(vectors) < table.n_rows:
            vectors = np.concatenate(parallel_map(extend, blocks(table.n_rows, ENCODED_ROWS)))
        return vectors[rows.index]
