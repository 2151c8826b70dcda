"""The association-based distance of Iodice D'Enza, Tortora and Palumbo.

D = (1 - w) Mahalanobis + w C. For Q categorical columns, C sums (1 - 1/Q) total variation and
1/Q interaction over them: the numeric block counts as one more column to associate with.
"""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.compiled import kernel
from clustering.distances.deltas import matching, total_variation, with_unseen
from clustering.distances.euclidean import squared_euclidean
from clustering.distances.interaction import interactions
from clustering.distances.levels import Levels, fit_levels
from clustering.distances.metric import Metric
from clustering.distances.numeric import Scaling, fit_mahalanobis
from clustering.options.table import TableOptions
from clustering.table.columns import Table

CATEGORICAL_WEIGHT = 0.25
# The mean numeric distance of a larger table is taken over this many rows.
ROWS_FOR_MEAN = 2000


@dataclass(frozen=True)
class AssociationMetric(Metric):
    """A point is a row's numeric coordinates, then the level group of each categorical column."""

    scaling: Scaling
    levels: tuple[Levels, ...]
    deltas: tuple[Floats, ...]
    numeric_factor: float
    categorical_factor: float

    def encode(self, table: Table) -> Points:
        groups = [lv.groups(c) for lv, c in zip(self.levels, table.categorical, strict=True)]
        return np.column_stack([self.scaling.apply(table.numbers()) * self.numeric_factor, *groups])

    def between(self, rows: Points, others: Points) -> Floats:
        split = rows.shape[1] - len(self.deltas)
        distances = _euclidean(rows[:, :split], others[:, :split])
        for at, delta in enumerate(self.deltas, start=split):
            to_others = delta.take(others[:, at].astype(np.intp), axis=1) * self.categorical_factor
            _add_rows(distances, to_others, rows[:, at].astype(np.int32))
        return distances


def fit_association(
    table: Table, options: TableOptions, rng: np.random.Generator
) -> AssociationMetric:
    numbers = table.numbers()
    scaling = fit_mahalanobis(numbers)
    coordinates = scaling.apply(numbers)
    levels = tuple(fit_levels(column) for column in table.categorical)
    columns = [lv.groups(column) for lv, column in zip(levels, table.categorical, strict=True)]
    deltas = [
        total_variation(groups, columns[:at] + columns[at + 1 :])
        for at, groups in enumerate(columns)
    ]
    if options.interaction and table.numeric and columns:
        prior_corrected = options.interaction_rule == "prior_corrected"
        phis = interactions(coordinates, columns, options.prop_nn, prior_corrected, rng)
        deltas = [d + (phi - d) / len(columns) for d, phi in zip(deltas, phis, strict=True)]
    if not table.numeric and not any(delta.any() for delta in deltas):
        # Wholly independent columns would put every row at distance zero.
        deltas = [matching(len(delta)) for delta in deltas]

    shares = [np.bincount(groups) / table.n_rows for groups in columns]
    weight = options.categorical_weight
    weight = CATEGORICAL_WEIGHT if weight is None else weight
    numeric_factor, categorical_factor = 1 - weight, weight
    if options.scale_blocks:
        some = coordinates[rng.permutation(table.n_rows)[:ROWS_FOR_MEAN]]
        numeric_factor /= float(_euclidean(some, some).mean()) or 1
        categorical_factor /= (
            float(sum(p @ d @ p for p, d in zip(shares, deltas, strict=True))) or 1
        )
    deltas = [with_unseen(delta, p) for delta, p in zip(deltas, shares, strict=True)]
    return AssociationMetric(scaling, levels, tuple(deltas), numeric_factor, categorical_factor)


def _euclidean(rows: Floats, others: Floats) -> Floats:
    squares = squared_euclidean(rows, others)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


@kernel
def _add_rows(totals: Floats, by_level: Floats, groups: Integers) -> None:
    """totals += by_level[groups], without the temporary."""
    for row in range(totals.shape[0]):
        addend = by_level[groups[row]]
        for column in range(totals.shape[1]):
            totals[row, column] += addend[column]
