"""What a fit leaves behind: it labels new rows, and flags those that it has reason to doubt."""

from dataclasses import dataclass
from functools import reduce
from typing import Protocol, Self

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats, Integers, Mask
from clustering.data.columns import match_rows
from clustering.data.parsing import extremes
from clustering.data.table import FeatureTable, Field
from clustering.distances.metric import Metric
from clustering.graph.nystrom import NystromExtension
from clustering.graph.partition import as_embedding
from clustering.graph.sample import ENCODED_ROWS
from clustering.labels import Prediction
from clustering.linalg.assignment import Assignment
from clustering.parallel import blocks, parallel_map
from clustering.reporting import Notice, Progress, listing, silent

# A block of a wide table is cut down to about this many cells.
ENCODED_CELLS = 500_000
# Each flag's warning: its code, and what it says of the rows.
FLAGS = {
    "unseen": ("unseen_levels", "Labelled from their other columns, for a level new to the model"),
    "missing": ("missing_cells", "Labelled despite missing cells"),
    "far": ("far_rows", "Labelled though far from all the training rows"),
}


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


@dataclass(frozen=True)
class SpectralModel:
    """Holds every constant that prediction uses, so that later versions predict as this one."""

    fields: tuple[Field, ...]
    predictor: Predictor
    # For each of the predictor's labels, the cluster's number.
    numbering: Integers
    # The outlier score beyond which a row is far.
    far_threshold: float
    # (p, 2): for each numeric column, the values below and above which a row is far. The outlier
    # score can miss those, since a distance may compress tails or ignore a column in small units.
    bounds: Floats
    # Every column of the training input, in order, for new rows that come with no header.
    input_columns: tuple[str, ...]
    # The column that named the training rows, and that names new rows if they have it.
    id_column: str | None = None

    @classmethod
    def of(
        cls, table: FeatureTable, predictor: Predictor, numbering: Integers, far_threshold: float
    ) -> Self:
        """The bounds are each column's training range, widened by its width on both sides."""
        ranges = np.reshape([extremes(column.values) for column in table.numeric], (-1, 2))
        names = tuple(field.name for field in table.fields)
        bounds = 2 * ranges - ranges[:, ::-1]
        return cls(table.fields, predictor, numbering, far_threshold, bounds, names)

    @property
    def n_clusters(self) -> int:
        return len(self.numbering)

    def predict(self, table: FeatureTable, progress: Progress = silent) -> Prediction:
        prediction = predict_in_blocks(self.predictor, table, progress)
        return prediction._replace(labels=self.numbering[prediction.labels])


@dataclass(frozen=True)
class PredictionDetails:
    """Each array has an entry for each row."""

    labels: Integers
    confidence: Floats
    embedding: Floats
    # Whether the row has a level that is new to the model, has a missing cell, or is far from
    # all the training rows.
    unseen: Mask
    missing: Mask
    far: Mask
    warnings: tuple[Notice, ...]

    @property
    def flags(self) -> dict[str, Mask]:
        return {flag: getattr(self, flag) for flag in FLAGS}


def predict_rows(
    model: SpectralModel, cells: pa.Table, progress: Progress = silent
) -> PredictionDetails:
    """Columns are matched by name, and those that the model does not use are passed over."""
    matched = match_rows(cells, model.fields)
    labels, embedding, confidence, outlier_scores = model.predict(matched.table, progress)
    missing = {
        column.field.name: column.missing & ~matched.unseen.get(column.field.name, np.False_)
        for column in matched.table.columns
    }
    outside = {
        column.field.name: (column.values < low) | (column.values > high)
        for column, (low, high) in zip(matched.table.numeric, model.bounds, strict=True)
    }
    by_column = {"unseen": matched.unseen, "missing": missing, "far": outside}
    flags = {
        flag: reduce(np.logical_or, columns.values(), np.zeros(cells.num_rows, bool))
        for flag, columns in by_column.items()
    }
    flags["far"] |= outlier_scores > model.far_threshold
    flagged = (_warning(flag, rows, by_column[flag]) for flag, rows in flags.items() if rows.any())
    warnings = (*matched.warnings, *flagged)
    return PredictionDetails(labels, confidence, embedding, **flags, warnings=warnings)


def _warning(flag: str, rows: Mask, by_column: dict[str, Mask]) -> Notice:
    code, text = FLAGS[flag]
    columns = sorted(name for name, found in by_column.items() if found.any())
    where = f" in {listing(columns)}" if columns else ""
    return Notice(code, f"{text}{where}: {np.count_nonzero(rows):,} of {len(rows):,} rows.")
