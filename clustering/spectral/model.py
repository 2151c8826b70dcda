"""What a fit leaves behind: all that is needed to place and label any row."""

from dataclasses import dataclass

from clustering.arrays import Floats, Integers
from clustering.reporting import Progress, silent
from clustering.spectral.placers import Placer, place_rows
from clustering.table.columns import Field, Table


@dataclass(frozen=True)
class Placement:
    """Where rows fall in a fitted clustering."""

    labels: Integers
    embedding: Floats
    confidence: Floats
    # Whether the row is far from all the training rows.
    far: Integers


@dataclass(frozen=True)
class SpectralModel:
    """Plain values, arrays and dataclasses of them all the way down, so that it can be stored."""

    fields: tuple[Field, ...]
    placer: Placer
    # For each of the placer's labels, the cluster's number.
    numbering: Integers
    # The squared distance from the fitted data beyond which a row is far.
    reach: float

    @property
    def n_clusters(self) -> int:
        return len(self.numbering)

    def place(self, table: Table, progress: Progress = silent) -> Placement:
        labels, embedding, confidence, squares = place_rows(self.placer, table, progress)
        return Placement(self.numbering[labels], embedding, confidence, squares > self.reach)
