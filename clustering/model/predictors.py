"""What labels a row once the fit is done."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.data.table import FeatureTable
from clustering.distances.metric import Metric
from clustering.graph.build import ENCODED_ROWS
from clustering.graph.nystrom import NystromExtension
from clustering.graph.partition import as_embedding
from clustering.linalg.assignment import Assignment
from clustering.parallel import blocks, parallel_map
from clustering.reporting import Progress, silent

# A block of a wide table is cut down to about this many cells.
ENCODED_CELLS = 500_000


class Predictor(Protocol):
    def predict(self, table: FeatureTable) -> tuple[Integers, Floats, Floats, Floats]:
        """Each row's label, embedding, confidence, and squared distance from the fitted data."""


@dataclass(frozen=True)
class GraphPredictor:
    """Extends a graph's eigenvectors to any row, and labels it as the nodes were."""

    metric: Metric
    links: NystromExtension
    vectors: Floats
    gains: Floats
    laplacian: str
    assignment: Assignment

    def predict(self, table: FeatureTable) -> tuple[Integers, Floats, Floats, Floats]:
        points = self.metric.encode(table)
        extended, squares = self.links.extend(self.metric, points, self.vectors, self.gains)
        embedding = as_embedding(extended, self.laplacian)
        labels, confidence = self.assignment.label(embedding)
        return labels, embedding, confidence, squares


@dataclass(frozen=True)
class ConstantPredictor:
    """Puts every row in one cluster."""

    def predict(self, table: FeatureTable) -> tuple[Integers, Floats, Floats, Floats]:
        ones = np.ones(table.n_rows, np.float32)
        return np.zeros(table.n_rows, np.int32), ones[:, None], ones, 0 * ones


def predict_in_blocks(
    predictor: Predictor, table: FeatureTable, progress: Progress = silent
) -> tuple[Floats, ...]:
    """`placer.place` on a table of any size: the one pass over all the rows."""

    def predict(rows: slice) -> tuple[Floats, ...]:
        progress("labelling", 0.6 + 0.3 * rows.start / table.n_rows)
        labels, *numbers = predictor.predict(table.take(rows))
        return labels.astype(np.int32), *(part.astype(np.float32, order="C") for part in numbers)

    size = int(
        np.clip(ENCODED_CELLS // max(len(table.columns), 1), ENCODED_ROWS // 4, ENCODED_ROWS)
    )
    return tuple(
        map(np.concatenate, zip(*parallel_map(predict, blocks(table.n_rows, size)), strict=True))
    )
