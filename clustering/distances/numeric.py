"""The distances between the numeric parts of rows: Euclidean after a linear map, or cosine."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clustering.arrays import Floats, Points
from clustering.compiled import kernel
from clustering.data.table import FeatureTable
from clustering.distances.gower import GowerMetric, unweighted_gower
from clustering.distances.mixed import MOST_SPREADS, in_spreads
from clustering.errors import OptionError
from clustering.features.imputation import impute
from clustering.linalg.euclidean import squared_euclidean
from clustering.parallel import cached_blocks

# A direction with less than this share of the largest variance is rounding, not data.
NULL_VARIANCE = 1e-10
# A squared distance under this share of the squared norm is the matrix product's rounding.
SQUARE_ROUNDING = 4e-15
# Of this many rows, the most complete are donors, of which the nearest few fill a missing cell.
OFFERED_ROWS, GOWER_DONORS, NEAREST_GOWER_DONORS = 2000, 500, 7


@dataclass(frozen=True)
class GowerImputer:
    """Estimates missing numbers from the training rows that are nearest by Gower's distance."""

    gower: GowerMetric
    # The most complete training rows, as `gower` encodes them.
    donors: Points
    # What stands in where no near donor has the number.
    means: Floats
    n_donors: int = NEAREST_GOWER_DONORS

    def numbers(self, table: FeatureTable) -> Floats:
        numbers, gower = table.numbers(), self.gower
        incomplete = np.flatnonzero(np.isnan(numbers).any(axis=1))
        if not len(incomplete):
            return numbers
        points = gower.encode(table.take(incomplete))
        # A donor that shares no column with a row says nothing about it.
        impute(points, self.donors, self.n_donors, gower.nearest, gower.disjoint_distance**2)
        estimates = gower.lows + gower.ranges * gower.split(points)[0]
        estimates = np.where(np.isnan(estimates), self.means, estimates)
        given = numbers[incomplete]
        numbers[incomplete] = np.where(np.isnan(given), estimates, given)
        return numbers


@dataclass(frozen=True)
class NumericDistance:
    name: str
    imputer: GowerImputer
    centre: Floats
    # Dividing by these brings coordinates near 1, where squares neither overflow nor underflow.
    spreads: Floats
    whitening: Floats | None
    weights: Floats
    # What the distance between coordinates is multiplied by.
    factor: float
    most_spreads: float = MOST_SPREADS
    rounding: float = SQUARE_ROUNDING

    def encode(self, table: FeatureTable) -> Floats:
        return self.coordinates(self.imputer.numbers(table))

    def coordinates(self, numbers: Floats) -> Floats:
        """Map (n, p) numbers with no missing cells."""
        standard = in_spreads(numbers - self.centre, self.spreads, self.most_spreads)
        if self.whitening is not None:
            standard = standard @ self.whitening
        standard *= self.weights
        return _directions(standard) if self.name == "cosine" else standard

    def between(self, rows: Floats, others: Floats) -> Floats:
        if not rows.shape[1]:
            return np.zeros((len(rows), len(others)))
        rows, others = np.asarray(rows, float), np.asarray(others, float)
        distances = squared_euclidean(rows, others)
        floors = self.rounding * np.vecdot(rows, rows)
        _finish(distances, floors, self.factor, self.name != "cosine")
        return distances

    def blocks_among(self, points: Floats) -> Iterator[Floats]:
        """The distances among `points`, a few rows at a time."""
        return (self.between(points[r], points) for r in cached_blocks(len(points), len(points)))

    def scaled(self, share: float, unit: float, weights: Floats) -> Self:
        """`share` of this distance over `unit`, with each column's differences times its weight."""
        factor = float(self.factor / (unit or 1) * share)
        return replace(self, factor=factor, weights=weights)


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
    imputer = _fit_imputer(table, rng)
    numbers = imputer.numbers(table)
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
    distance = NumericDistance(name, imputer, centre, spreads, whitening, np.ones(width), factor)
    return distance, distance.coordinates(numbers)


def _fit_imputer(table: FeatureTable, rng: np.random.Generator) -> GowerImputer:
    gower = unweighted_gower(table)
    points = gower.encode(table.sample(OFFERED_ROWS, rng))
    if len(points) > GOWER_DONORS:
        points = rng.permutation(points)
        points = points[np.argsort(np.isnan(points).sum(axis=1), kind="stable")[:GOWER_DONORS]]
    return GowerImputer(gower, points, np.nanmean(table.numbers(), axis=0))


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
