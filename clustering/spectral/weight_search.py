"""Mbuga and Tortora's (2022) search for the categorical weight of `hamming_euclidean`.

A sample is clustered at each weight, and the weight whose embedding has the tightest clusters wins.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from clustering.arrays import Floats
from clustering.data.table import FeatureTable
from clustering.distances.fit import fit_metric
from clustering.distances.hamming import fit_hamming_euclidean
from clustering.distances.metric import Metric
from clustering.distances.precomputed import as_table
from clustering.graph.gaussian import SIGMA_NEIGHBOUR, dense_graph
from clustering.graph.laplacian import smallest_eigenpairs
from clustering.graph.partition import Partition, cut
from clustering.graph.sample import Sample
from clustering.linalg.solvers import EXACT_TOLERANCE
from clustering.options.spectral import SpectralOptions
from clustering.parallel import parallel_map_seeded

WEIGHTS = (0.9999, 0.999, 0.99, *(step / 20 for step in range(19, 0, -1)), 0.01, 0.001, 0.0001)
# Each weight costs an eigensolve, so larger tables are judged on this many rows.
SEARCHED_ROWS = 300
# More clusters than this would have too few of those rows each.
MOST_SEARCHED_CLUSTERS = 60
# Keeps the ratio finite where every cluster is one point.
LEAST_WITHIN = 1e-12


def fit_spectral_metric(
    table: FeatureTable, options: SpectralOptions, rng: np.random.Generator
) -> Metric:
    """`fit_metric`, with the search where the options allow one."""
    n_clusters = options.n_clusters
    if options.distance != "hamming_euclidean" or not isinstance(n_clusters, int):
        return fit_metric(table, options, rng)
    return fit_hamming_euclidean(table, options, rng, partial(_search, table, n_clusters))


def _search(
    table: FeatureTable,
    n_clusters: int,
    metric_at: Callable[[float], Metric],
    rng: np.random.Generator,
) -> float | None:
    """The best weight, or None if the table gives no clusters to judge by."""
    if not 2 <= n_clusters <= min(MOST_SEARCHED_CLUSTERS, table.n_rows - 1):
        return None
    points = metric_at(0).encode(table.sample(SEARCHED_ROWS, rng))
    numeric, categorical = (metric_at(weight).between(points, points) for weight in (0, 1))
    copies = np.count_nonzero(numeric + categorical == 0, axis=1)
    if np.mean(copies > min(SIGMA_NEIGHBOUR, len(points) - 1)) > 0.5:
        # Sigma, the median distance to that neighbour, is 0 at every weight.
        return None

    def tightness(weight: float, rng: np.random.Generator) -> float:
        distances = (1 - weight) * numeric + weight * categorical
        between, within = sums_of_squares(cluster_distances(distances, n_clusters, rng))
        return between / max(within, LEAST_WITHIN)

    return WEIGHTS[int(np.argmax(parallel_map_seeded(tightness, WEIGHTS, rng)))]


def cluster_distances(distances: Floats, n_clusters: int, rng: np.random.Generator) -> Partition:
    """The paper's recipe: that of Ng, Jordan and Weiss, with its own sigma."""
    items, metric = as_table(distances**2)
    sample = Sample(items, metric, metric.encode(items), np.ones(items.n_rows))
    graph = dense_graph(sample, "neighbour_20").graph
    # Extreme weights nearly split the graph, and an iteration is then slower than LAPACK.
    spectrum = smallest_eigenpairs(graph, n_clusters, "symmetric", rng, EXACT_TOLERANCE)
    return cut(spectrum, n_clusters, rng)


def sums_of_squares(partition: Partition) -> tuple[float, float]:
    """Those of the embedding, between and within its clusters."""
    embedding = partition.embedding
    within = float(np.square(embedding - partition.assignment.centres[partition.labels]).sum())
    return len(embedding) * float(embedding.var(axis=0).sum()) - within, within
