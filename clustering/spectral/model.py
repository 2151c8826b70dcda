"""What a fit leaves behind: all that is needed to place and label any row."""

from dataclasses import dataclass

import numpy as np

from clustering.affinity.links import Links
from clustering.arrays import Floats, Integers
from clustering.distances.metric import Metric
from clustering.kmeans.assignment import Assignment
from clustering.parallel import blocks, spread
from clustering.reporting import Progress, silent
from clustering.spectral.partition import as_embedding
from clustering.table.columns import Field, Table

# Rows are encoded a block at a time, so the coordinates of a large table never exist at once.
ENCODED_ROWS = 8192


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
    metric: Metric
    links: Links
    # The eigenvectors on the nodes, scaled so that averaging them over a row's links extends them.
    vectors: Floats
    laplacian: str
    assignment: Assignment

    def place(self, table: Table, progress: Progress = silent) -> Placement:
        labels = np.empty(table.n_rows, np.int32)
        embedding = np.empty((table.n_rows, self.vectors.shape[1]), np.float32)

        confidence = np.empty(table.n_rows, np.float32)

        def fill(rows: slice) -> None:
            points = self.metric.encode(table.take(rows))
            extended = self.links.average(self.metric, points, self.vectors)
            embedding[rows] = placed = as_embedding(extended, self.laplacian)
            labels[rows], confidence[rows] = self.assignment.label(placed)
            progress("labelling", 0.6 + 0.3 * rows.stop / table.n_rows)

        spread(fill, blocks(table.n_rows, ENCODED_ROWS))
        return Placement(labels, embedding, confidence, np.zeros(table.n_rows, bool))
