"""The default distance: Euclidean coordinates for the associations between columns.

Total variation is of negative type, so read as a squared distance it gives each level coordinates.
A mixed table then becomes one float32 matrix, and neighbours become matrix products.
"""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.distances.deltas import total_variation
from clustering.distances.euclidean import EuclideanMetric
from clustering.distances.levels import Levels, fit_levels
from clustering.options.table import TableOptions
from clustering.table.columns import Table

# Associations are steady long before a table is this large.
FITTED_ROWS = 20_000
MOST_AXES = 8


@dataclass(frozen=True)
class AutoMetric(EuclideanMetric):
    centres: Floats
    factors: Floats
    levels: tuple[Levels, ...]
    coordinates: tuple[Floats, ...]

    def encode(self, table: Table) -> Points:
        parts = [np.nan_to_num((table.numbers() - self.centres) * self.factors)]
        for levels, places, column in zip(
            self.levels, self.coordinates, table.categorical, strict=True
        ):
            parts.append(places.take(levels.groups(column), axis=0))
        return np.concatenate(parts, axis=1, dtype=np.float32)


def fit_auto(table: Table, options: TableOptions, rng: np.random.Generator) -> AutoMetric:
    numbers = table.numbers()
    centres = np.nanmean(numbers, axis=0)
    factors = 1 / (np.nanmax(numbers, axis=0) - np.nanmin(numbers, axis=0))
    sample = table.sample(FITTED_ROWS, rng)
    levels = tuple(fit_levels(column) for column in sample.categorical)
    columns = [lv.groups(column) for lv, column in zip(levels, sample.categorical, strict=True)]
    quartiles = [_quartiles(column.values) for column in sample.numeric]
    coordinates = tuple(
        _coordinates(total_variation(groups, columns[:at] + columns[at + 1 :] + quartiles), groups)
        for at, groups in enumerate(columns)
    )
    return AutoMetric(centres, factors, levels, coordinates)


def _quartiles(values: Floats) -> Integers:
    return np.searchsorted(np.quantile(np.nan_to_num(values), [0.25, 0.5, 0.75]), values)


def _coordinates(delta: Floats, groups: Integers) -> Floats:
    centring = np.eye(len(delta)) - np.bincount(groups) / len(groups)
    variances, axes = np.linalg.eigh(-centring @ delta @ centring.T / 2)
    kept = np.flatnonzero(variances > 1e-12)[-MOST_AXES:]
    return np.vstack([axes[:, kept] * np.sqrt(variances[kept]), np.zeros(len(kept))])
