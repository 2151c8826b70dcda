"""The graph of a table's rows, of the kind that the options and the table's size call for."""

import numpy as np

from clustering.data.table import DistinctRows
from clustering.distances.metric import Metric
from clustering.errors import LimitError
from clustering.graph.gaussian import dense_graph, neighbour_graph
from clustering.graph.landmarks import landmark_graph
from clustering.graph.sample import RowGraph, draw
from clustering.options.spectral import GraphOptions

# Up to this many distinct rows, every row is a node.
EXACT_ROWS = 2000
# Landmarks are fitted on this many rows for each of them.
ROWS_PER_LANDMARK = 20
# The matrix of a dense graph this large takes 800 MB.
MOST_DENSE_ROWS = 10_000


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
    all_rows = options.graph in ("dense", "neighbours") or is_exact(rows, options)
    n_drawn = size if all_rows else options.n_landmarks * (ROWS_PER_LANDMARK if adaptive else 1)
    sample = draw(rows, metric, n_drawn, rng)
    if options.graph == "neighbours":
        return neighbour_graph(sample, bandwidth, options.n_neighbours)
    if adaptive and not all_rows:
        return landmark_graph(sample, options.n_landmarks, rng)
    # A named width is a rule about rows, so any landmarks are rows, and all are linked.
    built = dense_graph(sample, bandwidth)
    if not all_rows:
        built.graph.summary.update(graph="landmarks", n_landmarks=built.graph.n_nodes)
    return built


def is_exact(rows: DistinctRows, options: GraphOptions, most: int = EXACT_ROWS) -> bool:
    return options.graph == "auto" and rows.table.n_rows <= most
