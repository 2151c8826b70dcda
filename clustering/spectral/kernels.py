"""The graphs of a sample of rows that the families cut, each with its smallest eigenpairs.

Wide kernels link all pairs and show compact clusters. Narrow ones link near rows and follow any
shape, but are misled by noise and by the space between a category's levels.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from clustering.arrays import Integers
from clustering.data.table import DistinctRows, FeatureTable, distinct_rows
from clustering.distances.auto import SPATIAL_COLUMNS, AutoMetric
from clustering.distances.metric import Metric
from clustering.errors import OptionError
from clustering.features.relevance import few_valued
from clustering.graph.build import EXACT_ROWS, ROWS_PER_LANDMARK, is_exact, row_graph
from clustering.graph.gaussian import local_graphs, wide_graph
from clustering.graph.landmarks import landmark_graph
from clustering.graph.laplacian import LOOSE_TOLERANCE, Spectrum, smallest_eigenpairs
from clustering.graph.nystrom import inverse_eigenvalues
from clustering.graph.partition import Partition
from clustering.graph.sample import RowGraph, Sample, draw
from clustering.model.model import GraphPredictor, Predictor
from clustering.options.spectral import SpectralOptions
from clustering.parallel import parallel_map_seeded
from clustering.spectral.evidence import Evidence, eigengaps, eigenpairs_needed, most_clusters

# A wide kernel links every pair, so it sees this many rows, or this many for each cluster.
WIDE_ROWS, WIDE_ROWS_PER_CLUSTER = 1000, 15
# Its sigma over the root mean square distance. Where its cut is the answer, and not just a
# mixture's start, it must be narrow enough to see small clusters.
START_WIDTH = 1.0
FINAL_WIDTHS = {"wide kernel": 0.5, "moderate kernel": 0.2}
# Columns whose strengths differ by less than this would give the same start twice.
UNEVEN_STRENGTH = 0.05
LANDMARKS_PER_CLUSTER = 5
# In a table of few columns neighbours are cheap, and up to this many rows are too few to draw thin
# shapes with landmarks.
SPATIAL_ROWS = 6000
# A few-valued column with less weight than this is taken for noise.
NOISE_WEIGHT = 0.5
# A row is far at this many times the spacing of the sparsest nodes, judged on this many.
FAR_SPACINGS, SPACED_NODES = 2.5, 300


@dataclass(frozen=True)
class Kernel:
    name: str
    row_graph: RowGraph
    spectrum: Spectrum

    @property
    def nodes(self) -> Integers:
        return self.row_graph.nodes

    @cached_property
    def evidence(self) -> Evidence:
        return eigengaps(self.spectrum)

    def eigengap(self, n_clusters: int) -> float:
        return self.evidence.scores.get(n_clusters, 0.0)

    def predictor(self, cut: Partition) -> tuple[Predictor, float]:
        """Labels any row as the nodes are. Also gives the outlier score at which one is far."""
        metric, extension = self.row_graph.sample.metric, self.row_graph.extension
        nodes, spectrum = extension.nodes, self.spectrum
        some = nodes[:: -(-len(nodes) // SPACED_NODES)]
        spacings = metric.nearest(some, nodes, min(2, len(nodes)))[1][:, -1]
        inverses = inverse_eigenvalues(spectrum.graph, cut.vectors)
        predictor = GraphPredictor(
            metric, extension, cut.vectors, inverses, spectrum.laplacian, cut.assignment
        )
        return predictor, float(FAR_SPACINGS**2 * np.quantile(spacings, 0.99))


@dataclass(frozen=True)
class Kernels:
    # The rows of the narrow kernels, and the fewer that the wide ones see.
    sample: Sample
    wide_sample: Sample
    wide: list[Kernel]
    # Empty if there are too few rows. A graph that the options name is the only kernel, here.
    narrow: list[Kernel]
    # Whether there are rows enough for a mixture.
    is_large: bool
    # For each row of the sample, its combination of the few-valued columns, if any count.
    categories: Integers | None = None
    # Whether the narrow kernels see only one coordinate.
    is_line: bool = False

    @property
    def most_clusters(self) -> int:
        """The largest automatic k. Each distinct row is a cluster if it has copies enough."""
        weights = self.sample.sample_weight
        return min(most_clusters(int(weights.sum())), len(weights))


def build_kernels(
    rows: DistinctRows, metric: Metric, options: SpectralOptions, rng: np.random.Generator
) -> Kernels:
    if options.bandwidth != "auto" or options.graph in ("dense", "neighbours"):
        return _named(rows, metric, options, rng)
    size, total = rows.table.n_rows, int(rows.sample_weight.sum())
    n_pairs = eigenpairs_needed(options.n_clusters, total)
    n_landmarks = max(options.n_landmarks, LANDMARKS_PER_CLUSTER * n_pairs)
    is_spatial = len(rows.table.columns) <= SPATIAL_COLUMNS
    exact = is_exact(rows, options, SPATIAL_ROWS if is_spatial else EXACT_ROWS)
    sample = draw(rows, metric, size if exact else n_landmarks * ROWS_PER_LANDMARK, rng)
    few = sample.fewer(max(WIDE_ROWS, WIDE_ROWS_PER_CLUSTER * n_pairs), rng)
    # Neighbours and mixtures mean little with no more rows than this.
    enough = 2 * n_pairs

    def solved(named: tuple[str, RowGraph], stream: np.random.Generator) -> Kernel:
        name, built = named
        graph, laplacian = built.graph, options.laplacian
        spectrum = smallest_eigenpairs(graph, n_pairs, laplacian, stream, LOOSE_TOLERANCE)
        return Kernel(name, built, spectrum)

    def wide_kernel(variant: tuple[str, Metric, float], stream: np.random.Generator) -> Kernel:
        name, own, width = variant
        return solved((name, wide_graph(few.under(own), width)), stream)

    variants = _wide_variants(metric, as_starts=options.refine and total > enough)
    wide = parallel_map_seeded(wide_kernel, variants, rng)
    smooth, categories = _without_noise_levels(sample.table, metric)
    if size <= enough:
        return Kernels(sample, few, wide, [], total > enough, categories)
    seen = sample.under(smooth)
    if exact:
        # Beside categories only a very large eigengap counts, and one width is enough to see it.
        graphs = local_graphs(seen, only=None if categories is None else "medium")
    else:
        graphs = {"adaptive": landmark_graph(seen, n_landmarks, rng)}
    narrow = parallel_map_seeded(solved, [(f"{name} kernel", graphs[name]) for name in graphs], rng)
    is_line = isinstance(smooth, AutoMetric) and np.count_nonzero(seen.points.any(axis=0)) == 1
    return Kernels(sample, few, wide, narrow, True, categories, is_line)


def _named(
    rows: DistinctRows, metric: Metric, options: SpectralOptions, rng: np.random.Generator
) -> Kernels:
    built = row_graph(rows, metric, options, rng)
    size = built.graph.n_nodes
    if isinstance(options.n_clusters, int) and options.n_clusters > size:
        raise OptionError("too_many_clusters", "n_clusters is more than n_landmarks.")
    n_pairs = eigenpairs_needed(options.n_clusters, size)
    spectrum = smallest_eigenpairs(built.graph, n_pairs, options.laplacian, rng)
    kernel = Kernel("given kernel", built, spectrum)
    is_large = float(built.sample.sample_weight.sum()) > 2 * n_pairs
    return Kernels(built.sample, built.sample, [], [kernel], is_large)


def _wide_variants(metric: Metric, as_starts: bool) -> list[tuple[str, Metric, float]]:
    """Each one's name, metric and width: two weightings of the columns, or else two widths."""
    if not (as_starts and isinstance(metric, AutoMetric)):
        return [(name, metric, width) for name, width in FINAL_WIDTHS.items()]
    variants: list[tuple[str, Metric, float]] = [("wide kernel", metric, START_WIDTH)]
    if np.ptp(metric.strength) > UNEVEN_STRENGTH:
        name = "wide kernel on the most related columns"
        variants.append((name, metric.emphasised(), START_WIDTH))
    return variants


def _without_noise_levels(table: FeatureTable, metric: Metric) -> tuple[Metric, Integers | None]:
    """The metric for narrow kernels, and a number for each combination of its few-valued columns.

    However little they weigh, such columns part a narrow graph. If all are noise, they are dropped.
    """
    stepped = few_valued(table)
    if not stepped.any():
        return metric, None
    if isinstance(metric, AutoMetric):
        is_noise = metric.factors[stepped].max() ** 2 < NOISE_WEIGHT
        if is_noise and not stepped.all():
            return replace(metric, factors=metric.factors * ~stepped), None
    columns = tuple(compress([*table.numeric, *table.categorical], stepped))
    return metric, distinct_rows(FeatureTable(columns, table.n_rows)).index
