"""The graph of a table's rows, of the kind that the options and the table's size call for."""

from dataclasses import dataclass

import numpy as np

from clustering.affinity.gaussian import dense_graph, neighbour_graph
from clustering.affinity.graph import Graph
from clustering.affinity.landmarks import landmark_graph
from clustering.affinity.links import Links
from clustering.arrays import Floats
from clustering.distances.metric import Metric
from clustering.options.spectral import GraphOptions
from clustering.parallel import blocks, spread
from clustering.table.distinct import DistinctRows

EXACT_ROWS = 2000
SAMPLED_ROWS = 20_000


@dataclass(frozen=True)
class RowGraph:
    rows: DistinctRows
    metric: Metric
    graph: Graph
    links: Links
    # Whether the nodes are the distinct rows themselves, rather than landmarks.
    exact: bool

    def on_rows(self, vectors: Floats, eigenvalues: Floats) -> Floats:
        """Eigenvectors on the nodes, carried over to every input row."""
        if not self.exact:
            table = self.rows.table
            vectors = np.concatenate(
                spread(
                    lambda rows: self.links.average(
                        self.metric, self.metric.encode(table.take(rows)), vectors
                    ),
                    blocks(table.n_rows, 8192),
                )
            )
        return vectors[self.rows.index]


def row_graph(
    rows: DistinctRows, metric: Metric, options: GraphOptions, rng: np.random.Generator
) -> RowGraph:
    size = rows.table.n_rows
    exact = options.graph in ("dense", "neighbours") or (
        options.graph == "auto" and size <= EXACT_ROWS
    )
    bandwidth = "self_tuning" if options.bandwidth == "auto" else options.bandwidth
    chosen = np.arange(size) if exact else np.sort(rng.permutation(size)[:SAMPLED_ROWS])
    points, masses = metric.encode(rows.table.take(chosen)), rows.masses[chosen]
    if not exact:
        graph, links = landmark_graph(metric, points, masses, options.n_landmarks, rng)
    elif options.graph == "neighbours":
        graph, links = neighbour_graph(metric, points, masses, bandwidth, options.n_neighbours)
    else:
        graph, links = dense_graph(metric, points, masses, bandwidth)
    return RowGraph(rows, metric, graph, links, exact)
