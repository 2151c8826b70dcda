"""The clusterings that the default weighs against each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.affinity.build import Sample
from clustering.affinity.gaussian import wide_graph
from clustering.affinity.graph import Graph
from clustering.affinity.landmarks import landmark_graph
from clustering.affinity.links import Links
from clustering.affinity.local import local_graphs
from clustering.arrays import Integers, Points
from clustering.distances.auto import AutoMetric
from clustering.distances.metric import Metric
from clustering.eigensolve.laplacian import Spectrum, smallest_eigenpairs
from clustering.parallel import spread
from clustering.trust.evidence import Evidence, eigengaps

# k-means needs no more of an eigenvector than this.
TOLERANCE = 1e-2


@dataclass(frozen=True)
class Candidate:
    """A graph over a sample of the rows, with its smallest eigenpairs."""

    name: str
    metric: Metric
    graph: Graph
    links: Links
    spectrum: Spectrum
    # For each row of the sample, its nearest node.
    nodes: Integers

    @cached_property
    def evidence(self) -> Evidence:
        return eigengaps(self.spectrum.eigenvalues)

    def gap(self, count: int) -> float:
        return self.evidence.scores.get(count, 0.0)

    def on_nodes(self, labels: Integers) -> Integers:
        """Labels of the sample's rows, as each node's commonest."""
        count, size = int(labels.max()) + 1, len(self.graph.masses)
        votes = np.bincount(self.nodes.astype(np.intp) * count + labels, minlength=size * count)
        return votes.reshape(size, count).argmax(axis=1)


def narrow_candidates(
    metric: Metric, sample: Sample, n_landmarks: int | None, pairs: int, rng: np.random.Generator
) -> list[Candidate]:
    """Graphs that link only near rows: through landmarks, or else directly at a few widths."""
    if n_landmarks:
        graph, links, nodes = landmark_graph(metric, sample.points, sample.masses, n_landmarks, rng)
        graphs = [(graph, links)]
    else:
        graphs, nodes = (
            local_graphs(metric, sample.points, sample.masses),
            np.arange(len(sample.masses)),
        )

    def solve(work: tuple[tuple[Graph, Links], np.random.Generator]) -> Candidate:
        (graph, links), stream = work
        spectrum = smallest_eigenpairs(graph, pairs, "symmetric", stream, TOLERANCE)
        return Candidate(
            f"{graph.about['bandwidth']} kernel", metric, graph, links, spectrum, nodes
        )

    return spread(solve, zip(graphs, rng.spawn(len(graphs)), strict=True))


def wide_candidates(
    metric: Metric, sample: Sample, pairs: int, emphasise: bool, rng: np.random.Generator
) -> list[Candidate]:
    """Graphs that link all rows: under `metric`, and with `emphasise` under its variant too."""
    variants = [("wide kernel", metric, sample.points)]
    if emphasise and isinstance(metric, AutoMetric):
        other = metric.emphasised()
        variants.append(
            ("wide kernel on the most related columns", other, other.encode(sample.table))
        )

    def solve(work: tuple[tuple[str, Metric, Points], np.random.Generator]) -> Candidate:
        (name, metric, points), stream = work
        graph, links = wide_graph(metric, points, sample.masses)
        spectrum = smallest_eigenpairs(graph, pairs, "symmetric", stream, TOLERANCE)
        return Candidate(name, metric, graph, links, spectrum, np.arange(len(points)))

    return spread(solve, zip(variants, rng.spawn(len(variants)), strict=True))
