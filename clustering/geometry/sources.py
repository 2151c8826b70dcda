"""A Dataset as the squared distances, or the rows and metric, that a method starts from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from clustering.data.columns import read_features
from clustering.data.dataset import Matrix, Pairwise, Table
from clustering.data.distinct import distinct_rows
from clustering.data.matrix import mirror
from clustering.data.table import Column, FeatureTable, Field
from clustering.distances.fit import fit_metric
from clustering.distances.metric import EuclideanMetric, Metric
from clustering.distances.precomputed import PrecomputedMetric, Squares, as_table, given_squares
from clustering.errors import LimitError
from clustering.geometry.commute import commute_times
from clustering.graph.adjacency import given_graph
from clustering.options.spectral import MatrixOptions
from clustering.reporting import Notice

# Such a matrix takes 200 MB in memory and about 500 MB as JSON.
MOST_ITEMS = 5000


@dataclass(frozen=True)
class Rows:
    table: FeatureTable
    metric: Metric
    summary: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()


def require_few_items(count: int, instead: str) -> None:
    if count > MOST_ITEMS:
        raise LimitError(
            "matrix_too_large",
            f"This needs a {count:,} by {count:,} matrix, and the limit is {MOST_ITEMS:,} items. "
            + instead,
        )


def rows_of(dataset: Table | Matrix, options: MatrixOptions, rng: np.random.Generator) -> Rows:
    """For a table, distances or a kernel."""
    if isinstance(dataset, Matrix):
        squares = given_squares(dataset, options)
        return Rows(*as_table(squares.matrix), warnings=squares.warnings)
    features = read_features(dataset, options)
    table, summary = features.table, {"columns": features.columns}
    if table.columns:
        return Rows(table, fit_metric(table, options, rng), summary, features.warnings)
    # Every column was constant, so the rows are all one point.
    table = FeatureTable((Column(Field("item", "numeric"), np.zeros(table.n_rows)),), table.n_rows)
    return Rows(table, PrecomputedMetric(np.zeros((1, 1))), summary, features.warnings)


def squares_of(
    dataset: Pairwise, options: MatrixOptions, rng: np.random.Generator, instead: str
) -> tuple[Squares, dict[str, Any]]:
    """All the squared distances, and what is known of their source. A graph's are commute times."""
    require_few_items(len(dataset.ids), instead)
    if isinstance(dataset, Matrix) and dataset.is_metric:
        return given_squares(dataset, options), {}
    if not isinstance(dataset, Table):
        graph, warnings = given_graph(dataset, options)
        return Squares(commute_times(graph), 0, warnings, euclidean=True), {}
    rows = rows_of(dataset, options, rng)
    # Measuring each distinct row once leaves equal rows exactly 0 apart.
    distinct = distinct_rows(rows.table)
    matrix = mirror(rows.metric.pairwise(rows.metric.encode(distinct.table)))
    if len(matrix) < rows.table.n_rows:
        matrix = matrix[distinct.index].take(distinct.index, axis=1)
    euclidean = isinstance(rows.metric, EuclideanMetric)
    return Squares(matrix, 0, rows.warnings, euclidean), rows.summary
