"""The clusterings that the default weighs against each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.distances.auto import AutoMetric
from clustering.distances.metric import Metric
from clustering.graph.build import Sample
from clustering.graph.gaussian import wide_graph
from clustering.graph.graph import Graph
from clustering.graph.landmarks import landmark_graph
from clustering.graph.laplacian import Spectrum, smallest_eigenpairs
from clustering.graph.local import local_graphs
from clustering.graph.nystrom import NystromExtension
from clustering.graph.partition import Partition, as_embedding, cut, leading_vectors
from clustering.linalg.euclidean import squared_euclidean
from clustering.linalg.kmeans import kmeans
from clustering.mixture.model import first_largest
from clustering.parallel import parallel_map_seeded
from clustering.spectral.evidence import Evidence, eigengaps
from clustering.spectral.valleys import DECISIVE_VALLEY, valley_depths

# k-means needs no more of an eigenvector than this.
TOLERANCE = 1e-2
ROUGH_STARTS = 4
# A cluster is tiny below this share of the mean size.
TINY_SHARE = 0.02
# A wide kernel's sigma over the root mean square distance. Where its cut is the answer, and not
# just a mixture's start, it must be narrow enough to see small clusters.
START_WIDTH = 1.0
FINAL_WIDTHS = {"wide kernel": 0.5, "moderate kernel": 0.2}
# Columns whose strengths differ by less than this would give the same start twice.
UNEVEN_STRENGTH = 0.05


@dataclass(frozen=True)
class Candidate:
    """A graph over a sample of the rows, with its smallest eigenpairs."""

    name: str
    metric: Metric
    graph: Graph
    links: NystromExtension
    laplacian: str
    spectrum: Spectrum
    # For each row of the sample, its nearest node.
    nodes: Integers

    @cached_property
    def evidence(self) -> Evidence:
        return eigengaps(self.spectrum.eigenvalues, self.laplacian != "unnormalised")

    def cut(self, count: int, rng: np.random.Generator, assign: str = "kmeans") -> Partition:
        return cut(self.graph, self.spectrum, count, rng, self.laplacian, assign)

    def rough_labels(self, count: int, rng: np.random.Generator) -> Integers:
        """The labels of `cut` from fewer starts, for trying many numbers of clusters."""
        vectors = leading_vectors(self.graph, self.spectrum, count, self.laplacian)
        embedding = as_embedding(vectors, self.laplacian).astype(np.float32)
        centres = kmeans(embedding, self.graph.sample_weight, count, rng, ROUGH_STARTS)
        return first_largest(-squared_euclidean(centres, embedding))

    def gap(self, count: int) -> float:
        return self.evidence.scores.get(count, 0.0)

    def on_nodes(self, labels: Integers) -> Integers:
        """Labels of the sample's rows, as each node's commonest.

        A tiny cluster may have no landmark of its own, and would seem badly cut, so it has no vote.
        """
        count, size = int(labels.max()) + 1, self.graph.n_nodes
        counted = np.bincount(labels)[labels] > TINY_SHARE * len(labels) / count
        places = self.nodes.astype(np.intp) * count + labels
        votes = np.bincount(places, counted, size * count)
        return votes.reshape(size, count).argmax(axis=1)


@dataclass(frozen=True)
class Drafter:
    """Builds candidates that share a Laplacian and a number of eigenpairs."""

    laplacian: str
    pairs: int
    rng: np.random.Generator

    def narrow(
        self, metric: Metric, sample: Sample, n_landmarks: int | None, only: str | None
    ) -> list[Candidate]:
        """Graphs that link only near rows: through landmarks, or else directly at a few widths."""
        rows = metric, sample.points, sample.sample_weight
        if n_landmarks:
            graph, links, nodes = landmark_graph(*rows, n_landmarks, self.rng)
            graphs = [(graph, links)]
        else:
            graphs, nodes = local_graphs(*rows, only), np.arange(len(sample.sample_weight))

        def draft(built: tuple[Graph, NystromExtension], rng: np.random.Generator) -> Candidate:
            name = f"{built[0].about['bandwidth']} kernel"
            return self._solved(name, metric, *built, nodes, rng)

        return parallel_map_seeded(draft, graphs, self.rng)

    def wide(self, metric: Metric, sample: Sample, as_starts: bool) -> list[Candidate]:
        """Graphs that link all rows: under two weightings of the columns, or at two widths."""
        if as_starts and isinstance(metric, AutoMetric):
            variants: list[tuple[str, Metric, float]] = [("wide kernel", metric, START_WIDTH)]
            if np.ptp(metric.strength) > UNEVEN_STRENGTH:
                name = "wide kernel on the most related columns"
                variants.append((name, metric.emphasised(), START_WIDTH))
        else:
            variants = [(name, metric, width) for name, width in FINAL_WIDTHS.items()]

        def draft(variant: tuple[str, Metric, float], rng: np.random.Generator) -> Candidate:
            name, own, width = variant
            points = sample.points if own is metric else own.encode(sample.table)
            built = wide_graph(own, points, sample.sample_weight, width)
            return self._solved(name, own, *built, np.arange(len(points)), rng)

        return parallel_map_seeded(draft, variants, self.rng)

    def _solved(
        self,
        name: str,
        metric: Metric,
        graph: Graph,
        links: NystromExtension,
        nodes: Integers,
        rng: np.random.Generator,
    ) -> Candidate:
        spectrum = smallest_eigenpairs(graph, self.pairs, self.laplacian, rng, TOLERANCE)
        return Candidate(name, metric, graph, links, self.laplacian, spectrum, nodes)


def valleys(narrow: list[Candidate], first: int, last: int, rng: np.random.Generator) -> list[int]:
    """The numbers of clusters, from `first` to `last`, at which the graphs find a deep valley."""

    def depths(found: Candidate, stream: np.random.Generator) -> Floats:
        partitions = [found.rough_labels(count, stream) for count in range(first, last + 2)]
        return valley_depths(found.graph, partitions)

    # The geometric mean keeps one graph's chance gap from deciding.
    mean = np.exp(np.log(parallel_map_seeded(depths, narrow, rng)).mean(axis=0))
    return (first + np.flatnonzero(mean > DECISIVE_VALLEY)).tolist()
