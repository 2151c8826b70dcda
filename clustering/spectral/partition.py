"""Cuts one graph: eigensolve, number of clusters, assignment."""

from dataclasses import dataclass

import numpy as np

from clustering.affinity.graph import Graph
from clustering.arrays import Floats, Integers
from clustering.eigensolve.laplacian import Spectrum, smallest_eigenpairs
from clustering.kmeans.assignment import Assignment, fit_assignment
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from clustering.trust.evidence import Evidence, eigengaps, pairs_needed


@dataclass(frozen=True)
class Partition:
    graph: Graph
    spectrum: Spectrum
    # A row for each node and a column for each cluster: the eigenvectors, and where they put it.
    vectors: Floats
    embedding: Floats
    assignment: Assignment
    labels: Integers
    confidence: Floats


def partition(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> tuple[Partition, Evidence]:
    progress("eigensolve", 0.45)
    wanted = pairs_needed(options.n_clusters, len(graph.masses))
    spectrum = smallest_eigenpairs(graph, wanted, options.laplacian, rng)
    evidence = eigengaps(spectrum.eigenvalues, normalised=options.laplacian != "unnormalised")
    count = options.n_clusters if isinstance(options.n_clusters, int) else evidence.best
    progress("kmeans", 0.55)
    return cut(graph, spectrum, count, rng, options.laplacian, options.assign), evidence


def cut(
    graph: Graph,
    spectrum: Spectrum,
    count: int,
    rng: np.random.Generator,
    laplacian: str = "symmetric",
    assign: str = "kmeans",
) -> Partition:
    vectors = leading_vectors(graph, spectrum, count, laplacian)
    embedding = as_embedding(vectors, laplacian)
    assignment = fit_assignment(embedding, graph.masses, count, assign, rng)
    return Partition(graph, spectrum, vectors, embedding, assignment, *assignment.label(embedding))


def leading_vectors(graph: Graph, spectrum: Spectrum, count: int, laplacian: str) -> Floats:
    vectors = spectrum.vectors[:, :count]
    if graph.damped and laplacian != "unnormalised":
        return vectors * np.sqrt(np.maximum(1 - spectrum.eigenvalues[:count], 1e-6))
    return vectors


def as_embedding(vectors: Floats, laplacian: str) -> Floats:
    """Under the symmetric Laplacian rows are scaled to unit length (Ng, Jordan and Weiss 2001)."""
    if laplacian != "symmetric":
        return vectors
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors / np.where(lengths > 0, lengths, 1)
