"""The outcome of spectral clustering, for every kind of input."""

from dataclasses import dataclass
from typing import Any

from clustering.arrays import Floats, Integers
from clustering.reporting import Notice
from clustering.spectral.model import SpectralModel


@dataclass(frozen=True)
class SpectralResult:
    # Numbered from 0, largest cluster first.
    labels: Integers
    embedding: Floats
    # From 0, on the border between two clusters, to 1.
    confidence: Floats
    # What ran and what it found, as plain values: the graph, the eigenvalues and so on.
    about: dict[str, Any]
    warnings: tuple[Notice, ...] = ()
    # Only a table leaves a model, since only its columns say where a new row lies.
    model: SpectralModel | None = None
