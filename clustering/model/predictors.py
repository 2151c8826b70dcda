"""What labels a row once the fit is done."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clustering.arrays import Floats
from clustering.data.table import FeatureTable
from clustering.distances.metric import Metric
from clustering.graph.build import ENCODED_ROWS
from clustering.graph.nystrom import NystromExtension
from clustering.graph.partition import as_embedding
from clustering.labels import Prediction
from clustering.linalg.assignment import Assignment
from clustering.parallel import blocks, parallel_map
from clustering.reporting import Progress, silent

# A block of a wide table is cut down to about this many cells.
ENCODED_CELLS = 500_000


class Predictor(Protocol):
    def predict(self, table: FeatureTable) -> Prediction: ...


@dataclass(frozen=True)
class GraphPredictor:
    """Extends a graph's eigenvectors to any row, and labels it as the nodes were."""

    metric: Metric
    extension: NystromExtension
    eigenvectors: Floats
    inverse_eigenvalues: Floats
    laplacian: str
    assignment: Assignment

    def predict(self, table: FeatureTable) -> Prediction:
        points = self.metric.encode(table)
        extended, squares = self.extension.extend(
            self.metric, points, self.eigenvectors, self.inverse_eigenvalues
        )
        embedding = as_embedding(extended, self.laplacian)
        labels, confidence = self.assignment.label(embedding)
        return Prediction(labels, embedding, confidence, squares)


@dataclass(frozen=True)
class ConstantPredictor:
    """Puts every row in one cluster."""

    def predict(self, table: FeatureTable) -> Prediction:
        ones = np.ones(table.n_rows, np.float32)
        return Prediction(np.zeros(table.n_rows, np.int32), ones[:, None], ones, 0 * ones)


def predict_in_blocks(
    predictor: Predictor, table: FeatureTable, progress: Progress = silent
) -> Prediction:
    """`predictor.predict` on a table of any size: the one pass over all the rows."""

    def predict(rows: slice) -> tuple[Floats, ...]:
        progress("labelling", 0.6 + 0.3 * rows.start / table.n_rows)
        labels, *numbers = predictor.predict(table.take(rows))
        return labels.astype(np.int32), *(part.astype(np.float32, order="C") for part in numbers)

    size = ENCODED_CELLS // max(len(table.columns), 1)
    size = min(max(size, ENCODED_ROWS // 4), ENCODED_ROWS)
    parts = parallel_map(predict, blocks(table.n_rows, size))
    return Prediction(*map(np.concatenate, zip(*parts, strict=True)))
