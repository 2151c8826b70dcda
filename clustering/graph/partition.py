"""The spectral cut: a graph's leading eigenvectors as points, and their clusters."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.graph.laplacian import Spectrum
from clustering.linalg.assignment import Assignment, fit_assignment, kmeans
from clustering.linalg.euclidean import squared_euclidean

ROUGH_STARTS = 4


@dataclass(frozen=True)
class Partition:
    spectrum: Spectrum
    # A row for each node and a column for each cluster: the eigenvectors, and where they put it.
    vectors: Floats
    embedding: Floats
    assignment: Assignment
    labels: Integers
    confidence: Floats

    @property
    def n_clusters(self) -> int:
        return self.vectors.shape[1]

    @property
    def has_empty_cluster(self) -> bool:
        return not np.bincount(self.labels, minlength=self.n_clusters).all()


def cut(
    spectrum: Spectrum, n_clusters: int, rng: np.random.Generator, assign: str = "kmeans"
) -> Partition:
    vectors = _leading_vectors(spectrum, n_clusters)
    embedding = as_embedding(vectors, spectrum.laplacian)
    assignment = fit_assignment(embedding, spectrum.graph.sample_weight, n_clusters, assign, rng)
    return Partition(spectrum, vectors, embedding, assignment, *assignment.label(embedding))


def rough_labels(spectrum: Spectrum, n_clusters: int, rng: np.random.Generator) -> Integers:
    """The labels of `cut` from fewer starts, for trying many numbers of clusters."""
    vectors = _leading_vectors(spectrum, n_clusters)
    embedding = as_embedding(vectors, spectrum.laplacian).astype(np.float32)
    centres = kmeans(embedding, spectrum.graph.sample_weight, n_clusters, rng, ROUGH_STARTS)
    return squared_euclidean(centres, embedding).argmin(axis=0)


def _leading_vectors(spectrum: Spectrum, count: int) -> Floats:
    """Under a wide kernel each counts by the affinity that it explains, as in a diffusion map."""
    vectors = spectrum.vectors[:, :count]
    if spectrum.graph.is_wide and spectrum.is_normalised:
        return vectors * np.sqrt(np.maximum(1 - spectrum.eigenvalues[:count], 1e-6))
    return vectors


def as_embedding(vectors: Floats, laplacian: str) -> Floats:
    """Under the symmetric Laplacian rows are scaled to unit length (Ng, Jordan and Weiss 2001)."""
    if laplacian != "symmetric":
        return vectors
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors / np.where(lengths > 0, lengths, 1)
