"""What a fit leaves behind: all that is needed to place and label any row."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.data.table import FeatureTable, Field
from clustering.model.predictors import Predictor, predict_in_blocks
from clustering.reporting import Progress, silent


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
    predictor: Predictor
    # For each of the placer's labels, the cluster's number.
    numbering: Integers
    # The squared distance from the fitted data beyond which a row is far.
    reach: float
    # For each numeric column, the lowest and highest training value.
    spans: Floats

    @property
    def n_clusters(self) -> int:
        return len(self.numbering)

    def predict(self, table: FeatureTable, progress: Progress = silent) -> Placement:
        labels, embedding, confidence, squares = predict_in_blocks(self.predictor, table, progress)
        return Placement(self.numbering[labels], embedding, confidence, squares > self.reach)

    def outlying(self, table: FeatureTable) -> dict[str, Integers]:
        """For each numeric column, the rows outside its training span by more than its width.

        A distance that tames outliers, or is blind to a column in small units, would miss them.
        """
        return {
            column.field.name: (column.values < 2 * low - high) | (column.values > 2 * high - low)
            for column, (low, high) in zip(table.numeric, self.spans, strict=True)
        }


def spans_of(table: FeatureTable) -> Floats:
    return np.array([(np.fmin.reduce(c.values), np.fmax.reduce(c.values)) for c in table.numeric])
