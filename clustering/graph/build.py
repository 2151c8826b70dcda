"""The graph of a table's rows, of the kind that the options and the table's size call for."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Points
from clustering.data.table import DistinctRows, FeatureTable, weighted_sample
from clustering.distances.metric import Metric
from clustering.errors import LimitError
from clustering.graph.gaussian import dense_graph, neighbour_graph
from clustering.graph.graph import Graph
from clustering.graph.landmarks import landmark_graph
from clustering.graph.nystrom import NystromExtension, inverse_eigenvalues
from clustering.options.spectral import GraphOptions
from clustering.parallel import blocks, parallel_map

# Up to this many distinct rows, every row is a node.
EXACT_ROWS = 2000
# Landmarks are fitted on this many rows for each of them.
ROWS_PER_LANDMARK = 20
# The matrix of a dense graph this large takes 800 MB.
MOST_DENSE_ROWS = 10_000
# Rows are encoded a block at a time, so the coordinates of a large table never exist at once.
ENCODED_ROWS = 8192


@dataclass(frozen=True)
class Sample:
    """The distinct rows that a graph is built from: all of them, or a draw that stands for all."""

    table: FeatureTable
    points: Points
    sample_weight: Floats

    def fewer(self, most: int, rng: np.random.Generator) -> "Sample":
        if len(self.sample_weight) <= most:
            return self
        chosen, sample_weight = weighted_sample(self.sample_weight, most, rng)
        return Sample(self.table.take(chosen), self.points[chosen], sample_weight)


@dataclass(frozen=True)
class RowGraph:
    rows: DistinctRows
    metric: Metric
    sample: Sample
    graph: Graph
    extension: NystromExtension

    def on_rows(self, vectors: Floats) -> Floats:
        """Eigenvectors on the nodes, carried over to every input row."""
        table, gains = self.rows.table, inverse_eigenvalues(self.graph, vectors)

        def extend(rows: slice) -> Floats:
            points = self.metric.encode(table.take(rows))
            return self.extension.extend(self.metric, points, vectors, gains)[0]

        if len(vectors) < table.n_rows:
            vectors = np.concatenate(parallel_map(extend, blocks(table.n_rows, ENCODED_ROWS)))
        return vectors[self.rows.index]


def row_graph(
    rows: DistinctRows, metric: Metric, options: GraphOptions, rng: np.random.Generator
) -> RowGraph:
    """One graph, as the options name it. Where they leave the width open, it adapts to the data."""
    size, adaptive = rows.table.n_rows, options.bandwidth == "auto"
    bandwidth = "self_tuning" if adaptive else options.bandwidth
    if options.graph == "dense" and size > MOST_DENSE_ROWS:
        raise LimitError(
            "too_large",
            f"graph: 'dense' takes at most {MOST_DENSE_ROWS:,} distinct rows, not {size:,}.",
        )
    if options.graph in ("dense", "neighbours") or is_exact(rows, options):
        sample = draw(rows, metric, size, rng)
    else:
        sample = draw(
            rows, metric, options.n_landmarks * (ROWS_PER_LANDMARK if adaptive else 1), rng
        )
    points, sample_weight = sample.points, sample.sample_weight
    if options.graph == "neighbours":
        graph, extension = neighbour_graph(
            metric, points, sample_weight, bandwidth, options.n_neighbours
        )
    elif options.graph == "dense" or is_exact(rows, options):
        graph, extension = dense_graph(metric, points, sample_weight, bandwidth)
    elif adaptive:
        graph, extension, _ = landmark_graph(
            metric, points, sample_weight, options.n_landmarks, rng
        )
    else:
        # A named width is a rule summary rows, so the landmarks are rows, and all are linked.
        graph, extension = dense_graph(metric, points, sample_weight, bandwidth)
        graph.summary.update(graph="landmarks", n_landmarks=len(points))
    return RowGraph(rows, metric, sample, graph, extension)


def is_exact(rows: DistinctRows, options: GraphOptions, most: int = EXACT_ROWS) -> bool:
    return options.graph == "auto" and rows.table.n_rows <= most


def draw(rows: DistinctRows, metric: Metric, most: int, rng: np.random.Generator) -> Sample:
    chosen, sample_weight = weighted_sample(rows.sample_weight, most, rng)
    table = rows.table if rows.table.n_rows <= most else rows.table.take(chosen)
    return Sample(table, metric.encode(table), sample_weight)
