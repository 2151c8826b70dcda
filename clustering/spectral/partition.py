"""Cuts a graph: eigensolve, number of clusters, assignment."""

from dataclasses import dataclass

import numpy as np

from clustering.affinity.graph import Graph
from clustering.arrays import Floats, Integers
from clustering.eigensolve.laplacian import Spectrum, smallest_eigenpairs
from clustering.kmeans.assignment import Assignment, fit_assignment
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress

MOST_AUTO_CLUSTERS = 20


@dataclass(frozen=True)
class Partition:
    spectrum: Spectrum
    # A row for each node, and a column for each cluster.
    embedding: Floats
    assignment: Assignment
    labels: Integers
    confidence: Floats


def partition(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Partition:
    progress("eigensolve", 0.45)
    given = options.n_clusters if isinstance(options.n_clusters, int) else None
    spectrum = smallest_eigenpairs(graph, (given or MOST_AUTO_CLUSTERS) + 1, options.laplacian, rng)
    count = given or _largest_gap(spectrum.eigenvalues)
    progress("kmeans", 0.55)
    embedding = as_embedding(spectrum.vectors[:, :count], options.laplacian)
    assignment = fit_assignment(embedding, graph.masses, count, options.assign, rng)
    return Partition(spectrum, embedding, assignment, *assignment.label(embedding))


def as_embedding(vectors: Floats, laplacian: str) -> Floats:
    """Under the symmetric Laplacian rows are scaled to unit length (Ng, Jordan and Weiss 2001)."""
    if laplacian != "symmetric":
        return vectors
    lengths = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return vectors / np.where(lengths > 0, lengths, 1)


def _largest_gap(eigenvalues: Floats) -> int:
    gaps = np.diff(eigenvalues)[1:]
    return int(gaps.argmax()) + 2 if len(gaps) else len(eigenvalues)
