"""Cuts one graph: eigensolve, number of clusters, assignment."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.graph.graph import Graph
from clustering.graph.laplacian import Spectrum
from clustering.linalg.assignment import Assignment, fit_assignment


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
    assignment = fit_assignment(embedding, graph.sample_weight, count, assign, rng)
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
