"""The `distances` method: any input's pairwise matrix, and whether it is of negative type."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from clustering.arrays import Floats
from clustering.data.columns import read_features
from clustering.data.dataset import Matrix, Pairwise, Table
from clustering.data.matrix import mirror
from clustering.data.table import Column, FeatureTable, Field, distinct_rows
from clustering.distances.fit import fit_metric
from clustering.distances.metric import EuclideanMetric, Metric
from clustering.distances.precomputed import PrecomputedMetric, Squares, as_table, given_squares
from clustering.errors import LimitError, OptionError
from clustering.geometry.commute import commute_times
from clustering.graph.adjacency import given_graph
from clustering.linalg.scaling import (
    EIGENVALUE_NOISE,
    covariance_map,
    double_centred,
    largest_pairs,
)
from clustering.linalg.subspace import fixed_signs
from clustering.options.spectral import DistancesOptions, MatrixOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.reporting import Notice, Progress
from clustering.result import Result

# Such a matrix takes 200 MB in memory and about 500 MB as JSON.
MOST_ITEMS = 5000
# A rough smallest eigenvalue shows most failures, and a factorisation finds the rest.
ROUGH_STEPS = 7


def pairwise_matrix(
    dataset: Pairwise, options: DistancesOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    progress("distances", 0.2)
    instead = "Send a sample, or use the method 'embedding' for coordinates."
    squares, source = squares_of(dataset, options, rng, instead)
    matrix, form = squares.matrix, options.form
    if options.origin is not None and options.origin >= len(matrix):
        raise OptionError(
            "invalid_option",
            f"origin is {options.origin}, but the items count from 0 to {len(matrix) - 1}.",
        )
    progress("negative_type", 0.6)
    verdict = negative_type(squares)
    if form == "kernel":
        origin = options.origin
        matrix = double_centred(matrix) if origin is None else covariance_map(matrix, origin)
    elif form == "distances":
        # The caller's own matrix, if it was given squared, is not ours to overwrite.
        roots = np.empty_like(matrix) if options.squared else matrix
        by_rows = cached_blocks(*matrix.shape)
        parallel_map(lambda rows: np.sqrt(matrix[rows], out=roots[rows]), by_rows)
        matrix = roots
    labelled = {"output": form} | ({} if form == "kernel" else {"squared": form != "distances"})
    return Result(summary=labelled | verdict | source, warnings=squares.warnings, matrix=matrix)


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


def negative_type(squares: Squares) -> dict[str, Any]:
    """Whether D is Euclidean: b'Db <= 0 whenever b sums to 0 (Schoenberg 1935).

    A failure comes with a witness b of unit length that rounding in the input cannot account for.
    """
    if squares.euclidean or not squares.matrix.any():
        return {"negative_type": True}
    kernel = double_centred(squares.matrix)
    unit = float(kernel.diagonal().max())
    kernel /= unit
    size = len(kernel)
    largest, lowest = largest_pairs(kernel, 1).values[0], largest_pairs(-kernel, 1, ROUGH_STEPS)
    smallest, witness = -lowest.values[0], lowest.vectors[:, 0]

    def tolerance(vector: Floats) -> float:
        return squares.error / unit / 2 * np.abs(vector).sum() ** 2 + EIGENVALUE_NOISE * largest

    if lowest.values.size < size and smallest >= -tolerance(witness):
        # An iteration can miss a slightly negative eigenvalue, but a factorisation cannot. Errors
        # that are independent stay under this shift, and so do those that the witness gathers.
        shift = 2 * max(np.sqrt(size) * squares.error / unit, EIGENVALUE_NOISE * largest, -smallest)
        kernel.flat[:: size + 1] += shift
        if lapack.dpotrf(kernel.T, clean=False)[1]:
            values, vectors = scipy.linalg.eigh(kernel, subset_by_index=(0, 0), overwrite_a=True)
            smallest, witness = values[0] - shift, vectors[:, 0]
    if smallest >= -tolerance(witness):
        return {"negative_type": True}
    witness = fixed_signs(witness - witness.mean())
    found = {
        "weights": witness.tolist(),
        "value": float(witness @ squares.matrix @ witness),
        "eigenvalue_ratio": float(smallest / largest),
    }
    return {"negative_type": False, "witness": found}
