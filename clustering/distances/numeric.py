"""The distances between the numeric parts of rows: Euclidean after a linear map, or cosine."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clustering.arrays import Floats
from clustering.compiled import kernel
from clustering.data.table import FeatureTable
from clustering.distances.filling import Filler, fit_filler
from clustering.distances.mixed import in_spreads
from clustering.errors import OptionError
from clustering.linalg.euclidean import squared_euclidean

# A direction with less than this share of the largest variance is rounding, not data.
NULL_VARIANCE = 1e-10
# A squared distance under this share of the squared norm is the matrix product's rounding.
ROUNDING = 4e-15


@dataclass(frozen=True)
class NumericDistance:
    name: str
    filler: Filler
    centre: Floats
    # Dividing by these brings coordinates near 1, where squares neither overflow nor underflow.
    spreads: Floats
    whitening: Floats | None
    weights: Floats
    # What the distance between coordinates is multiplied by.
    factor: float

    def encode(self, table: FeatureTable) -> Floats:
        return self.coordinates(self.filler.numbers(table))

    def coordinates(self, numbers: Floats) -> Floats:
        """Map (n, p) numbers with no gaps."""
        standard = in_spreads(numbers - self.centre, self.spreads)
        if self.whitening is not None:
            standard = standard @ self.whitening
        standard *= self.weights
        return _directions(standard) if self.name == "cosine" else standard

    def between(self, rows: Floats, others: Floats) -> Floats:
        if not rows.shape[1]:
            return np.zeros((len(rows), len(others)))
        rows, others = np.asarray(rows, float), np.asarray(others, float)
        distances = squared_euclidean(rows, others)
        _finish(distances, ROUNDING * np.vecdot(rows, rows), self.factor, self.name != "cosine")
        return distances

    def scaled(self, share: float, unit: float, weights: list[float]) -> Self:
        """`share` of this distance over `unit`, with each column's differences times its weight."""
        factor = float(self.factor / (unit or 1) * share)
        return replace(self, factor=factor, weights=np.array(weights, float))


def fit_numeric(
    table: FeatureTable, name: str, rng: np.random.Generator
) -> tuple[NumericDistance, Floats]:
    """The distance `name` on the table's numeric columns, and the coordinates of its rows."""
    width = len(table.numeric)
    if name == "cosine" and width == 1:
        raise OptionError(
            "invalid_option",
            "numeric_distance: 'cosine' compares directions, so it needs two numeric columns.",
        )
    filler = fit_filler(table, rng)
    numbers = filler.numbers(table)
    centre, spreads = numbers.mean(axis=0), np.ptp(numbers, axis=0)
    whitening, factor = None, 1.0
    if name == "raw":
        factor = float(spreads.max(initial=0))
        spreads = np.full(width, factor)
    elif name == "cosine":
        centre, spreads = np.zeros(width), np.full(width, np.abs(numbers).max(initial=0))
        # Between unit vectors, 1 - cos is half the squared distance.
        factor = 0.5
    elif name != "range_scaled":
        ranged = (numbers - centre) / spreads
        deviations = ranged.std(axis=0, ddof=1)
        spreads = np.maximum(spreads * deviations, np.finfo(float).smallest_subnormal)
        if name == "mahalanobis":
            whitening = _whitening(ranged / deviations)
    distance = NumericDistance(name, filler, centre, spreads, whitening, np.ones(width), factor)
    return distance, distance.coordinates(numbers)


def _whitening(standard: Floats) -> Floats:
    """The inverse root of the covariance, on its non-null axes so that collinearity is harmless.

    The symmetric root keeps each coordinate closest to its own column, which a weight then scales.
    """
    variances, axes = np.linalg.eigh(standard.T @ standard / (len(standard) - 1))
    kept = variances > NULL_VARIANCE * variances.max(initial=0)
    return axes[:, kept] / np.sqrt(variances[kept]) @ axes[:, kept].T


def _directions(vectors: Floats) -> Floats:
    """Unit vectors. Rows of zeros get an axis of their own, at right angles to all the others."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.hstack([vectors / np.where(lengths, lengths, 1), lengths == 0])


@kernel
def _finish(squares: Floats, floors: Floats, factor: float, root: bool) -> None:
    """Turn squares into scaled distances in place. A square under its row's floor is zero."""
    for row in range(squares.shape[0]):
        floor = floors[row]
        for other in range(squares.shape[1]):
            square = squares[row, other] if squares[row, other] > floor else 0.0
            squares[row, other] = factor * (np.sqrt(square) if root else square)
