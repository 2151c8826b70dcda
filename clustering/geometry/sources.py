"""Any kind of input as the squared distances, or the rows and metric, that a method starts from."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from clustering.arrays import Weights
from clustering.data.columns import read_features
from clustering.data.distinct import distinct_rows
from clustering.data.edges import Edges
from clustering.data.symmetry import mirror
from clustering.data.table import Column, FeatureTable, Field
from clustering.distances.euclidean import EuclideanMetric
from clustering.distances.fit import fit_metric
from clustering.distances.metric import Metric
from clustering.distances.precomputed import PrecomputedMetric, as_table
from clustering.distances.squares import Squares, given_squares
from clustering.geometry.commute import commute_times
from clustering.geometry.result import require_few_items
from clustering.graph.adjacency import given_graph
from clustering.options.spectral import MatrixOptions
from clustering.reporting import Notice

# Cells for the kind `table`, Edges or a matrix for `edges`, and a matrix for the others.
Data: TypeAlias = pa.Table | Edges | Weights


@dataclass(frozen=True)
class Rows:
    table: FeatureTable
    metric: Metric
    about: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()


def rows_of(data: Data, options: MatrixOptions, rng: np.random.Generator) -> Rows:
    """For the kinds `table`, `distances` and `kernel`."""
    if options.kind != "table":
        squares = given_squares(data, options)
        return Rows(*as_table(squares.matrix), warnings=squares.warnings)
    features = read_features(data, options)
    table, metric = features.table, None
    if table.columns:
        metric = fit_metric(table, options, rng)
    else:
        # Every column was constant, so the rows are all one point.
        table = FeatureTable(
            (Column(Field("item", "numeric"), np.zeros(table.n_rows)),), table.n_rows
        )
    return Rows(
        table,
        metric or PrecomputedMetric(np.zeros((1, 1))),
        {"columns": features.columns},
        features.warnings,
    )


def squares_of(
    data: Data, options: MatrixOptions, rng: np.random.Generator, instead: str
) -> tuple[Squares, dict[str, Any]]:
    """All the squared distances, and what is known of their source. A graph's are commute times."""
    require_few_items(len(data.ids) if isinstance(data, Edges) else data.shape[0], instead)
    if options.kind == "edges":
        graph, warnings = given_graph(data, options)
        return Squares(commute_times(graph), 0, warnings, euclidean=True), {}
    if options.kind != "table":
        return given_squares(data, options), {}
    rows = rows_of(data, options, rng)
    # Measuring each distinct row once leaves equal rows exactly 0 apart.
    distinct = distinct_rows(rows.table)
    matrix = mirror(rows.metric.pairwise(rows.metric.encode(distinct.table)))
    if len(matrix) < rows.table.n_rows:
        matrix = matrix[distinct.index].take(distinct.index, axis=1)
    euclidean = isinstance(rows.metric, EuclideanMetric)
    return Squares(matrix, 0, rows.warnings, euclidean), rows.about
