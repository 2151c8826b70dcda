"""What every method gives."""

from dataclasses import dataclass
from typing import Any

from clustering.arrays import Floats, Integers
from clustering.model.model import SpectralModel
from clustering.reporting import Notice


@dataclass(frozen=True, kw_only=True)
class Result:
    """Each array has a row for each item. A method leaves out those that it does not make."""

    # What ran and what it found, as plain values. It is for display, and never steers.
    summary: dict[str, Any]
    warnings: tuple[Notice, ...] = ()
    # Numbered from 0, largest cluster first.
    labels: Integers | None = None
    # From 0, on the border between two clusters, to 1.
    confidence: Floats | None = None
    # From 0 to 1: how well pairwise evidence or votes support the item's label.
    agreement: Floats | None = None
    embedding: Floats | None = None
    matrix: Floats | None = None
    # Only a table leaves a model, since only its columns say where a new row lies.
    model: SpectralModel | None = None
