"""The association-based distance of Iodice D'Enza, Tortora and Palumbo.

D = (1 - w) Mahalanobis + w C. For Q categorical columns, C sums (1 - 1/Q) total variation and
1/Q interaction over them: the numeric block counts as one more column to associate with.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustering.arrays import Floats, Points
from clustering.data.table import FeatureTable
from clustering.distances.deltas import (
    given_delta,
    interactions,
    learn_deltas,
    matching,
    with_unseen,
)
from clustering.distances.metric import column_weights
from clustering.distances.mixed import MixedMetric, add_deltas, block_shares
from clustering.distances.numeric import NumericDistance, fit_numeric
from clustering.errors import OptionError
from clustering.features.encoder import MOST_KEPT_LEVELS, Levels, fit_levels, level_groups
from clustering.options.table import TableOptions

CATEGORICAL_WEIGHT = 0.25
# The mean numeric distance of a larger table is taken over this many rows.
ROWS_FOR_MEAN = 2000
# Learning costs the square of the levels of all columns together, so past this many the largest
# columns are pooled further, though never to fewer than FEWEST_LEVELS.
MOST_LEVELS_IN_ALL = 4096
FEWEST_LEVELS = 16


@dataclass(frozen=True)
class AssociationMetric(MixedMetric):
    """A point's codes are the level groups of its categorical columns."""

    numeric: NumericDistance
    levels: tuple[Levels, ...]
    # Each column's Delta in turn, row by row, with a last level for unseen values.
    deltas: Floats
    # What each column's Delta is multiplied by.
    factors: Floats
    categorical_weight: float

    @property
    def n_categorical(self) -> int:
        return len(self.levels)

    def encode(self, table: FeatureTable) -> Points:
        return np.column_stack([self.numeric.encode(table), *level_groups(self.levels, table)])

    def between(self, rows: Points, others: Points) -> Floats:
        (numbers, groups), (other_numbers, other_groups) = self.split(rows), self.split(others)
        totals = self.numeric.between(numbers, other_numbers)
        sizes = [levels.n_groups + 1 for levels in self.levels]
        add_deltas(totals, groups, other_groups, self.factors, self.deltas, sizes)
        return totals

    def level_distances(self) -> Sequence[tuple[Levels, Floats]]:
        ends = np.cumsum([(levels.n_groups + 1) ** 2 for levels in self.levels], dtype=int)
        return [
            (levels, delta.reshape(levels.n_groups + 1, -1)[:-1, :-1])
            for levels, delta in zip(self.levels, np.split(self.deltas, ends), strict=False)
        ]

    def resolved_params(self) -> dict[str, Any]:
        return {
            "numeric_distance": self.numeric.name,
            "categorical_weight": self.categorical_weight,
        }


def fit_association(
    table: FeatureTable, options: TableOptions, rng: np.random.Generator
) -> AssociationMetric:
    numeric, coordinates = fit_numeric(table, options.numeric_distance or "mahalanobis", rng)
    given = options.categorical_weight
    rest, weight = block_shares(
        CATEGORICAL_WEIGHT if given is None else given, bool(table.numeric), bool(table.categorical)
    )
    levels = _fit_levels(table, options)
    columns = level_groups(levels, table)
    shares = [np.bincount(groups) / table.n_rows for groups in columns]
    deltas = learn_deltas(options.delta, columns, rng)
    if options.interaction and table.numeric and columns:
        prior_corrected = options.interaction_rule == "prior_corrected"
        phis = interactions(coordinates, columns, options.prop_nn, prior_corrected, rng)
        deltas = [d + (phi - d) / len(columns) for d, phi in zip(deltas, phis, strict=True)]
    if not rest and not any(delta.any() for delta in deltas):
        # Wholly independent columns would put every row at distance zero.
        deltas = [matching(len(delta)) for delta in deltas]
    for at, column in enumerate(table.categorical):
        if block := (options.delta_blocks or {}).get(column.field.name):
            deltas[at] = given_delta(block, column.field, levels[at], shares[at])

    numeric_mean = categorical_mean = 1.0
    if options.scale_blocks:
        some = coordinates[rng.permutation(len(coordinates))[:ROWS_FOR_MEAN]]
        total = sum(block.sum() for block in numeric.blocks_among(some))
        numeric_mean = float(total / len(some) ** 2)
        categorical_mean = sum(float(p @ d @ p) for p, d in zip(shares, deltas, strict=True)) or 1
    # Column weights come last, or dividing by the means would undo them.
    numeric_weights, factors = np.split(column_weights(table, options), [len(table.numeric)])
    numeric = numeric.scaled(rest, numeric_mean, numeric_weights)
    cells = [with_unseen(delta, p).ravel() for delta, p in zip(deltas, shares, strict=True)]
    return AssociationMetric(
        numeric, levels, np.concatenate([[], *cells]), factors * weight / categorical_mean, weight
    )


def _fit_levels(table: FeatureTable, options: TableOptions) -> tuple[Levels, ...]:
    blocks = options.delta_blocks or {}
    for field in table.fields:
        if field.name in blocks and not field.is_categorical:
            raise OptionError(
                "unused_option",
                f"delta_blocks: {field.name!r} is {field.type}. Declare it categorical in"
                " column_types to give it a block.",
            )
    sizes = [len(column.field.levels) for column in table.categorical]
    most = MOST_KEPT_LEVELS
    while most > FEWEST_LEVELS and np.minimum(sizes, most).sum() > MOST_LEVELS_IN_ALL:
        most //= 2
    return tuple(
        fit_levels(column, MOST_KEPT_LEVELS if column.field.name in blocks else most)
        for column in table.categorical
    )
