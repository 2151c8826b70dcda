"""Given distances or a kernel as squared distances, and those as a table with a metric, so that
they are clustered as rows are.
"""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Points
from clustering.data.dataset import Matrix
from clustering.data.matrix import (
    cell_error,
    checked_distances,
    checked_kernel,
    flat_cell,
    rounding_allowance,
    wrong_kind_warnings,
)
from clustering.data.table import Column, FeatureTable, Field
from clustering.distances.metric import Metric
from clustering.errors import InputError
from clustering.linalg.scaling import from_kernel
from clustering.options.spectral import MatrixOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.reporting import Notice


@dataclass(frozen=True)
class Squares:
    """Squared distances in float64: symmetric and non-negative, with a zero diagonal."""

    matrix: Floats
    # How far the input's rounding may have moved a typical cell.
    error: float = 0.0
    warnings: tuple[Notice, ...] = ()
    # Whether they are Euclidean by construction, so that no test is needed.
    euclidean: bool = False


def given_squares(given: Matrix, options: MatrixOptions) -> Squares:
    """Check a caller's matrix of the kind `distances` or `kernel`, and square or convert it."""
    if given.kind == "kernel":
        kernel = checked_kernel(given.values, options.symmetrise)
        return Squares(_kernel_squares(kernel), 2 * cell_error(kernel)[0])
    distances = checked_distances(given.values, options.symmetrise)
    error, typical = cell_error(distances)
    warnings = wrong_kind_warnings(distances, "distances")
    if options.squared:
        return Squares(distances.astype(float, copy=False), error, warnings)
    squares = np.empty(distances.shape)
    parallel_map(
        lambda rows: np.square(distances[rows], out=squares[rows], dtype=float),
        cached_blocks(len(squares), len(squares)),
    )
    return Squares(squares, 2 * typical * error, warnings)


def _kernel_squares(kernel: Floats) -> Floats:
    squares = from_kernel(kernel)
    if (smallest := squares.min()) < 0:
        if smallest < -2 * rounding_allowance(kernel):
            raise InputError(
                "not_a_kernel",
                f"A kernel's cell cannot pass the mean of its two diagonal cells, but "
                f"{flat_cell(kernel, squares.argmin())}. For affinities, give the kind "
                "'similarities'.",
            )
        np.maximum(squares, 0, out=squares)
    return squares


@dataclass(frozen=True)
class PrecomputedMetric(Metric):
    """A point is an item's position in the matrix."""

    squares: Floats

    def encode(self, table: FeatureTable) -> Points:
        return table.columns[0].values[:, None]

    def between(self, rows: Points, others: Points) -> Floats:
        return np.sqrt(self.squared(rows, others))

    def squared(self, rows: Points, others: Points) -> Floats:
        lines = self.squares[rows[:, 0].astype(np.intp)]
        return lines.take(others[:, 0].astype(np.intp), axis=1)


def as_table(squares: Floats) -> tuple[FeatureTable, PrecomputedMetric]:
    """Each item as its position; or as that of the first at distance 0, if their rows are equal."""

    def positions(rows: slice) -> Floats:
        own, first = np.arange(rows.start, rows.stop), squares[rows].argmin(axis=1)
        copies = np.flatnonzero(first != own)
        equal = copies[(squares[own[copies]] == squares[first[copies]]).all(axis=1)]
        own[equal] = first[equal]
        return own.astype(float)

    items = np.concatenate(parallel_map(positions, cached_blocks(*squares.shape)))
    table = FeatureTable((Column(Field("item", "numeric"), items),), len(items))
    return table, PrecomputedMetric(squares)
